import type { Channel, Frame, Options, PassKind, Player, Project, Translation } from '../../pkg/shaderglot';
import { hasChannelKind, hasShadertoyPasses, type TranslatedShader } from '../model/project';
import type { PreviewState } from '../model/settings';
import type { CaptureTask } from '../player/capture';
import { Playback } from '../player/playback';
import { Session } from '../player/session';
import { createElement } from '../ui/dom';
import { showToast } from '../ui/toasts';
import { getErrors } from '../worker/results';
import { ChannelStrip } from './channels';
import { DeviceControls } from './device-controls';
import { ExportJob } from './export-job';
import { ExportMenu } from './export-menu';
import { OutputPanel } from './output-panel';
import { ProbePanel } from './probe';
import { Transport } from './transport';
import { UniformPanel } from './uniforms';
import { Viewport } from './viewport';
import './preview.css';

export interface PreviewHost {
  /** The user bound, changed or cleared a channel. The host edits the project, translates it, and calls `show`. */
  onChannelChange(tab: number, index: number, channel: Channel | undefined): void;
  /** The user changed `state`. Not called when playback advances the time. */
  onStateChange(): void;
  /** The preview closed the probe. */
  onProbeEnd(): void;
  /** Translates in the worker, for the probe. */
  translate(project: Project, options: Options): Promise<Translation>;
}

/** Connects the player session and the clock to the viewport, the playback controls and the panels. */
export class Preview {
  readonly element = createElement('div', { className: 'preview' });

  readonly #playback = new Playback((frame) => this.#drawFrame(frame));
  readonly #devices = new DeviceControls(() => this.#redraw());
  #displayedPass: PassKind = 'image';
  /** The last known `iMouse`, for a player that has not drawn this project yet. */
  #mouse: PreviewState['mouse'];
  #exportJob: ExportJob | undefined;
  /** The project of the last `show`, whether or not it has errors. */
  #latestProject: Project | undefined;
  /** The open document's `restartCount`, which may be ahead of the running shader's. */
  #restartCount = 0;

  readonly #viewport: Viewport = new Viewport({
    getPlayer: () => this.#session.player,
    onChange: () => {
      this.#redraw();
      const { mouse } = this.state;
      if (String(mouse) === String(this.#mouse)) return;
      this.#mouse = mouse;
      this.host.onStateChange();
    },
    onPixelSelect: (pixel) => {
      if (!this.probe.isOpen) return false;
      this.probe.selectPixel(pixel);
      this.#playback.paused = true;
      this.#handleStateChange();
      return true;
    },
  });

