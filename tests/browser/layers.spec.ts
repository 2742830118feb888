// The import graph of www/, including type imports and dynamic imports.
import { existsSync, globSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from '@playwright/test';
import ts from 'typescript';

/** A module may import from its own directory and from those before it. */
const LAYERS = ['model', 'worker', 'ui', 'editor', 'player', 'preview', 'panes', 'gallery', 'offline', 'app'];

function listImports(path: string): string[] {
  const { importedFiles } = ts.preProcessFile(readFileSync(path, 'utf8'));
  const paths = importedFiles.map(({ fileName }) =>
    posix.join(posix.dirname(path), fileName.replace(/(\.ts)?$/, '.ts')),
  );
  return paths.filter((path) => path.startsWith('www/') && existsSync(path));
}

const imports = new Map(globSync('www/**/*.ts').map((path) => [path, listImports(path)]));

const getLayerIndex = (path: string) => LAYERS.indexOf(path.split('/')[1]);

test('each module of the page is in a layer, and imports no later layer', () => {
  expect(imports.get('www/app/main.ts')).toContain('www/app/playground.ts');
  expect([...imports.keys()].filter((path) => getLayerIndex(path) < 0)).toEqual([]);
  const violations = [...imports].flatMap(([path, targets]) =>
    targets.filter((target) => getLayerIndex(target) > getLayerIndex(path)).map((target) => `${path} → ${target}`),
  );
  expect(violations).toEqual([]);
});

test('the page has no import cycles', () => {
  const cycles: string[] = [];
  const visited = new Set<string>();
  const visit = (path: string, ancestors: string[]) => {
    if (ancestors.includes(path)) cycles.push([...ancestors.slice(ancestors.indexOf(path)), path].join(' → '));
    if (visited.has(path)) return;
    visited.add(path);
    for (const target of imports.get(path) ?? []) visit(target, [...ancestors, path]);
  };
  for (const path of imports.keys()) visit(path, []);
  expect(cycles).toEqual([]);
});
