// In Node, a large input gives each target either its output or an error, within 512 MB.
import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@playwright/test';

const MAX_MEMORY_BYTES = 512 * 2 ** 20;
const TARGETS = ['wgsl', 'hlsl', 'spirv', 'metal', 'glsl'];

// A process of its own for each input, because WebAssembly memory never shrinks.
const PROGRAM = `
import { readFileSync } from 'node:fs';
import init, { initText, translate } from ${JSON.stringify(pathToFileURL(resolve('pkg/shaderglot.js')).href)};
await Promise.all([init(), initText()]);
const initialBytes = process.memoryUsage.rss();
const targets = ${JSON.stringify(TARGETS)};
const { passes, diagnostics } = translate(readFileSync(0, 'utf8'), { targets, details: true, relaxedLimits: true });
console.log(JSON.stringify({
  missingTargets: targets.filter((target) => !passes[0]?.[target]),
  errors: diagnostics.filter(({ severity }) => severity === 'error').map(({ message }) => message),
  addedBytes: process.resourceUsage().maxRSS * 1024 - initialBytes,
}));`;

const joinPieces = (count: number, buildPiece: (index: number) => string, separator = '\n') =>
  Array.from({ length: count }, (_, index) => buildPiece(index)).join(separator);
const buildShader = (declarations: string, body: string) =>
  `${declarations}\nvoid mainImage(out vec4 c, vec2 p) {\n${body}\n}`;

const CASES = [
  {
    name: '33,000 case labels',
    source: buildShader('', `switch (int(p.x)) { ${joinPieces(33_000, (i) => `case ${i}:`)} c.x = 1.; }`),
    missingTargets: [],
  },
  {
    name: 'unused constants of 8 million numbers',
    source: buildShader(
      `struct A { vec4 v[64]; }; struct B { A a[64]; };
      const A a = A(vec4[](${joinPieces(64, () => 'vec4(1)', ',')})); const B b = B(A[](${joinPieces(64, () => 'a', ',')}));
      ${joinPieces(8, (i) => `const B c${i}[] = B[](${joinPieces(60, () => 'b', ',')});`)}`,
      'c.x = p.x;',
    ),
    missingTargets: [],
  },
  {
    name: 'a chain of 3,000 functions with a global each',
    source: buildShader(
      `void f0() {} ${joinPieces(3000, (i) => `float g${i}; void f${i + 1}() { g${i}++; f${i}(); }`)}`,
      'f3000(); c.x = g0;',
    ),
    missingTargets: ['metal'],
    error: 'global variables passed',
  },
  {
    name: '600 lookups in an array of 250 textures',
    source: `#version 450\nuniform sampler2D t[250]; uniform int k; out vec4 c;
      void main() { ${'c += texture(t[k], c.xy);\n'.repeat(600)} }`,
    missingTargets: TARGETS,
    error: 'repeated for each texture',
  },
];

for (const { name, source, missingTargets, error } of CASES) {
  test(`in Node: ${name}`, () => {
    const output = execFileSync('node', ['--input-type=module', '--eval', PROGRAM], {
      input: source,
      encoding: 'utf8',
    });
    const actual = JSON.parse(output) as { missingTargets: string[]; errors: string[]; addedBytes: number };
    expect(actual.missingTargets).toEqual(missingTargets);
    expect(actual.errors).toEqual(error ? [expect.stringContaining(error)] : []);
    expect(actual.addedBytes).toBeLessThan(MAX_MEMORY_BYTES);
  });
}
