// Chromium compiles the WGSL of every fixture. tests/compiler/fixtures.rs does the same for the other targets.
import { globSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from '@playwright/test';
import type { Project } from '../../../pkg/shaderglot';
import { createProject, createTab, openPackage, parseShaderFile } from './package';

const FIXTURES =
  '{examples,tests/fixtures/{edge-cases,shadertoy,snapshot-inputs,standalone}}/**/*.{glsl,vert,frag,comp,hlsl,compute,fx,json}';

function loadFixture(path: string): Project | string {
  const text = readFileSync(path, 'utf8');
  if (text.includes('// tab: ')) return parseShaderFile(text);
  if (/\.(glsl|json)$/.test(path)) return text;
  const tabs = `${basename(path)}\n${text}`.split('// file: ').map((part) => {
    const [name, ...lines] = part.split('\n');
    return { ...createTab('file', lines.join('\n')), name };
  });
  return createProject(...tabs);
}

async function compileFixtures(fixtures: [string, Project | string][]) {
  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error('The browser has no WebGPU adapter.');
  const device = await adapter.requestDevice({ requiredFeatures: [...adapter.features] as GPUFeatureName[] });
  const failures: string[] = [];
  let moduleCount = 0;
  for (const [path, source] of fixtures) {
    const { passes, diagnostics } =
      typeof source === 'string'
        ? shaderglot.translate(source, { targets: ['wgsl'] })
        : shaderglot.translateProject(source, { targets: ['wgsl'] });
    const modules = passes.flatMap(({ wgsl }) => wgsl ?? []);
    const hasTargetError = diagnostics.some(({ severity, target }) => severity === 'error' && target !== undefined);
    if (modules.length < Math.max(passes.length, 1) && !hasTargetError) failures.push(`${path}: no WGSL`);
    for (const code of modules) {
      // SwiftShader lacks this extension. naga validates such modules instead.
      if (code.includes('enable dual_source_blending') && !device.features.has('dual-source-blending')) continue;
      device.pushErrorScope('validation');
      device.createShaderModule({ code });
      const error = await device.popErrorScope();
      if (error) failures.push(`${path}: ${error.message}`);
      moduleCount++;
    }
  }
  return { failures, moduleCount };
}

test('Chromium accepts the WGSL of every fixture', async ({ browser }) => {
  const paths = globSync(FIXTURES).sort();
  const { page } = await openPackage(browser);
  const fixtures = paths.map((path): [string, Project | string] => [path, loadFixture(path)]);
  const { failures, moduleCount } = await page.evaluate(compileFixtures, fixtures);
  await page.close();
  expect(failures).toEqual([]);
  expect(moduleCount).toBeGreaterThan(100);
});
