// The scene and the metric for image comparisons.
import { encodePng } from './package.ts';
import type { Scene } from './webgl2-host';

export const SMALL_SCENE = {
  width: 128,
  height: 64,
  frames: [0, 1, 2].map((frame) => ({ frame, time: 2.5 + frame / 60, timeDelta: 1 / 60 })),
};

/** Runs in a page from `openPackage`. */
export async function renderPreview({ project, width, height, frames }: Scene): Promise<number[]> {
  const player = await createPlayer(project, width, height);
  for (const frame of frames) await player.renderFrame(frame);
  return [...(await player.readPixels().finally(() => player.free()))];
}

/** Returns the fraction of pixels in which an 8-bit component differs by more than `tolerance`. */
export function getMismatchRatio(expected: number[], actual: number[], tolerance: number): number {
  const mismatches = expected.flatMap((value, index) =>
    Math.abs(value - actual[index]) <= tolerance ? [] : index >> 2,
  );
  return new Set(mismatches).size / (expected.length / 4);
}

/** Returns a PNG of `SMALL_SCENE` images, stacked vertically. */
export function stackImages(...images: number[][]): Buffer {
  const [{ width, height }, all] = [SMALL_SCENE, images.flat()];
  return encodePng(width, images.length * height, (x, y) => all.slice(4 * (y * width + x), 4 * (y * width + x + 1)));
}
