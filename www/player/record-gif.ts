import { encode } from 'modern-gif';
import workerUrl from 'modern-gif/worker?url';
import { type CaptureContext, captureFrame } from './capture';
import { FRAME_DURATION } from './playback';

// The encoder holds every frame until the end, so a GIF's size and length are capped.
const MAX_SIZE = 480;
const MAX_SECONDS = 20;
/** GIF delays are multiples of 10 ms, so 20 frames per second is the highest exact rate that divides 60. */
const STEPS_PER_FRAME = 3;

export async function recordGif(capture: CaptureContext, seconds: number): Promise<Blob> {
  if (seconds > MAX_SECONDS)
    throw new Error(`The maximum GIF length is ${MAX_SECONDS} seconds. Record a video instead.`);
  const scale = Math.min(1, MAX_SIZE / Math.max(...capture.size));
  const [width = 1, height = 1] = capture.size.map((side) => Math.max(1, Math.round(side * scale)));
  const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  if (!context) throw new Error('Cannot create a 2D canvas to scale the frames.');
  const frameCount = Math.round(seconds / FRAME_DURATION / STEPS_PER_FRAME);
  const frames = [];
  while (frames.length < frameCount) {
    capture.reportProgress(frames.length / frameCount);
    context.drawImage(await captureFrame(capture), 0, 0, width, height);
    frames.push({
      data: context.getImageData(0, 0, width, height).data,
      delay: Math.round(1000 * FRAME_DURATION * STEPS_PER_FRAME),
    });
    for (let step = 0; step < STEPS_PER_FRAME; step++) await capture.advance();
  }
  return encode({ width, height, frames, workerUrl, format: 'blob' });
}
