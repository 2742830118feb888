import { openSnapshot, readLink, type Snapshot } from '../../pkg/shaderglot-lite';
import { DEFAULT_EXAMPLE } from '../gallery/examples';
import { loadExample } from '../gallery/gallery';
import {
  type DocumentLocation,
  EDITED_PARAMETER,
  getBaseUrl,
  getHistoryEntry,
  type HistoryEntry,
  setDraftUrl,
  setLinkUrl,
} from '../model/address';
import { ShaderDocument } from '../model/document';
import { type DraftStatus, flushWrites, waitForWrites } from '../model/draft-writer';
import { createId, type Draft, finishSaves, listDrafts, readDraft, watchDeletions } from '../model/drafts';
import { PASS_KINDS } from '../model/pass-kinds';
import { readSessionSettings, type Settings, writeSessionSettings } from '../model/settings';
import { showError, showToast } from '../ui/toasts';
import { downloadProjectFile } from './downloads';

interface LoadResult {
  snapshot: Snapshot;
  location: DocumentLocation;
  stored?: Draft;
}

interface LibraryHost {
  /** Resets the page to `document`. With `keepsEditors`, tabs whose text is unchanged keep their undo history. */
  showDocument(document: ShaderDocument, keepsEditors: boolean): void;
  getSettings(): Settings;
}

/** Browsers limit the rate of `history.replaceState`, so a link in the address is rewritten after a pause. */
const LINK_UPDATE_DELAY_MS = 300;

/** The number of a project file's warnings that are shown. */
const MAX_WARNINGS = 5;

/** Validates a stored snapshot and converts it to the current format. */
const parseSnapshot = (snapshot: Snapshot) => openSnapshot(JSON.stringify(snapshot));

function loadDraft(id: string, stored: Draft): LoadResult {
  return { snapshot: parseSnapshot(stored.snapshot), location: { draft: id }, stored };
}

async function loadLatestDraft(): Promise<LoadResult | undefined> {
  const [latest] = await listDrafts();
  return latest && loadDraft(...latest);
}

function loadLink(): LoadResult | undefined {
  try {
    return location.hash ? { snapshot: readLink(location.hash), location: {} } : undefined;
  } catch (error) {
    showError(error);
    return undefined;
  }
}

async function loadLocation({ draft, lesson, blank }: DocumentLocation): Promise<LoadResult | undefined> {
  if (blank) return { snapshot: openSnapshot(PASS_KINDS.image.starter), location: { blank } };
  if (lesson) return { snapshot: await loadExample(lesson), location: { lesson } };
  if (!draft) return undefined;
  await waitForWrites();
  const stored = await readDraft(draft);
  if (!stored) showToast('That draft has been deleted.');
  return stored && loadDraft(draft, stored);
}

function formatWarnings(warnings: string[]): string {
  const hiddenCount = warnings.length - MAX_WARNINGS;
  return [...warnings.slice(0, MAX_WARNINGS), ...(hiddenCount > 0 ? [`(${hiddenCount} more)`] : [])].join(' ');
}

function createDocument({ snapshot, location: { draft }, stored }: LoadResult): ShaderDocument {
  const { leftOut = [], warnings = [] } = snapshot;
  if (warnings.length > 0) showToast(formatWarnings(warnings), { isError: true });
  if (leftOut.length > 0)
    showToast(`These files were too large for this link and were omitted: ${leftOut.join(', ')}.`, { isError: true });
  return new ShaderDocument(snapshot, draft && stored ? { id: draft, revision: stored.revision } : undefined);
}

/** The settings that change a shader's output, as opposed to how it is viewed. */
const getOutputSettings = ({ options, view }: Settings) => JSON.stringify([options, view?.playback?.uniforms]);

/**
 * Holds the open document, and saves it as a draft from its first edit. Each document has its own entry in the
 * browser's history and its own draft, so opening one never overwrites another, and Back returns to the previous one.
 */
