import { readdirSync } from 'node:fs';
import { EXAMPLES } from '../../../www/gallery/examples.ts';
import { createRgbShader, expect, NO_PREVIEW, OUTPUT_PANES, PASSES, type Playground, RED, test } from './playground.ts';

/** Long enough that every pane must scroll to reach its end. */
const FILLER = Array.from({ length: 30 }, (_, n) => `    shade += cos(shade * ${n}.5);\n`).join('');
const LONG = `void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    float shade = tan(fragCoord.x);
${FILLER}    fragColor = vec4(sqrt(shade));
}`;

const getHighlights = (playground: Playground, pane: string) => playground.getPane(pane).locator('.linked');

async function expectHighlight(playground: Playground, pane: string, text: RegExp): Promise<void> {
  await expect.poll(async () => (await getHighlights(playground, pane).allTextContents()).join('')).toMatch(text);
  await expect(getHighlights(playground, pane).first()).toBeInViewport();
}

test('hovering the source highlights and reveals the match in all four outputs', async ({ page, playground }) => {
  await playground.open(LONG);
  await playground.editor.press('ControlOrMeta+End');
  await page.mouse.move(...(await playground.locateText('Source', 'sqrt')));
  for (const pane of OUTPUT_PANES) await expectHighlight(playground, pane, /sqrt/i);
  await expect(getHighlights(playground, 'WGSL')).toHaveText('sqrt(shade)');
  await page.mouse.move(0, 0);
  await expect(getHighlights(playground, 'WGSL')).toHaveCount(0);
});

for (const [origin, word] of [
  ['WGSL', 'tan('],
  ['HLSL', 'tan('],
  ['SPIR-V', 'OpExtInst %float %glsl Tan'],
  ['Python', 'tan('],
]) {
  test(`hovering ${origin} highlights and reveals the source and the others`, async ({ page, playground }) => {
    await playground.open(LONG, {
      view: { ...NO_PREVIEW.view, lines: [2, 2] },
    });
    await expectHighlight(playground, origin, /tan/i);
    // Scroll every pane to the end, and then scroll only this one back.
    const top = await playground
      .getPane(origin)
      .locator('.cm-scroller')
      .evaluate((scroller) => scroller.scrollTop);
    for (const key of ['ControlOrMeta+End', 'Shift+ArrowUp']) await playground.editor.press(key);
    await expectHighlight(playground, origin, /sqrt/i);
    await playground
      .getPane(origin)
      .locator('.cm-scroller')
      .evaluate((scroller, top) => scroller.scrollTo(0, top), top);
    await page.mouse.move(...(await playground.locateText(origin, word)));
    for (const pane of ['Source', ...OUTPUT_PANES]) await expectHighlight(playground, pane, /tan/i);
  });
}

test('selecting output that came from another tab opens that tab', async ({ page, playground }) => {
  await playground.open(PASSES, {
    view: { tab: 1, layout: { hidden: ['spirv', 'python'], sizes: [], columns: true } },
  });
  await page.mouse.dblclick(...(await playground.locateText('WGSL', 'amount, 0.0')));
  await expect(playground.getTab('Common')).toHaveAttribute('aria-selected', 'true');
  await expectHighlight(playground, 'Source', /^amount$/);
});

test('a note says why the output differs, in a list and on hover', async ({ page, playground }) => {
  await playground.open(createRgbShader('mod(fragCoord.x, 2.0), 0.0, 0.0'));
  await page.getByRole('button', { name: /Notes on why the HLSL/ }).click();
  await playground.getPane('HLSL').getByRole('button', { name: /fmod/ }).click();
  await expectHighlight(playground, 'HLSL', /mod\w*\(fragCoord.x, 2.0\)/);
  await expect(playground.getPane('HLSL').locator('.cm-lineNumbers .has-note').first()).toBeAttached();
  await getHighlights(playground, 'HLSL')
    .first()
    .hover({ position: { x: 4, y: 4 } });
  await expect(playground.getPane('HLSL').locator('.info-tooltip')).toContainText('fmod');
  await page.mouse.move(...(await playground.locateText('Source', 'mod(')));
  await expect(playground.getPane('Source').getByText(/fmod/)).toBeVisible();
});

test("hovering shows the type of a name, and a built-in's name in each target", async ({ page, playground }) => {
  await playground.open(createRgbShader('fract(fragCoord), 0.0'));
  const tooltip = playground.getPane('Source').locator('.info-tooltip');
  await page.mouse.move(...(await playground.locateText('Source', 'fragCoord), ')));
  await expect(tooltip).toContainText('vec2 fragCoord');
  await page.mouse.move(...(await playground.locateText('Source', 'fract')));
  await expect(tooltip).toContainText(/WGSL.*fract.*HLSL.*frac.*Python/);
});

test("completion offers built-ins and the user's names, but not in comments", async ({ page, playground }) => {
  await playground.open(`float smoothness = 1.0;\n${RED}`);
  await playground.appendText('// smoo\nfloat edge() { return smoo');
  await expect(page.getByRole('listbox').getByRole('option')).toHaveText([/^smoothness/, /^smoothstep/]);
  await page.getByRole('option', { name: 'smoothness' }).click();
  await expect(playground.editor).toContainText('// smoofloat edge() { return smoothness');
});

