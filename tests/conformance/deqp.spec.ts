// DEQP=directory npx playwright test --config tests/conformance

import { expect, type Page, test } from '@playwright/test';
import { createProject, createTab, openPackage } from '../browser/runtime/package';
import { renderOnWebGl2 } from '../browser/runtime/webgl2-host';
import { type Case, countRows, parseUniformValue, readCases, toImageTab } from './deqp-cases';

/** Shadertoy's users rely on more leniency than the standard allows. */
const MIN_ERROR_DETECTION_RATE = 0.95;

const cases = readCases();

/** An Image tab has no varyings and no outputs of its own. */
const hasInterface = ({ fragment = '' }: Case) =>
  /^\s*((flat|smooth|centroid|invariant|\w+p|layout\s*\([^)]*\))\s+)*(in|out|varying)\s[^(),]*;/m.test(fragment);
const isApplicable = (testCase: Case) =>
  testCase.fragment &&
  testCase.isVersion300 &&
  !testCase.name.startsWith('linkage.') &&
  !(testCase.vertex && hasInterface(testCase));
const isError = ({ expectation }: Case) => expectation.includes('fail');
const toProject = (testCase: Case) => createProject(createTab('image', toImageTab(testCase)));

/** Returns a failure message, or undefined if the case passes. */
function runCase(page: Page, testCase: Case): Promise<string | undefined> {
  const uniforms = testCase.values.filter(({ storage }) => storage === 'uniform');
  const rows = Array.from({ length: countRows(testCase) }, (_, row) =>
    uniforms.map((value) => [value.name, parseUniformValue(value, row)] as const),
  );
  const isChecked = testCase.expectation === 'pass' && /OUTPUT\}/.test(testCase.fragment ?? '');
  return page.evaluate(
    async ({ shader, rows, mustFail, isChecked }) => {
      const translation = shaderglot.translateProject(shader, { targets: ['wgsl'] });
      const error = translation.diagnostics.find(({ severity }) => severity === 'error');
      if (mustFail) return error ? undefined : 'accepted';
      if (error) return `line ${error.line}: ${error.message}`;
      const shared = globalThis as { player?: ReturnType<typeof createPlayer> };
      const player = await (shared.player ??= createPlayer(shader, 64, 1));
      try {
        await player.load(shader, translation);
      } catch (error) {
        return String(error).replace(/\s+/g, ' ').slice(0, 240);
      }
      let pixels;
      for (const [row, uniforms] of isChecked ? rows.entries() : []) {
        if (!pixels || uniforms.length > 0) {
          for (const [name, value] of uniforms) player.setUniform(name, value);
          await player.renderFrame({});
          pixels = await player.readPixels();
        }
        if (pixels[4 * row] !== 255) return `wrong value in row ${row}`;
      }
    },
    { shader: toProject(testCase), rows, mustFail: isError(testCase), isChecked },
  );
}

for (const kind of ['value', 'error'] as const) {
  test(`${kind} cases`, async ({ browser }) => {
    const { page } = await openPackage(browser);
    const ofKind = cases.filter((testCase) => isError(testCase) === (kind === 'error'));
    let [passed, failed] = [0, 0];
    for (const testCase of ofKind.filter(isApplicable)) {
      const failure = await runCase(page, testCase);
      // A rewritten case counts only if WebGL2 treats it as the suite expects.
      const needsReference = failure || kind === 'error';
      const reference = needsReference
        ? await page.evaluate(renderOnWebGl2, { project: toProject(testCase), width: 1, height: 1, frames: [] })
        : undefined;
      if (reference && Boolean(reference.error) !== isError(testCase)) {
        console.log(
          `${testCase.name}\tskipped: as an Image tab, WebGL2 ${reference.error ? `says ${reference.error.split('\n')[0]}` : 'accepts it'}`,
        );
      } else if (failure) {
        console.log(`${testCase.name}\tFAILED: ${failure}`);
        failed++;
      } else passed++;
    }
    console.log(
      `${kind} cases: ${passed} of ${passed + failed} pass; ${ofKind.length - passed - failed} more do not apply to an Image tab`,
    );
    expect(passed / (passed + failed)).toBeGreaterThanOrEqual(kind === 'value' ? 1 : MIN_ERROR_DETECTION_RATE);
  });
}
