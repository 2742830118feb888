// Editor interactions that could discard an earlier edit. Each test starts with an edit in the undo history.
import { createRgbShader, expect, NO_PREVIEW, type Playground, RED, test } from './playground.ts';

async function dragNumber(playground: Playground, literal: string, distance: number): Promise<void> {
  const { mouse } = playground.page;
  await mouse.click(...(await playground.locateText('Source', literal)));
  const tooltip = playground.page.getByText('‹ drag ›');
  await expect(tooltip).toBeInViewport();
  const handle = await tooltip.boundingBox();
  if (!handle) throw new Error(`${literal} has no drag handle`);
  const [x, y] = [Math.round(handle.x + 5), Math.round(handle.y + 5)];
  await mouse.move(x, y);
  await mouse.down();
  await mouse.move(x + distance, y, { steps: 4 });
  await mouse.up();
}

for (const method of ['paste', 'typing']) {
  test(`one undo reverts a number drag and keeps the preceding ${method}`, async ({ page, playground }) => {
    await playground.open(RED, NO_PREVIEW);
    await playground.editor.press('ControlOrMeta+End');
    const line = 'const float GAIN = 0.25;';
    await (method === 'paste' ? playground.paste(line) : page.keyboard.type(line));
    await dragNumber(playground, '0.25', 40);
    await expect(playground.editor).toContainText('GAIN = 0.35;');
    await dragNumber(playground, '0.35', 40);
    await page.keyboard.type('9');
    await expect(playground.editor).toContainText('GAIN = 0.459;');
    for (const expected of ['0.45', '0.35', '0.25']) {
      await page.keyboard.press('ControlOrMeta+Z');
      await expect(playground.editor).toContainText(`GAIN = ${expected};`);
    }
  });
}

test('a click on a missing token moves the cursor there', async ({ page, playground }) => {
  await playground.open(RED, NO_PREVIEW);
  const diagnostics = page.getByRole('list', { name: 'Problems' }).getByRole('button');
  for (const [source, token, expected] of [
    ['const float AT_LINE_END = 0.25\n', ';', 'AT_LINE_END = 0.25;'],
    ['const float BEFORE_TOKEN = abs(0.25;\n', ')', 'BEFORE_TOKEN = abs(0.25);'],
    ['const float NO_VALUE = ;\n', '1.0', 'NO_VALUE = 1.0;'],
  ]) {
    await playground.editor.press('ControlOrMeta+Home');
    await playground.paste(source);
    await diagnostics.first().click();
    await page.keyboard.insertText(token);
    await expect(playground.editor).toContainText(expected);
    await expect(diagnostics).toHaveCount(0);
  }
});

test('Escape and then Tab leaves the editor when there is a selection', async ({ page, playground }) => {
  await playground.open(RED, NO_PREVIEW);
  await playground.appendText('// Edited');
  const expected = await playground.editor.textContent();
  await page.keyboard.press('Shift+Home');
  await page.keyboard.press('Escape');
  await page.keyboard.press('Tab');
  await expect(playground.editor).not.toBeFocused();
  expect(await playground.editor.textContent()).toBe(expected);

  await playground.editor.press('End');
  await page.keyboard.press('Tab');
  await expect.poll(() => playground.editor.textContent()).toContain('    // Edited');
});

test('undo in another control does not change the source', async ({ page, playground }) => {
  await playground.open(`uniform float gain;\n${createRgbShader('gain, 0.0, 0.0')}`);
  await playground.appendText('// Edited');
  for (const control of [page.getByRole('slider', { name: 'gain' }), page.getByLabel('gain as a number')]) {
    await control.press('ArrowUp');
    for (let count = 0; count < 3; count++) await page.keyboard.press('ControlOrMeta+Z');
    await expect(control).toBeFocused();
    await expect(playground.editor).toContainText('// Edited');
  }
  await playground.editor.press('ControlOrMeta+Z');
  await expect(playground.editor).not.toContainText('// Edited');
});

test('typing over a multi-line selection violates no content security policy', async ({ page, playground }) => {
  await playground.open(RED, NO_PREVIEW);
  await playground.appendText('// Edited');
  const selectAcrossLines = async () => {
    for (const key of ['ControlOrMeta+Home', 'ArrowRight', 'Shift+ArrowDown']) await page.keyboard.press(key);
    for (let count = 0; count < 6; count++) await page.keyboard.press('Shift+ArrowRight');
  };
  await selectAcrossLines();
  await page.keyboard.type('X');
  await expect(playground.editor).toHaveText(/^vXgColor = vec4/);
  await page.keyboard.press('ControlOrMeta+Z');
  await selectAcrossLines();
  await page.keyboard.type('(');
  await expect(playground.editor).toHaveText(/^v\(oid mainImage.* fra\)gColor = vec4.*Edited$/);
});
