// Projects of named GLSL, HLSL and ReShade FX files.
import type { Page } from '@playwright/test';
import { unzipSync } from 'fflate';
import {
  createFile,
  decodeLink,
  encodeLink,
  expect,
  expectAccessible,
  NO_PREVIEW,
  OUTPUT_PANES,
  RED,
  test,
} from './playground.ts';

const VERTEX = `#version 330 core
layout(location = 2) in vec3 position;
layout(std140) uniform Camera { float zoom; mat4 transform; };
out vec2 place;
flat out int corner;
void main() {
    place = position.xy;
    corner = gl_VertexID;
    gl_Position = transform * vec4(position * zoom, 1.0);
}`;

const FRAGMENT = `#version 330 core
flat in int corner;
out vec4 color;
void main() { color = vec4(0.0, corner >= 0, 0.0, 1.0); }`;

const PIXEL = `float4 main(float4 pixel : SV_Position) : SV_Target {
    return float4(0, 0, saturate(pixel.x), 1);
}`;

const KERNELS = `#pragma kernel Fill
#pragma kernel Halve
RWStructuredBuffer<float> values : register(u3);
[numthreads(64, 1, 1)] void Fill(uint3 id : SV_DispatchThreadID) { values[id.x] = 1.25; }
[numthreads(8, 4, 1)] void Halve(uint3 id : SV_DispatchThreadID) { values[id.x] *= 0.5; }`;

const TINTED = `#include "colors/tint.hlsli"
float4 main() : SV_Target { return TINT; }`;

const TINT = 'static const float4 TINT = float4(1, 0, 1, 1);';

const getLanguageButton = (page: Page) => page.getByTitle('Language and stage');
const getProblemList = (page: Page) => page.getByRole('list', { name: 'Problems' });

test('pasted HLSL is detected, colored, translated and drawn', async ({ page, playground }) => {
  await playground.open(RED);
  await expect(getLanguageButton(page)).toHaveText('Shadertoy');
  await playground.pasteOver(PIXEL);
  await expect(getLanguageButton(page)).toHaveText('HLSL · fragment');
  await expect(playground.editor.locator('.code-type').first()).toHaveText('float4');
  await expect(playground.editor.locator('.code-meta').first()).toHaveText('SV_Position');
  await expect.poll(() => playground.readOutput('WGSL')).toContain('@fragment');
  await playground.expectColor(0, 0, 255);
  await page.mouse.move(...(await playground.locateText('Source', 'saturate')));
  await expect(playground.getPane('WGSL').locator('.linked').first()).toContainText(/saturate|clamp/);
  await playground.getButton('Export').click();
  await expect(page.getByRole('button', { name: 'Shadertoy JSON' })).toHaveCount(0);

  await playground.pasteOver(RED);
  await expect(getLanguageButton(page)).toHaveText('Shadertoy');
  await playground.expectColor(255, 0, 0);
});

test('the language, the stage and macros can be set, and a draft keeps them', async ({ page, playground }) => {
  await playground.open([
    createFile('either', '#version 430\n#ifdef WIDE\nlayout(local_size_x = WIDE) in;\n#endif\nvoid main() {}'),
  ]);
  await getLanguageButton(page).click();
  await page.getByRole('combobox', { name: 'Language' }).selectOption('Vulkan GLSL');
  await page.getByRole('combobox', { name: 'Stage' }).selectOption('Compute');
  await page.getByLabel('Macros').fill('WIDE=12');
  await page.getByLabel('File name').fill('wide');
  await expect(page.getByText('Draft saved')).toBeVisible();
  await page.reload();
  await expect(getLanguageButton(page)).toHaveText('Vulkan GLSL · compute');
  await expect(page.getByRole('tab')).toHaveText(['wide']);
  await expect.poll(() => playground.readOutput('WGSL')).toContain('@workgroup_size(12');
});

test('dropped files become tabs, whose stages agree in the reflection', async ({ page, playground }) => {
  await playground.open(RED);
  await playground.dropFiles({ 'leaf.frag': FRAGMENT, 'leaf.vert': VERTEX });
  await expect(page.getByRole('tab')).toHaveText(['leaf.vert', 'leaf.frag']);
  await expect(page.getByLabel('Shader name')).toHaveValue('leaf');
  await expect(getLanguageButton(page)).toHaveText('GLSL · vertex');
  await playground.toggleOptionalPane('Reflection');
  await expect.poll(() => playground.readReflectionRows()).toContain('position | float3 | 2');
  const corner = (await playground.readReflectionRows()).find((row) => row.startsWith('corner'));
  expect(corner).toMatch(/^corner \| int \| \d \| flat$/);
  await expect
    .poll(() => playground.readReflectionRows())
    .toContainEqual(expect.stringMatching(/^transform \| float4x4 \| 16 \| 16/));
  await playground.getTab('leaf.frag').click();
  await expect(getLanguageButton(page)).toHaveText('GLSL · fragment');
  await expect.poll(() => playground.readReflectionRows()).toContain('color | float4 | 0');
  await expect.poll(() => playground.readReflectionRows()).toContain(corner);
  await getLanguageButton(page).click();
  await expectAccessible(page);
});

