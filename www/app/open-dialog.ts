import { FolderOpen, History, Trash2 } from 'lucide';
import type { Snapshot } from '../../pkg/shaderglot';
import { waitForWrites } from '../model/draft-writer';
import { deleteDraft, type Draft, listDrafts } from '../model/drafts';
import { listVersions } from '../model/versions';
import { createElement, createIcon, createIconButton } from '../ui/dom';
import { chooseFiles } from '../ui/file-picker';
import { openDialog } from '../ui/overlays';
import { showError } from '../ui/toasts';
import type { Importer } from './importer';
import type { Library } from './library';

const draftTimeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const versionTimeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

const formatCount = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** A button with a heading, a detail, and the first characters of the snapshot's code. */
function createSummary({ project: { passes } }: Snapshot, heading: string, detail: string, onclick: () => void) {
  const code = passes.findLast(({ kind }) => kind === 'image')?.code ?? passes[0]?.code ?? '';
  const excerpt = code.trim().slice(0, 160).replace(/\s+/g, ' ');
  const parts = [
    createElement('b', {}, heading),
    createElement('small', {}, detail),
    createElement('code', {}, excerpt),
  ];
  return createElement('button', { onclick }, ...parts);
}

async function showVersions(library: Library, id: string, title: string): Promise<void> {
  const rows = (await listVersions(id)).map(({ snapshot, replaced }) => {
    const { passes } = snapshot.project;
    const lineCount = passes.reduce((count, { code }) => count + code.trimEnd().split('\n').length, 0);
    const size = `${formatCount(passes.length, 'tab')}, ${formatCount(lineCount, 'line')}`;
    const restore = () => {
      dialog.close();
      library.restoreVersion(id, snapshot).catch(showError);
    };
    return createElement(
      'li',
      {},
      createSummary(snapshot, `Before ${versionTimeFormat.format(replaced)}`, size, restore),
    );
  });
  const hint =
    rows.length > 0
      ? 'Choose a version to restore it. The current state is kept as a version.'
      : 'This draft has no earlier versions.';
  const list = createElement('ul', { className: 'drafts' }, ...rows);
  const dialog = openDialog(`Versions of ${title}`, createElement('p', { className: 'muted' }, hint), list);
}

function createDraftRow(library: Library, id: string, { snapshot, saved }: Draft, open: () => void): HTMLElement {
  const title = snapshot.project.name || 'Untitled';
  const isOpen = id === library.document.draft.id;
  const versions = createIconButton(History, `Versions of ${title}`, () => {
    showVersions(library, id, title).catch(showError);
  });
  const remove = createIconButton(Trash2, `Delete ${title}`, () => {
    if (!confirm(`Permanently delete the draft “${title}” and its versions?`)) return;
    deleteDraft(id).then(() => row.remove(), showError);
  });
  remove.disabled = isOpen;
  const summary = createSummary(snapshot, title, isOpen ? 'Open now' : draftTimeFormat.format(saved), open);
  const row = createElement('li', {}, summary, versions, remove);
  return row;
}

/** Shows the dialog that opens files and lists the stored drafts. */
export async function showOpenDialog(library: Library, importer: Importer): Promise<void> {
  const onclick = () =>
    chooseFiles((files) => {
      dialog.close();
      return importer.openFiles(files);
    });
  const chooseButton = createElement(
    'button',
    { className: 'primary', onclick },
    createIcon(FolderOpen),
    'Choose files',
  );
  const hint = createElement(
    'p',
    {},
    'GLSL, HLSL or ReShade FX with its headers, Shadertoy JSON, or a project file. You can also drop or paste them.',
  );
  const list = createElement('ul', { className: 'drafts' });
  const dialog = openDialog(
    'Open',
    createElement('div', { className: 'open-file' }, chooseButton, hint),
    createElement('h3', {}, 'Drafts in this browser'),
    list,
  );
  const showMessage = (message: string) => list.replaceWith(createElement('p', { className: 'muted' }, message));
  try {
    await waitForWrites();
    const drafts = await listDrafts();
    if (drafts.length === 0) showMessage('No drafts yet. Each shader that you edit is saved here automatically.');
    for (const [draft, stored] of drafts) {
      const open = () => {
        dialog.close();
        library.navigateTo({ draft });
      };
      list.append(createDraftRow(library, draft, stored, open));
    }
  } catch {
    showMessage('The browser blocks storage for this page, so drafts cannot be saved.');
  }
}

/** Opens files that are dropped anywhere on the page, and text that is pasted outside an editor or input. */
export function acceptDropsAndPastes(importer: Importer): void {
  addEventListener('dragover', (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault());
  addEventListener('drop', (event) => {
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length === 0) return;
    event.preventDefault();
    importer.openFiles(files).catch(showError);
  });
  addEventListener('paste', (event) => {
    const text = event.clipboardData?.getData('text/plain');
    const [target] = event.composedPath();
    const isTextInput = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
    if (text?.trim() && !isTextInput && !event.defaultPrevented) importer.openText(text);
  });
}
