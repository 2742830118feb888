// Runs every fenced code block of README.md, pkg/README.md and docs/*.md.
//
// A block runs in a new copy of tests/fixtures/documentation, which holds the input files that the examples name, with
// `examples/` and `pkg/` linked in. Its language selects the check, and any other language fails.
//
//   sh                  Runs in Bash. `shaderglot` and `python` are the real programs, and `shader.py` is the
//                       translation of `shader.json`. `--watch` is interrupted after its first report. `cargo xtask` only
//                       parses its arguments. Other `cargo`, `git`, `npm`, `npx` and `pip` commands do not run.
//   js                  Runs in Chromium, after `contexts/default.js`. Runs in Node instead if it imports from `node:`.
//   python              Runs after `contexts/default.py`.
//   rust                Runs as the body of `main`, unless it defines `main`.
//   json                Must parse. A project file must also pass `shaderglot check` without a warning.
//   glsl, hlsl, fx      Must pass `shaderglot check` without a warning.
//   text                Is not code.
//
// Options follow the language on the opening fence, where Markdown renderers ignore them:
//
//   context=NAME        Uses `contexts/NAME.EXTENSION` instead of the default. The block replaces the line that ends in
//                       `EXAMPLE`, or is appended.
//   output-of=FILE      The block is an excerpt of FILE's translation to the block's language. FILE is an input file,
//                       or `previous` for the preceding block.
//   excerpt-of=PATH     The block is an excerpt of a file in the repository.
//   skip="REASON"       The block cannot run.
//
// Excerpts are compared without whitespace and comments.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { type Browser, expect, test } from '@playwright/test';
import { serveDirectory } from '../browser/runtime/package.ts';

const DOCUMENTS = ['README.md', 'pkg/README.md', ...globSync('docs/*.md').sort()];
const INPUT_DIRECTORY = 'tests/fixtures/documentation';
const OPTION_NAMES = ['context', 'output-of', 'excerpt-of', 'skip'];

interface Block {
  location: string;
  language: string;
  options: Record<string, string | undefined>;
  code: string;
  previous?: Block;
}

