import { Code, Download, Share2 } from 'lucide';
import { type Layout, type Snapshot, writeLink } from '../../pkg/shaderglot-lite';
import { TARGETS } from '../panes/targets';
import { getDefaultLayout } from '../panes/workspace';
import { copyText, tryCopyText } from '../ui/clipboard';
import { createElement, createIcon } from '../ui/dom';
import { createPopover } from '../ui/overlays';
import { downloadProjectFile } from './downloads';

const DEFAULT_OUTPUT_IDS = TARGETS.flatMap(({ id, isOptional }) => (isOptional ? [] : id));

const LONG_LINK_LENGTH = 8000;

const EMBED_LAYOUTS: [label: string, layout?: Layout][] = [
  ['Code and preview', { ...getDefaultLayout(), hidden: DEFAULT_OUTPUT_IDS }],
  ['Preview only', { ...getDefaultLayout(), hidden: ['source', ...DEFAULT_OUTPUT_IDS] }],
  ['Current layout'],
];

export function createLink(snapshot: Snapshot, query = ''): { url: string; leftOut: string[] } {
  const { fragment, leftOut } = writeLink(JSON.stringify(snapshot));
  return { url: `${location.origin}${location.pathname}${query}#${fragment}`, leftOut };
}

function createEmbedSnippet(snapshot: Snapshot, layout = snapshot.view?.layout): string {
  // An iframe in a document without a browsing context loads nothing. The serializer escapes the title.
  const frame = document.implementation.createHTMLDocument().createElement('iframe');
  frame.src = createLink({ ...snapshot, view: { ...snapshot.view, layout } }, '?embed').url;
  Object.assign(frame, { title: snapshot.project.name || 'A shader', width: '100%', height: '480' });
  frame.setAttribute('loading', 'lazy');
  frame.setAttribute('allow', 'fullscreen; clipboard-write');
  frame.setAttribute('frameborder', '0');
  return new XMLSerializer().serializeToString(frame).replace(/ xmlns="[^"]*"/, '');
}

function createReadOnlyField(label: string, value: string): HTMLInputElement {
  const input = createElement('input', { type: 'text', readOnly: true, ariaLabel: label, value });
  input.onfocus = () => input.select();
  return input;
}

function createEmbedSection(snapshot: Snapshot): Node[] {
  const layoutSelect = createElement(
    'select',
    { ariaLabel: 'What to embed' },
    ...EMBED_LAYOUTS.map(([label]) => new Option(label)),
  );
  const snippet = createReadOnlyField('Embed snippet', '');
  layoutSelect.onchange = () =>
    (snippet.value = createEmbedSnippet(snapshot, EMBED_LAYOUTS[layoutSelect.selectedIndex]?.[1]));
  layoutSelect.dispatchEvent(new Event('change'));
  const onclick = () => void copyText(snippet.value, 'Snippet');
  const button = createElement('button', { className: 'outlined', onclick }, createIcon(Code), 'Copy snippet');
  return [
    createElement('h3', {}, 'Embed in a slide or a page'),
    createElement('div', { className: 'row' }, layoutSelect, button),
    snippet,
  ];
}

function createProjectFileNotice(snapshot: Snapshot, reason: string): HTMLElement {
  const onclick = () => downloadProjectFile(snapshot);
  const button = createElement(
    'button',
    { className: 'outlined', onclick },
    createIcon(Download),
    'Save a project file',
  );
  return createElement('div', { className: 'notice' }, createElement('p', {}, reason), button);
}

function createSharePanel(snapshot: Snapshot): Node[] {
  let link;
  try {
    link = createLink(snapshot);
  } catch (error) {
    return [createProjectFileNotice(snapshot, (error as Error).message)];
  }
  const heading = createElement('h3', { ariaLive: 'polite' }, 'Link');
  void tryCopyText(link.url).then((copied) => (heading.textContent = copied ? 'Link copied' : 'Copy this link'));
  const size = `${(link.url.length / 1000).toFixed(1)} KB`;
  const description = createElement(
    'p',
    { className: 'muted' },
    `The shader is in the link itself (${size}). Nothing is uploaded.`,
  );
  const tooLarge = `These files are too large for a link and were omitted: ${link.leftOut.join(', ')}. A project file includes them.`;
  const tooLong = 'Some chat and mail programs truncate a link this long. A project file is safer.';
  const warning = link.leftOut.length > 0 ? tooLarge : link.url.length > LONG_LINK_LENGTH && tooLong;
  const notices = warning ? [createProjectFileNotice(snapshot, warning)] : [];
  return [heading, createReadOnlyField('Link', link.url), description, ...notices, ...createEmbedSection(snapshot)];
}

/** Returns the Share button and its popover, which copies a link each time it opens. */
export function createShareControls(getSnapshot: () => Snapshot): [button: HTMLButtonElement, panel: HTMLElement] {
  const label = createElement('span', { className: 'label' }, 'Share');
  const button = createElement('button', { className: 'primary', ariaLabel: 'Share' }, createIcon(Share2), label);
  return [button, createPopover(button, 'form', () => createSharePanel(getSnapshot()))];
}
