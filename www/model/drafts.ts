// The stored drafts, which all browser tabs share.
import { createStore, del, entries, get, promisifyRequest } from 'idb-keyval';
import type { Snapshot } from '../../pkg/shaderglot';
import { mergeChanges, type Settings } from './settings';
import { addVersion, deleteVersions, haveSameProject } from './versions';

/** The stored format of a draft. The snapshot has its own format version, and is parsed like a project file. */
export interface Draft {
  snapshot: Snapshot;
  /** The time of the last edit, in milliseconds since 1970. */
  saved: number;
  /** The writer's id and a counter, which detect a write by another browser tab. */
  revision: string;
}

const store = createStore('shaderglot', 'drafts');

const UNFINISHED_KEY_PREFIX = 'shaderglot-unfinished-draft ';

const deletions = new BroadcastChannel('shaderglot-deleted-drafts');

export const createId = () => crypto.getRandomValues(new Uint32Array(2)).join('-');

export const readDraft = (id: string) => get<Draft>(id, store);

export async function deleteDraft(id: string): Promise<void> {
  await del(id, store);
  deletions.postMessage(id);
  await deleteVersions(id);
}

/** Calls `listener` with the id of each draft that another browser tab deletes. */
export function watchDeletions(listener: (id: string) => void): void {
  deletions.addEventListener('message', ({ data }: MessageEvent<string>) => listener(data));
}

/** Returns all drafts, most recently edited first. */
export async function listDrafts(): Promise<[id: string, draft: Draft][]> {
  return (await entries<string, Draft>(store)).sort(([, a], [, b]) => b.saved - a.saved);
}

/** The draft that a writer saves to. It may overwrite the revision `read` and its own revisions. */
export interface DraftClaim {
  id: string;
  writer: string;
  read?: string;
}

let saveCount = 0;

const ownsRevision = ({ read, writer }: DraftClaim, { revision }: Draft) =>
  revision === read || revision.startsWith(`${writer} `);

/** Stores `snapshot`. If another browser tab has written to the draft, forks it by assigning a new `claim.id`. */
export async function writeDraft(claim: DraftClaim, snapshot: Snapshot): Promise<void> {
  return store('readwrite', async (drafts) => {
    const stored = await promisifyRequest<Draft | undefined>(drafts.get(claim.id));
    if (stored && !ownsRevision(claim, stored)) claim.id = createId();
    drafts.put({ snapshot, saved: Date.now(), revision: `${claim.writer} ${++saveCount}` } satisfies Draft, claim.id);
    await promisifyRequest(drafts.transaction);
  });
}

/**
 * Applies the changes from `before` to `after` to a draft, unless another page has edited it. The code, the time and
 * the revision stay unchanged. Returns whether the draft exists.
 */
export async function writeDraftSettings(claim: DraftClaim, before: Settings, after: Settings): Promise<boolean> {
  return store('readwrite', async (drafts) => {
    const stored = await promisifyRequest<Draft | undefined>(drafts.get(claim.id));
    if (stored && ownsRevision(claim, stored)) {
      drafts.put({ ...stored, snapshot: mergeChanges(stored.snapshot, before, after) } satisfies Draft, claim.id);
      await promisifyRequest(drafts.transaction);
    }
    return stored !== undefined;
  });
}

/** A closing page does not wait for IndexedDB, so this stores `snapshot` synchronously for `finishSaves`. */
export function writeUnfinishedSave(claim: DraftClaim, snapshot: Snapshot): void {
  localStorage.setItem(UNFINISHED_KEY_PREFIX + claim.writer, JSON.stringify({ claim, snapshot }));
}

export const removeUnfinishedSave = ({ writer }: DraftClaim) => localStorage.removeItem(UNFINISHED_KEY_PREFIX + writer);

/** Completes the saves that closing pages left behind. Returns the id that each of those drafts has now. */
export async function finishSaves(): Promise<Map<string, string>> {
  const ids = new Map<string, string>();
  for (const [key, json] of Object.entries<string>(localStorage).filter(([key]) =>
    key.startsWith(UNFINISHED_KEY_PREFIX),
  )) {
    const { claim, snapshot } = JSON.parse(json) as { claim: DraftClaim; snapshot: Snapshot };
    const { id } = claim;
    // The page may have closed before it stored the version that precedes this save.
    const stored = await readDraft(id);
    if (stored && !haveSameProject(stored.snapshot, snapshot))
      await addVersion(id, stored.snapshot).catch(console.warn);
    await writeDraft(claim, snapshot);
    localStorage.removeItem(key);
    ids.set(id, claim.id);
  }
  return ids;
}
