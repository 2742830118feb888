// Compares every test shader, on every Python backend, with the original GLSL on WebGL2.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { openPackage, parseShaderFile } from '../runtime/package';
import { getMismatchRatio, SMALL_SCENE } from '../runtime/images';
import { renderOnWebGl2 } from '../runtime/webgl2-host';

const allFiles = readdirSync('tests/fixtures/shadertoy', { recursive: true, encoding: 'utf8' }).filter((path) =>
  path.endsWith('.glsl'),
);
const references = new Map<string, number[]>();

/** Returns a failure message, if any. GPUs approximate filtering and mip selection, so a few pixels may differ. */
function describeMismatch(expected: number[], actual: number[] | string): string | undefined {
  if (typeof actual === 'string') return actual;
  const mismatchRatio = getMismatchRatio(expected, actual, 4);
  return mismatchRatio > 0.02 ? `${(100 * mismatchRatio).toFixed(1)}% of the pixels differ` : undefined;
}

for (const python of ['numpy', 'numba', 'torch', 'plain'] as const) {
  test(`the ${python} backend matches WebGL2`, async ({ browser }) => {
    test.setTimeout(300_000);
    const { page } = await openPackage(browser);
    // The scalar backend would take hours for Cube A's six million pixels per frame. tests/python covers a small cube.
    const files = allFiles.filter((file) => python !== 'plain' || !file.includes('cubemap-pass'));
    const programs = [];
    for (const [index, file] of files.entries()) {
      const project = parseShaderFile(readFileSync(`tests/fixtures/shadertoy/${file}`, 'utf8'));
      if (!references.has(file))
        references.set(file, (await page.evaluate(renderOnWebGl2, { ...SMALL_SCENE, project })).pixels);
      expect(references.get(file), file).not.toHaveLength(0);
      const translation = await page.evaluate(
        ({ project, python }) => shaderglot.translateProject(project, { targets: ['python'], python }),
        { project, python },
      );
      expect(translation.python, JSON.stringify(translation.diagnostics)).toBeDefined();
      programs.push(test.info().outputPath(`shader_${index}.py`));
      writeFileSync(programs[index], translation.python ?? '');
    }
    await page.close();

    const options = { encoding: 'utf8', maxBuffer: 1 << 28, env: { ...process.env, OMP_NUM_THREADS: '1' } } as const;
    const outputLines = execFileSync(
      'target/venv/bin/python',
      ['tests/browser/python/draw.py', ...programs],
      options,
    ).split('\n');
    const failures = files.map((file, index) => [
      file,
      describeMismatch(references.get(file) ?? [], JSON.parse(outputLines[index])),
    ]);
    expect(failures.filter(([, failure]) => failure)).toEqual([]);
  });
}
