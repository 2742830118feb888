import type { Project, Snapshot } from '../../pkg/shaderglot';
import {
  createId,
  type DraftClaim,
  removeUnfinishedSave,
  writeDraft,
  writeDraftSettings,
  writeUnfinishedSave,
} from './drafts';
import type { Settings } from './settings';
import { addVersion } from './versions';

export type DraftStatus = 'untouched' | 'saved' | 'failed' | 'deleted';

/** Identifies the stored draft that a document was read from. */
export interface DraftReference {
  id: string;
  revision: string;
}

/** During continuous editing, a version is stored at this interval. */
const VERSION_INTERVAL_MS = 5 * 60_000;

/** The write in progress of each writer. A writer may still be writing after its document has been closed. */
const activeWrites = new Map<DraftWriter, Promise<void>>();

/** Resolves when the stored drafts reflect every edit that this page has made so far. */
export const waitForWrites = () => Promise.all(activeWrites.values());

/** Call when the page is closing. Returns whether every write in progress will be completed by the next page. */
export const flushWrites = () => [...activeWrites.keys()].map((writer) => writer.flushBeforeUnload()).every(Boolean);

let hasRequestedPersistence = false;

/** Asks the browser not to evict the drafts. Firefox prompts the user, so this runs once, after the first save. */
function requestPersistence(): void {
  if (hasRequestedPersistence) return;
  hasRequestedPersistence = true;
  // `navigator.storage` is undefined in an insecure context.
  (navigator.storage as StorageManager | undefined)?.persist().catch(console.warn);
}

/** Saves one document to its draft. One write runs at a time, and the next takes the latest state. */
export class DraftWriter {
  status: DraftStatus;
  /** Why the last write failed, while `status` is `failed`. */
  error: unknown;
  onStatusChange = () => {};

  readonly #claim: DraftClaim;
  #snapshot: Snapshot;
  #isStarted: boolean;
  #storedProject?: Project;
  #storedSettings: Settings = {};
  #isDirty = false;
  #nextVersionTime = 0;
  #versionWrite?: Promise<void>;
  #hasUnfinishedSave = false;

  /** `snapshot` is the state before any edit. Without `reference`, the first `save` creates the draft. */
  constructor(snapshot: Snapshot, reference?: DraftReference) {
    this.#snapshot = snapshot;
    this.#claim = { id: reference?.id ?? createId(), writer: createId(), read: reference?.revision };
    this.#isStarted = reference !== undefined;
    this.#storedProject = reference && snapshot.project;
    this.status = reference ? 'saved' : 'untouched';
  }

  /** The draft's id, once there is a draft. It changes when a conflict with another browser tab forks the draft. */
  get id(): string | undefined {
    return this.#isStarted ? this.#claim.id : undefined;
  }

  /** The project of the last `save`. */
  get project(): Project {
    return this.#snapshot.project;
  }

  /** Makes the next edit store the current state as a version. */
  requestVersion(): void {
    this.#nextVersionTime = 0;
  }

  /** Resolves when the write has succeeded or failed, as `status` tells. */
  save(snapshot: Snapshot): Promise<void> {
    if (snapshot.project !== this.project && Date.now() >= this.#nextVersionTime) {
      this.#nextVersionTime = Date.now() + VERSION_INTERVAL_MS;
      // Full or blocked storage also fails the draft's own write, which reports it.
      this.#versionWrite = addVersion(this.#claim.id, this.#snapshot).catch(console.warn);
    }
    if (this.status === 'deleted') this.#storedProject = undefined;
    this.#snapshot = snapshot;
    this.#isStarted = true;
    return this.#scheduleWrite();
  }

  /** Sets the settings that `saveSettings` compares against, so that it writes only what this page changed. */
  setBaseSettings(settings: Settings): void {
    this.#storedSettings = settings;
  }

  /** Never creates, forks or reorders a draft. */
  saveSettings(settings: Settings): void {
    this.#snapshot = { ...this.#snapshot, ...settings };
    if (this.#isStarted && this.status !== 'deleted') void this.#scheduleWrite();
  }

  markDeleted(): void {
    this.#setStatus('deleted');
  }

  /** Stores an unsaved edit synchronously. Returns false if that fails. */
  flushBeforeUnload(): boolean {
    if (!this.#isStarted || this.project === this.#storedProject) return true;
    try {
      writeUnfinishedSave(this.#claim, this.#snapshot);
      return (this.#hasUnfinishedSave = true);
    } catch {
      return false;
    }
  }

  #scheduleWrite(): Promise<void> {
    this.#isDirty = true;
    const write = activeWrites.get(this) ?? this.#writeUntilClean();
    activeWrites.set(this, write);
    return write;
  }

  async #writeUntilClean(): Promise<void> {
    while (this.#isDirty) {
      this.#isDirty = false;
      const snapshot = this.#snapshot;
      // The draft is overwritten only after its previous state has been stored.
      await this.#versionWrite;
      await this.#write(snapshot);
    }
    activeWrites.delete(this);
    if (this.#hasUnfinishedSave && this.status !== 'failed') removeUnfinishedSave(this.#claim);
  }

  async #write(snapshot: Snapshot): Promise<void> {
    const { project, options, view } = snapshot;
    const isEdit = project !== this.#storedProject;
    try {
      if (isEdit) await writeDraft(this.#claim, snapshot);
      const exists = isEdit || (await writeDraftSettings(this.#claim, this.#storedSettings, { options, view }));
      this.#storedProject = project;
      this.#storedSettings = { options, view };
      this.#setStatus(exists ? 'saved' : 'deleted');
      if (isEdit) requestPersistence();
    } catch (error) {
      if (isEdit) this.#setStatus('failed', error);
    }
  }

  #setStatus(status: DraftStatus, error?: unknown): void {
    this.status = status;
    this.error = error;
    this.onStatusChange();
  }
}
