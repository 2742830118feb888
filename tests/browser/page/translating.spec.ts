import type { Route } from '@playwright/test';
import { unzipSync } from 'fflate';
import { createRgbShader, encodeLink, expect, OUTPUT_PANES, PASSES, RED, test } from './playground.ts';

const SKY = `// Paints the sky.
vec3 skyColor(float height) {
    return vec3(0.2, 0.4, height);
}
${createRgbShader('skyColor(1.0)')}`;

test('the page opens on an example that is running', async ({ page, playground }) => {
  await page.emulateMedia({ reducedMotion: 'no-preference' });
  await page.setViewportSize({ width: 900, height: 500 });
  await page.goto('./');
  await expect(playground.editor).toContainText('// Aurora');
  await playground.waitForTranslation();
  const first = await playground.readColor();
  await expect.poll(() => playground.readColor()).not.toEqual(first);
});

test('a pasted shader gives four translations side by side, and its image', async ({ playground }) => {
  await playground.open(RED);
  await playground.pasteOver(SKY);
  await playground.expectColor(51, 102, 255);
  await expect
    .poll(() => playground.readOutput('WGSL'))
    .toContain('// Paints the sky.\nfn skyColor(height: f32) -> vec3f {');
  await expect.poll(() => playground.readOutput('HLSL')).toContain('// Paints the sky.\nfloat3 skyColor(float height)');
  await expect.poll(() => playground.readOutput('SPIR-V')).toMatch(/%skyColor\w* = OpFunction/);
  await expect.poll(() => playground.readOutput('Python')).toMatch(/def skyColor\(/);

  const boxes = await Promise.all(OUTPUT_PANES.map((name) => playground.getPane(name).boundingBox()));
  expect(new Set(boxes.map((box) => box?.y)).size).toBe(1);
  for (const name of OUTPUT_PANES) {
    await expect(playground.getPane(name)).toBeInViewport({ ratio: 1 });
    await expect(playground.getPane(name).locator('.cm-line span').first(), 'is highlighted').toBeAttached();
  }
});

test('outputs are colored, also where the view starts inside a comment', async ({ playground }) => {
  await playground.open(`/*\n${'return 1;\n'.repeat(300)}*/\n${RED}`);
  const pane = playground.getPane('WGSL');
  await pane.locator('.cm-scroller').evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
  await expect(pane.locator('.code-keyword', { hasText: 'fn' }).first()).toBeAttached();
  await expect(pane.locator('.cm-line', { hasText: 'return 1;' }).first().locator('span')).toHaveClass('code-comment');
  await expect(playground.getPane('Python').locator('.code-comment').first()).toContainText('#');
  await expect(playground.getPane('SPIR-V').locator('.code-keyword').first()).toHaveText('OpCapability');
});

test('a preview that was hidden shows the latest shader', async ({ playground }) => {
  await playground.open(RED);
  await playground.getButton('Hide Preview').click();
  await playground.pasteOver(SKY);
  await expect.poll(() => playground.readOutput('WGSL')).toContain('skyColor');
  await playground.getButton('Preview').click();
  await playground.expectColor(51, 102, 255);
});

test('an error is shown inline, and the last successful image and outputs remain', async ({ page, playground }) => {
  await playground.open(RED);
  await playground.typeOver(createRgbShader('smoothstp(0.0, 1.0, 0.5), 0.0, 1.0'));
  const problem = page.getByRole('list', { name: 'Problems' }).getByRole('button');
  await expect(problem).toContainText(/smoothstep.*Image 2:22/);
  await expect(playground.editor.locator('.cm-lintRange-error')).toContainText('smoothstp');
  await expect(page.getByText('Stale')).toHaveCount(4);
  await playground.expectColor(255, 0, 0);
  await expect.poll(() => playground.readOutput('WGSL')).toContain('1.0, 0.0, 0.0');

  await playground.pasteOver(createRgbShader('0.0, 0.0, 1.0'));
  await playground.expectColor(0, 0, 255);
  await expect(problem).toHaveCount(0);
  await expect(page.getByText('Stale').filter({ visible: true })).toHaveCount(0);
});

test('a diagnostic selects its range in its own tab, with CRLF line endings', async ({ page, playground }) => {
  await playground.open(PASSES);
  const common = { ...PASSES[0], code: '// 🌱\r\n\r\nvec3 grass(float amount) { return vec3(amonut); }' };
  await playground.open([common, ...PASSES.slice(1)]);
  await page.getByRole('list', { name: 'Problems' }).getByRole('button').click();
  await expect(playground.getTab('Common')).toHaveAttribute('aria-selected', 'true');
  await page.keyboard.insertText('amount');
  await expect(playground.editor).toContainText('return vec3(amount); }');
  await playground.expectColor(255, 255, 255);
});

test('each pane downloads, SPIR-V as a binary', async ({ playground }) => {
  await playground.open(RED, {}, 'Red / sky');
  const downloadOutput = (name: string) => playground.download(() => playground.getButton(`Download ${name}`).click());
  for (const [pane, name] of [
    ['WGSL', 'red_sky.wgsl'],
    ['HLSL', 'red_sky.hlsl'],
    ['Python', 'red_sky_shader.py'],
  ]) {
    expect(await downloadOutput(pane)).toEqual({ name, bytes: Buffer.from(await playground.readOutput(pane)) });
  }
  const { name, bytes } = await downloadOutput('SPIR-V');
  expect([name, bytes.readUInt32LE(0)]).toEqual(['red_sky.spv', 0x07230203]);
});

test('the zip holds every output of every pass, hidden panes too', async ({ playground }) => {
  await playground.open(PASSES, { view: { layout: { hidden: ['hlsl', 'python'], sizes: [], columns: false } } });
  const files = unzipSync((await playground.download(() => playground.clickMenuItem('Export', 'All outputs'))).bytes);
  const perPass = ['glsl/*.glsl', 'wgsl/*.wgsl', 'hlsl/*.hlsl', 'spirv/*.spv', 'spirv/*.spvasm'];
  const expected = perPass.flatMap((name) => [name.replace('*', 'test_buffer_a'), name.replace('*', 'test_image')]);
  expected.push('glsl/test_common.glsl', 'python/test_shader.py', 'test.shaderglot.json');
  expect(Object.keys(files).sort()).toEqual(expected.sort());
  expect(Buffer.from(files['wgsl/test_image.wgsl']).toString()).toBe(await playground.readOutput('WGSL'));
});

test('the other panes and the image do not wait for the SPIR-V backend', async ({ page, playground }) => {
  const request = Promise.withResolvers<Route>();
  await page.route('**/*spirv*.wasm', request.resolve);
  await page.goto(`./${encodeLink(RED)}`);
  await playground.expectColor(255, 0, 0);
  await expect(playground.getPane('SPIR-V')).toContainText('Loading…');
  await (await request.promise).continue();
  await expect.poll(() => playground.readOutput('SPIR-V')).toContain('OpEntryPoint');
});

test('with no GPU at all, the panes still work', async ({ page, playground }) => {
  await page.addInitScript(() => {
    Reflect.deleteProperty(Navigator.prototype, 'gpu');
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (this: HTMLCanvasElement, kind: string, options: object) {
      return kind.startsWith('web') ? null : getContext.call(this, kind, options);
    } as typeof getContext;
  });
  await playground.open(SKY);
  for (const name of OUTPUT_PANES) await expect.poll(() => playground.readOutput(name)).toContain('skyColor');
});

test('the Python pane follows the sliders', async ({ page, playground }) => {
  await playground.open(`uniform float gain;\n${createRgbShader('gain, 0.0, 0.0')}`);
  await expect.poll(() => playground.readOutput('Python')).not.toContain('0.8125');
  await page.getByLabel('gain as a number').fill('0.8125');
  await expect.poll(() => playground.readOutput('Python')).toContain('0.8125');
});

test("a project file's entry point applies", async ({ playground }) => {
  const code =
    'float4 Red() : SV_Target { return float4(1, 0, 0, 1); }\nfloat4 Blue() : SV_Target { return float4(0, 0, 1, 1); }';
  await playground.open(code, { options: { entry: 'Blue' } });
  await playground.expectColor(0, 0, 255);
});

test('a shader with an error lists no notes of the previous shader', async ({ page, playground }) => {
  await playground.open(createRgbShader('mod(fragCoord, 2.0), 0.0'));
  const notes = page.getByRole('button', { name: /^Notes on why/ });
  await expect(notes.first()).toBeVisible();
  await playground.pasteOver(createRgbShader('undeclared'));
  await expect(notes).toHaveCount(0);
});
