import type { Page } from '@playwright/test';
import { expect, type Playground, test } from '../page/playground';
import { createTab } from './package';
import { getCanvas, getScreenPoint, inspectImage, openPreview } from './preview';

/** The loop runs once more for every eight rows up. The top left is NaN, and the bottom right infinite. */
const CODE = `void mainImage(out vec4 color, in vec2 at) {
    float sum = 0.0;
    for (int i = 0; i <= int(at.y) / 8; i++) {
        float part = 0.25 * float(i + 1);
        sum += part;
    }
    if (at.x > 16.0) {
        float odd = at.y > 16.0 ? sqrt(at.x - 32.0) : 1.0 / step(at.x, 32.0);
        sum += odd;
    }
    color = vec4(1, 0, 0, sum);
}`;

async function probeWord(playground: Playground, word: string): Promise<void> {
  await playground.page.mouse.dblclick(...(await playground.locateText('Source', word)));
  await playground.getButton('Probe').click();
}

async function readColorAt(page: Page, x: number, y: number): Promise<number[]> {
  const [left, top] = await getScreenPoint(page, x, y);
  return (await inspectImage(page, await page.screenshot({ clip: { x: left, y: top, width: 1, height: 1 } }))).color;
}

test('a probed value is the image, and a click lists it for each iteration', async ({ playground, page }) => {
  await openPreview(playground, [createTab('image', CODE)]);
  await probeWord(playground, 'part');
  const panel = page.getByRole('region', { name: 'Probe' });
  await expect(panel).toContainText('float part');
  await expect(panel).toContainText('From 0.25 to 1.');
  await expect.poll(() => readColorAt(page, 40, 20)).toEqual([191, 191, 191]);
  await page.mouse.click(...(await getScreenPoint(page, 40, 20)));
  await expect(panel).toContainText('Pixel (40, 20): 3 evaluations');
  await expect(panel.getByRole('listitem')).toHaveText(['0.25', '0.5', '0.75']);

  await page.getByLabel('Displayed iteration').fill('0');
  await expect.poll(() => readColorAt(page, 40, 20)).toEqual([64, 64, 64]);
  await page.getByLabel('Range maximum').fill('0.25');
  await expect.poll(() => readColorAt(page, 40, 20)).toEqual([255, 255, 255]);

  await playground.editor.press('ControlOrMeta+Home');
  await page.keyboard.type('// An edit moves the probed range.\n');
  await expect(playground.getPane('WGSL')).toContainText('probed range');
  await expect(panel).toContainText('float part');

  await playground.getButton('Close the probe').click();
  await playground.expectColor(255, 0, 0);
  await expect(playground.getButton('Probe')).toHaveAttribute('aria-pressed', 'false');
});

test('NaN, infinity and unreached pixels are marked', async ({ playground, page }) => {
  await openPreview(playground, [createTab('image', CODE)]);
  await probeWord(playground, 'odd');
  await expect(page.getByRole('region', { name: 'Probe' })).toContainText(/NaN in 256 pixels.*Infinite in 512 pixels/);
  const readHue = async (x: number, y: number) =>
    (await readColorAt(page, x, y)).map((component) => (component > 120 ? 1 : component > 0 ? 0.2 : 0));
  await expect.poll(() => readHue(24, 24)).toEqual([1, 0, 1]);
  expect(await readHue(48, 8)).toEqual([0, 1, 1]);
  expect(await readHue(8, 8)).toEqual([0.2, 0.2, 0.2]);
});

test('the heat map counts loop iterations', async ({ playground, page }) => {
  await openPreview(playground, [createTab('image', CODE)]);
  await playground.getButton('Heat map of loop iterations').click();
  const panel = page.getByRole('region', { name: 'Probe' });
  await expect(panel).toContainText('to 4 (white)');
  await expect.poll(() => readColorAt(page, 40, 4)).toEqual([191, 0, 0]);
  expect(await readColorAt(page, 40, 28)).toEqual([255, 255, 255]);
  await page.mouse.click(...(await getScreenPoint(page, 3, 12)));
  await expect(panel).toContainText('Pixel (3, 12): 2 loop iterations');
  await playground.getButton('Heat map of loop iterations').click();
  await playground.expectColor(255, 0, 0);
});

