// Earlier states of each draft. They have their own database, so that saving a draft does not rewrite them.
import { createStore, promisifyRequest } from 'idb-keyval';
import type { Snapshot } from '../../pkg/shaderglot';

export interface Version {
  snapshot: Snapshot;
  /** When an edit replaced this state, in milliseconds since 1970. */
  replaced: number;
}

/** The size is part of the key, so that pruning does not have to read the values. */
type VersionKey = [draftId: string, replaced: number, size: number];

const MAX_VERSIONS = 50;
/** Characters of code and embedded media in all versions of one draft. The newest `MIN_VERSIONS` may exceed it. */
const MAX_TOTAL_SIZE = 64 * 2 ** 20;
const MIN_VERSIONS = 3;

const store = createStore('shaderglot-versions', 'versions');

const getKeyRange = (draftId: string) => IDBKeyRange.bound([draftId], [draftId, Infinity]);

function measureSize({ project }: Snapshot): number {
  const texts = project.passes.flatMap(({ code, channels }) => [
    code,
    ...channels.map((channel) => (channel && 'src' in channel.source ? channel.source.src : '')),
  ]);
  return texts.reduce((size, text) => size + text.length, 0);
}

export const haveSameProject = (a: Snapshot, b: Snapshot) => JSON.stringify(a.project) === JSON.stringify(b.project);

/** Stores `snapshot` as a draft's newest version unless it is that already, and deletes versions beyond the limits. */
export async function addVersion(draftId: string, snapshot: Snapshot): Promise<void> {
  const replaced = Date.now();
  return store('readwrite', async (versions) => {
    const newest = await promisifyRequest(versions.openCursor(getKeyRange(draftId), 'prev'));
    if (newest && haveSameProject((newest.value as Version).snapshot, snapshot)) return;
    versions.put({ snapshot, replaced } satisfies Version, [draftId, replaced, measureSize(snapshot)]);
    const keys = (await promisifyRequest(versions.getAllKeys(getKeyRange(draftId)))) as VersionKey[];
    let totalSize = 0;
    for (const [index, key] of keys.reverse().entries()) {
      totalSize += key[2];
      if (index >= MAX_VERSIONS || (index >= MIN_VERSIONS && totalSize > MAX_TOTAL_SIZE)) versions.delete(key);
    }
    await promisifyRequest(versions.transaction);
  });
}

/** Returns the versions of a draft, newest first. */
export async function listVersions(draftId: string): Promise<Version[]> {
  const read = (versions: IDBObjectStore) => promisifyRequest<Version[]>(versions.getAll(getKeyRange(draftId)));
  return (await store('readonly', read)).reverse();
}

export function deleteVersions(draftId: string): Promise<void> {
  return store('readwrite', (versions) => promisifyRequest(versions.delete(getKeyRange(draftId))));
}
