// The names of downloaded files.
import type { PassOutput, Project } from '../../pkg/shaderglot';

/** Letters and digits of any script, joined by underscores, so that Python can import a file by its name. */
function toSlug(text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return [...words.join('_')].slice(0, 50).join('');
}

export const getFileStem = (project: Project) => toSlug(project.name) || 'shader';

export function getPassFileName(project: Project, title: string, extension: string): string {
  const pass = project.passes.length > 1 ? `_${toSlug(title)}` : '';
  return `${getFileStem(project)}${pass}.${extension}`;
}

export function getOutputFileName(
  project: Project,
  target: { fileExtension: string; perPass: boolean },
  pass: PassOutput,
  output: { fileExtension?: string },
): string {
  const extension = output.fileExtension ?? target.fileExtension;
  if (target.perPass && pass.kind === 'file') return `${toSlug(pass.name) || 'shader'}.${extension}`;
  if (target.perPass) return getPassFileName(project, pass.name, extension);
  // The suffix prevents a file such as `random.py` from shadowing a module that it imports.
  return `${getFileStem(project).replace(/(^|_)shader$/, '')}_shader.${extension}`.replace(/^_/, '');
}

export const getProjectFileName = (project: Project) => `${getFileStem(project)}.shaderglot.json`;
