import { expect, test } from '@playwright/test';
import { createProject, createShader, createTab, openPackage } from './package';
import { renderPreview, SMALL_SCENE } from './images';

const joinPieces = (count: number, buildPiece: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => buildPiece(index)).join('');

const BODIES = {
  sum: `o.x = f.x${joinPieces(3000, (i) => ` + f.y * ${i}.`)};`,
  commas: `o.x = 1.${joinPieces(3000, () => ', o.y += 1.')};`,
  'else if': `${joinPieces(3000, (i) => `if (f.x < ${i}.) o.x = ${i}.; else `)} o.y = 1.;`,
  choices: `o.x = ${joinPieces(495, (i) => `f.x < ${i}. ? ${i}. : `)} 0.;`,
  assignments: `${'o.x = '.repeat(495)} 1.;`,
  brackets: `o.x = ${'sin(f.y + f.x * '.repeat(195)} f.x ${')'.repeat(195)};`,
  blocks: `${'if (o.x < f.x) { o.x += .1; '.repeat(50)} ${'}'.repeat(50)}`,
};

// A worker has the smallest stack, and it is where the page translates.
test('shaders at the limits fit a worker’s stack, and the browser accepts their WGSL', async ({ browser }) => {
  const { page } = await openPackage(browser);
  for (const [name, body] of Object.entries(BODIES)) {
    const errors = await page.evaluate(async (text) => {
      const script = `onmessage = async ({ data }) => {
        const shaderglot = await import('${location.origin}/shaderglot.js');
        await shaderglot.default();
        try { postMessage(shaderglot.translate(data, { details: true })); } catch (error) { postMessage({ diagnostics: [String(error)] }); }
      }`;
      const worker = new Worker(URL.createObjectURL(new Blob([script], { type: 'text/javascript' })));
      worker.postMessage(text);
      const { data } = await new Promise<MessageEvent>((resolve) => (worker.onmessage = resolve));
      worker.terminate();
      if (data.diagnostics.length > 0) return data.diagnostics;
      const device = await (await navigator.gpu.requestAdapter())?.requestDevice();
      const info = await device?.createShaderModule({ code: data.passes[0].wgsl }).getCompilationInfo();
      return info?.messages.map(({ message }) => message);
    }, `void mainImage(out vec4 o, in vec2 f) { ${body} }`);
    expect(errors, name).toEqual([]);
  }
});

for (const device of ['WebGPU', 'the WebGL2 fallback'] as const) {
  test(`a table that is folded into rows keeps its values on ${device}`, async ({ browser }) => {
    const { page } = await openPackage(browser, device);
    const table = `const int TABLE[] = int[](0${joinPieces(2099, (i) => `, ${(i + 1) % 251}`)});\n`;
    const code = table + createShader('vec4(TABLE[int(at.x) + 1999], TABLE[2099], 0, 255) / 255.');
    const scene = { ...SMALL_SCENE, project: createProject(createTab('image', code)), width: 2, height: 1 };
    expect(await page.evaluate(renderPreview, scene)).toEqual([242, 91, 0, 255, 243, 91, 0, 255]);
  });
}

test('a switch that is split runs the same cases', async ({ browser }) => {
  const { page } = await openPackage(browser);
  const cases = `${joinPieces(1500, (i) => `case ${i}: `)} return 7; ${joinPieces(1500, (i) => `case ${1500 + i}: return ${i % 251}; `)}`;
  const pick = `int pick(int n) { switch (n) { ${cases} default: return 9; } }\n`;
  const code =
    pick + createShader('vec4(pick(int(at.x) + 1499), pick(int(at.x) + 2999), pick(int(at.x) - 1), 255) / 255.');
  const scene = { ...SMALL_SCENE, project: createProject(createTab('image', code)), width: 2, height: 1 };
  expect(await page.evaluate(renderPreview, scene)).toEqual([7, 244, 9, 255, 0, 9, 7, 255]);
});

test('a local array that moves to the private address space starts each call with zeros', async ({ browser }) => {
  const { page } = await openPackage(browser);
  const accumulate = `float accumulate(int index, float value) {
    vec4 first[400], second[400];
    first[index].x += value;
    second[399 - index].y += 2. * value;
    return first[index].x + second[399 - index].y;
  }\n`;
  const code = accumulate + createShader('vec4(accumulate(int(at.x), 10.), accumulate(int(at.x), 20.), 0, 255) / 255.');
  const scene = { ...SMALL_SCENE, project: createProject(createTab('image', code)), width: 2, height: 1 };
  expect(await page.evaluate(renderPreview, scene)).toEqual([30, 60, 0, 255, 30, 60, 0, 255]);
});
