// The optional targets, the engine exports and the HLSL options.
import { unzipSync } from 'fflate';
import { createRgbShader, decodeLink, expect, PASSES, RED, test } from './playground.ts';

const LOOP = `uniform float gain;
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    fragColor = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        if (fragCoord.x > 8.0) fragColor += gain;
    }
}`;

test('Metal and GLSL are hidden, and not fetched, until they are opened', async ({ page, playground }) => {
  const requestedUrls: string[] = [];
  page.on('request', (request) => requestedUrls.push(request.url()));
  await playground.open(RED, { view: { layout: { hidden: [], sizes: [], columns: false } } });
  await expect(page.locator('.pane:visible')).toHaveCount(6);
  expect(requestedUrls.join()).not.toContain('shaderglot-text');

  for (const name of ['Metal', 'GLSL']) await playground.toggleOptionalPane(name);
  await expect.poll(() => playground.readOutput('Metal')).toContain('#include <metal_stdlib>');
  await expect.poll(() => playground.readOutput('GLSL')).toMatch(/^#version/m);
  const files = unzipSync((await playground.download(() => playground.clickMenuItem('Export', 'All outputs'))).bytes);
  expect(Object.keys(files)).toEqual(expect.arrayContaining(['metal/test.metal', 'glsl-output/test.glsl']));
  expect(Buffer.from(files['glsl/test.glsl']).toString()).toBe(RED);

  await playground.toggleOptionalPane('GLSL');
  await expect(playground.getPane('GLSL')).toBeHidden();
  const link = await playground.copyLink();
  await page.goto('about:blank');
  await page.goto(link);
  await expect.poll(() => playground.readOutput('Metal')).toContain('fragment');
  await playground.clickMenuItem('View', 'Reset the layout');
  await expect(playground.getPane('Metal')).toBeHidden();
});

test('the HLSL pane has profiles and options, which a link stores', async ({ page, playground }) => {
  await playground.open(LOOP, { view: { playback: { uniforms: { gain: [0.125] } } } });
  await expect.poll(() => playground.readOutput('HLSL')).toContain('SV_Target');
  await page.getByLabel('Shader model').selectOption('SM 3.0');
  await expect.poll(() => playground.readOutput('HLSL')).toContain('VPOS');
  await page.getByLabel('Shader model').selectOption('SM 6.x');

  await playground.getButton('HLSL options').click();
  for (const option of ['vk::binding', '#line', 'Replace uniforms']) await page.getByLabel(option).check();
  await page.getByLabel('Assign registers to resources').uncheck();
  await page.getByLabel('Loops').selectOption('[unroll]');
  await page.getByLabel('Branches').selectOption('[flatten]');
  await expect.poll(() => playground.readOutput('HLSL')).toContain('[flatten]');
  const hlsl = await playground.readOutput('HLSL');
  for (const part of ['[[vk::binding(', '#line', '[unroll]', 'gain = 0.125']) expect(hlsl).toContain(part);
  expect(hlsl).not.toContain(': register(');

  const link = await playground.copyLink();
  expect(decodeLink(link).options.hlsl).toMatchObject({ model: '6.0', loops: 'unroll', registers: false });
  await page.goto('about:blank');
  await page.goto(link);
  await expect.poll(() => playground.readOutput('HLSL')).toBe(hlsl);
});

test("one target's error is shown in its pane, while the others still appear", async ({ page, playground }) => {
  await playground.open(createRgbShader('floatBitsToInt(fragCoord.x) & 1 | 1, 0.0, 0.0'), {
    options: { hlsl: { model: '3.0' } },
  });
  const errors = page.getByRole('list', { name: 'HLSL errors' }).getByRole('button');
  await expect(errors.first()).toContainText(/model 3.*Image 2:/i);
  await expect(playground.getButton('Copy HLSL')).toBeDisabled();
  for (const name of ['WGSL', 'SPIR-V', 'Python'])
    await expect.poll(() => playground.readOutput(name)).toContain('mainImage');
  await playground.expectColor(255, 0, 0);
  await expect(page.getByText('Stale')).toHaveCount(0);
  await errors.first().click();
  await expect(playground.editor).toBeFocused();

  await page.getByLabel('Shader model').selectOption('SM 5.0');
  await expect.poll(() => playground.readOutput('HLSL')).toContain('asint');
  await expect(errors).toHaveCount(0);
});

for (const [title, extension, expectedText] of [
  ['Unity shader', '.shader', 'SubShader'],
  ['Unreal custom node', '', 'return'],
  ['ReShade effect', '.fx', 'technique'],
]) {
  test(`a Shadertoy shader exports as a ${title}`, async ({ page, playground }) => {
    await playground.open(extension ? PASSES : `// Paints the lawn.\n${RED}`);
    await playground.clickMenuItem('Export', title);
    const dialog = page.getByRole('dialog', { name: title });
    const { name, bytes } = await playground.download(() =>
      dialog.getByRole('button', { name: 'Download' }).first().click(),
    );
    expect(name.toLowerCase()).toMatch(new RegExp(`^test.*${extension}$`));
    for (const part of [expectedText, '// Paints the lawn.']) expect(bytes.toString()).toContain(part);
    expect(await playground.copyWith(dialog.getByRole('button', { name: 'Copy' }).first())).toBe(bytes.toString());
  });
}

test("a Shadertoy shader's bindings are a table", async ({ playground }) => {
  await playground.open(
    `uniform vec3 tint;\nuniform float gain;\n${createRgbShader('gain * tint * texture(iChannel1, fragCoord).r')}`,
  );
  await playground.toggleOptionalPane('Reflection');
  await expect
    .poll(() => playground.readReflectionRows())
    .toEqual(expect.arrayContaining(['tint | float3 | 0', 'gain | float | 12']));
  await expect
    .poll(() => playground.readReflectionRows())
    .toContainEqual(expect.stringMatching(/^iChannel1 \| \d+ \| texture$/));
});
