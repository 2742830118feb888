// Helpers for the preview's tests.
import type { Page } from '@playwright/test';
import type { Pass } from '../../../pkg/shaderglot';
import { expect, type Playground } from '../page/playground';

export const getCanvas = (page: Page) => page.locator('.preview-viewport > canvas');

/** Opens tabs, paused and small unless `playback` says otherwise, and waits for the first frame. */
export async function openPreview(playground: Playground, passes: Pass[], playback: object = {}): Promise<void> {
  const tab = passes.length - 1;
  await playground.open(passes, { view: { tab, playback: { resolution: [64, 32], ...playback } } });
  await expect(playground.page.getByLabel('Resolution')).not.toHaveValue('');
}

/** Decodes an image file in the browser. Returns its size, and its color at (`x`, `y`), from 0 to 1 with y down. */
export function inspectImage(page: Page, file: Buffer, x = 0.5, y = 0.5) {
  return page.evaluate(
    async ([bytes, x, y]) => {
      const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const context = new OffscreenCanvas(1, 1).getContext('2d') as OffscreenCanvasRenderingContext2D;
      context.drawImage(image, -Math.floor(x * image.width), -Math.floor(y * image.height));
      return { size: [image.width, image.height], color: [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)] };
    },
    [[...file], x, y] as const,
  );
}

/** Returns the screen position of a pixel of the 64×32 canvas, whose origin is at the bottom left. */
export async function getScreenPoint(page: Page, x: number, y: number): Promise<[number, number]> {
  const box = await getCanvas(page).boundingBox();
  if (!box) throw new Error('The canvas is not visible.');
  const scale = Math.min(box.width / 64, box.height / 32);
  return [box.x + box.width / 2 + (x + 0.5 - 32) * scale, box.y + box.height / 2 - (y + 0.5 - 16) * scale];
}

/** Chooses `item` in the preview's export menu, and returns the download. */
export async function saveExport(playground: Playground, item: string, seconds?: number) {
  await playground.page.getByRole('button', { name: 'Save an image' }).click();
  if (seconds) await playground.page.getByLabel('Recording length').fill(String(seconds));
  return playground.download(() => playground.getButton(item).click());
}