export class Library {
  onStatusChange: (status: DraftStatus) => void = () => {};
  /** An empty placeholder until `restore` has finished. */
  document = new ShaderDocument(openSnapshot(''));

  /** The history state and the address that each document had when it was closed. */
  readonly #closedEntries = new WeakMap<ShaderDocument, [entry: HistoryEntry, address: string]>();
  /** False while the page is being reset, or while the history entry already belongs to the next document. */
  #isActive = false;
  /** Counts navigations, so that a slow load cannot replace a later one. */
  #navigationCount = 0;
  #linkTimer?: number;
  #warning?: { status: DraftStatus; element: HTMLElement };

  /** An embedded page keeps no drafts. */
  constructor(
    private readonly host: LibraryHost,
    readonly keepsDrafts: boolean,
  ) {
    addEventListener('popstate', () => {
      if (!this.#confirmLeave()) return;
      this.#deactivate();
      this.restore().catch(showError);
    });
    addEventListener('beforeunload', (event) => {
      if (!flushWrites() || this.document.draft.status === 'failed') event.preventDefault();
    });
    // Phones close a page without `beforeunload`.
    addEventListener('pagehide', flushWrites);
    watchDeletions((id) => id === this.document.draft.id && this.document.draft.markDeleted());
  }

  /** Opens the history entry's document, or else the link in the address, the latest draft, or an example. */
  async restore(): Promise<void> {
    const navigation = ++this.#navigationCount;
    const entry = getHistoryEntry();
    const requested =
      (await this.#loadFromStorage(async () => {
        const movedIds = await finishSaves();
        return loadLocation({ ...entry, draft: movedIds.get(entry.draft ?? '') ?? entry.draft });
      })) ?? loadLink();
    const result =
      requested ?? (await this.#loadFromStorage(loadLatestDraft)) ?? (await loadLocation({ lesson: DEFAULT_EXAMPLE }));
    if (!result || navigation !== this.#navigationCount) return;
    const key = requested ? entry.key : createId();
    const settings = readSessionSettings(key, result.stored?.saved);
    if (settings) result.snapshot = parseSnapshot({ ...result.snapshot, ...settings });
    // An unreadable link stays the entry's location, because a reload may load a release that can read it.
    history.replaceState({ ...((requested || !location.hash) && result.location), key }, '');
    this.#show(createDocument(result));
    if (requested && new URLSearchParams(location.search).has(EDITED_PARAMETER)) this.saveEdit();
  }

  /** Opens a draft, an example or a new shader. */
  navigateTo(location: DocumentLocation): void {
    this.#navigate(location, createDocument).catch(showError);
  }

  /** Opens a draft with the state of one of its versions. The draft's current state becomes a version. */
  async restoreVersion(draft: string, snapshot: Snapshot): Promise<void> {
    const createRestored = (result: LoadResult) => {
      const document = createDocument(result);
      document.restore(parseSnapshot(snapshot));
      return document;
    };
    if (await this.#navigate({ draft }, createRestored)) this.saveEdit();
  }

  /** Opens `snapshot` as a new draft. Returns false if the user chose to stay with unsaved changes. */
  openNew(snapshot: Snapshot): boolean {
    if (!this.#confirmLeave()) return false;
    this.#push(createDocument({ snapshot, location: {} }));
    this.saveEdit();
    return true;
  }

  /** Opens the document that a paste started, or returns to the one before it, and keeps the editors' undo history. */
  switchTo(document: ShaderDocument, historyAction: 'pushState' | 'replaceState' = 'pushState'): void {
    const closedEntry = this.#closedEntries.get(document);
    this.#close();
    const [entry, url] = closedEntry ?? [{ key: createId() }, getBaseUrl()];
    history[historyAction](entry, '', url);
    this.#show(document, true);
    if (!closedEntry || document.draft.id) this.saveEdit();
  }

  /** Call after each change of the open document's project. */
  saveEdit(): void {
    const { document } = this;
    this.captureSettings();
    const snapshot = document.getSnapshotToStore();
    if (!snapshot) return;
    if (this.keepsDrafts) void document.draft.save(snapshot);
    this.#updateUrl();
  }

  /** Call after each change of the options or the view. */
  saveSettings(): void {
    if (!this.#isActive) return;
    const { document } = this;
    const previous = getOutputSettings(document.settings);
    this.captureSettings();
    writeSessionSettings(getHistoryEntry().key, document.settings);
    document.draft.saveSettings(document.settings);
    if (location.hash && previous !== getOutputSettings(document.settings)) this.#updateUrl();
  }

  /** Copies the page's current options and view state to the open document. */
  captureSettings(): void {
    this.document.settings = this.host.getSettings();
  }

  async #loadFromStorage(load: () => Promise<LoadResult | undefined>): Promise<LoadResult | undefined> {
    try {
      return this.keepsDrafts ? await load() : undefined;
    } catch (error) {
      // Blocked storage is reported at the first edit, when there is something to lose.
      if (!(error instanceof DOMException)) showError(error);
      return undefined;
    }
  }

  #confirmLeave(): boolean {
    return (
      this.document.draft.status !== 'failed' || confirm('Your changes could not be saved as a draft. Discard them?')
    );
  }

  /** Returns whether the document was opened. */
  async #navigate(location: DocumentLocation, create: (result: LoadResult) => ShaderDocument): Promise<boolean> {
    const navigation = ++this.#navigationCount;
    const result = await loadLocation(location);
    if (!result || navigation !== this.#navigationCount || !this.#confirmLeave()) return false;
    this.#push(create(result), result.location);
    return true;
  }

  #push(document: ShaderDocument, location: DocumentLocation = {}): void {
    this.#close();
    history.pushState({ ...location, key: createId() } satisfies HistoryEntry, '', getBaseUrl());
    this.#show(document);
  }

  #close(): void {
    this.#navigationCount++;
    this.captureSettings();
    this.#closedEntries.set(this.document, [getHistoryEntry(), location.href]);
    this.#deactivate();
  }

