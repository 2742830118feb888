// The JavaScript API's handling of its arguments, of channel URLs and of GPU errors.
import { expect, type Page, test } from '@playwright/test';
import type { Source } from '../../../pkg/shaderglot';
import { test as pageTest } from '../page/playground';
import {
  createChannel,
  createProject,
  createShader,
  createTab,
  encodePng,
  openPackage,
  type PackagePage,
} from './package';
import { openPreview } from './preview';

const SHOW_CHANNEL = createShader('texture(iChannel0, vec2(0.5))');
const PHOTO_PIXEL = [10, 20, 30, 255];

/** While the global `isGpuFailing` is true, every draw has a scissor rectangle that fails validation. */
function injectGpuFailure(): void {
  const { draw } = GPURenderPassEncoder.prototype;
  GPURenderPassEncoder.prototype.draw = function (...parameters) {
    if (Reflect.get(globalThis, 'isGpuFailing')) this.setScissorRect(0, 0, 1e6, 1e6);
    draw.apply(this, parameters);
  };
}

test.describe('the package', () => {
  let packagePage: PackagePage;
  let page: Page;
  let photoRequestCount: number;
  test.beforeEach(async ({ browser }) => {
    ({ page } = packagePage = await openPackage(browser));
    photoRequestCount = 0;
    await page.route('**/photo.png', (route) => {
      photoRequestCount++;
      return route.fulfill({ contentType: 'image/png', body: encodePng(1, 1, () => PHOTO_PIXEL) });
    });
  });
  test.afterEach(() => page.close());

  /** Loads a working shader, then twice one that reads `source`. Returns the pixel and the last load's error. */
  const loadSource = (source: Partial<Source>, options = {}) =>
    page.evaluate(
      async ([code, initialCode, source, options]) => {
        const canvas = Object.assign(document.createElement('canvas'), { width: 1, height: 1 });
        const player = await shaderglot.preview(canvas, initialCode, options);
        const shader = shaderglot.parseProject(code);
        shader.passes[0].channels[0] = shaderglot.newChannel(source as Source);
        const load = () => player.load(shader, shaderglot.translateProject(shader, { targets: ['wgsl'] }));
        const error = await load().then(load, String);
        await player.renderFrame({});
        return { pixel: [...(await player.readPixels())], error };
      },
      [SHOW_CHANNEL, createShader('vec4(1, 0, 0, 1)'), source, options] as const,
    );

  test('a channel URL is fetched once, and needs no id', async () => {
    expect(await loadSource({ kind: 'texture', src: '/photo.png' })).toEqual({ pixel: PHOTO_PIXEL });
    expect(photoRequestCount).toBe(1);
    packagePage.expectNoErrors();
  });

  test('a channel URL that fails rejects the load and keeps the running shader', async () => {
    await page.route('**/missing.png', (route) => route.fulfill({ status: 404 }));
    await page.route('**/offline.png', (route) => route.abort());
    await page.route('**/text.png', (route) => route.fulfill({ body: 'text' }));
    for (const [src, expected] of [
      ['/missing.png', 'iChannel0 of Image: cannot fetch `/missing.png`: the server returned HTTP status 404.'],
      ['/offline.png', 'iChannel0 of Image: cannot fetch `/offline.png`: the request failed'],
      ['/text.png', 'iChannel0 of Image: this browser cannot decode the file'],
    ]) {
      const actual = await loadSource({ kind: 'texture', src });
      expect(actual).toEqual({ pixel: [255, 0, 0, 255], error: expect.stringContaining(expected) });
    }
  });

  test("Shadertoy's media are never fetched, nor is any URL without fetchMedia", async () => {
    const requests: string[] = [];
    await page.route('**', (route) => (requests.push(route.request().url()), route.abort()));
    const results = [
      await loadSource({ kind: 'texture', src: '/photo.png' }, { fetchMedia: false }),
      await loadSource({ kind: 'texture', src: '/media/a/photo.png' }),
      await loadSource({ kind: 'music', src: 'https://soundcloud.com/artist/track' }),
    ];
    expect([requests, results.filter(({ error }) => error)]).toEqual([[], []]);
  });

  test('preview reads a project file, with its macros, slider values and URLs', async () => {
    const code = `uniform float gain;\n${createShader('texture(iChannel0, vec2(0.5)) * vec4(gain, SCALE, 1, 1)')}`;
    const file = JSON.stringify({
      shaderglot: 1,
      project: { passes: [{ code, channels: [{ source: { kind: 'texture', src: 'photo.png' } }] }] },
      options: { defines: ['SCALE=3'] },
      view: { playback: { uniforms: { gain: [2] } } },
    });
    for (const text of [file, `\`\`\`json\n${file}\n\`\`\``]) {
      const pixel = await page.evaluate(async (text) => {
        const player = await createPlayer(text, 1, 1);
        await player.renderFrame({});
        return [...(await player.readPixels())];
      }, text);
      expect(pixel).toEqual([20, 60, 30, 255]);
    }
    packagePage.expectNoErrors();
  });

  test('an unknown or invalid field is an error that gives its path', async () => {
    await page.evaluate(
      async (code) => Object.assign(globalThis, { code, player: await createPlayer(code, 1, 1) }),
      SHOW_CHANNEL,
    );
    for (const [call, expected] of [
      ['translate(code, { target: ["wgsl"] })', 'Invalid `options`: unknown field `target`, expected one of `targets`'],
      ['translate(code, { hlsl: { modle: "6.0" } })', 'Invalid `options.hlsl`: unknown field `modle`'],
      ['translate(code, { pythonOptions: { fold_constants: true } })', 'unknown field `fold_constants`'],
      ['translate(code, { hlsl: { constants: [{ name: "a", values: [] }] } })', '`options.hlsl.constants[0]`: unknown'],
      ['translate(code, { targets: ["wgsl", "msl"] })', 'Invalid `options.targets[1]`: unknown variant `msl`'],
      ['translate(code, { targets: "wgsl" })', 'Invalid `options.targets`: expected an array, but the type is string'],
      ['translate(code, { effectSize: [1, 2, 3] })', 'Invalid `options.effectSize`: invalid length 3'],
      ['translate(code, "wgsl")', 'Invalid `options`: expected an object, but the type is string'],
      ['translateProject({ passes: [{ code, chanels: [] }] })', '`project.passes[0]`: unknown field `chanels`'],
      ['newChannel({ kind: "texture", url: "/photo.png" })', 'Invalid `source`: unknown field `url`'],
      ['newChannel({ src: "/photo.png" })', 'Invalid `source`: missing field `kind`'],
      ['preview(document.createElement("canvas"), code, { fetch: false })', 'unknown field `fetch`'],
      ['init({ text: "a.wasm" })', 'has the unknown field `text`'],
      ['init(new URL(location.href))', '`init` takes `{ core, spirv }`'],
      ['player.renderFrame({ iTime: 1 })', 'Invalid `frame`: unknown field `iTime`'],
      ['player.renderFrame({ time: "1" })', 'Invalid `frame.time`: expected a number, but the type is string'],
      ['player.setPipelineView({ group: [1, 1, 1] })', 'Invalid `view`: unknown field `group`'],
    ]) {
      const expression = call.startsWith('player.') ? call : `shaderglot.${call.replace(/^init/, 'default')}`;
      expect
        .soft(await page.evaluate(`(async () => ${expression})().then(() => '', String)`), call)
        .toContain(expected);
    }
    await page.evaluate('player.renderFrame({ time: undefined, mouse: player.mouse, date: null })');
    packagePage.expectNoErrors();
  });

  test('a GPU error rejects its frame, and later frames work', async () => {
    await page.evaluate(injectGpuFailure);
    const results = await page.evaluate(async (code) => {
      const player = await createPlayer(code, 1, 1);
      const frames = [];
      for (const isGpuFailing of [false, true, false]) {
        Object.assign(globalThis, { isGpuFailing });
        frames.push(await player.renderFrame({}).then(() => 'rendered', String));
      }
      return frames;
    }, SHOW_CHANNEL);
    expect(results).toEqual(['rendered', expect.stringMatching(/failed to render the frame: .*scissor/is), 'rendered']);
    packagePage.expectNoErrors();
  });
});

