// Reads the .test files of Khronos's GLSL ES 3.00 tests, and rewrites their fragment shaders as Image tabs.

import { readdirSync, readFileSync } from 'node:fs';

export interface Value {
  storage: string;
  type: string;
  name: string;
  /** One value for each run of the case, or a single value for all runs. */
  rows: string[];
}

export interface Case {
  name: string;
  expectation: string;
  values: Value[];
  fragment?: string;
  /** Set if the case has two shaders. Otherwise `fragment` is valid in either stage. */
  vertex?: string;
  isVersion300: boolean;
}

/** Reads the cases in the directory $DEQP whose names match $ONLY. */
export function readCases(): Case[] {
  const directory = process.env.DEQP;
  if (!directory) throw new Error('Set DEQP to the directory that contains the .test files.');

  const cases = readdirSync(directory)
    .filter((file) => file.endsWith('.test'))
    .flatMap((file) =>
      parseCases(readFileSync(`${directory}/${file}`, 'utf8')).map((testCase) => ({
        ...testCase,
        name: `${file.slice(0, -5)}.${testCase.name}`,
      })),
    )
    .filter(({ name }) => new RegExp(process.env.ONLY ?? '').test(name));
  if (cases.length === 0) throw new Error(`No case in ${directory} matches ONLY=${process.env.ONLY ?? ''}.`);
  return cases;
}

function parseCases(text: string): Case[] {
  // Shader text may hold anything, so it is one token.
  const tokens = text
    .replaceAll('\r', '')
    .matchAll(/""\n([^]*?)\n[ \t]*""|"((?:[^"\\\n]|\\.)*)"|#.*|\bvalues\s*\{([^}]*)\}|[^\s"]+/g);
  const cases: Case[] = [];
  const path: string[] = [];
  let current: Case | undefined;
  let keyword = '';
  for (const [token, block, line, values] of tokens) {
    if (token.startsWith('#')) continue;
    if (keyword === 'group' || keyword === 'case') path.push(token);
    if (keyword === 'case')
      cases.push((current = { name: path.join('.'), expectation: 'pass', values: [], isVersion300: false }));
    else if (token === 'end') path.pop();
    else if (current && values !== undefined) current.values = parseValues(values);
    else if (current && keyword === 'expect') current.expectation = token;
    else if (current && keyword === 'version') current.isVersion300 = token === '300';
    else if (current && keyword === 'vertex') current.vertex = parseShaderText(block, line);
    else if (current && (keyword === 'both' || keyword === 'fragment')) current.fragment = parseShaderText(block, line);
    keyword = keyword === 'group' || keyword === 'case' ? '' : token;
  }
  return cases;
}

function parseShaderText(block: string | undefined, line: string): string {
  if (block === undefined) return JSON.parse(`"${line}"`);
  const indent = /^[ \t]*/.exec(block)?.[0] ?? '';
  return block.replace(new RegExp(`^${indent}`, 'gm'), '').replaceAll('\\\\', '\\');
}

function parseValues(text: string): Value[] {
  const declarations = text.replace(/#.*/g, '').matchAll(/(input|output|uniform)\s+(\w+)\s+([^\s=]+)\s*=\s*([^;]*);/g);
  return [...declarations].map(([, storage, type, name, list]) => ({
    storage,
    type,
    name,
    rows: list
      .replace(/^\[|\]\s*$/g, '')
      .split('|')
      .map((row) => row.trim()),
  }));
}

export const countRows = ({ values }: Case) => Math.max(1, ...values.map(({ rows }) => rows.length));

/** The test suite's own comparison: 5% and 0.05 for floats, and exact for the rest. */
export function buildComparison({ type, name }: Value, expected: string): string {
  const isClose = (part: string, isVector: boolean) => {
    const [difference, margin] = [`abs(${name}${part} - ${expected}${part})`, `0.05 * abs(${expected}${part}) + 0.05`];
    return isVector ? `all(lessThanEqual(${difference}, ${margin}))` : `${difference} <= ${margin}`;
  };
  if (type.startsWith('mat'))
    return Array.from({ length: Number(type[3]) }, (_, column) => isClose(`[${column}]`, true)).join(' && ');
  return type === 'float' || type.startsWith('vec') ? isClose('', type !== 'float') : `${name} == ${expected}`;
}

/** Pixel x runs row x of the values, so that no input is a constant, and is white when every output is right. */
export function toImageTab(testCase: Case): string {
  const { values, fragment = '' } = testCase;
  const buildLookup = ({ type, rows }: Value) =>
    `${type}[](${rows.map((row) => `${type}(${type === 'uint' ? row.replace(/^\d+$/, '$&u') : row})`)})[min(deqp_row, ${rows.length - 1})]`;
  const outputs = values.filter(({ storage }) => storage === 'output');
  const isInText = (name: string) => name.includes('.') || new RegExp(`uniform [\\w ]+ ${name};`).test(fragment);
  const declared = values.filter(({ storage, name }) => storage !== 'uniform' || !isInText(name));
  const declarations = declared
    .map(({ storage, type, name }) => `${storage === 'uniform' ? 'uniform ' : ''}${type} ${name};`)
    .join(' ');
  const check = outputs.map(
    (value) =>
      `{ ${value.type} deqp_expected = ${buildLookup(value)}; if (!(${buildComparison(value, 'deqp_expected')})) deqp_color = vec4(0); }`,
  );
  const parts: Record<string, string> = {
    DECLARATIONS: declarations,
    OUTPUT: `deqp_color = vec4(1); ${check.join(' ')}`,
    SETUP: '',
    COLOR: 'deqp_color',
  };
  const inputs = values
    .filter(({ storage }) => storage === 'input')
    .map((value) => `${value.name} = ${buildLookup(value)};`);
  const body = fragment
    .replace(/^#version 300 es[ \t]*$/m, 'highp vec4 deqp_color; highp int deqp_row;')
    .replace(/\$\{(?:\w+_)?([A-Z]+)(?::single-line)?\}/g, (_, part) => parts[part])
    .replace(/\bmain\b/g, 'deqp_main');
  return `${body}\nvoid mainImage(out highp vec4 deqp_out, highp vec2 deqp_at) { deqp_row = int(deqp_at.x); ${inputs.join(' ')} deqp_main(); deqp_out = deqp_color; }\n`;
}

/** Returns the components of a value in `row`. */
export function parseUniformValue({ type, rows }: Value, row: number): number[] {
  const parts = (rows[row] ?? rows[0]).replace(/^\w+\((.*)\)$/, '$1').split(',');
  const numbers = parts.map((part) => (/true|false/.test(part) ? Number(part.includes('true')) : parseFloat(part)));
  if (numbers.length > 1) return numbers;
  const [columns, size = columns] = type.match(/\d/g)?.map(Number) ?? [1];
  if (!type.startsWith('mat')) return Array(size).fill(numbers[0]);
  return Array.from({ length: columns * size }, (_, index) =>
    Math.floor(index / size) === index % size ? numbers[0] : 0,
  );
}
