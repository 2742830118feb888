/** After a frame takes longer than this from submission to completion, only one frame is in flight at a time. */
const SLOW_FRAME_MS = 250;

/** Completions that are reported within this interval of each other belong to one batch. */
const BATCH_INTERVAL_MS = 3;

const MAX_FRAMES_IN_FLIGHT = 16;

/**
 * Limits the number of frames in flight, so that a slow shader does not build up a queue on the GPU.
 *
 * Firefox may report completed work only when it polls the device, every 100 ms, so a fixed limit of two frames would
 * cap it at 20 frames per second. The limit is therefore one more than the number of frames that last completed together.
 */
export class FramePacer {
  #inFlightCount = 0;
  #limit = 1;
  #batchSize = 0;
  #lastCompletionTime = -Infinity;

  get canSubmit(): boolean {
    return this.#inFlightCount < this.#limit;
  }

  /** Call when another shader loads, since it may be much slower. */
  resetLimit(): void {
    this.#limit = 1;
  }

  recordSubmission(): void {
    this.#inFlightCount++;
  }

  /** Both times are in milliseconds. */
  recordCompletion(submissionTime: number, completionTime: number): void {
    this.#inFlightCount--;
    this.#batchSize = completionTime - this.#lastCompletionTime < BATCH_INTERVAL_MS ? this.#batchSize + 1 : 1;
    this.#lastCompletionTime = completionTime;
    const isSlow = completionTime - submissionTime > SLOW_FRAME_MS;
    this.#limit = isSlow ? 1 : Math.min(this.#batchSize + 1, MAX_FRAMES_IN_FLIGHT);
  }
}
