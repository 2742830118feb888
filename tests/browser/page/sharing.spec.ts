import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import {
  createChannel,
  createPass,
  decodeLink,
  encodeLink,
  expect,
  NO_PREVIEW,
  PASSES,
  Playground,
  RED,
  test,
} from './playground.ts';

test('a link holds tabs, channels, options, layout, time and selected lines', async ({ page, context, playground }) => {
  await playground.open(PASSES, { view: { playback: { time: 12.5, paused: true } } });
  await playground.getButton('Hide HLSL').click();
  await page.getByLabel('Python backend').selectOption('torch');
  await playground.getTab('Buffer A').click();
  for (const key of ['ArrowDown', 'Shift+ArrowDown', 'Shift+End']) await playground.editor.press(key);
  const link = await playground.copyLink();
  expect(decodeLink(link)).toMatchObject({
    project: { passes: PASSES },
    options: { python: 'torch' },
    view: { tab: 1, lines: [2, 3], layout: { hidden: ['hlsl'] }, playback: { time: 12.5, paused: true } },
  });

  await page.evaluate(() => localStorage.clear());
  const other = new Playground(await context.newPage());
  await other.page.goto(link);
  await other.expectColor(0, 255, 0);
  await expect(other.getPane('HLSL')).toBeHidden();
  await expect(other.getTab('Buffer A')).toHaveAttribute('aria-selected', 'true');
  await expect(other.getPane('WGSL').locator('.linked').first()).toBeVisible();
  await expect.poll(() => other.readOutput('Python')).toContain('import torch');
  expect(await other.copyLink()).toBe(link);
});

test('a shader of 3 KB gives a link of about 2 KB', async ({ playground }) => {
  const code = readFileSync('examples/arcades.glsl', 'utf8');
  expect(code.length).toBeGreaterThan(3000);
  await playground.open(code, NO_PREVIEW);
  expect((await playground.copyLink()).length).toBeLessThan(2300);
});

test('a long link comes with a warning and a project file', async ({ page, playground }) => {
  const code = `// ${randomBytes(8000).toString('base64')}\n${RED}`;
  await playground.open(code);
  await playground.getButton('Share').click();
  await expect(page.getByText('truncate a link this long')).toBeVisible();
  const { bytes } = await playground.download(() => playground.getButton('Save a project file').click());
  expect(JSON.parse(bytes.toString()).project.passes[0].code).toBe(code);
});

test('the export menu exports an image, even with the preview hidden', async ({ page, playground }) => {
  await playground.open(RED, NO_PREVIEW);
  await playground.clickMenuItem('Export', 'Image, video or page');
  await expect(page.getByLabel('Resolution')).toContainText(/Fit, \d/);
  const { bytes } = await playground.download(() => page.getByRole('button', { name: 'PNG' }).click());
  expect(bytes.toString('latin1', 1, 4)).toBe('PNG');
});

test('a source with errors has no zip export, which is reported', async ({ page, playground }) => {
  await page.goto(`./${encodeLink('oops')}`);
  await playground.clickMenuItem('Export', 'All outputs');
  await expect(page.getByText('no outputs to export')).toBeVisible();
});

for (const file of readdirSync('tests/fixtures/links')) {
  test(`the stored link ${file} still opens`, async ({ page, playground }) => {
    await page.goto(`./#${readFileSync(`tests/fixtures/links/${file}`, 'utf8').trim()}`);
    await expect(page.getByLabel('Shader name')).toHaveValue('Lawn');
    await playground.expectColor(0, 255, 0);
  });
}

test('a truncated link is reported', async ({ page, playground }) => {
  await page.goto(`./${encodeLink(RED).slice(0, -25)}`);
  await expect(page.getByText('This link is truncated')).toBeVisible();
  await expect(playground.editor).toBeVisible();
});

test('media too large for a link is named, and a project file holds it', async ({ page, playground }) => {
  const png = await page.screenshot({ clip: { x: 0, y: 0, width: 2, height: 2 } });
  const src = `data:image/png;base64,${Buffer.concat([png, randomBytes(30_000)]).toString('base64')}`;
  await playground.open([createPass('image', RED, createChannel({ kind: 'texture', id: 'cat.png', src }))]);
  await playground.getButton('Share').click();
  await expect(page.getByText('omitted: cat.png (iChannel0 of Image)')).toBeVisible();
  const link = await page.getByLabel('Link', { exact: true }).inputValue();
  const { bytes } = await playground.download(() => playground.getButton('Save a project file').click());

  await page.goto('about:blank');
  await page.goto(link);
  await expect(page.getByRole('status').getByText('cat.png')).toBeVisible();
  await playground.paste(bytes.toString());
  const exported = await playground.download(() => playground.clickMenuItem('Export', 'Project file'));
  expect(JSON.parse(exported.bytes.toString()).project.passes[0].channels[0].source.src).toBe(src);
});

