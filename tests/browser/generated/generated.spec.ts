// GENERATED=first-last selects the seeds. A failing shader is saved in the test's output directory.
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { expect, test } from '@playwright/test';
import { createProject, createTab, openPackage } from '../runtime/package';
import { renderOnWebGl2, type Scene } from '../runtime/webgl2-host';
import { generateShader } from './generator';

const [width, height] = [8, 8];
const [first, last] = (process.env.GENERATED ?? '1-20').split('-').map(Number);
if (!(first <= last)) throw new Error('GENERATED must be a range of seeds, such as 1-20.');
const BATCH_SIZE = 50;

const createScene = (code: string): Scene => ({
  project: createProject(createTab('image', code)),
  width,
  height,
  frames: [{ frame: 0, time: 0, timeDelta: 1 }],
});

async function renderPreviewAndTranslate({ project, width, height, frames }: Scene): Promise<[number[], string]> {
  const { python, diagnostics } = shaderglot.translateProject(project, { targets: ['python', 'spirv'] });
  if (!python || diagnostics.length > 0) throw new Error(JSON.stringify(diagnostics));
  const player = await createPlayer(project, width, height);
  await player.renderFrame(frames[0]);
  return [[...(await player.readPixels().finally(() => player.free()))], python];
}

for (let start = first; start <= last; start += BATCH_SIZE) {
  const end = Math.min(last, start + BATCH_SIZE - 1);

  test(`WebGL2, the preview and NumPy agree on generated shaders ${start} to ${end}`, async ({ browser }) => {
    test.setTimeout(20_000 * (end - start + 1));
    const { page } = await openPackage(browser);
    const numpy = spawn('target/venv/bin/python', ['tests/browser/generated/draw.py'], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const responses = createInterface(numpy.stdout)[Symbol.asyncIterator]();

    async function collectFailures(seed: number): Promise<string[]> {
      // On SwiftShader's WebGL2, a pixel that has exited a `do` loop can keep executing it with its neighbors.
      const { pixels, error } = await page.evaluate(renderOnWebGl2, createScene(generateShader(seed, true)));
      if (error) return [`WebGL2: ${error}`];
      const [preview, python] = await page.evaluate(renderPreviewAndTranslate, createScene(generateShader(seed)));
      numpy.stdin.write(`${JSON.stringify([python, width, height])}\n`);
      const results = { preview, NumPy: JSON.parse((await responses.next()).value) };
      return Object.entries(results)
        .filter(([, actual]) => String(actual) !== String(pixels))
        .map(([name, actual]) => (typeof actual === 'string' ? `${name}: ${actual}` : `${name} differs`));
    }

    const failures: string[] = [];
    for (let seed = start; seed <= end; seed++) {
      const seedFailures = await collectFailures(seed).catch((error) => [String(error).slice(0, 300)]);
      if (seedFailures.length > 0) writeFileSync(test.info().outputPath(`${seed}.glsl`), generateShader(seed));
      failures.push(...seedFailures.map((failure) => `seed ${seed}: ${failure}`));
    }
    numpy.stdin.end();
    await page.close();
    expect(failures).toEqual([]);
  });
}
