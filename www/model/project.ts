// Queries and transformations of a project's list of passes.
import type { Pass, Project, Source, Translation } from '../../pkg/shaderglot';
import { findUnusedName, getPassTitle, isStarter, KIND_ORDER } from './pass-kinds';

/** A project with its translation. */
export interface TranslatedShader {
  project: Project;
  translation: Translation;
  /** The document's `restartCount`. The preview restarts when it differs from the running shader's. */
  restartCount: number;
}

export const hasFiles = ({ passes }: Project) => passes.some(({ kind }) => kind === 'file');

export const hasSoundPass = ({ passes }: Project) => passes.some(({ kind }) => kind === 'sound');

export const hasChannelKind = ({ passes }: Project, kind: Source['kind']) =>
  passes.some(({ channels }) => channels.some((channel) => channel?.source.kind === kind));

export const hasAudio = (project: Project) => hasSoundPass(project) || hasChannelKind(project, 'music');

export const hasShadertoyPasses = ({ passes }: Translation) => passes.some(({ kind }) => kind !== 'file');

/** Inserts one Shadertoy pass or any number of files. Returns the new list, and the index of the first insertion. */
export function insertPasses(passes: Pass[], added: [Pass, ...Pass[]]): { passes: Pass[]; tab: number } {
  const titles = new Set(passes.map(getPassTitle));
  const renamed = added.map((pass) => {
    if (pass.kind !== 'file') return pass;
    const name = findUnusedName(getPassTitle(pass), (name) => titles.has(name));
    titles.add(name);
    return { ...pass, name };
  });
  const [first] = added;
  const isNewShader = passes.length === 1 && passes.every((pass) => pass.kind === 'image' && isStarter(pass));
  if (isNewShader && first.kind === 'file' && !first.name?.endsWith('.h')) return { passes: renamed, tab: 0 };
  // Buffers run in tab order, so a new tab follows all tabs of the same or an earlier kind.
  const getRank = ({ kind }: Pass) => KIND_ORDER.indexOf(kind);
  const tab = passes.findLastIndex((other) => getRank(other) <= getRank(first)) + 1;
  return { passes: passes.toSpliced(tab, 0, ...renamed), tab };
}
