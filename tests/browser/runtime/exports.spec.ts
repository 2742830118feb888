// Decodes each file that the preview exports.
import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { ALL_FORMATS, BufferSource, Input } from 'mediabunny';
import { expect, test } from '../page/playground';
import { createShader, createTab, parseShaderFile } from './package';
import { inspectImage, openPreview, saveExport } from './preview';

const RED_OVER_BLUE = createTab('image', createShader('at.y > 16.0 ? vec4(1, 0, 0, 1) : vec4(0, 0, 1, 1)'));
const SOUND = createTab('sound', 'vec2 mainSound(int index, float time) { return vec2(0.5, time / 180.0); }');

test('the PNG export matches the preview', async ({ playground, page }) => {
  await openPreview(playground, [RED_OVER_BLUE]);
  const { name, bytes } = await saveExport(playground, 'Image (PNG)');
  expect(name).toBe('Test.png');
  expect(await inspectImage(page, bytes, 0.5, 0.1)).toEqual({ size: [64, 32], color: [255, 0, 0] });
});

test('the GIF export has the expected frames', async ({ playground, page }) => {
  await openPreview(playground, [RED_OVER_BLUE]);
  const { bytes } = await saveExport(playground, 'Animation (GIF)', 0.5);
  expect(await inspectImage(page, bytes, 0.5, 0.9)).toEqual({ size: [64, 32], color: [0, 0, 255] });
  const frames = await page.evaluate(
    async (bytes) => {
      const decoder = new ImageDecoder({ type: 'image/gif', data: new Uint8Array(bytes) });
      await decoder.tracks.ready;
      return decoder.tracks.selectedTrack?.frameCount;
    },
    [...bytes],
  );
  expect(frames).toBe(10);
});

test('the video export includes the audio', async ({ playground }) => {
  await openPreview(playground, [SOUND, RED_OVER_BLUE]);
  const { bytes } = await saveExport(playground, 'Video', 0.5);
  const file = new Input({ source: new BufferSource(bytes), formats: ALL_FORMATS });
  const video = await file.getPrimaryVideoTrack();
  expect([video?.displayWidth, video?.displayHeight, (await video?.computePacketStats())?.packetCount]).toEqual([
    64, 32, 30,
  ]);
  expect(await (await file.getPrimaryAudioTrack())?.computeDuration()).toBeCloseTo(0.5, 1);
});

test('the WAV export lasts three minutes', async ({ playground }) => {
  await openPreview(playground, [SOUND, RED_OVER_BLUE]);
  const { name, bytes } = await saveExport(playground, 'Sound (WAV)');
  expect([name, bytes.length]).toEqual(['Test.wav', 44 + 4 * 180 * 44_100]);
  expect([bytes.readInt16LE(bytes.length - 4), bytes.readInt16LE(bytes.length - 2)]).toEqual([16_384, 32_767]);
});

test('a recording can be canceled', async ({ playground, page }) => {
  await openPreview(playground, [RED_OVER_BLUE]);
  await page.getByRole('button', { name: 'Save an image' }).click();
  await page.getByLabel('Recording length').fill('180');
  await playground.getButton('Video').click();
  await playground.getButton('Cancel').click();
  await expect(page.getByText('Saving…')).toBeHidden();
});

test('the HTML export renders the same image with no other file', async ({ playground, page, context }) => {
  const { passes } = parseShaderFile(`// tab: bufferA
// iChannel0: picture mipmap repeat flip
// iChannel1: volume mipmap clamp
// iChannel2: cubemap mipmap clamp
uniform float gain; // </script><script>document.title = 'broken'</script><!--
${createShader('gain * vec4(textureLod(iChannel0, at / 64.0, 1.0).g, textureLod(iChannel1, at.xyx / 64.0, 1.0).b, textureLod(iChannel2, vec3(at - 20.0, 9), 1.0).b, 1)')}
// tab: cubeA
void mainCubemap(out vec4 color, vec2 at, vec3 origin, vec3 ray) { color = vec4(0.1 * ray, 1); }
// tab: image
// iChannel0: bufferA linear clamp
// iChannel1: cubeA linear clamp
${createShader('texture(iChannel0, at / iResolution.xy) + texture(iChannel1, vec3(at, -20))')}`);
  await openPreview(playground, passes, { uniforms: { gain: [0.8] } });
  const expected = await saveExport(playground, 'Image (PNG)');
  const { name, bytes } = await saveExport(playground, 'Standalone page (HTML)');
  const file = test.info().outputPath(name);
  writeFileSync(file, bytes);

  const exportedPage = await context.newPage();
  await exportedPage.setViewportSize({ width: 64, height: 32 });
  const requests: string[] = [];
  exportedPage.on('request', (request) => requests.push(request.url()));
  await exportedPage.goto(pathToFileURL(file).href);
  for (const [x, y] of [
    [0.2, 0.1],
    [0.8, 0.9],
  ]) {
    const { color } = await inspectImage(page, expected.bytes, x, y);
    expect(Math.max(...color)).toBeGreaterThan(50);
    await expect
      .poll(async () => (await inspectImage(page, await exportedPage.screenshot(), x, y)).color)
      .toEqual(color);
  }
  expect([await exportedPage.title(), requests.length]).toEqual(['Test', 1]);
});
