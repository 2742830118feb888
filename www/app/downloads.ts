import { exportJson, type Snapshot, type Translation } from '../../pkg/shaderglot-lite';
import { LANGUAGES } from '../editor/languages';
import { getFileStem, getOutputFileName, getPassFileName, getProjectFileName } from '../model/file-names';
import { findUnusedName, getPassTitle } from '../model/pass-kinds';
import type { OutputTarget } from '../panes/targets';
import { downloadFile } from '../ui/dom';

export function downloadProjectFile(snapshot: Snapshot): void {
  downloadFile(getProjectFileName(snapshot.project), JSON.stringify(snapshot));
}

export function downloadShadertoyJson({ project, options, view }: Snapshot): void {
  downloadFile(
    `${getFileStem(project)}.json`,
    exportJson(project, { ...options, uniforms: view?.playback?.uniforms ?? {} }),
  );
}

/** Tab names are untrusted, and must not escape the directory that the archive is extracted to. */
function sanitizePath(name: string): string {
  const parts = name.split(/[/\\]/).filter((part) => !/^[. ]*$/.test(part));
  return parts.join('/').replace(/[^\p{L}\p{M}\p{N} ./_+-]/gu, '_') || 'file';
}

type Files = Map<string, string | Uint8Array>;

async function downloadArchive(name: string, files: Files): Promise<void> {
  const { zipSync, strToU8 } = await import('fflate');
  const entries = [...files].map(([name, file]) => [name, typeof file === 'string' ? strToU8(file) : file] as const);
  downloadFile(`${name}.zip`, zipSync(Object.fromEntries(entries)).slice());
}

/** Downloads an archive of the project file, the source, and each pass's output for each of `targets`. */
export function downloadZip(snapshot: Snapshot, translation: Translation, targets: OutputTarget[]): Promise<void> {
  const { project } = snapshot;
  const files: Files = new Map([[getProjectFileName(project), JSON.stringify(snapshot)]]);
  const getFreePath = (name: string) => findUnusedName(name, (name) => files.has(name));
  for (const [tab, pass] of project.passes.entries()) {
    const language = translation.languages?.[tab] ?? 'shadertoy';
    const directory = language === 'shadertoy' ? 'glsl' : 'source';
    const name = `${directory}/${getPassFileName(project, getPassTitle(pass), LANGUAGES[language].fileExtension)}`;
    if (pass.kind === 'file') files.set(getFreePath(`source/${sanitizePath(getPassTitle(pass))}`), pass.code);
    // A project may have several Common tabs, which share one file.
    else files.set(name, files.has(name) ? `${String(files.get(name))}\n${pass.code}` : pass.code);
  }
  for (const target of targets) {
    const directory = target.id === 'glsl' ? 'glsl-output' : target.id;
    for (const pass of translation.passes.slice(target.perPass ? 0 : -1)) {
      const output = target.getOutput(translation, pass);
      const { text, binary, companion } = output;
      const name = getFreePath(`${directory}/${getOutputFileName(project, target, pass, output)}`);
      if (companion) files.set(`${directory}/${companion.name}`, companion.text);
      if (binary) files.set(name, binary);
      if (text) files.set(binary ? `${name}asm` : name, text);
    }
  }
  return downloadArchive(getFileStem(project), files);
}
