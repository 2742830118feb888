import type { Locator } from '@playwright/test';
import {
  createRgbShader,
  encodeLink,
  expect,
  expectAccessible,
  OUTPUT_PANES,
  PASSES,
  RED,
  test,
} from './playground.ts';

const getBox = async (locator: Locator) => (await locator.boundingBox()) ?? { x: 0, y: 0, width: 0, height: 0 };

test('panes resize by pointer and by keyboard, and the size is remembered', async ({ page, playground }) => {
  await playground.open(RED);
  const getWidth = async () => (await getBox(playground.getPane('WGSL'))).width;
  const before = await getWidth();
  const splitter = page.getByRole('separator', { name: 'Resize HLSL' });
  const { x, y } = await getBox(splitter);
  await page.mouse.move(x + 3, y + 50);
  await page.mouse.down();
  await page.mouse.move(x + 153, y + 50);
  await page.mouse.up();
  await expect.poll(() => getWidth()).toBeCloseTo(before + 150, -1);
  await splitter.press('ArrowLeft');
  const resizedWidth = await getWidth();
  expect(resizedWidth).toBeLessThan(before + 130);
  await page.reload();
  await expect.poll(() => getWidth()).toBe(resizedWidth);
  await playground.clickMenuItem('View', 'Reset the layout');
  await expect.poll(() => getWidth()).toBe(before);
});

test('panes hide and maximize, and update when they are shown again', async ({ page, playground }) => {
  await playground.open(RED);
  await playground.getButton('Hide HLSL').click();
  await expect(playground.getPane('HLSL')).toBeHidden();
  await playground.pasteOver(`// Unseen\n${RED}`);
  await expect.poll(() => playground.readOutput('WGSL')).toContain('// Unseen');
  await playground.getButton('HLSL').click();
  await expect.poll(() => playground.readOutput('HLSL')).toContain('// Unseen');

  await playground.getButton('Maximize Python').click();
  await expect(page.locator('.pane:visible')).toHaveCount(1);
  expect((await getBox(playground.getPane('Python'))).width).toBeGreaterThan(1550);
  await playground.getButton('Maximize Python').click();
  await expect(page.locator('.pane:visible')).toHaveCount(6);

  await playground.clickMenuItem('View', 'Column layout');
  expect((await getBox(playground.getPane('Python'))).height).toBeGreaterThan(800);
});

test('the theme follows the system until one is chosen, and large text persists', async ({ page, playground }) => {
  await playground.open(RED);
  await expect(playground.getPane('Source')).toHaveCSS('background-color', 'rgb(255, 255, 255)');
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect(playground.getPane('Source')).toHaveCSS('background-color', 'rgb(19, 21, 29)');
  await playground.clickMenuItem('View', 'Dark theme');
  await playground.clickMenuItem('View', 'Large text');
  await page.reload();
  await expect(playground.getPane('Source')).toHaveCSS('background-color', 'rgb(255, 255, 255)');
  await expect(playground.editor).toHaveCSS('font-size', '19px');
  await expect(playground.getButton('Share')).toBeInViewport({ ratio: 1 });
});

test('long lines can wrap', async ({ playground }) => {
  await playground.open(`// ${'long '.repeat(100)}\n${RED}`);
  const getHeight = async () => (await getBox(playground.editor.locator('.cm-line').first())).height;
  const before = await getHeight();
  await playground.clickMenuItem('View', 'Wrap long lines');
  await expect.poll(() => getHeight()).toBeGreaterThan(3 * before);
});

test('keyboard shortcuts work from the editor, and do not change its text', async ({ page, playground }) => {
  const code = createRgbShader('iFrame > 0, 0.0, 1.0');
  await playground.open(code);
  await playground.expectColor(0, 0, 255);
  const pressKeys = (keys: string) => playground.editor.press(keys);
  await pressKeys('ControlOrMeta+Period');
  await playground.expectColor(255, 0, 255);
  await pressKeys('ControlOrMeta+Shift+Enter');
  await playground.expectColor(0, 0, 255);
  await pressKeys('ControlOrMeta+Enter');
  await playground.expectColor(255, 0, 255);
  await pressKeys('ControlOrMeta+Enter');
  await pressKeys('Control+Shift+Digit4');
  await expect(playground.getPane('HLSL')).toBeHidden();
  await pressKeys('Control+Shift+X');
  await expect(playground.getPane('Preview')).toBeHidden();
  await pressKeys('ControlOrMeta+S');
  await expect(page.getByText('Link copied')).toBeVisible();
  await pressKeys('F1');
  await expect(page.getByRole('dialog', { name: 'Help' })).toContainText('Play or pause');
  await expect(playground.editor).toHaveText(code.replaceAll('\n', ''));
});

