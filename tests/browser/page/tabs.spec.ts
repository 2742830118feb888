import { createRgbShader, expect, NO_PREVIEW, PASSES, RED, test } from './playground.ts';

const input = { id: '4dXGR8', channel: 0, type: 'buffer', filepath: '', sampler: { filter: 'linear', wrap: 'clamp' } };
const SITE_JSON = JSON.stringify([
  {
    info: { name: 'Lawn', username: 'gardener' },
    renderpass: [
      { type: 'image', name: 'Image', code: PASSES[2].code, inputs: [input], outputs: [] },
      {
        type: 'buffer',
        name: 'Buf A',
        code: createRgbShader('0.0, 1.0, 0.0'),
        inputs: [],
        outputs: [{ id: '4dXGR8' }],
      },
    ],
  },
]);

test('each tab keeps its text and its undo, and the panes follow it', async ({ page, playground }) => {
  await playground.open(PASSES);
  await playground.expectColor(0, 255, 0);
  await playground.getTab('Buffer A').click();
  await expect.poll(() => playground.readOutput('HLSL')).toContain('// Paints the lawn.');
  await playground.appendText('// Mown.');
  await playground.getTab('Buffer A').press('ArrowRight');
  await expect.poll(() => playground.readOutput('HLSL')).not.toContain('// Paints the lawn.');
  await page.keyboard.press('Control+Shift+Comma');
  await expect(playground.editor).toContainText('// Mown.');
  await playground.editor.press('ControlOrMeta+Z');
  await expect(playground.editor).not.toContainText('Mown.');
});

test('every kind of tab can be added, and starts as valid code', async ({ page, playground }) => {
  await playground.open(RED, NO_PREVIEW);
  const titles = ['Common', 'Buffer A', 'Buffer B', 'Buffer C', 'Buffer D', 'Cube A', 'Sound'];
  for (const title of titles.toReversed()) await playground.clickMenuItem('Add or remove a tab', `Add ${title}`);
  await expect(page.getByRole('tab')).toHaveText([...titles, 'Image']);
  await playground.getTab('Sound').click();
  await expect.poll(() => playground.readOutput('WGSL')).toContain('fn mainSound');
});

test('a removed tab can be restored', async ({ page, playground }) => {
  await playground.open(PASSES);
  await playground.getTab('Common').click();
  await playground.clickMenuItem('Add or remove a tab', 'Remove Common');
  await expect(page.getByRole('list', { name: 'Problems' })).toContainText('grass');
  await playground.getButton('Undo').click();
  await expect(page.getByRole('tab')).toHaveText(['Common', 'Buffer A', 'Image']);
  await expect(playground.editor).toContainText('vec3 grass');
});

for (const method of ['pasted in the editor', 'pasted on the page', 'dropped', 'opened']) {
  test(`Shadertoy JSON can be ${method}`, async ({ page, playground }) => {
    await playground.open(RED);
    if (method === 'pasted in the editor') await playground.editor.click();
    if (method.startsWith('pasted')) await playground.paste(SITE_JSON);
    if (method === 'dropped') await playground.dropFiles({ 'lawn.json': SITE_JSON });
    if (method === 'opened') {
      await playground.getButton('Open').click();
      const [chooser] = await Promise.all([
        page.waitForEvent('filechooser'),
        playground.getButton('Choose files').click(),
      ]);
      await chooser.setFiles({
        name: 'lawn.json',
        mimeType: 'application/json',
        buffer: Buffer.from(`\ufeff${SITE_JSON}`),
      });
    }
    await expect(page.getByRole('tab')).toHaveText(['Image', 'Buffer A']);
    await expect(page.getByLabel('Shader name')).toHaveValue('Lawn');
    await expect(page.getByText('by gardener')).toBeVisible();
    await page.keyboard.press('ControlOrMeta+Enter');
    await playground.expectColor(0, 255, 0);
  });
}

test('exported JSON has the tabs and their channels', async ({ playground }) => {
  await playground.open(PASSES);
  const { bytes } = await playground.download(() => playground.clickMenuItem('Export', 'Shadertoy JSON'));
  expect(JSON.parse(bytes.toString()).renderpass).toMatchObject([
    { type: 'common', code: PASSES[0].code },
    { type: 'buffer', code: PASSES[1].code, outputs: [{ id: '4dXGR8' }] },
    { type: 'image', code: PASSES[2].code, inputs: [{ id: '4dXGR8', type: 'buffer', channel: 0 }] },
  ]);
});

test('truncated JSON and Shadertoy URLs are reported, and do not change the code', async ({ page, playground }) => {
  const address = 'https://www.shadertoy.com/view/abcdef';
  await playground.open(RED);
  await playground.pasteOver(SITE_JSON.slice(0, -20));
  await expect(page.getByText('This JSON is truncated')).toBeVisible();
  await playground.pasteOver(address);
  await expect(page.getByText('Shadertoy does not allow other sites to fetch')).toBeVisible();
  await playground.appendText('// After ');
  await playground.paste(address);
  await expect(playground.editor).toHaveText(`${RED.replaceAll('\n', '')}// After ${address}`);
});

for (const method of ['pasted', 'dropped']) {
  test(`each shader of a ${method} array becomes a draft`, async ({ page, playground }) => {
    const [shader] = JSON.parse(SITE_JSON);
    const json = JSON.stringify(['First', 'Second', 'Third'].map((name) => ({ ...shader, info: { name } })));
    await playground.open(RED);
    await (method === 'pasted' ? playground.pasteOver(json) : playground.dropFiles({ 'all.json': json }));
    await expect(page.getByText('This JSON contains 3 shaders.')).toBeVisible();
    await expect(page.getByLabel('Shader name')).toHaveValue('First');
    await playground.getButton('Show drafts').click();
    await page.getByRole('button', { name: /^Third/ }).click();
    await expect(page.getByLabel('Shader name')).toHaveValue('Third');
    await expect.poll(() => playground.readDrafts()).toHaveLength(3);
  });
}

test('macros apply to a Shadertoy shader with several tabs', async ({ page, playground }) => {
  const common = {
    ...PASSES[0],
    code: `#ifndef RED\n#define RED 0.0\n#endif\n${PASSES[0].code.replace('(0.0', '(RED')}`,
  };
  await playground.open(PASSES.with(0, common));
  await playground.expectColor(0, 255, 0);
  await page.getByTitle('Language and stage').click();
  await page.getByLabel('Macros').fill('RED=1.0');
  await page.keyboard.press('Escape');
  await playground.getButton('Rewind').click();
  await playground.expectColor(255, 255, 0);
});
