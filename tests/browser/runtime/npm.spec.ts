// The packed npm package, installed in a directory outside the checkout.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, test } from '@playwright/test';
import { serveDirectory } from './package';

const EXAMPLE = /```js\n([^]*?)```/.exec(readFileSync('pkg/README.md', 'utf8'))?.[1] ?? '';
const PROGRAM = `${EXAMPLE.replace(/^console\.log.*/m, '')}
console.log(JSON.stringify([diagnostics, passes[0].wgsl?.includes('@fragment'), passes[0].spirv?.[0], python?.includes('def render')]));
`;
const EXPECTED_OUTPUT = '[[],true,3,true]';

let directory: string;
const runCommand = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: directory, encoding: 'utf8' });
const getToolPath = (name: string) => resolve(`node_modules/.bin/${name}`);

test.beforeAll(() => {
  directory = mkdtempSync(join(tmpdir(), 'shaderglot-'));
  writeFileSync(join(directory, 'package.json'), '{"type": "module"}');
  for (const name of ['main.js', 'typed.ts']) writeFileSync(join(directory, name), PROGRAM);
  runCommand(
    'npm',
    'install',
    '--offline',
    '--no-audit',
    '--no-fund',
    runCommand('npm', 'pack', '--silent', resolve('pkg')).trim(),
  );
});
test.afterAll(() => rmSync(directory, { recursive: true }));

test('in Node', () => {
  expect(runCommand('node', 'main.js').trim()).toBe(EXPECTED_OUTPUT);
});

test('its type declarations compile', () => {
  expect(
    runCommand(getToolPath('tsc'), '--strict', '--noEmit', '--module', 'nodenext', '--target', 'esnext', 'typed.ts'),
  ).toBe('');
});

for (const isBundled of [true, false]) {
  test(isBundled ? 'in a bundle' : 'in a browser, with no bundler', async ({ page }) => {
    const importMap =
      '<script type="importmap">{"imports": {"shaderglot": "./node_modules/shaderglot/shaderglot.js"}}</script>';
    writeFileSync(
      join(directory, 'index.html'),
      `${isBundled ? '' : importMap}<script type="module" src="main.js"></script>`,
    );
    if (isBundled) runCommand(getToolPath('vite'), 'build');
    const origin = await serveDirectory(page, join(directory, isBundled ? 'dist' : ''));
    const [line] = await Promise.all([page.waitForEvent('console'), page.goto(`${origin}index.html`)]);
    expect(line.text()).toBe(EXPECTED_OUTPUT);
  });
}
