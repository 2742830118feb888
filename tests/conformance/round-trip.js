// Copies a corpus, with the code of each single-pass shader that has a reference image replaced by its HLSL
// translation. Rendering the copy tests the HLSL backend and frontend together. Usage: node
// tests/conformance/round-trip.js INPUT_DIRECTORY OUTPUT_DIRECTORY
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { argv } from 'node:process';
import { exportJson, initCore, parseProject, translateProject } from '../../pkg/shaderglot.js';

const [inputDirectory, outputDirectory] = argv.slice(2);
await initCore();
mkdirSync(outputDirectory, { recursive: true });
const indexLines = [];
for (const line of readFileSync(`${inputDirectory}/index.tsv`, 'utf8').split('\n')) {
  const [id, grade] = line.split('\t');
  if (grade !== 'pictured' && grade !== 'stable') continue;
  const project = parseProject(readFileSync(`${inputDirectory}/${id}.json`, 'utf8'));
  const [image, ...others] = project.passes.filter(({ kind }) => kind !== 'common');
  if (others.length > 0) continue;
  const code = translateProject(project, { targets: ['hlsl'] }).passes[0]?.hlsl ?? '';
  writeFileSync(`${outputDirectory}/${id}.json`, exportJson({ ...project, passes: [{ ...image, code }] }));
  copyFileSync(`${inputDirectory}/${id}.png`, `${outputDirectory}/${id}.png`);
  indexLines.push(line);
}
writeFileSync(`${outputDirectory}/index.tsv`, `${indexLines.join('\n')}\n`);