test('the embed snippet shows the shader in another page, whose edits become a draft in the full page', async ({
  page,
  playground,
  baseURL,
}) => {
  await playground.open(RED, {}, 'A "red" <b>sky');
  await playground.getButton('Share').click();
  await expect(page.getByText('Link copied')).toBeVisible();
  const body = await playground.copyWith(playground.getButton('Copy snippet'));
  await page.route('**/course.html', (route) => route.fulfill({ contentType: 'text/html', body }));
  await page.goto(`${baseURL}course.html`);
  await expect(page.locator('iframe')).toHaveAttribute('title', 'A "red" <b>sky');

  const frame = page.frameLocator('iframe');
  await expect(frame.getByRole('region', { name: 'Preview' })).toBeVisible();
  await expect(frame.getByRole('region', { name: 'WGSL' })).toBeHidden();
  await expect(frame.getByRole('button', { name: 'Share' })).toHaveCount(0);
  await frame.getByRole('textbox', { name: / source$/ }).pressSequentially('/**/');
  const [popup] = await Promise.all([page.waitForEvent('popup'), frame.getByRole('link').click()]);
  const opened = new Playground(popup);
  await expect(opened.editor).toContainText('/**/void mainImage');
  await expect(popup.getByText('Draft saved')).toBeVisible();
  expect(popup.url()).toBe(baseURL);
  await popup.reload();
  await expect(opened.editor).toContainText('/**/void mainImage');
  await expect.poll(() => opened.readDrafts()).toHaveLength(1);
});

test('each Ctrl+S copies a link to the current code', async ({ page, playground }) => {
  await playground.open(RED);
  const readLinkedSnapshot = async () => decodeLink(await playground.readClipboard());
  for (const comment of ['// First', ' second']) {
    await playground.appendText(comment);
    await expect(page.getByText('Link copied')).toBeHidden();
    await page.keyboard.press('ControlOrMeta+S');
    await expect(page.getByText('Link copied')).toBeVisible();
    expect((await readLinkedSnapshot()).project.passes[0].code).toContain(comment);
  }
  await page.keyboard.press('ControlOrMeta+Enter');
  await page.keyboard.press('ControlOrMeta+S');
  await expect.poll(async () => (await readLinkedSnapshot()).view.playback.paused).toBe(false);
});

test('the address bar never keeps a link to an earlier state', async ({ page, playground, baseURL }) => {
  const code = `uniform float gain;\n${RED}`;
  await playground.open(code);
  await page.getByLabel('gain as a number').fill('0.25');
  await expect.poll(() => decodeLink(page.url()).view?.playback.uniforms).toEqual({ gain: [0.25] });
  await playground.appendText('/');
  expect(await page.evaluate(() => location.href)).toBe(baseURL);

  await page.goto(`./?embed${encodeLink(code)}`);
  await playground.appendText('// Embedded');
  await expect.poll(() => decodeLink(page.url()).project.passes[0].code).toContain('// Embedded');
  await page.goto(`./${encodeLink(code)}`);
  await playground.waitForTranslation();
  await expect.poll(() => playground.readDrafts()).toHaveLength(1);
});

test("a project file's unknown fields are reported once, and are not stored", async ({ page, playground }) => {
  await playground.open(RED);
  const project = { name: 'Typos', passes: [{ code: RED, chanels: [] }] };
  await playground.dropFiles({ 'typos.json': JSON.stringify({ shaderglot: 1, project, optoins: {} }) });
  const warnings = page.getByRole('status').filter({ hasText: 'unknown' });
  await expect(warnings).toContainText(/chanels.*optoins/);
  await expect(page.getByText('Draft saved')).toBeVisible();
  await page.reload();
  await expect(page.getByLabel('Shader name')).toHaveValue('Typos');
  await expect(warnings).toHaveCount(0);
});
