// The HTML export renders what the preview renders.
import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Page } from '@playwright/test';
import { expect, type Playground, test } from '../page/playground';
import { createChannel, createShader, createTab, embedFile, encodePng, parseShaderFile } from './package';
import { openPreview, saveExport } from './preview';

const parsePasses = (text: string) => parseShaderFile(text).passes;

const decodePixels = (page: Page, file: Buffer) =>
  page.evaluate(
    async (bytes) => {
      const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const context = new OffscreenCanvas(image.width, image.height).getContext(
        '2d',
      ) as OffscreenCanvasRenderingContext2D;
      context.drawImage(image, 0, 0);
      return context.getImageData(0, 0, image.width, image.height).data;
    },
    [...file],
  );

/** Compares every pixel of the exported page with the preview's. Returns the top left pixel. */
async function expectSameImage(playground: Playground, [width, height] = [64, 32]): Promise<number[]> {
  const { page } = playground;
  const expected = await decodePixels(page, (await saveExport(playground, 'Image (PNG)')).bytes);
  const { name, bytes } = await saveExport(playground, 'Standalone page (HTML)');
  const path = test.info().outputPath(name);
  writeFileSync(path, bytes);
  const exported = await page.context().newPage();
  await exported.setViewportSize({ width, height });
  await exported.goto(pathToFileURL(path).href);
  const getMaxDifference = async () => {
    const actual = await decodePixels(page, await exported.screenshot());
    return actual.reduce((max, value, index) => Math.max(max, Math.abs(value - expected[index])), 0);
  };
  await expect.poll(getMaxDifference).toBeLessThanOrEqual(1);
  return [...expected.slice(0, 3)];
}

test('slider values, the mouse and inferred channels', async ({ page, playground }) => {
  await openPreview(playground, [createTab('image', createShader('vec4(1)'))]);
  await playground.pasteOver(`uniform float gain; uniform bool isOn;
${createShader('vec4(isOn ? gain : 0.0, texture(iChannel0, at / 256.0).r, iMouse.x > 0.0 ? 1.0 : 0.0, 1)')}`);
  await page.getByLabel('Resolution').selectOption('320×180');
  await page.getByRole('slider', { name: 'gain' }).fill('0.4');
  await page.getByRole('checkbox', { name: 'isOn' }).check();
  await page.locator('.preview-viewport > canvas').click();
  await expect.poll(async () => (await playground.readColor())[2]).toBe(255);
  const [red, , blue] = await expectSameImage(playground, [320, 180]);
  expect([red, blue]).toEqual([102, 255]);
});

test('buffers run in the order of their tabs', async ({ playground }) => {
  // Buffer A sees the current frame's number only if Buffer B runs first.
  const passes = parsePasses(`// tab: bufferB
${createShader('vec4(iFrame + 1)')}
// tab: bufferA
// iChannel0: bufferB nearest clamp
${createShader('vec4(texelFetch(iChannel0, ivec2(0), 0).x == float(iFrame + 1))')}
// tab: image
// iChannel0: bufferA nearest clamp
${createShader('vec4(0, texelFetch(iChannel0, ivec2(0), 0).x, 0, 1)')}`);
  await openPreview(playground, passes);
  expect(await expectSameImage(playground)).toEqual([0, 255, 0]);
});

test("a buffer's wrap mode is that of the last input that reads it", async ({ playground }) => {
  const passes = parsePasses(`// tab: image
// iChannel0: bufferA nearest clamp
${createShader('texture(iChannel0, vec2(1.26, 0.5))')}
// tab: bufferA
// iChannel0: bufferA nearest repeat
${createShader('vec4(floor(at.x) / 64.0) + 0.0 * texture(iChannel0, vec2(0))')}`);
  await openPreview(playground, passes);
  expect(await expectSameImage(playground)).toEqual([64, 64, 64]);
});

test('vflip, and the last mip level of a buffer and of a deep volume', async ({ playground }) => {
  const texture = {
    kind: 'texture' as const,
    ...embedFile(
      'image/png',
      encodePng(1, 2, (_, y) => [255 * y, 0, 0, 255]),
    ),
  };
  const slices = Array.from({ length: 8 }, (_, z) => (z < 4 ? 0 : 200));
  const header = [Buffer.from('BIN\n'), Buffer.from(Uint32Array.of(1, 1, 8, 1).buffer)];
  const volume = embedFile('application/octet-stream', Buffer.concat([...header, Buffer.from(slices)]));
  const color = `vec4(
    0.6 * texture(iChannel0, at / iResolution.xy).r + 0.2 * texture(iChannel1, at / iResolution.xy).r,
    textureLod(iChannel2, vec2(0), 20.0).r, textureLod(iChannel3, vec3(0), 20.0).r, 1)`;
  await openPreview(playground, [
    createTab('bufferA', createShader('vec4(at.x < 16.0)')),
    createTab(
      'image',
      createShader(color),
      createChannel(texture),
      createChannel(texture, { vflip: true }),
      createChannel({ kind: 'pass', pass: 'bufferA' }, { filter: 'mipmap' }),
      createChannel({ kind: 'volume', ...volume }, { filter: 'mipmap' }),
    ),
  ]);
  expect(await expectSameImage(playground)).toEqual([153, 64, 100]);
});

test('derivatives, and pixels that later frames discard', async ({ playground }) => {
  const code = `void mainImage(out vec4 color, in vec2 at) {
    color = vec4(dFdx(at.x * at.y) / 32.0, dFdy(at.y), at.y / 32.0, 1);
    if (iFrame > 0) discard;
  }`;
  await openPreview(playground, [createTab('image', code)]);
  expect((await expectSameImage(playground))[1]).toBe(255);
});
