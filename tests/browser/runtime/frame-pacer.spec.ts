import { expect, test } from '@playwright/test';
import { FramePacer } from '../../../www/player/frame-pacer.ts';

const DURATION_MS = 10_000;
const REFRESH_INTERVAL_MS = 16;

/** Simulates a GPU that takes `frameTime` ms per frame, and a browser that polls it every `pollInterval` ms. */
function simulate(frameTime: number, pollInterval: number) {
  const pacer = new FramePacer();
  const queue: { submitted: number; finished: number }[] = [];
  let [frameCount, maxQueueLength] = [0, 0];
  for (let now = 0; now < DURATION_MS; now++) {
    while (now % pollInterval === 0 && queue.length > 0 && queue[0].finished <= now) {
      pacer.recordCompletion(queue[0].submitted, now);
      queue.shift();
      frameCount++;
    }
    if (now % REFRESH_INTERVAL_MS !== 0 || !pacer.canSubmit) continue;
    pacer.recordSubmission();
    queue.push({ submitted: now, finished: Math.max(now, queue.at(-1)?.finished ?? 0) + frameTime });
    maxQueueLength = Math.max(maxQueueLength, queue.length);
  }
  const attainableFrameCount = DURATION_MS / Math.max(frameTime, REFRESH_INTERVAL_MS);
  return { utilization: frameCount / attainableFrameCount, maxQueueLength };
}

test('a browser that reports completed frames every 100 ms is not capped by that interval', () => {
  for (const frameTime of [1, 30]) expect(simulate(frameTime, 100).utilization).toBeGreaterThan(0.9);
});

test('a browser that reports each frame at once has at most two frames in flight', () => {
  for (const frameTime of [1, 30, 100]) {
    const { utilization, maxQueueLength } = simulate(frameTime, 1);
    expect(utilization).toBeGreaterThan(0.9);
    expect(maxQueueLength).toBeLessThanOrEqual(2);
  }
});

test('a slow shader has one frame in flight', () => {
  for (const pollInterval of [1, 100]) expect(simulate(1000, pollInterval).maxQueueLength).toBe(1);
});
