// Video files and the camera as channels. Firefox runs these too, because its WebGPU cannot copy from a <video>.
import { expect, type Page, test } from '@playwright/test';
import { test as pageTest } from '../page/playground';
import {
  createChannel,
  createProject,
  createShader,
  createTab,
  embedFile,
  openPackage,
  type PackagePage,
} from './package';
import { openPreview } from './preview';

const SHOW_CHANNEL = createShader('round(texture(iChannel0, at / iResolution.xy))');

/** Pixels of a 1×2 image, top row first. */
const RED_OVER_BLUE = [255, 0, 0, 255, 0, 0, 255, 255];
const GREEN_OVER_BLUE = [0, 255, 0, 255, 0, 0, 255, 255];

/** Two seconds of video: the top half is red and then green, and the bottom half is blue. */
async function encodeVideo(page: Page): Promise<Buffer> {
  await page.route('**/encoder.js', (route) =>
    route.fulfill({ path: 'node_modules/mediabunny/dist/bundles/mediabunny.mjs' }),
  );
  const bytes = await page.evaluate(async (encoder) => {
    const { Output, WebMOutputFormat, BufferTarget, CanvasSource } = await import(encoder);
    const context = new OffscreenCanvas(64, 64).getContext('2d') as OffscreenCanvasRenderingContext2D;
    const output = new Output({ format: new WebMOutputFormat(), target: new BufferTarget() });
    const source = new CanvasSource(context.canvas, { codec: 'vp8', bitrate: 1e5 });
    output.addVideoTrack(source);
    await output.start();
    for (const [second, color] of ['red', 'lime'].entries()) {
      Object.assign(context, { fillStyle: 'blue' }).fillRect(0, 0, 64, 64);
      Object.assign(context, { fillStyle: color }).fillRect(0, 0, 64, 32);
      await source.add(second, 1);
    }
    await output.finalize();
    return [...new Uint8Array(output.target.buffer)];
  }, '/encoder.js');
  return Buffer.from(bytes);
}

for (const device of ['WebGPU', 'the WebGL2 fallback'] as const) {
  test.describe(`on ${device}`, { tag: device === 'WebGPU' ? [] : '@chromium' }, () => {
    let packagePage: PackagePage;
    let videoFile: Buffer;
    test.beforeAll(async ({ browser }) => {
      packagePage = await openPackage(browser, device);
      videoFile = await encodeVideo(packagePage.page);
    });
    test.afterEach(() => packagePage.expectNoErrors());
    test.afterAll(() => packagePage.page.close());

    for (const vflip of [true, false]) {
      test(`a video file shows the frame at iTime, with vflip ${vflip}`, async () => {
        const channel = createChannel({ kind: 'video', ...embedFile('video/webm', videoFile) }, { vflip });
        const frames = await packagePage.page.evaluate(
          async (shader) => {
            const player = await createPlayer(shader, 1, 2);
            const frames = [];
            for (const time of [0.5, 1.5, 4.5]) {
              await player.renderFrame({ time });
              frames.push([...(await player.readPixels())]);
            }
            return frames;
          },
          createProject(createTab('image', SHOW_CHANNEL, channel)),
        );
        const orient = (pixels: number[]) => (vflip ? pixels : [...pixels.slice(4), ...pixels.slice(0, 4)]);
        expect(frames).toEqual([RED_OVER_BLUE, GREEN_OVER_BLUE, RED_OVER_BLUE].map(orient));
      });
    }

    /** Renders one frame with the video at `url` as the camera, then one with the placeholder. */
    const renderWebcam = (url: string) =>
      packagePage.page.evaluate(
        async ([shader, src]) => {
          const video = Object.assign(document.createElement('video'), { src, preload: 'auto', muted: true });
          await new Promise((resolve) => (video.oncanplaythrough = resolve));
          video.currentTime = 0.5;
          await new Promise((resolve) => (video.onseeked = resolve));
          const player = await createPlayer(shader, 1, 2);
          player.setWebcam(video);
          const result = await player.renderFrame({}).then(async () => [...(await player.readPixels())], String);
          player.setWebcam(undefined);
          await player.renderFrame({});
          return result;
        },
        [
          createProject(createTab('image', SHOW_CHANNEL, createChannel({ kind: 'webcam' }, { vflip: true }))),
          url,
        ] as const,
      );

    test('a webcam channel reads the element given to setWebcam', async () => {
      expect(await renderWebcam(embedFile('video/webm', videoFile).src)).toEqual(RED_OVER_BLUE);
    });

    test('a cross-origin video rejects the frame, and the player remains usable', async () => {
      const url = 'https://media.test/video.webm';
      await packagePage.page.route(url, (route) => route.fulfill({ contentType: 'video/webm', body: videoFile }));
      expect(await renderWebcam(url)).toContain('another origin');
    });
  });
}

pageTest('the page plays a video channel and the camera together', async ({ page, playground }) => {
  await page.goto('./icon.svg');
  const video = createChannel({ kind: 'video', ...embedFile('video/webm', await encodeVideo(page)) }, { vflip: true });
  // Red: the camera is larger than its placeholder. Green: the video has reached its second frame.
  const color = 'vec4(iChannelResolution[1].x > 320.0, round(texture(iChannel0, vec2(0.5, 0.9)).g), 1, 1)';
  await openPreview(playground, [createTab('image', createShader(color), video, createChannel({ kind: 'webcam' }))], {
    time: 0.5,
  });
  await playground.expectColor(0, 0, 255);
  await page.getByRole('slider', { name: 'Time' }).fill('1.5');
  await playground.expectColor(0, 255, 255);
  await playground.getButton('Start camera').click();
  await playground.expectColor(255, 255, 255);
});
