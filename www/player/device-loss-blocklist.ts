// Hashes of the shaders that caused a device loss. They persist across reloads, and run again only on a click.
import type { Project } from '../../pkg/shaderglot';

const STORAGE_KEY = 'shaderglot.gpu-suspects.v1';
const MAX_ENTRIES = 50;

function hashProject(project: Project): string {
  let hash = 0;
  for (const { code } of project.passes) {
    for (let index = 0; index < code.length; index++) hash = Math.imul(hash ^ code.charCodeAt(index), 0x01000193) + 1;
  }
  return hash.toString(36);
}

let memoryBlocklist: string[] = [];

function readBlocklist(): string[] {
  try {
    return [...(localStorage.getItem(STORAGE_KEY)?.split(' ') ?? []), ...memoryBlocklist];
  } catch {
    return memoryBlocklist;
  }
}

export function isBlocked(project: Project): boolean {
  const blocklist = readBlocklist();
  return blocklist.length > 0 && blocklist.includes(hashProject(project));
}

export function setBlocked(project: Project, blocked: boolean): void {
  const hash = hashProject(project);
  memoryBlocklist = [...readBlocklist().filter((other) => other !== hash), ...(blocked ? [hash] : [])].slice(
    -MAX_ENTRIES,
  );
  try {
    localStorage.setItem(STORAGE_KEY, memoryBlocklist.join(' '));
    memoryBlocklist = [];
  } catch {
    // Without storage, the list is kept in memory.
  }
}