test('a selection with no value shows a hint', async ({ playground, page }) => {
  await openPreview(playground, [createTab('image', `// Nothing here.\n${CODE}`)]);
  await probeWord(playground, 'Nothing');
  await expect(page.getByRole('region', { name: 'Probe' })).toContainText('Select a scalar or vector expression');
});

test('the probe and the heat map keep the resolution, so a single NaN remains', async ({ playground, page }) => {
  await playground.open(CODE);
  await playground.expectColor(255, 0, 0);
  const getSize = () => getCanvas(page).evaluate(({ width, height }: HTMLCanvasElement) => [width, height]);
  const expectedSize = await getSize();
  // The top row exists only at this resolution.
  const nanPixel = `vec2(0.5, ${expectedSize[1] - 0.5})`;
  await playground.pasteOver(`void mainImage(out vec4 color, in vec2 at) {
    float root = sqrt(distance(at, ${nanPixel}) - 0.5);
    color = vec4(0, 1, 0, root);
}`);
  await playground.expectColor(0, 255, 0);
  await getCanvas(page).evaluate((canvas) => {
    new MutationObserver(() => document.body.toggleAttribute('data-resized', true)).observe(canvas, {
      attributeFilter: ['width', 'height'],
    });
  });

  await probeWord(playground, 'root');
  const panel = page.getByRole('region', { name: 'Probe' });
  await expect(panel).toContainText('NaN in 1 pixels');
  await getCanvas(page).click({ position: { x: 10, y: 1 } });
  const heading = panel.locator('b');
  await expect(heading).toContainText('Pixel (0, ');
  await page.keyboard.press('ArrowRight');
  await expect(heading).toContainText('Pixel (1, ');
  for (const key of ['ArrowLeft', 'ArrowUp', 'ArrowUp', 'ArrowUp', 'ArrowUp']) await page.keyboard.press(key);
  await expect(panel.getByRole('listitem')).toHaveText(['NaN']);

  await playground.getButton('Heat map of loop iterations').click();
  await expect(panel).toContainText('(white)');
  await playground.getButton('Close the probe').click();
  await playground.expectColor(0, 255, 0);
  await expect(page.locator('body')).not.toHaveAttribute('data-resized');

  await page.setViewportSize({ width: 1400, height: 800 });
  await expect.poll(getSize).not.toEqual(expectedSize);
});

test('an edit keeps the iteration and the range, and another expression resets them', async ({ playground, page }) => {
  await openPreview(playground, [createTab('image', CODE)]);
  await probeWord(playground, 'part');
  const panel = page.getByRole('region', { name: 'Probe' });
  await page.getByLabel('Displayed iteration').fill('2');
  await page.getByLabel('Range maximum').fill('3');
  await playground.editor.press('ControlOrMeta+Home');
  await page.keyboard.insertText('// Moves the expression.\n');
  await expect(playground.getPane('WGSL')).toContainText('Moves the expression');
  await expect.poll(() => readColorAt(page, 40, 28)).toEqual([64, 64, 64]);
  await expect(panel).toContainText('iteration 3');

  // This expression runs once, so iteration 3 would show every pixel as not reached.
  await probeWord(playground, 'odd');
  await expect(panel).toContainText(/float odd.*NaN in 256 pixels/);
  await expect(page.getByLabel('Range maximum')).toHaveValue('1');
  await expect(page.getByLabel('Displayed iteration')).toBeHidden();

  await playground.appendText('\nnot valid');
  await expect(page.getByRole('list', { name: 'Problems' }).getByRole('button').first()).toBeVisible();
  await playground.editor.press('ControlOrMeta+Home');
  await probeWord(playground, 'part');
  await expect(panel).not.toContainText(/odd|NaN/);
  await expect(panel.locator('code')).toHaveAttribute('title', '');
});
