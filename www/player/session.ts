import type { Frame, Player, Project } from '../../pkg/shaderglot';
import { getErrorMessage } from '../model/errors';
import type { TranslatedShader } from '../model/project';
import { createElement } from '../ui/dom';
import { type Backend, startBackend } from './backend';
import { isBlocked, setBlocked } from './device-loss-blocklist';

/** A shader whose frame takes this long is blocked until the frame completes, in case the page crashes first. */
const STALL_TIMEOUT_MS = 8000;

/** Where the session puts the player's canvas and its messages. */
interface Display {
  canvas: HTMLCanvasElement;
  showNotice(...content: (string | Node)[]): void;
}

export interface SessionEvents {
  /** `previous` is the shader that was running, or `undefined` if the player has not drawn this project before. */
  onLoad(player: Player, shader: TranslatedShader, previous: TranslatedShader | undefined): void;
  onHalt(): void;
}

/** Keeps the latest shader loaded in a player, and blocks a shader that has caused a device loss. */
export class Session {
  /** The shader that the player has loaded. */
  running: TranslatedShader | undefined;
  /** The error message of the last frame, if it failed. */
  frameError: string | undefined;
  #backend: Backend | undefined;
  #latest: TranslatedShader | undefined;
  #isLoading = false;
  /** An edit rarely fixes a hang, so only the Run again button or another project clears this flag. */
  #isHalted = false;
  /** The latest edit while halted. Earlier edits are unblocked, so that typing does not evict the original entry. */
  #haltedEdit: Project | undefined;
  /** Incremented by `close`, so that a load that finishes after it is discarded. */
  #projectId = 0;

  constructor(
    readonly display: Display,
    readonly events: SessionEvents,
  ) {}

  get player(): Player | undefined {
    return this.running && this.#backend?.player;
  }

  /** Unloads the project. Nothing is drawn until the next `load`. */
  close(): void {
    this.running = this.#latest = this.#haltedEdit = this.frameError = undefined;
    this.#isHalted = false;
    this.#projectId++;
    this.display.showNotice();
  }

  load(shader: TranslatedShader): void {
    this.#latest = shader;
    if (this.#isHalted || isBlocked(shader.project)) this.#halt();
    else if (!this.#isLoading) void this.#loadLatest();
  }

  /** Shows `message` in place of the image, unless this project has a shader that translated. */
  reportNoShader(message: string): void {
    if (!this.#latest) this.display.showNotice(message);
  }

  async draw(frame: Frame): Promise<void> {
    const { player, running } = this;
    if (!player || !running) return;
    let hasStalled = false;
    const watchdog = setTimeout(() => setBlocked(running.project, (hasStalled = true)), STALL_TIMEOUT_MS);
    const frameError = await player.renderFrame(frame).then(() => undefined, getErrorMessage);
    clearTimeout(watchdog);
    if (hasStalled && !this.#isHalted) setBlocked(running.project, false);
    if (running !== this.running || frameError === this.frameError) return;
    this.frameError = frameError;
    this.display.showNotice(...(frameError ? [frameError] : []));
  }

  /** Runs one load at a time, and skips all but the latest of the shaders that arrive during it. */
  async #loadLatest(): Promise<void> {
    this.#isLoading = true;
    for (let attempted: TranslatedShader | undefined; this.#latest && this.#latest !== attempted && !this.#isHalted;) {
      const [shader, projectId] = [(attempted = this.#latest), this.#projectId];
      const isCurrent = () => projectId === this.#projectId && !this.#isHalted;
      try {
        const backend = (this.#backend ??= await this.#start());
        await backend.player.load(shader.project, shader.translation);
        if (!isCurrent() || backend !== this.#backend) continue;
        const previous = this.running;
        this.running = shader;
        this.frameError = undefined;
        this.display.showNotice();
        this.events.onLoad(backend.player, shader, previous);
      } catch (error) {
        if (isCurrent()) this.display.showNotice(getErrorMessage(error));
      }
    }
    this.#isLoading = false;
  }

  async #start(): Promise<Backend> {
    const backend = await startBackend().catch((cause: unknown) => {
      throw new Error('The preview requires WebGPU or WebGL2, and neither is available. Translation still works.', {
        cause,
      });
    });
    this.display.canvas = backend.canvas;
    backend.canvas.dataset.backend = backend.api;
    void backend.lost.then(() => {
      if (this.running) setBlocked(this.running.project, true);
      this.#backend = undefined;
      this.#halt();
      backend.player.free();
    });
    return backend;
  }

  #halt(): void {
    this.running = undefined;
    this.events.onHalt();
    if (!this.#latest) return;
    const { project } = this.#latest;
    if (this.#haltedEdit) setBlocked(this.#haltedEdit, false);
    this.#haltedEdit = isBlocked(project) ? undefined : project;
    setBlocked(project, true);
    if (this.#isHalted) return;
    this.#isHalted = true;
    const onclick = () => {
      this.#isHalted = false;
      this.display.showNotice();
      if (!this.#latest) return;
      setBlocked(this.#latest.project, false);
      this.load(this.#latest);
    };
    this.display.showNotice(
      'The GPU device was lost while this shader ran, possibly because of an infinite loop. You can still edit and translate it.',
      createElement('button', { type: 'button', className: 'primary', onclick }, 'Run again'),
    );
  }
}