test('shortcuts change the theme, the text size and the tab, and enter full screen', async ({ page, playground }) => {
  await playground.open(PASSES);
  const pressKeys = (keys: string) => playground.editor.press(`Control+Shift+${keys}`);
  await pressKeys('D');
  await expect(playground.getPane('Source')).toHaveCSS('background-color', 'rgb(19, 21, 29)');
  await pressKeys('L');
  await expect(playground.editor).toHaveCSS('font-size', '19px');
  await pressKeys('Comma');
  await expect(playground.getTab('Buffer A')).toHaveAttribute('aria-selected', 'true');
  await pressKeys('Period');
  await expect(playground.getTab('Image')).toHaveAttribute('aria-selected', 'true');
  await pressKeys('F');
  await expect(page.locator(':fullscreen canvas')).toBeVisible();
  await page.keyboard.press('Control+Shift+F');
  await expect(page.locator(':fullscreen')).toHaveCount(0);
});

test('shortcuts increment a number, probe, comment, find and complete', async ({ page, playground }) => {
  await playground.open(createRgbShader('0.19, 0.0, 1.0'));
  await page.mouse.click(...(await playground.locateText('Source', '19')));
  for (const arrow of ['Up', 'Up', 'Down']) await page.keyboard.press(`Control+Shift+Arrow${arrow}`);
  await playground.expectColor(51, 0, 255);
  for (let step = 0; step < 4; step++) await page.keyboard.press('Shift+ArrowLeft');
  await page.keyboard.press('ControlOrMeta+I');
  await expect(playground.editor.locator('.probed')).toHaveText('0.20');
  await playground.expectColor(51, 51, 51);
  await page.keyboard.press('ControlOrMeta+I');
  await page.keyboard.press('ControlOrMeta+/');
  await expect(playground.editor).toContainText('// fragColor');
  await page.keyboard.press('ControlOrMeta+End');
  await page.keyboard.press('Control+Space');
  await expect(page.getByRole('listbox')).toBeVisible();
  await page.keyboard.press('ControlOrMeta+F');
  await page.keyboard.type('fragCoord');
  await expect(playground.editor.locator('.cm-searchMatch')).toHaveText('fragCoord');
});

test.describe('on a phone', () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test('the preview is above one code pane, and everything fits the viewport', async ({ page, playground }) => {
    await playground.open(PASSES);
    await playground.expectColor(0, 255, 0);
    for (const name of [...OUTPUT_PANES, 'Source']) {
      await playground.getButton(name).tap();
      await expect(page.locator('.pane:visible')).toHaveCount(2);
      await expect(playground.getPane(name)).toBeInViewport({ ratio: 1 });
      await expect(playground.getPane(name).locator('.cm-line').nth(2)).toBeVisible();
    }
    for (const name of ['Examples', 'Open', 'View', 'Export', 'Share']) {
      await expect(playground.getButton(name)).toBeInViewport({ ratio: 1 });
    }
    await playground.getButton('Share').tap();
    await expect(playground.getButton('Copy snippet')).toBeInViewport({ ratio: 1 });
    await expectAccessible(page);
  });
});

for (const colorScheme of ['light', 'dark'] as const) {
  test(`axe finds no serious violations in the ${colorScheme} theme`, async ({ page, playground }) => {
    await page.emulateMedia({ colorScheme });
    await playground.open(`uniform float size;\n${createRgbShader('mod(size, 2.0), 0.0, 1.0')}`);
    await page.getByRole('button', { name: /Notes on why the HLSL/ }).click();
    await expectAccessible(page);
    await playground.appendText('oops');
    await expect(page.getByText('Stale')).toHaveCount(4);
    await playground.getButton('View').click();
    await expectAccessible(page);
    for (const keys of ['ControlOrMeta+E', 'ControlOrMeta+O', 'F1']) {
      await page.keyboard.press(keys);
      await expectAccessible(page);
    }
    await page.goto(`./?embed${encodeLink(RED)}`);
    await playground.waitForTranslation();
    await expectAccessible(page);
  });
}
