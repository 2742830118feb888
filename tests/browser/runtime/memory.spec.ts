import { readFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { createChannel, createProject, createShader, createTab, openPackage } from './package';

test('10,000 translations leave the memory of both modules as it was', async ({ browser }) => {
  const { page } = await openPackage(browser);
  const sizes = await page.evaluate(
    async (code) => {
      const memories = [(await shaderglot.initCore()).memory, (await shaderglot.initSpirv()).memory];
      const sizes = [];
      for (let iteration = 1; iteration <= 10_000; iteration++) {
        // New names each time, and an error now and then.
        const text = code.replaceAll('NAME', `name${iteration}`) + (iteration % 5 ? '' : '}');
        shaderglot.translate(text, { details: true });
        if (iteration === 500 || iteration === 10_000) sizes.push(memories.map((memory) => memory.buffer.byteLength));
      }
      return sizes;
    },
    `float NAME(float x) { return mod(x, 2.0); } ${createShader('vec4(NAME(at.x))')}`,
  );
  expect(sizes[1]).toEqual(sizes[0]);
  await page.close();
});

test('500 reloads leave as many GPU textures and buffers, and as much memory, as 50', async ({ browser }) => {
  const { page, expectNoErrors } = await openPackage(browser);
  // Each load changes the code, the buffer and the media, and each frame the size.
  const shaders = (['bufferA', 'bufferB'] as const).map((pass, index) =>
    createProject(
      createTab(
        pass,
        `uniform float gain;${createShader('gain + texture(iChannel0, at)')}`,
        createChannel({ kind: 'texture', id: ['15', '16'][index], src: '' }),
      ),
      createTab(
        'image',
        createShader('texture(iChannel0, at) + ITERATION.0'),
        createChannel({ kind: 'pass', pass }, { filter: 'mipmap' }),
      ),
    ),
  );
  for (const name of ['camera-rows.hlsl', 'atomics.comp', 'compute.fx'])
    shaders.push(
      createProject({ ...createTab('file', readFileSync(`tests/fixtures/standalone/${name}`, 'utf8')), name }),
    );
  const counts = await page.evaluate(async (shaders) => {
    const live = new Set<object>();
    for (const method of ['createTexture', 'createBuffer'] as const) {
      GPUDevice.prototype[method] = new Proxy(GPUDevice.prototype[method], {
        apply(create, device, args) {
          const object = Reflect.apply(create, device, args);
          const destroy = object.destroy.bind(object);
          live.add(object);
          return Object.assign(object, { destroy: () => (live.delete(object), destroy()) });
        },
      });
    }
    const { memory } = await shaderglot.initCore();
    const canvas = document.createElement('canvas');
    const player = await shaderglot.Player.create(canvas);
    const counts = [];
    for (let iteration = 1; iteration <= 500; iteration++) {
      const shader = JSON.parse(
        JSON.stringify(shaders[iteration % shaders.length]).replace('ITERATION', String(iteration)),
      );
      await player.load(shader, shaderglot.translateProject(shader, { targets: ['wgsl'], effectSize: [8, 8] }));
      canvas.width = canvas.height = 2 + (iteration % 3);
      await player.renderFrame({});
      await player.readPixels();
      if (iteration === 50 || iteration === 500) counts.push({ objects: live.size, bytes: memory.buffer.byteLength });
    }
    player.free();
    return { counts, afterFree: live.size };
  }, shaders);
  expect(counts.counts[0].objects).toBeGreaterThan(0);
  expect(counts).toEqual({ counts: [counts.counts[0], counts.counts[0]], afterFree: 0 });
  expectNoErrors();
  await page.close();
});
