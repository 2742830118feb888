import { standardKeymap } from '@codemirror/commands';
import { search, searchKeymap } from '@codemirror/search';
import type { EditorState, Extension, TransactionSpec } from '@codemirror/state';
import { drawSelection, EditorView, highlightSpecialChars, keymap, lineNumbers, tooltips } from '@codemirror/view';
import type { Range } from '../model/source-map';
import { createElement } from '../ui/dom';
import css from './editor.css?inline';

const styles = new CSSStyleSheet();
styles.replaceSync(css);

/** Sets the accessible name of an editor. */
export const setAriaLabel = (label: string) => EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' });

/** The extensions that the source editor and the output editors share. */
export const baseExtensions: Extension = [
  lineNumbers(),
  highlightSpecialChars(),
  drawSelection(),
  search({ top: true }),
  tooltips({ position: 'fixed' }),
  keymap.of([...searchKeymap, ...standardKeymap]),
];

/**
 * Creates an editor in a shadow root, where CodeMirror uses constructed style sheets instead of a <style> element,
 * which the content security policy forbids.
 */
export function mountEditor(state?: EditorState): { host: HTMLElement; view: EditorView } {
  const host = createElement('div', { className: 'editor' });
  const root = host.attachShadow({ mode: 'open' });
  root.adoptedStyleSheets = [styles];
  return { host, view: new EditorView({ state, parent: root, root }) };
}

/**
 * Dispatches `transaction` without forcing a layout. CodeMirror reads the DOM selection after each update, which lays
 * out the page once per pane. An unfocused editor does not need the selection, so `getSelection` is stubbed.
 */
export function dispatchWithoutLayout(view: EditorView, transaction: TransactionSpec): void {
  const { root } = view;
  if (!root.activeElement) Object.assign(root, { getSelection: () => null });
  try {
    view.dispatch(transaction);
  } finally {
    Reflect.deleteProperty(root, 'getSelection');
  }
}

export function clampRange({ state: { doc } }: EditorView, { from, to }: Range): Range {
  return { from: Math.min(from, doc.length), to: Math.min(Math.max(from, to), doc.length) };
}
