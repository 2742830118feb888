// Compares the preview's frame time with the same GLSL on WebGL2. CORPUS names a directory of Shadertoy JSON to time
// instead of the examples.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { openPackage } from '../../tests/browser/runtime/package';
import { canRenderOnWebGl2, renderOnWebGl2, type Scene } from '../../tests/browser/runtime/webgl2-host';

const [width, height] = (process.env.SIZE ?? '640x360').split('x').map(Number);
const createFrames = (length: number) =>
  Array.from({ length }, (_, frame) => ({ frame, time: 2.5, timeDelta: 1 / 60 }));
/** The duration of one sample, long enough to amortize the GPU synchronization at its end. */
const SAMPLE_DURATION_MS = 120;
/** Slower shaders are skipped, to keep the run short. */
const MAX_FRAME_TIME_MS = (width * height) / 576;
const MAX_SHADERS = Number(process.env.MOST ?? 30);

const buildPlainFunctions = (type: string, less: string) => `
  ${type} plainMin(${type} a, ${type} b) { return mix(a, b, ${less.replace('%', 'b').replace('%', 'a')}); }
  ${type} plainMax(${type} a, ${type} b) { return mix(a, b, ${less.replace('%', 'a').replace('%', 'b')}); }
  ${type} plainClamp(${type} x, ${type} a, ${type} b) { return plainMin(plainMax(x, a), b); }
  ${type} plainSmoothstep(${type} a, ${type} b, ${type} x) {
    x = plainClamp((x - a) / (b - a), ${type}(0), ${type}(1));
    return x * x * (3. - 2. * x);
  }`;

const buildScalarOverloads = (type: string) => `
  ${type} plainMin(${type} a, float b) { return plainMin(a, ${type}(b)); }
  ${type} plainMax(${type} a, float b) { return plainMax(a, ${type}(b)); }
  ${type} plainClamp(${type} x, float a, float b) { return plainClamp(x, ${type}(a), ${type}(b)); }
  ${type} plainSmoothstep(float a, float b, ${type} x) { return plainSmoothstep(${type}(a), ${type}(b), x); }`;

/**
 * The control that PLAIN=1 adds to both sides. Chromium compiles WGSL's `min`, `max` and `clamp` to instructions that
 * look for NaN, and GLSL's to ones that do not. SwiftShader is several times slower at the first kind.
 */
const PLAIN = `${buildPlainFunctions('float', '% < %')}
  ${['vec2', 'vec3', 'vec4'].map((type) => buildPlainFunctions(type, 'lessThan(%, %)') + buildScalarOverloads(type)).join('')}
  int plainMin(int a, int b) { return min(a, b); }
  int plainMax(int a, int b) { return max(a, b); }
  int plainClamp(int x, int a, int b) { return clamp(x, a, b); }
  #define min plainMin
  #define max plainMax
  #define clamp plainClamp
  #define smoothstep plainSmoothstep
`;

/** As on WebGL2, the first frame compiles, and the rest are queued together and waited for once. */
async function timePreview({ project, width, height, frames: [first, ...rest] }: Scene): Promise<number> {
  const player = await createPlayer(project, width, height);
  // The WebGL2 host's canvas is not in the page either, so neither pays for compositing.
  document.body.replaceChildren();
  await player.renderFrame(first);
  const start = performance.now();
  await Promise.all(rest.map((frame) => player.renderFrame(frame)));
  const milliseconds = performance.now() - start;
  player.free();
  return milliseconds;
}

test('frame time beside WebGL2', async ({ browser }) => {
  const { page } = await openPackage(browser);
  const directory = process.env.CORPUS ?? 'examples';
  const ratios: number[] = [];
  for (const name of readdirSync(directory).filter((name) => /\.(glsl|json)$/.test(name))) {
    const project = await page.evaluate(
      (text) => shaderglot.parseProject(text),
      readFileSync(`${directory}/${name}`, 'utf8'),
    );
    const common = project.passes.filter(({ kind }) => kind === 'common');
    if (process.env.PLAIN)
      for (const pass of common.length > 0 ? common : project.passes) pass.code = PLAIN + pass.code;
    if (!canRenderOnWebGl2(project)) continue;
    const baseScene = { project, width, height, isOnlyTimed: true };
    const estimateFrameTime = async (count: number) =>
      (await page.evaluate(renderOnWebGl2, { ...baseScene, frames: createFrames(1 + count) })).milliseconds / count;
    const getSampleFrameCount = (milliseconds: number) =>
      1 + Math.ceil(SAMPLE_DURATION_MS / Math.max(milliseconds, 0.1));
    const trial = await estimateFrameTime(1);
    if (!(trial < MAX_FRAME_TIME_MS)) continue;
    // The time of a single fast frame is dominated by synchronization.
    const frames = createFrames(1 + getSampleFrameCount(await estimateFrameTime(getSampleFrameCount(trial))));
    const [scene, webGlTimes, previewTimes] = [{ ...baseScene, frames }, [] as number[], [] as number[]];
    for (let sample = 0; sample < 3; sample++) {
      webGlTimes.push((await page.evaluate(renderOnWebGl2, scene)).milliseconds);
      previewTimes.push(await page.evaluate(timePreview, scene));
    }
    const [preview, webGl] = [previewTimes, webGlTimes].map((samples) => Math.min(...samples) / (frames.length - 1));
    console.log(
      `${name.padEnd(20)} ${preview.toFixed(2)} ms / ${webGl.toFixed(2)} ms = ${(preview / webGl).toFixed(2)}`,
    );
    if (ratios.push(preview / webGl) === MAX_SHADERS) break;
  }
  const median = ratios.sort((a, b) => a - b)[ratios.length >> 1];
  console.log(
    `Preview / WebGL2 over ${ratios.length} shaders at ${width}×${height}: median ${median.toFixed(2)}; the aim is 1.1`,
  );
  expect(median).toBeGreaterThan(0);
});
