// The address bar and the browser's history entry for the open document.
import { type Snapshot, writeLink } from '../../pkg/shaderglot-lite';
import { createId } from './drafts';

/** Where a document is loaded from. With no field set, it is the link in the address. */
export interface DocumentLocation {
  draft?: string;
  /** The id of an example. The field name is stored in history entries. */
  lesson?: string;
  blank?: boolean;
}

/** The value of `history.state`. */
export interface HistoryEntry extends DocumentLocation {
  /** Identifies the entry's settings in session storage. */
  key: string;
}

/** A query parameter, which tells the full page that its link holds edits from an embedded page. */
export const EDITED_PARAMETER = 'edited';

export const getHistoryEntry = (): HistoryEntry => ({ key: createId(), ...(history.state as DocumentLocation | null) });

/** The current URL, without its fragment and `EDITED_PARAMETER`. */
export function getBaseUrl(): string {
  const url = new URL(location.href);
  url.hash = '';
  if (url.searchParams.has(EDITED_PARAMETER)) url.searchParams.delete(EDITED_PARAMETER);
  return url.href;
}

/** Points the history entry at a draft, and removes the link, which no longer matches the document. */
export function setDraftUrl(draft: string): void {
  const entry = getHistoryEntry();
  if (entry.draft !== draft || location.hash) history.replaceState({ key: entry.key, draft }, '', getBaseUrl());
}

/** Puts a link to `snapshot` in the address bar, or no link if `snapshot` is too large for one. */
export function setLinkUrl(snapshot: Snapshot): void {
  let fragment = '';
  try {
    fragment = `#${writeLink(JSON.stringify(snapshot)).fragment}`;
  } catch {
    // The Share panel explains the limit.
  }
  history.replaceState({ key: getHistoryEntry().key }, '', getBaseUrl() + fragment);
}