  /** Keeps writes that are still in progress from changing the history entry of the next document. */
  #deactivate(): void {
    this.#isActive = false;
    this.document.draft.onStatusChange = () => {};
    clearTimeout(this.#linkTimer);
  }

  #show(document: ShaderDocument, keepsEditors = false): void {
    this.document = document;
    this.host.showDocument(document, keepsEditors);
    this.captureSettings();
    document.draft.setBaseSettings(document.settings);
    document.draft.onStatusChange = () => {
      this.#showStatus();
      this.#updateUrl();
    };
    this.#isActive = true;
    this.#showStatus();
  }

  /** A document without a stored draft is addressed by a link to its current state. */
  #updateUrl(): void {
    if (!this.#isActive) return;
    const { document } = this;
    const { id, status } = document.draft;
    clearTimeout(this.#linkTimer);
    if (id && status !== 'failed') setDraftUrl(id);
    else this.#linkTimer = setTimeout(() => setLinkUrl(document.toSnapshot()), LINK_UPDATE_DELAY_MS);
  }

  #showStatus(): void {
    const { status } = this.document.draft;
    this.onStatusChange(status);
    if (status === this.#warning?.status) return;
    this.#warning?.element.remove();
    const element = this.#createWarning();
    this.#warning = element && { status, element };
  }

  #createWarning(): HTMLElement | undefined {
    const { status, error } = this.document.draft;
    if (status === 'deleted') {
      return showToast('This draft was deleted in another browser tab.', {
        isError: true,
        action: ['Save it again', () => this.saveEdit()],
      });
    }
    if (status !== 'failed') return undefined;
    const isFull = error instanceof DOMException && error.name === 'QuotaExceededError';
    const cause = isFull ? "The browser's storage is full" : 'The browser blocks storage for this page';
    return showToast(`${cause}, so your changes are not being saved.`, {
      isError: true,
      action: ['Save a project file', () => downloadProjectFile(this.document.toSnapshot())],
    });
  }
}
