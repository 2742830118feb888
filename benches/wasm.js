// Compares the npm package with naga's GLSL frontend, both as WebAssembly in Node. `cargo xtask bench` builds them.
/* global console, performance, process, WebAssembly */
import { readdirSync, readFileSync } from 'node:fs';
import init, { parseProject, translate, translateProject } from '../pkg/shaderglot.js';

const module = new WebAssembly.Module(readFileSync('target/naga-baseline/shaderglot_bench_bg.wasm'));
let [baseline, loadCount] = [undefined, 0];

/** A panic in naga leaves its instance unusable, so each call creates a new instance. */
async function loadBaseline() {
  baseline = await import(`../target/naga-baseline/shaderglot_bench.js?${loadCount++}`);
  baseline.initSync({ module });
}

/** Returns the duration of `operation` in milliseconds, or NaN if it fails. */
function measureTime(operation) {
  const start = performance.now();
  return operation() ? performance.now() - start : NaN;
}

const getMedian = (values) => values.sort((a, b) => a - b)[values.length >> 1] ?? NaN;

/** Uses the method of the native benchmark. Only Shaderglot's time includes copying the output to JavaScript. */
async function printComparison(name, texts, runCount) {
  for (const [index, target] of ['wgsl', 'hlsl', 'spirv'].entries()) {
    const rows = [];
    for (const text of texts) {
      const [project, sources] = [parseProject(text), baseline.createNagaSources(text)];
      // Embedded media do not affect these targets, and naga does not receive them.
      for (const { channels } of project.passes)
        channels.forEach((channel) => channel?.source.src && (channel.source.src = ''));
      let [shaderglotTime, nagaTime] = [Infinity, Infinity];
      try {
        for (let run = 0; run < runCount; run++) {
          shaderglotTime = Math.min(
            shaderglotTime,
            measureTime(() => translateProject(project, { targets: [target] }).passes[0]?.[target]),
          );
          nagaTime = Math.min(
            nagaTime,
            measureTime(() => sources.every((source) => baseline.translateWithNaga(source, index))),
          );
        }
      } catch {
        await loadBaseline();
        continue;
      }
      if (shaderglotTime + nagaTime > 0) rows.push({ shaderglotTime, nagaTime });
    }
    const formatMedian = (getValue, digits) => getMedian(rows.map(getValue)).toFixed(digits);
    const times = [
      formatMedian((row) => row.shaderglotTime, 3),
      formatMedian((row) => row.nagaTime, 3),
      formatMedian((row) => row.nagaTime / row.shaderglotTime, 2),
    ];
    console.log(`| ${[name, target, `${rows.length} of ${texts.length}`, ...times].join(' | ')} |`);
  }
}

await Promise.all([init(), loadBaseline()]);
// Warms up the JIT compiler.
for (let run = 0; run < 100; run++) translate(baseline.generateRaymarcher(2));
console.log('| Shaders, in WebAssembly | Target | Timed | Shaderglot, ms | naga, ms | naga / Shaderglot |');
console.log('|---|---|--:|--:|--:|--:|');
await printComparison('Small', [baseline.generateRaymarcher(1)], 300);
await printComparison('Large', [baseline.generateRaymarcher(50)], 20);
const [directory] = process.argv.slice(2);
if (directory) {
  const names = readdirSync(directory).filter((name) => /\.(glsl|json)$/.test(name));
  const texts = names
    .map((name) => readFileSync(`${directory}/${name}`, 'utf8'))
    .filter((text) => baseline.createNagaSources(text).length > 0);
  await printComparison('Corpus', texts, 3);
  const getCodeLength = (text) => parseProject(text).passes.reduce((sum, { code }) => sum + code.length, 0);
  const bySize = texts.map((text) => [getCodeLength(text), text]).sort(([a], [b]) => a - b);
  await printComparison(
    'Largest 10% of the corpus',
    bySize.slice(Math.floor(0.9 * texts.length)).map(([, text]) => text),
    3,
  );
}