test('dragging a number changes the image, and is one step to undo', async ({ page, playground }) => {
  await playground.open(createRgbShader('0.20, 0.0, 0.0'));
  await page.mouse.click(...(await playground.locateText('Source', '20')));
  await page.getByText('‹ drag ›').hover();
  const { x, y, width, height } = (await page.getByText('‹ drag ›').boundingBox()) ?? {
    x: 0,
    y: 0,
    width: 0,
    height: 0,
  };
  await page.mouse.down();
  await page.mouse.move(x + width / 2 + 81, y + height / 2, { steps: 5 });
  await playground.expectColor(102, 0, 0);
  await page.mouse.move(x + width / 2 + 161, y + height / 2, { steps: 5 });
  await page.mouse.up();
  await expect(playground.editor).toContainText('vec4(0.60, 0.0');
  await page.keyboard.press('ControlOrMeta+Z');
  await expect(playground.editor).toContainText('vec4(0.20, 0.0');
});

test('a dragged number stays valid code of the same type', async ({ page, playground }) => {
  const cases = [
    ['a = 2-1.;', '1.', -12, 'a = 2- -0.2;'],
    ['b = -3;', '3', 5, 'b = 2;'],
    ['c = 7u;', '7', -9, 'c = 0u;'],
    ['d = 5e-4;', '5', 2, 'd = 5.2e-4;'],
    ['e = 0x80;', '80', 2, 'e = 0x80;'],
    ['f6 = f6;', '6', 2, 'f6 = f6;'],
  ] as const;
  await playground.open(`${RED}#if 0\n${cases.map(([code]) => code).join('\n')}\n#endif`);
  await page.keyboard.down('Alt');
  for (const [code, digits, steps, result] of cases) {
    const [x, y] = await playground.locateText('Source', code.slice(code.indexOf(digits)));
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + steps * 4 + Math.sign(steps) * 2, y);
    await page.mouse.up();
    await expect(playground.editor).toContainText(result);
  }
});

test('the probe shows the selection as the image until it is switched off', async ({ page, playground }) => {
  await playground.open(`void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec3 secret = vec3(0.0, 0.0, 1.0);
    fragColor = vec4(secret.bgr, 1.0);
}`);
  await page.mouse.dblclick(...(await playground.locateText('Source', 'secret.bgr')));
  await playground.getButton('Probe').click();
  await expect(playground.editor.locator('.probed')).toHaveText('secret');
  await playground.expectColor(0, 0, 255);
  await playground.getButton('Probe').click();
  await playground.expectColor(255, 0, 0);
});

test("the probe records a pixel's values until it is discarded", async ({ page, playground }) => {
  await playground.open(`void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    for (float round = 0.0; round < 5.0; round++) {
        vec2 part = vec2(0.25 * round);
        if (round == 2.0) discard;
    }
}`);
  await page.mouse.dblclick(...(await playground.locateText('Source', 'part')));
  await playground.getButton('Probe').click();
  const panel = page.getByRole('region', { name: 'Probe' });
  await expect(panel).toContainText('vec2 part');
  await playground.getPane('Preview').locator('canvas').click();
  await expect(panel.getByRole('listitem')).toHaveText([/0/, /0\.25/, /0\.5/]);
});

test('the Python pane folds the runtime, and offers each backend', async ({ page, playground }) => {
  await playground.open(RED);
  await playground.getButton('Maximize Python').click();
  const pane = playground.getPane('Python');
  await expect(pane.getByText('def mainImage')).toBeVisible();
  const lines = await pane.locator('.cm-line').count();
  expect(lines).toBeLessThan((await playground.readOutput('Python')).split('\n').length / 4);
  await pane
    .getByRole('button', { name: /^Show \d+ lines/ })
    .first()
    .click();
  await expect.poll(() => pane.locator('.cm-line').count()).toBeGreaterThan(lines);
  for (const flavour of ['numba', 'torch']) {
    await page.getByLabel('Python backend').selectOption(flavour);
    await expect.poll(() => playground.readOutput('Python')).toMatch(new RegExp(`(import|from) ${flavour}`));
  }
});

test('the Python pane has report options, and downloads a separate runtime too', async ({ page, playground }) => {
  await playground.open(RED);
  const program = await playground.readOutput('Python');
  await playground.getButton('Python options').click();
  await page.getByLabel('Put the runtime in a separate module').check();
  await expect.poll(async () => (await playground.readOutput('Python')).length).toBeLessThan(program.length / 4);
  const names: string[] = [];
  page.on('download', (file) => names.push(file.suggestedFilename()));
  await playground.getButton('Download Python').click();
  await expect.poll(() => names.toSorted()).toEqual(['shaderglot_runtime.py', 'test_shader.py']);

  await playground.getButton('Python options').click();
  await page.getByRole('combobox', { name: 'Show' }).selectOption('The data-flow graph, as DOT');
  await expect.poll(() => playground.readOutput('Python')).toMatch(/^digraph/);
});

test('every example is in the gallery, with an image, and translates cleanly', async ({ page, playground }) => {
  const files = [...readdirSync('examples').filter((file) => file.includes('.')), ...readdirSync('examples/pipelines')];
  expect(EXAMPLES.map(({ id }) => id).sort()).toEqual([...new Set(files.map((file) => file.split('.')[0]))].sort());
  await page.setViewportSize({ width: 900, height: 500 });
  await playground.open(RED);
  // The layout is a preference, so the preview stays hidden for the examples. fixtures.spec.ts compiles their WGSL.
  await playground.getButton('Hide Preview').click();
  for (const { title } of EXAMPLES) {
    await playground.getButton('Examples').click();
    const card = page.getByRole('dialog').getByRole('button', { name: title });
    await expect(card.locator('img')).toHaveJSProperty('naturalWidth', 480);
    await card.click();
    await expect(playground.editor).toContainText(`// ${title}`);
    for (const name of OUTPUT_PANES) await expect(playground.getButton(`Copy ${name}`)).toBeEnabled();
    await expect(page.getByRole('list', { name: 'Problems' })).toBeEmpty();
  }
});
