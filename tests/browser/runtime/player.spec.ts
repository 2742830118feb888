// Tests the package's player through the input values that shaders receive.
import { expect, type Page, test } from '@playwright/test';
import type { Channel, Frame, Probe } from '../../../pkg/shaderglot';
import {
  createChannel,
  createProject,
  createShader,
  createTab,
  embedFile,
  openPackage,
  type PackagePage,
  parseShaderFile,
} from './package';

const IMAGE = createTab(
  'image',
  createShader('texelFetch(iChannel0, ivec2(at), 0)'),
  createChannel({ kind: 'pass', pass: 'bufferA' }),
);

/** A project that writes `value` to Buffer A, from which it can be read exactly. */
const createMeasuringProject = (value: string, channel?: Channel, declarations = '') =>
  createProject(createTab('bufferA', declarations + createShader(value), channel), IMAGE);

const COUNTER = createMeasuringProject(
  'texelFetch(iChannel0, ivec2(at), 0) + 1.0',
  createChannel({ kind: 'pass', pass: 'bufferA' }),
);

const TONE = createProject(
  createTab(
    'sound',
    'vec2 mainSound(int index, float time) { return vec2(float(index % 100000) / 1e5, 3.0 * time - 1.0); }',
  ),
  createTab('image', createShader('vec4(1)')),
);

async function startPlayer(page: Page, shader: Parameters<typeof createPlayer>[0], width = 1, height = 1) {
  const player = await page.evaluateHandle((args) => createPlayer(...args), [shader, width, height] as Parameters<
    typeof createPlayer
  >);
  const renderAndReadBuffer = (frame: Frame = {}) =>
    player.evaluate(async (player, frame) => {
      await player.renderFrame(frame);
      return [...(await player.readBuffer('bufferA'))];
    }, frame);
  const renderAndReadPixels = () =>
    player.evaluate(async (player) => (await player.renderFrame({}), [...(await player.readPixels())]));
  return { player, renderAndReadBuffer, renderAndReadPixels };
}