test('a file with several entry points has a selector, whose value is stored in a link', async ({
  page,
  playground,
}) => {
  await playground.open([createFile('values.compute', KERNELS)]);
  await expect(getLanguageButton(page)).toHaveText('HLSL · compute');
  await expect.poll(() => playground.readOutput('WGSL')).toContain('1.25');
  await playground.getPane('WGSL').getByLabel('Entry point').selectOption({ index: 1 });
  await expect.poll(() => playground.readOutput('HLSL')).toContain('numthreads(8, 4, 1)');
  await playground.toggleOptionalPane('Reflection');
  await expect.poll(() => playground.readReflectionRows()).toContain('Halve | compute | 8 × 4 × 1');
  const link = await playground.copyLink();
  expect(decodeLink(link).project.passes).toMatchObject([{ kind: 'file', name: 'values.compute', code: KERNELS }]);
  await page.goto('about:blank');
  await page.goto(link);
  await expect.poll(() => playground.readOutput('WGSL')).toContain('@workgroup_size(8, 4');

  await getLanguageButton(page).click();
  await page.getByLabel('HLSL entry').fill('Fill');
  await expect(playground.getPane('WGSL').getByLabel('Entry point')).toHaveCount(0);
  await expect.poll(() => playground.readOutput('WGSL')).toContain('1.25');
});

test('a dropped header is added to the shader that includes it', async ({ page, playground }) => {
  await playground.open(RED);
  await playground.pasteOver(TINTED);
  await expect(getProblemList(page)).toContainText('tint.hlsli');
  await playground.dropFiles({ 'tint.hlsli': TINT });
  await expect(page.getByRole('tab')).toHaveText(['main.hlsl', 'tint.hlsli']);
  await expect(getLanguageButton(page)).toHaveText('HLSL · header');
  await playground.expectColor(255, 0, 255);
  await expect.poll(() => playground.readOutput('WGSL')).toContain('TINT');

  await playground.appendText(' oops');
  await expect(getProblemList(page)).toContainText('tint.hlsli 1:');
  await getLanguageButton(page).click();
  await page.getByLabel('File name').fill('main.hlsl');
  await expect(page.getByRole('tab')).toHaveText(['main.hlsl', 'tint.hlsli']);
});

test("the user's files can be added, and none replaces another", async ({ page, playground }) => {
  await playground.open([createFile('leaf.vert', VERTEX)]);
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    playground.clickMenuItem('Add or remove a tab', 'Add files from disk'),
  ]);
  const createUpload = (name: string, text: string) => ({ name, mimeType: '', buffer: Buffer.from(text) });
  await chooser.setFiles([
    createUpload('leaf.vert', VERTEX),
    createUpload('leaf.frag', `\ufeff${FRAGMENT.replaceAll('\n', '\r\n')}`),
  ]);
  await expect(page.getByRole('tab')).toHaveText(['leaf.vert', 'leaf2.vert', 'leaf.frag']);
  await playground.clickMenuItem('Add or remove a tab', 'Remove leaf2.vert');
  await expect(getLanguageButton(page)).toHaveText('GLSL · fragment');
});

test('every kind of file can be added, and starts as valid code', async ({ page, playground }) => {
  await playground.open(RED, NO_PREVIEW);
  for (const [description, expectedLanguage, expectedWgsl] of [
    ['a vertex shader', 'GLSL · vertex', '@vertex'],
    ['a fragment shader', 'GLSL · fragment', '@fragment'],
    ['a compute shader', 'GLSL · compute', '@compute'],
    ['an HLSL shader', 'HLSL · fragment', 'resolution'],
    ['a ReShade effect', 'ReShade FX · vertex, fragment', 'Amount'],
  ]) {
    await playground.clickMenuItem('Add or remove a tab', `Add ${description}`);
    await expect(getLanguageButton(page)).toHaveText(expectedLanguage);
    await expect.poll(() => playground.readOutput('WGSL')).toContain(expectedWgsl);
  }
  await expect(playground.editor.locator('.code-keyword', { hasText: 'technique' })).toBeAttached();
  await playground.clickMenuItem('Add or remove a tab', 'Add an include file');
  await expect(getLanguageButton(page)).toContainText('header');
  await expect(getProblemList(page)).toBeEmpty();
  for (const name of OUTPUT_PANES) await expect(playground.getButton(`Copy ${name}`)).toBeEnabled();
});

test('the first added file replaces a new, unedited shader', async ({ page, playground }) => {
  await playground.open(RED);
  await playground.getButton('New').click();
  await playground.clickMenuItem('Add or remove a tab', 'Add a compute shader');
  await expect(page.getByRole('tab')).toHaveText(['shader.comp']);
});

