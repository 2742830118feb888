// Vertex, fragment and compute shaders and effects. tests/fixtures/standalone/README.md gives the form of the cases.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import type { PipelineView, Project } from '../../../pkg/shaderglot';
import {
  createChannel,
  createProject,
  createTab,
  embedFile,
  encodePng,
  openPackage,
  type PackagePage,
} from './package';

interface Check {
  numbers?: number[];
  words?: number[];
  pixels?: number[][];
  uniforms?: Record<string, number[]>;
  pipeline?: PipelineView;
  frames?: number;
  picture?: boolean;
  /** The number of times to repeat the last frame. */
  repeats?: number;
}

const GRID = encodePng(4, 4, (x, y) => [64 * x, 64 * y, 200, 255]);
const IMAGE_CHANNEL = createChannel({ kind: 'texture', ...embedFile('image/png', GRID) }, { vflip: true });

/** Renders `project`, and returns the values that `check` specifies. */
async function runCheck([project, check]: [Project, Check]): Promise<number[]> {
  const translation = shaderglot.translateProject(project, { targets: ['wgsl'], effectSize: [8, 8] });
  const errors = translation.diagnostics.filter(({ severity }) => severity === 'error');
  if (errors.length > 0) throw new Error(JSON.stringify(errors));
  const player = await shaderglot.Player.create(
    Object.assign(document.createElement('canvas'), { width: 8, height: 8 }),
  );
  try {
    await player.load(project, translation);
    player.setPipelineView(check.pipeline ?? {});
    for (const [name, value] of Object.entries(check.uniforms ?? {})) player.setUniform(name, value);
    const frames = check.frames ?? 1;
    for (let index = 0; index < frames + (check.repeats ?? 0); index++) {
      const frame = Math.min(index, frames - 1);
      await player.renderFrame({ frame, time: 2 + frame, timeDelta: 1, repeat: index >= frames });
    }
    const rgba = await player.readPixels();
    if (check.pixels) return check.pixels.flatMap(([x, y]) => [...rgba.slice(32 * y + 4 * x).slice(0, 3)]);
    const name = check.pipeline?.output ?? player.outline.outputs.find(({ isBuffer }) => isBuffer)?.name;
    const { bytes, members } = await player.readStorage(name ?? '');
    return check.words ? [...new Uint32Array(bytes.buffer)] : members.flatMap(({ values }) => values);
  } finally {
    player.free();
  }
}

function parseCase(name: string, check: Check): Project {
  const text = `${name}\n${readFileSync(`tests/fixtures/standalone/${name}`, 'utf8')}`;
  const channels = check.picture ? [IMAGE_CHANNEL, IMAGE_CHANNEL, IMAGE_CHANNEL, IMAGE_CHANNEL] : [];
  const tabs = text.split('// file: ').map((part) => {
    const [name, ...lines] = part.split('\n');
    return { ...createTab('file', lines.join('\n'), ...channels), name };
  });
  return createProject(...tabs);
}

const readChecks = (name: string): Check[] =>
  [...readFileSync(`tests/fixtures/standalone/${name}`, 'utf8').matchAll(/^\/\/ check: (.*)/gm)].map(([, json]) =>
    JSON.parse(json),
  );

async function expectValues({ page, expectNoErrors }: PackagePage, name: string, check: Check): Promise<void> {
  const expected = check.numbers ?? check.words ?? check.pixels?.flatMap((pixel) => pixel.slice(2)) ?? [];
  const actual = await page.evaluate(runCheck, [parseCase(name, check), check] as [Project, Check]);
  const isNear = (value: number, index: number) => check.pixels && Math.abs(value - expected[index]) <= 1;
  expectNoErrors();
  expect(expected).not.toEqual([]);
  expect(
    actual.slice(0, expected.length).map((value, index) => (isNear(value, index) ? expected[index] : value)),
  ).toEqual(expected);
}

let packagePage: PackagePage;
test.beforeAll(async ({ browser }) => void (packagePage = await openPackage(browser)));
test.afterAll(() => packagePage.page.close());

for (const name of readdirSync('tests/fixtures/standalone').filter((name) => name !== 'README.md')) {
  test(name, async () => {
    test.skip(name === 'dual-source.frag', 'SwiftShader has no dual-source blending; the command runs it on lavapipe.');
    for (const check of readChecks(name)) await expectValues(packagePage, name, check);
  });
}

test('a repeated frame starts from the same storage and targets', async () => {
  for (const name of ['atomics.comp', 'images.comp', 'passes.fx']) {
    for (const check of readChecks(name).filter(({ frames }) => frames))
      await expectValues(packagePage, name, { ...check, repeats: 2 });
  }
});

test('the WebGL2 fallback draws meshes and effects', async ({ browser }) => {
  const fallback = await openPackage(browser, 'the WebGL2 fallback');
  const meshes = ['camera-opengl.vert', 'camera-rows.hlsl', 'no-vertex-stage.frag', 'flat-opengl.vert'];
  for (const name of [...meshes, 'passes.fx', 'flat-direct3d.fx', 'sampler-lod.fx', 'srgb.fx', 'texture-formats.fx']) {
    for (const check of readChecks(name)) await expectValues(fallback, name, check);
  }
  await fallback.page.close();
});

test('effects run where 32-bit floats cannot be filtered', async ({ browser }) => {
  const unfiltered = await openPackage(browser, 'WebGPU without float32-filterable');
  for (const name of ['passes.fx', 'compute.fx', 'kernels.compute', 'texture-formats.fx']) {
    for (const check of readChecks(name)) await expectValues(unfiltered, name, check);
  }
  await unfiltered.page.close();
});