for (const device of ['WebGPU', 'the WebGL2 fallback'] as const) {
  test.describe(`on ${device}`, () => {
    let packagePage: PackagePage;
    let page: Page;
    test.beforeAll(async ({ browser }) => void ({ page } = packagePage = await openPackage(browser, device)));
    test.afterEach(() => packagePage.expectNoErrors());
    test.afterAll(() => page.close());

    test('iMouse follows a press, a drag and a release', async () => {
      const { player, renderAndReadBuffer } = await startPlayer(page, createMeasuringProject('iMouse'));
      await player.evaluate((player) => player.dragMouse(3, 3));
      expect(await renderAndReadBuffer()).toEqual([0, 0, 0, 0]);
      await player.evaluate((player) => player.pressMouse(10.7, 20.2));
      expect(await renderAndReadBuffer()).toEqual([10, 20, 10, 20]);
      await player.evaluate((player) => player.dragMouse(30, 40));
      expect(await renderAndReadBuffer()).toEqual([30, 40, 10, -20]);
      await player.evaluate((player) => player.releaseMouse());
      expect(await renderAndReadBuffer()).toEqual([30, 40, -10, -20]);
      expect(await renderAndReadBuffer({ mouse: [1, 2, 3, 4] })).toEqual([1, 2, 3, 4]);
    });

    test('the keyboard has rows for held, pressed and toggled', async () => {
      const rows = [0, 1, 2].map((row) => `texelFetch(iChannel0, ivec2(65, ${row}), 0).x`);
      const { player, renderAndReadBuffer } = await startPlayer(
        page,
        createMeasuringProject(`vec4(${rows}, iChannelResolution[0].x)`, createChannel({ kind: 'keyboard' })),
      );
      const renderAfterKey = async (isDown: boolean) => (
        await player.evaluate((player, isDown) => player.setKey(65, isDown), isDown),
        renderAndReadBuffer()
      );
      expect(await renderAfterKey(true)).toEqual([1, 1, 1, 256]);
      expect(await renderAfterKey(true)).toEqual([1, 0, 1, 256]);
      expect(await renderAfterKey(false)).toEqual([0, 0, 1, 256]);
      expect(await renderAfterKey(true)).toEqual([1, 1, 0, 256]);
    });

    test('iDate is local, with months from 0', async () => {
      const { renderAndReadBuffer } = await startPlayer(page, createMeasuringProject('iDate'));
      await page.clock.setFixedTime(new Date(2031, 2, 9, 1, 2, 3, 500));
      expect(await renderAndReadBuffer()).toEqual([2031, 2, 9, 3723.5]);
    });

    test("the shader's own uniforms are zero until they are set", async () => {
      const declarations = 'uniform bool on; uniform vec3 tint; uniform int steps; uniform float weights[3];';
      const { player, renderAndReadBuffer } = await startPlayer(
        page,
        createMeasuringProject('vec4(on, tint.z, steps, weights[2])', undefined, declarations),
      );
      expect(await renderAndReadBuffer()).toEqual([0, 0, 0, 0]);
      await player.evaluate((player) => {
        Object.entries({ on: [1], tint: [1, 2, 0.5], steps: [-7], 'weights[2]': [9] }).forEach(([name, value]) =>
          player.setUniform(name, value),
        );
      });
      expect(await renderAndReadBuffer()).toEqual([1, 0.5, -7, 9]);
    });

    test('a resize keeps buffers from the bottom left, a repeat does not advance them, and a rewind clears them', async () => {
      const { player, renderAndReadBuffer } = await startPlayer(page, COUNTER);
      const readReds = async (frame?: Frame) =>
        (await renderAndReadBuffer(frame)).filter((_, index) => index % 4 === 0);
      expect(await readReds()).toEqual([1]);
      await page.evaluate(() => Object.assign(document.querySelector('canvas') ?? {}, { width: 2, height: 2 }) && 0);
      expect(await readReds()).toEqual([2, 1, 1, 1]);
      expect(await readReds({ repeat: true })).toEqual([2, 1, 1, 1]);
      expect(await readReds()).toEqual([3, 2, 2, 2]);
      await player.evaluate((player) => player.rewind());
      expect(await readReds()).toEqual([1, 1, 1, 1]);
    });

    test('a load keeps the buffers, and one that fails keeps the shader too', async () => {
      const { player, renderAndReadBuffer } = await startPlayer(page, COUNTER);
      const load = (shader: typeof COUNTER, wgsl?: string) =>
        player.evaluate(
          (player, [shader, wgsl]) => {
            const translation = shaderglot.translateProject(shader, { targets: ['wgsl'] });
            if (wgsl) translation.passes[0].wgsl = wgsl;
            return player.load(shader, translation);
          },
          [shader, wgsl] as const,
        );
      await renderAndReadBuffer();
      await load(
        createMeasuringProject(
          '10.0 * texelFetch(iChannel0, ivec2(at), 0)',
          createChannel({ kind: 'pass', pass: 'bufferA' }),
        ),
      );
      expect((await renderAndReadBuffer())[0]).toBe(10);
      await expect(load(COUNTER, 'fn broken(')).rejects.toThrow('The GPU cannot compile Buffer A');
      const invalidImage = createChannel({ kind: 'texture', ...embedFile('image/png', Buffer.from('not a picture')) });
      await expect(load(createMeasuringProject('vec4(0)', invalidImage))).rejects.toThrow(
        'iChannel0 of Buffer A: this browser cannot decode',
      );
      expect((await renderAndReadBuffer())[0]).toBe(100);
    });

    test('preview rejects with the location of the first error', async () => {
      await expect(startPlayer(page, `\n\n${createShader('missing')}`)).rejects.toThrow(/Image:3:\d+: .*missing/);
    });

    test('a displayed buffer is upright', async () => {
      const { player, renderAndReadPixels } = await startPlayer(
        page,
        createProject(
          createTab('bufferA', createShader('vec4(at.y - 0.5, 0, 1, 0)')),
          createTab('image', createShader('vec4(0)')),
        ),
        1,
        2,
      );
      await player.evaluate((player) => player.setView('bufferA'));
      expect(await renderAndReadPixels()).toEqual([255, 0, 255, 255, 0, 0, 255, 255]);
    });

    test('pasted text gets a placeholder of the dimension that it samples', async () => {
      for (const coordinates of ['at / 256.0', 'vec3(at - 8.0, 4.0)']) {
        const { renderAndReadPixels } = await startPlayer(
          page,
          createShader(`texture(iChannel1, ${coordinates})`),
          16,
          16,
        );
        expect(new Set(await renderAndReadPixels()).size).toBeGreaterThan(50);
      }
    });

    test('stock noise keeps its size, its one component and the 3D idiom', async () => {
      const createStockChannel = (id: string) => createChannel({ kind: 'texture', id, src: '' }, { wrap: 'repeat' });
      const grey = await startPlayer(
        page,
        createMeasuringProject('vec4(texture(iChannel0, at).gba, iChannelResolution[0].x)', createStockChannel('15')),
      );
      expect(await grey.renderAndReadBuffer()).toEqual([0, 0, 1, 64]);
      const rgba = await startPlayer(
        page,
        createMeasuringProject(
          'vec4(texture(iChannel0, at / 256.).rb, texture(iChannel0, (at + vec2(37, 17)) / 256.).ga)',
          createStockChannel('30'),
        ),
      );
      const [red, blue, green, alpha] = await rgba.renderAndReadBuffer();
      expect([green, alpha]).toEqual([red, blue]);
      expect(red).not.toBe(blue);
    });

    test('Sound gives clamped stereo by sample and by time, across blocks, and as a WAV file', async () => {
      const { player } = await startPlayer(page, TONE);
      const readSamples = (first: number, count: number, ...indices: number[]) =>
        player.evaluate(
          async (player, [first, count, indices]) => {
            const samples = await player.renderAudio(first, count);
            return indices.flatMap((index) => [...samples.subarray(2 * index, 2 * index + 2)]);
          },
          [first, count, indices] as const,
        );
      const closeTo = (...values: number[]) => values.map((value) => expect.closeTo(value, 6));
      expect(await readSamples(4410, 70_000, 0, 17_640, 69_999)).toEqual(
        closeTo(0.0441, -0.7, 0.2205, 0.5, 0.74409, 1),
      );
      expect(await readSamples(180 * 44_100 - 1, 2, 0, 1)).toEqual(closeTo(0.37999, 1, 0, 0));

      const wav = Buffer.from(await player.evaluate(async (player) => [...(await player.renderWav(0.2))]));
      expect([wav.toString('latin1', 8, 12), wav.readUInt16LE(22), wav.readUInt32LE(24), wav.length]).toEqual([
        'WAVE',
        2,
        44_100,
        44 + 4 * 8820,
      ]);
      expect(wav.readInt16LE(44 + 4 * 4410 + 2)).toBe(Math.round(-0.7 * 32_767));
    });

    test("a music file gives the texture that Web Audio's analyser would", async () => {
      const chord =
        'vec2 mainSound(int index, float time) { return vec2(0.2 * sin(3000.0 * time) + 0.004 * sin(40000.0 * time)); }';
      const { player } = await startPlayer(page, createProject(createTab('sound', chord), TONE.passes[1]));
      const file = embedFile(
        'audio/wav',
        Buffer.from(await player.evaluate(async (player) => [...(await player.renderWav(0.2))])),
      );
      const time = 4096 / 44_100;
      const expected = await page.evaluate(async (src) => {
        const context = new OfflineAudioContext(1, 4096, 44_100);
        const source = new AudioBufferSourceNode(context, {
          buffer: await context.decodeAudioData(await (await fetch(src)).arrayBuffer()),
        });
        const analyser = source.connect(new AnalyserNode(context, { smoothingTimeConstant: 0 })) as AnalyserNode;
        source.start();
        await context.startRendering();
        const [spectrum, waveform] = [new Uint8Array(512), new Uint8Array(2048)];
        analyser.getByteFrequencyData(spectrum);
        analyser.getByteTimeDomainData(waveform);
        return [...spectrum, ...waveform.subarray(0, 512)];
      }, file.src);
      const { renderAndReadBuffer } = await startPlayer(
        page,
        createMeasuringProject(
          'vec4(255.0 * texelFetch(iChannel0, ivec2(at), 0).x, iChannelTime[0], 0, 0)',
          createChannel({ kind: 'music', ...file }),
        ),
        512,
        2,
      );
      const texels = await renderAndReadBuffer({ time: time + 1e-6 });
      expect(Math.max(...expected.slice(0, 512))).toBeGreaterThan(200);
      expect(Math.max(...expected.map((byte, index) => Math.abs(byte - texels[4 * index])))).toBeLessThan(1.5);
      expect(texels[1]).toBeCloseTo(time, 4);
    });

    test("a cubemap's texels can be read back", async () => {
      const { player } = await startPlayer(
        page,
        parseShaderFile(`// iChannel0: cubemap linear clamp\n${createShader('vec4(0)')}`),
      );
      const texture = await player.evaluate(async (player) => {
        const { size, data } = (await player.readChannel('image', 0)) ?? {};
        return [size, [...(data?.slice(-4) ?? [])]];
      });
      expect(texture).toEqual([
        [16, 16, 6],
        [240, 240, 250, 255],
      ]);
    });

    test('a probe reads exact values for each iteration, from the buffers as its pass saw them', async () => {
      const code = `void mainImage(out vec4 color, vec2 at) {
        color = texelFetch(iChannel0, ivec2(at), 0) + 1.0;
        for (int i = 0; i < int(at.y + 2.0); i++) {
          ivec2 wide = ivec2(2147483647 - i, -16777217 * int(color.x));
          vec2 tenth = vec2(0.1 * float(i), dFdy(at.y));
          color.yz += vec2(wide) + tenth;
          if (i == 2) break;
        }
      }`;
      const shader = createProject(createTab('bufferA', code, createChannel({ kind: 'pass', pass: 'bufferA' })), IMAGE);
      const { player, renderAndReadBuffer } = await startPlayer(page, shader, 2, 4);
      const readProbe = (word: string, y: number, heat = false) =>
        player.evaluate(
          async (player, [shader, from, to, y, heat]) => {
            const { probe } = shaderglot.translateProject(shader, {
              targets: ['wgsl'],
              probe: { tab: 0, from, to, heat },
            });
            await player.loadProbe(probe as Probe, { heat, range: [0, 1] });
            await player.renderFrame({ repeat: true });
            return { ...(await player.readProbe(1, y)), mostRuns: (await player.summariseProbe()).mostRuns };
          },
          [shader, code.indexOf(word), code.indexOf(word) + word.length, y, heat] as const,
        );
      await renderAndReadBuffer();
      await renderAndReadBuffer();
      expect(await readProbe('wide', 0)).toEqual({
        runs: 2,
        mostRuns: 3,
        values: [
          ['2147483647', '-33554434'],
          ['2147483646', '-33554434'],
        ],
      });
      expect((await readProbe('tenth', 3)).values).toEqual([
        ['0.0', '1.0'],
        ['0.1', '1.0'],
        ['0.2', '1.0'],
      ]);
      expect(await readProbe('', 3, true)).toEqual({ runs: 3, mostRuns: 3, values: [] });
      expect((await renderAndReadBuffer())[0]).toBe(3);
    });

    test('a player can be freed during a frame', async () => {
      const { player } = await startPlayer(page, COUNTER);
      const bytes = await player.evaluate(async (player) => {
        const work = Promise.all([player.renderFrame({}), player.readPixels()]);
        player.free();
        return (await work)[1].length;
      });
      expect(bytes).toBe(4);
    });
  });
}