test('a feature that WebGPU lacks is an error in the WGSL pane only', async ({ page, playground }) => {
  const code = '#version 430\nlayout(local_size_x = 1) in;\nbuffer Data { double sum; };\nvoid main() { sum += 1.0; }';
  await playground.open([createFile('sum.comp', code)]);
  await expect(page.getByRole('list', { name: 'WGSL errors' })).toContainText(/double.*sum.comp \d/);
  await expect.poll(() => playground.readOutput('HLSL')).toContain('double');
});

test('a geometry shader is reported as unsupported in each pane', async ({ page, playground }) => {
  const code = '#version 330\nlayout(points) in;\nlayout(points, max_vertices = 1) out;\nvoid main() { EmitVertex(); }';
  await page.goto(`./${encodeLink([createFile('dots.geom', code)])}`);
  for (const name of OUTPUT_PANES) {
    await expect(page.getByRole('list', { name: `${name} errors` })).toContainText(/geometry shader/);
    await expect(playground.getButton(`Copy ${name}`)).toBeDisabled();
  }
});

test('the zip holds each file and entry point, and no path escapes its directory', async ({ playground }) => {
  await playground.open([createFile('values.compute', KERNELS), createFile('../../up.h', '// Empty')]);
  const zip = await playground.download(() => playground.clickMenuItem('Export', 'All outputs'));
  const names = Object.keys(unzipSync(zip.bytes));
  expect(names.filter((name) => name.startsWith('source/'))).toEqual(['source/values.compute', 'source/up.h']);
  expect(names.filter((name) => name.startsWith('wgsl/'))).toEqual([
    expect.stringMatching(/fill\.wgsl$/),
    expect.stringMatching(/halve\.wgsl$/),
  ]);
});

test('a dropped header matches case-insensitively, may include another, and can be updated', async ({
  page,
  playground,
}) => {
  const main = createFile('main.hlsl', TINTED.replace('colors/tint', '..\\\\Colors\\\\Tint'));
  await page.goto(`./${encodeLink([main], {}, 'Mine')}`);
  await playground.appendText('// Edited');
  await playground.dropFiles({ 'base.txt': TINT, 'tint.HLSLI': '#include "lib/Base.txt"' });
  await playground.expectColor(255, 0, 255);
  await playground.dropFiles({ 'base.txt': '#define TINT float4(0, 1, 1, 1)' });
  await playground.expectColor(0, 255, 255);
  await expect(page.getByRole('tab')).toHaveText(['main.hlsl', 'base.txt', 'tint.HLSLI']);
  await expect.poll(() => playground.readDrafts()).toMatchObject([{ project: { name: 'Mine' } }]);
});

test('stages that are dropped one by one pair, and a further shader starts a draft', async ({ page, playground }) => {
  await playground.open(RED);
  await playground.dropFiles({ 'leaf.vert': VERTEX });
  await expect(page.getByRole('tab')).toHaveText(['leaf.vert']);
  await playground.dropFiles({ 'leaf.frag': FRAGMENT });
  await expect(page.getByRole('tab')).toHaveText(['leaf.vert', 'leaf.frag']);
  await playground.dropFiles({ 'bark.frag': FRAGMENT });
  await expect(page.getByRole('tab')).toHaveText(['bark.frag']);
  await playground.dropFiles({ 'bark.vert': VERTEX });
  await expect(page.getByRole('tab')).toHaveText(['bark.vert', 'bark.frag']);
  await expect.poll(() => playground.readDrafts()).toHaveLength(2);
});

test('a pasted fragment shader keeps the vertex shader only if the two link', async ({ page, playground }) => {
  await playground.open([createFile('leaf.vert', VERTEX), createFile('leaf.frag', FRAGMENT)], { view: { tab: 1 } });
  const createFragment = (input: string, body: string) =>
    `#version 330 core\nin ${input};\nout vec4 result;\nvoid main() { ${body} }`;
  await playground.pasteOver(createFragment('vec2 place', 'result = place.xyxy;'));
  await expect.poll(() => playground.readOutput('WGSL')).toContain('place.xyxy');
  await expect(page.getByRole('tab')).toHaveText(['leaf.vert', 'leaf.frag']);

  const unlinkedBody = 'float light = max(dot(normalize(normal), vec3(0, 1, 0)), 1.0); result = vec4(0, 0, light, 1);';
  await playground.pasteOver(createFragment('vec3 normal', unlinkedBody));
  await expect(page.getByRole('tab')).toHaveText(['leaf.frag']);
  await expect.poll(() => playground.readOutput('WGSL')).toContain('light');
  await playground.editor.press('ControlOrMeta+Z');
  await expect(page.getByRole('tab')).toHaveText(['leaf.vert', 'leaf.frag']);
  await expect(playground.editor).toContainText('place.xyxy');
});
