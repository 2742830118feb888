// Scores pkg/ on a directory of Shadertoy JSON or GLSL files. `cargo xtask corpus` builds the package and runs this.
//   node tools/corpus/main.ts DIRECTORY [--first N] [--min-percent PERCENT]
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { CHECK_NAMES, checkShader } from './checks.ts';
import { BrowserSession } from './session.ts';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { first: { type: 'string' }, 'min-percent': { type: 'string', default: '0' } },
});
const [directory] = positionals;
const files = globSync('**/*.{json,glsl}', { cwd: directory })
  .sort()
  .slice(0, Number(options.first ?? Infinity));
if (files.length === 0) {
  console.error(`${directory} has no .json or .glsl file.`);
  process.exit(2);
}

const totals = new Map(CHECK_NAMES.map((name) => [name, { passCount: 0, checkCount: 0 }]));
const skipCounts = new Map<string, number>();
const session = new BrowserSession();
try {
  for (const file of files) {
    const { errors, skipReason } = await checkShader(session, readFileSync(join(directory, file), 'utf8'));
    if (skipReason) skipCounts.set(skipReason, (skipCounts.get(skipReason) ?? 0) + 1);
    for (const [name, total] of totals) {
      if (!errors.has(name)) continue;
      const error = errors.get(name);
      total.checkCount++;
      if (error === undefined) total.passCount++;
      else console.log(`${file}\t${name}\t${error.trim().split('\n')[0].slice(0, 200)}`);
    }
  }
} finally {
  await session.close();
}

console.log(`\n${files.length} files`);
for (const [reason, count] of skipCounts) console.log(`${count} ${reason}`);
for (const [name, { passCount, checkCount }] of totals) {
  const percent = checkCount > 0 ? (100 * passCount) / checkCount : 0;
  console.log(`${name.padEnd(28)}${passCount} of ${checkCount} (${percent.toFixed(2)}%)`);
  if (percent < Number(options['min-percent'])) process.exitCode = 1;
}