  readonly #session = new Session(this.#viewport, {
    onLoad: (player, shader, previous) => this.#handleLoad(player, shader, previous),
    onHalt: () => this.#stop(),
  });

  readonly probe: ProbePanel = new ProbePanel({
    getLoadedShader: () => {
      const { player, running } = this.#session;
      const project = this.#latestProject;
      return player && project && project === running?.project ? { player, project } : undefined;
    },
    translate: (project, options) => this.host.translate(project, options),
    redraw: () => this.#redraw(),
    onModeChange: () => {
      this.#transport.showHeatMapState(this.probe.isHeatMap);
      this.#viewport.setResolutionLocked(this.probe.isOpen);
    },
    onClose: () => this.host.onProbeEnd(),
  });

  readonly channels = new ChannelStrip({
    onChange: (tab, index, channel) => this.host.onChannelChange(tab, index, channel),
    onSourceSelect: ({ source: { kind } }) => {
      if (kind === 'webcam' || kind === 'microphone') void this.#devices.setActive(kind, true);
    },
  });

  readonly exportMenu = new ExportMenu((task) => void this.#runExport(task));

  readonly #uniforms = new UniformPanel((name, value) => {
    this.#session.player?.setUniform(name, value);
    this.#handleStateChange();
  });

  readonly #outputPanel = new OutputPanel((view) => {
    this.#session.player?.setPipelineView(view);
    this.#handleStateChange();
  });

  readonly #transport = new Transport(
    {
      togglePlay: () => this.togglePlay(),
      rewind: () => this.rewind(),
      step: () => this.step(),
      toggleFullScreen: () => this.toggleFullScreen(),
      onSeek: (time) => {
        this.#playback.seek(time);
        this.#handleStateChange();
      },
      onResolutionChange: (resolution) => {
        this.#viewport.resolution = resolution;
        this.#handleStateChange();
      },
      onPassChange: (pass) => {
        this.#displayedPass = pass;
        this.#session.player?.setView(pass);
        this.#handleStateChange();
      },
      toggleHeatMap: () => {
        const { isHeatMap } = this.probe;
        this.probe.close();
        if (!isHeatMap) this.probe.showHeatMap(this.channels.tab);
      },
    },
    {
      deviceButtons: this.#devices.elements,
      outputControls: this.#outputPanel.controls,
      exportMenu: this.exportMenu.elements,
    },
  );

  constructor(private readonly host: PreviewHost) {
    this.element.append(
      this.#viewport.element,
      this.#transport.element,
      this.probe.element,
      this.#outputPanel.table,
      this.#uniforms.element,
    );
  }

  get state(): PreviewState {
    const mouse = [...(this.#session.player?.mouse ?? this.#mouse ?? [])];
    return {
      time: this.#playback.time,
      paused: this.#playback.paused,
      resolution: this.#viewport.resolution,
      mouse: mouse.some(Boolean) ? (mouse as PreviewState['mouse']) : undefined,
      pass: this.#displayedPass,
      uniforms: this.#uniforms.values,
      pipeline: this.#outputPanel.view,
    };
  }

  /** Call when another document opens, before `show`. Clears the image, stops the devices, and applies `state`. */
  open(state: PreviewState, restartCount: number): void {
    this.probe.close();
    this.#session.close();
    this.#stop();
    this.element.classList.add('preview-blank');
    this.#viewport.capturesKeys = false;
    this.channels.reset();
    this.#uniforms.show([]);
    this.#outputPanel.show([]);
    this.#transport.showPasses([], 'image');

    this.#viewport.resolution = state.resolution;
    this.#mouse = state.mouse;
    this.#displayedPass = state.pass;
    this.#uniforms.values = state.uniforms;
    this.#outputPanel.view = state.pipeline;
    this.#playback.paused = state.paused;
    this.#playback.restart(state.time);
    this.#playback.deferRestart(state.time);
    this.#restartCount = restartCount;
    this.#redraw();
  }

  /** Call at each edit. If `restartCount` has changed, the preview restarts once the edit's translation has loaded. */
  setRestartCount(restartCount: number): void {
    if (restartCount !== this.#restartCount) this.#playback.deferRestart();
    this.#restartCount = restartCount;
  }

  /**
   * Call after each translation. If it has errors or no WGSL, only the channel buttons are updated, and the document's
   * last working shader keeps running.
   */
  show(shader: TranslatedShader): void {
    const { project, translation } = shader;
    this.#latestProject = project;
    this.channels.show(project, translation);
    // Shadertoy passes depend on each other, whereas each entry point of a file can run without the others.
    const canRun = translation.passes[hasShadertoyPasses(translation) ? 'every' : 'some'](({ wgsl }) => wgsl);
    if (canRun) this.#session.load(shader);
    else if (getErrors(translation).length > 0) {
      this.#session.reportNoShader('There is no image, because the shader has errors.');
    }
  }

  /** Shows the channels, and any heat map, of `project.passes[tab]`. */
  selectTab(tab: number): void {
    this.channels.selectTab(tab);
    if (this.probe.isHeatMap) this.probe.showHeatMap(tab);
  }

  togglePlay(): void {
    this.#playback.paused = !this.#playback.paused;
    this.#handleStateChange();
  }

  rewind(): void {
    this.#session.player?.rewind();
    this.#playback.restart();
    this.#handleStateChange();
  }

  step(): void {
    if (this.#exportJob) this.#playback.paused = true;
    else this.#playback.step();
    this.#handleStateChange();
  }

  toggleFullScreen(): void {
    const request = document.fullscreenElement ? document.exitFullscreen() : this.element.requestFullscreen();
    request.then(
      () => this.#viewport.element.focus(),
      () => showToast('The browser denied the full screen request.'),
    );
  }

  #handleStateChange(): void {
    this.#devices.discardQueuedAudio();
    this.#redraw();
    this.host.onStateChange();
  }

  #redraw(): void {
    this.#playback.enabled = Boolean(this.#session.player) && this.#viewport.isVisible && !this.#exportJob;
    this.#playback.redraw();
    this.#transport.showClock(this.#playback);
  }

  #stop(): void {
    this.#exportJob?.cancel();
    this.probe.invalidate();
    this.#devices.stopAll();
    this.#redraw();
  }

  #handleLoad(player: Player, shader: TranslatedShader, previous: TranslatedShader | undefined): void {
    if (previous?.restartCount !== shader.restartCount) {
      player.rewind();
      this.#playback.applyDeferredRestart(shader.restartCount === this.#restartCount);
    }
    if (!previous) this.#applyState(player);
    this.#playback.pacer.resetLimit();
    const { controls, outputs, channels } = player.outline;
    this.#viewport.capturesKeys = hasChannelKind(shader.project, 'keyboard');
    this.#uniforms.show(controls);
    this.#outputPanel.show(outputs);
    this.channels.showTextureNames(channels);
    this.exportMenu.show(shader);
    this.#transport.showPasses(shader.translation.passes, this.#displayedPass);
    this.#devices.setProject(shader.project);
    if (this.probe.isOpen) {
      this.#viewport.setResolutionLocked(true);
      void this.probe.load();
    }
    this.#redraw();
  }

  /** Replaces the inputs that `player` has kept from another document with those of this one. */
  #applyState(player: Player): void {
    player.resetInputs();
    player.mouse = new Float32Array(this.#mouse ?? []);
    player.clearProbe();
    player.setView(this.#displayedPass);
    player.setPipelineView(this.#outputPanel.view ?? {});
    for (const [name, value] of Object.entries(this.#uniforms.values)) player.setUniform(name, value);
  }

  async #drawFrame(frame: Frame): Promise<void> {
    const { player, running } = this.#session;
    if (!player) return;
    this.#viewport.naturalSize = this.#outputPanel.output?.size;
    // A recording keeps its initial resolution.
    if (!this.#exportJob) this.#viewport.resizeCanvas();
    this.#devices.updatePlayer(player, frame.live ? this.#playback.time : undefined);
    this.#transport.showClock(this.#playback);
    this.#transport.showResolution(this.#viewport.resolution, this.#viewport.size);
    await this.#session.draw(frame);
    if (running === this.#session.running && !this.#session.frameError) {
      this.element.classList.toggle('preview-blank', false);
    }
    void this.#outputPanel.refreshTable(player, Boolean(frame.live));
    if (!this.#exportJob) void this.probe.inspect(this.#playback.paused);
  }

  async #runExport(task: CaptureTask): Promise<void> {
    const { player, running, frameError } = this.#session;
    if (!player || !running) return void showToast('There is no image to export yet.');
    if (frameError) return void showToast(frameError);
    if (this.#exportJob) return void showToast('Another export is in progress.');
    const advance = async () => {
      await this.#playback.advance();
      if (this.#session.frameError) throw new Error(this.#session.frameError);
    };
    this.#exportJob = new ExportJob();
    this.#devices.discardQueuedAudio();
    this.#redraw();
    const context = { ...running, player, state: this.state, size: this.#viewport.size, advance };
    await this.#exportJob.run(task, this.#viewport, context);
    this.#exportJob = undefined;
    this.#redraw();
  }
}
