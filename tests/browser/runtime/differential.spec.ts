import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { DEVICES, openPackage, type PackagePage, parseShaderFile } from './package';
import { getMismatchRatio, renderPreview, SMALL_SCENE, stackImages } from './images';
import { renderOnWebGl2 } from './webgl2-host';

/** The allowed difference of an 8-bit component. */
const TOLERANCE = 3;
/** A pixel on a hard edge may be rasterized on either side. */
const MAX_MISMATCH_RATIO = 0.005;

const listShaders = (directory: string) =>
  readdirSync(directory).flatMap((name) => (name.endsWith('.glsl') ? [`${directory}/${name}`] : []));

const references = new Map<string, number[]>();

for (const device of DEVICES) {
  test.describe(`on ${device}`, () => {
    let packagePage: PackagePage;
    test.beforeAll(async ({ browser }) => void (packagePage = await openPackage(browser, device)));
    test.afterAll(() => packagePage.page.close());

    for (const file of [
      ...(device === 'WebGPU' ? listShaders('tests/fixtures/shadertoy') : []),
      ...listShaders('tests/fixtures/shadertoy/runtime'),
    ]) {
      test(`${file} matches WebGL2`, async () => {
        const scene = { project: parseShaderFile(readFileSync(file, 'utf8')), ...SMALL_SCENE };
        if (!references.has(file)) {
          const { pixels, error } = await packagePage.page.evaluate(renderOnWebGl2, scene);
          expect(error).toBeUndefined();
          references.set(file, pixels);
        }
        const expected = references.get(file) ?? [];
        expect(
          expected.some((value, index) => index % 4 < 3 && value > 0),
          'the reference image must not be black',
        ).toBe(true);

        const actual = await packagePage.page.evaluate(renderPreview, scene);
        packagePage.expectNoErrors();
        const mismatchRatio = getMismatchRatio(expected, actual, TOLERANCE);
        if (mismatchRatio > MAX_MISMATCH_RATIO)
          writeFileSync(test.info().outputPath('webgl2-above-preview.png'), stackImages(expected, actual));
        expect(mismatchRatio, 'fraction of pixels that differ').toBeLessThanOrEqual(MAX_MISMATCH_RATIO);
      });
    }
  });
}