pageTest(
  'the page shows a GPU error until a frame works, and exports no failed frame',
  async ({ page, playground }) => {
    await page.addInitScript(injectGpuFailure);
    await openPreview(playground, [createTab('image', createShader('vec4(1, 0, 0, 1)'))]);
    await playground.expectColor(255, 0, 0);
    await page.evaluate('isGpuFailing = true');
    await playground.getButton('Step one frame').click();
    const messages = page.getByText('The GPU failed to render the frame');
    await expect(messages).toBeVisible();
    await page.getByRole('button', { name: 'Save an image' }).click();
    await playground.getButton('Image (PNG)').click();
    await expect(messages).toHaveCount(2);
    await page.evaluate('isGpuFailing = false');
    await playground.getButton('Step one frame').click();
    await expect(page.locator('.preview-notice')).toBeHidden();
    await playground.expectColor(255, 0, 0);
  },
);

pageTest(
  'the page warns about a URL in a dropped file, and does not fetch it',
  async ({ page, playground, baseURL }) => {
    const src = `${baseURL}photo.png`;
    const requests: string[] = [];
    page.on('request', (request) => requests.push(request.url()));
    await openPreview(playground, [createTab('image', createShader('vec4(1, 0, 0, 1)'))]);
    const shader = createProject(
      createTab(
        'image',
        createShader('vec4(0, iChannelResolution[0].x, 0, 1)'),
        createChannel({ kind: 'texture', id: '', src }),
      ),
    );
    await playground.dropFiles({ 'remote.json': JSON.stringify({ shaderglot: 1, project: shader }) });
    await playground.expectColor(0, 255, 0);
    await expect(page.getByRole('list', { name: 'Problems' })).toContainText(`${src}, which is not fetched`);
    expect(requests).not.toContain(src);
  },
);
