import { readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { preview } from 'vite';
import { createFile, encodeLink, expect, RED, test } from './playground.ts';

test.use({ firstVisit: true });

const getGzipSize = (file: string) => gzipSync(readFileSync(`dist/${file}`), { level: 9 }).length;

test.describe('with the service worker', () => {
  test.use({ serviceWorkers: 'allow' });

  test('the first load of a release build is at most 1.2 MB gzipped', async ({ page, playground }) => {
    // Counted at the server, which also sees what the workers fetch.
    const requestedFiles = new Set<string>();
    const site = await preview({ configFile: false, preview: { host: '127.0.0.1', port: 0 } });
    site.httpServer.prependListener('request', ({ url = '' }) => requestedFiles.add(url.slice(1) || 'index.html'));
    await page.goto(site.resolvedUrls?.local[0] ?? '');
    await expect(page.getByLabel('Resolution')).toContainText(/Fit, \d/);
    for (const name of ['WGSL', 'HLSL', 'Python']) await expect(playground.getButton(`Copy ${name}`)).toBeEnabled();
    await expect(playground.getButton('Show SPIR-V')).toBeVisible();
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    await page.waitForLoadState('networkidle');
    await site.close();

    const sumSizes = (files: string[]) => files.reduce((sum, file) => sum + getGzipSize(file), 0);
    for (const file of requestedFiles) console.log(`${String(getGzipSize(file)).padStart(9)}  ${file}`);
    const deferredFiles = readdirSync('dist/assets').flatMap((name) =>
      requestedFiles.has(`assets/${name}`) ? [] : `assets/${name}`,
    );
    const sumMatching = (name: RegExp) => sumSizes(deferredFiles.filter((file) => name.test(file)));
    console.log(`First load: ${sumSizes([...requestedFiles])} bytes gzipped.`);
    console.log(
      `Later: core ${sumMatching(/-core/)}, SPIR-V ${sumMatching(/spirv/)}, Metal and GLSL ${sumMatching(/-text/)}, the rest ${sumMatching(/^(?!.*(spirv|-text|-core|webgl))/)}.`,
    );
    expect(sumSizes([...requestedFiles])).toBeLessThanOrEqual(1_200_000);

    // The first load is sufficient to reload the page offline.
    await page.reload();
    await expect(playground.getButton('Copy Python')).toBeEnabled();
  });
});

test('on a first visit SPIR-V waits for a click, and never again', async ({ page, playground }) => {
  await page.goto(`./${encodeLink(RED)}`);
  await playground.getButton('Show SPIR-V').click();
  await expect.poll(() => playground.readOutput('SPIR-V')).toContain('OpEntryPoint');
  await page.reload();
  await expect.poll(() => playground.readOutput('SPIR-V')).toContain('OpEntryPoint');
});

test('on a first visit a pasted shader gives all four outputs', async ({ page, playground }) => {
  await page.goto(`./${encodeLink(RED)}`);
  await playground.pasteOver(RED.replace('fragColor', 'paint').replace('fragColor', 'paint'));
  await expect.poll(() => playground.readOutput('SPIR-V')).toContain('%paint');
});

test('the lite module matches the core module, and rejects unsupported options', async () => {
  const load = async (name: string) => {
    const bindings = await import(`../../../pkg/shaderglot-${name}.js`);
    await bindings.default({ module_or_path: readFileSync(`pkg/shaderglot-${name}_bg.wasm`) });
    return bindings;
  };
  const [lite, core] = [await load('lite'), await load('core')];
  const options = { targets: ['wgsl', 'hlsl', 'python'], details: true };
  const paths = ['examples', 'tests/fixtures/shadertoy', 'tests/fixtures/snapshot-inputs/shadertoy'].flatMap(
    (directory) =>
      readdirSync(directory).flatMap((name) => (/\.(glsl|json)$/.test(name) ? `${directory}/${name}` : [])),
  );
  const projects = paths.map((path) => core.parseProject(readFileSync(path, 'utf8')));
  const supportedProjects = projects.filter((project) => lite.canTranslate(project, options));
  expect(supportedProjects.length).toBeGreaterThan(50);
  for (const project of [...supportedProjects, core.parseProject(RED.replace('vec4(', 'vec5('))]) {
    const [actual, expected] = [lite, core].map((module) => JSON.stringify(module.translateProject(project, options)));
    expect(actual === expected, project.passes[0].code.slice(0, 200)).toBe(true);
  }
  const red = core.parseProject(RED);
  for (const unsupportedOptions of [
    { hlsl: { model: '3.0' } },
    { targets: ['unity'] },
    { pythonOptions: { separateRuntime: true } },
  ])
    expect(lite.canTranslate(red, unsupportedOptions)).toBe(false);
});

test('another language loads the core module, and a failed load is reported', async ({ page, playground }) => {
  await page.route('**/*core*.wasm', (route) => route.abort());
  await page.goto(
    `./${encodeLink([createFile('red.hlsl', 'float4 main() : SV_Target { return float4(1, 0, 0, 1); }')])}`,
  );
  await expect(page.getByRole('list', { name: 'Problems' })).toContainText('did not load');
  await page.unrouteAll();
  await playground.appendText(' ');
  await playground.expectColor(255, 0, 0);
});