function parseBlocks(path: string): Block[] {
  const text = readFileSync(path, 'utf8');
  const blocks: Block[] = [];
  for (const match of text.matchAll(/^( *)(```+|~~~+)(\S*)(.*)\n([^]*?)^\1\2$/gm)) {
    const [, indent, , language, info, body] = match;
    const options = [...info.matchAll(/([^\s=]+)(?:="(.*?)"|=(\S*))?/g)].map((it) => [it[1], it[2] ?? it[3]]);
    blocks.push({
      location: `${path}:${text.slice(0, match.index).split('\n').length}`,
      language,
      options: Object.fromEntries(options),
      code: body.replaceAll(new RegExp(`^${indent}`, 'gm'), ''),
      previous: blocks.at(-1),
    });
  }
  return blocks;
}

/** The native build's outputs: the directory of the command, and the `rustc` arguments that link the library. */
let nativeBuild: { commandDirectory: string; linkArguments: string[] };

test.beforeAll(() => {
  test.setTimeout(0);
  // The packages are those of `cargo xtask test`, so that its compilation is reused.
  const packages = ['shaderglot', 'vulkan-host', 'hlsl-compilers'].map((name) => `--package=${name}`);
  const output = execFileSync('cargo', ['test', '--no-run', '--quiet', '--message-format=json', ...packages], {
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  const messages = output.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
  const artifacts = messages.filter(({ reason, profile }) => reason === 'compiler-artifact' && !profile.test);
  const findArtifact = (kind: string) =>
    artifacts.find(({ target }) => target.name === 'shaderglot' && target.kind[0] === kind);
  nativeBuild = {
    commandDirectory: dirname(findArtifact('bin').executable),
    linkArguments: [
      ...findArtifact('lib').filenames.map((path: string) => `--extern=shaderglot=${path}`),
      ...new Set(
        artifacts.flatMap(({ filenames }) => filenames.map((path: string) => `-Ldependency=${dirname(path)}`)),
      ),
    ],
  };
});

/** The working directory of one block. */
class Workspace {
  readonly directory = test.info().outputPath('workspace');

  constructor() {
    cpSync(INPUT_DIRECTORY, this.directory, { recursive: true });
    mkdirSync(join(this.directory, 'node_modules'));
    const links = { examples: 'examples', pkg: 'pkg', 'node_modules/shaderglot': 'pkg' };
    for (const [name, target] of Object.entries(links)) symlinkSync(resolve(target), join(this.directory, name));
  }

  /** Writes `block` inside its context, and returns the file's name. */
  writeExample({ code, options }: Block, extension: string): string {
    const contextPath = `${INPUT_DIRECTORY}/contexts/${options.context ?? 'default'}.${extension}`;
    const context = options.context || existsSync(contextPath) ? readFileSync(contextPath, 'utf8') : '';
    const marker = /^.*EXAMPLE\n/m;
    return this.write(
      `example.${extension}`,
      marker.test(context) ? context.replace(marker, () => code) : context + code,
    );
  }

  write(name: string, text: string): string {
    writeFileSync(join(this.directory, name), text);
    return name;
  }

  /** Fails the test unless the program exits with status 0. */
  run(program: string, ...args: string[]): { stdout: string; stderr: string } {
    const PATH = [nativeBuild.commandDirectory, resolve('target/venv/bin'), process.env.PATH].join(delimiter);
    const env = { ...process.env, PATH, MPLBACKEND: 'Agg', PROJECT_ROOT: resolve() };
    const result = spawnSync(program, args, { cwd: this.directory, env, encoding: 'utf8', timeout: 150_000 });
    expect(result.status, `${program} failed: ${result.error ?? result.stderr}`).toBe(0);
    return result;
  }

  checkShader(name: string): void {
    expect(this.run('shaderglot', 'check', name).stderr).not.toContain('warning');
  }
}

async function runJavaScript(workspace: Workspace, block: Block, browser: Browser): Promise<void> {
  const name = workspace.write('example.mjs', block.code);
  if (block.code.includes("from 'node:")) return void workspace.run('node', name);
  const imports = JSON.stringify({ imports: { shaderglot: '/pkg/shaderglot.js' } });
  workspace.write('index.html', `<script type="importmap">${imports}</script><canvas></canvas>`);
  const page = await browser.newPage();
  await page.goto(`${await serveDirectory(page, workspace.directory)}index.html`);
  // The context is a separate module that defines globals, so that the block may declare the same names.
  for (const path of [`/contexts/${block.options.context ?? 'default'}.js`, `/${name}`]) {
    await page.evaluate(`import(${JSON.stringify(path)}).then(() => {})`);
  }
  await page.close();
}

const checkShaderBlock = (workspace: Workspace, block: Block) =>
  workspace.checkShader(workspace.writeExample(block, block.language));

const CHECKS: Record<string, (workspace: Workspace, block: Block, browser: Browser) => unknown> = {
  sh(workspace, block) {
    // `set -e` ignores a failure on the left of `&&`.
    workspace.run('bash', workspace.writeExample({ ...block, code: block.code.replaceAll(' && ', '; ') }, 'sh'));
  },
  js: runJavaScript,
  python: (workspace, block) => workspace.run('python', workspace.writeExample(block, 'py')),
  rust(workspace, block) {
    const main = `fn main() -> Result<(), Box<dyn std::error::Error>> {\n${block.code}\nOk(())\n}\n`;
    const name = workspace.writeExample(block.code.includes('fn main(') ? block : { ...block, code: main }, 'rs');
    workspace.run('rustc', '--edition=2024', name, ...nativeBuild.linkArguments);
    workspace.run('./example');
  },
  json(workspace, block) {
    if (JSON.parse(block.code).shaderglot) checkShaderBlock(workspace, block);
  },
  glsl: checkShaderBlock,
  hlsl: checkShaderBlock,
  fx: checkShaderBlock,
};

function expectExcerpt({ code, language }: Block, text: string): void {
  const comment = ['python', 'sh', 'toml'].includes(language) ? /#.*/g : /\/\/.*/g;
  const normalize = (it: string) => it.replaceAll(comment, '').replaceAll(/\s+/g, '');
  expect(normalize(text).includes(normalize(code)), `The block does not occur in:\n${text.slice(-4000)}`).toBe(true);
}

async function checkBlock(block: Block, browser: Browser): Promise<void> {
  const { language, options, previous } = block;
  for (const [name, value] of Object.entries(options)) {
    expect(OPTION_NAMES, 'the known options').toContain(name);
    expect(value, `the value of ${name}`).toBeTruthy();
  }
  test.skip(Boolean(options.skip), options.skip);
  if (options['excerpt-of']) return expectExcerpt(block, readFileSync(options['excerpt-of'], 'utf8'));

  const workspace = new Workspace();
  const source = options['output-of'];
  if (source) {
    const name = source === 'previous' && previous ? workspace.writeExample(previous, previous.language) : source;
    return expectExcerpt(block, workspace.run('shaderglot', 'translate', name, '--target', language).stdout);
  }
  expect(Object.keys(CHECKS), 'the languages that can run').toContain(language);
  await CHECKS[language](workspace, block, browser);
}

for (const block of DOCUMENTS.flatMap(parseBlocks).filter(({ language }) => language !== 'text')) {
  test(`${block.location} (${block.language})`, ({ browser }) => checkBlock(block, browser));
}
