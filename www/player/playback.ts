import type { Frame } from '../../pkg/shaderglot';
import { FramePacer } from './frame-pacer';

/** Seconds per frame when stepping or recording. */
export const FRAME_DURATION = 1 / 60;

/** A time, and the number of frames to step forward after frame 0 has been drawn at that time. */
interface StartPosition {
  time: number;
  stepCount: number;
}

/** The clock, and the render loop, which submits frames no faster than the GPU completes them. */
export class Playback {
  time = 0;
  /** The number of frames drawn since the last restart. */
  frameCount = 0;
  frameRate = 60;
  readonly pacer = new FramePacer();
  #paused = false;
  #enabled = false;
  /** The frame to draw even while paused: the last frame again, or the next one at the current time. */
  #pendingFrame: 'repeat' | 'new' | undefined;
  #pendingStepCount = 0;
  /** Where the deferred restart will start. Each seek, step and rewind since `deferRestart` updates it. */
  #deferredStart: StartPosition | undefined;
  #lastTick: number | undefined;
  #lastDelta = FRAME_DURATION;
  #isScheduled = false;

  constructor(readonly draw: (frame: Frame) => Promise<void>) {
    // The clock does not advance while the page is hidden.
    document.addEventListener('visibilitychange', () => (this.#lastTick = undefined));
  }

  get paused(): boolean {
    return this.#paused;
  }

  set paused(paused: boolean) {
    this.#paused = paused;
    this.#lastTick = undefined;
    if (!paused) this.#cancelSteps();
    // Video channels pause on the first frame that is not live.
    this.redraw();
  }

  /** While this is false, nothing is drawn and the clock does not advance. */
  set enabled(enabled: boolean) {
    if (enabled === this.#enabled) return;
    this.#enabled = enabled;
    this.#lastTick = undefined;
    this.redraw();
  }

  /** Shows a change of inputs or code. While paused, feedback buffers do not advance. */
  redraw(): void {
    this.#pendingFrame ??= 'repeat';
    this.#schedule();
  }

  seek(time: number): void {
    this.#cancelSteps();
    if (this.#deferredStart) this.#deferredStart.time = time;
    this.#setTime(time);
  }

  restart(time = 0): void {
    this.frameCount = 0;
    this.seek(time);
  }

  /** Pauses, and queues the next frame. */
  step(): void {
    this.paused = true;
    this.#pendingStepCount++;
    if (this.#deferredStart) this.#deferredStart.stepCount++;
  }

  /**
   * Call at an edit that requires a restart. The restart has to wait until the edited shader has loaded, and
   * `applyDeferredRestart` then repeats the seeks and steps that the user made in the meantime.
   */
  deferRestart(time = 0): void {
    this.#deferredStart = { time, stepCount: 0 };
  }

  /** Restarts at the deferred position, or else at the current time. Pass `isFinal` unless a later edit is loading. */
  applyDeferredRestart(isFinal: boolean): void {
    const { time, stepCount } = this.#deferredStart ?? { time: this.time, stepCount: 0 };
    if (isFinal) this.#deferredStart = undefined;
    this.frameCount = 0;
    this.#pendingStepCount = stepCount;
    this.#setTime(time);
  }

  /** Draws the next frame immediately, `STEP` seconds after the last. */
  advance(): Promise<void> {
    if (this.frameCount > 0) this.time += FRAME_DURATION;
    this.#lastDelta = FRAME_DURATION;
    return this.#submit({ frame: this.frameCount++ });
  }

  #setTime(time: number): void {
    this.time = time;
    this.#lastTick = undefined;
    this.#pendingFrame = 'new';
    this.#schedule();
  }

  #cancelSteps(): void {
    this.#pendingStepCount = 0;
    if (this.#deferredStart) this.#deferredStart.stepCount = 0;
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    requestAnimationFrame((now) => {
      this.#isScheduled = false;
      if (this.#enabled && (this.#pendingFrame || this.#pendingStepCount > 0 || !this.#paused)) this.#tick(now);
    });
  }

  #tick(now: number): void {
    this.#schedule();
    if (!this.pacer.canSubmit) return;
    const repeat = this.#paused && this.#pendingFrame !== 'new' && this.frameCount > 0;
    this.#pendingFrame = undefined;
    if (repeat && this.#pendingStepCount > 0) {
      this.#pendingStepCount--;
      return void this.advance();
    }
    if (!this.#paused) {
      if (this.#lastTick !== undefined && now > this.#lastTick) {
        this.#lastDelta = (now - this.#lastTick) / 1000;
        this.time += this.#lastDelta;
        this.frameRate = 1 / (0.9 / this.frameRate + 0.1 * this.#lastDelta);
      }
      this.#lastTick = now;
    }
    void this.#submit({ frame: repeat ? this.frameCount - 1 : this.frameCount++, repeat, live: !this.#paused });
  }

  async #submit(frame: Frame): Promise<void> {
    const start = performance.now();
    this.pacer.recordSubmission();
    try {
      await this.draw({ ...frame, time: this.time, timeDelta: this.#lastDelta, frameRate: this.frameRate });
    } finally {
      this.pacer.recordCompletion(start, performance.now());
    }
  }
}
