import { closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands';
import { bracketMatching, indentOnInput, indentUnit, syntaxTree } from '@codemirror/language';
import { Compartment, EditorState, type Extension, Prec } from '@codemirror/state';
import { EditorView, highlightActiveLine, highlightActiveLineGutter, keymap, placeholder } from '@codemirror/view';
import type { Language } from '../../pkg/shaderglot';
import { LANGUAGES, sourceHighlighting } from './languages';
import { numberDragging } from './number-drag';
import { baseExtensions, setAriaLabel } from './view';

const languageCompartment = new Compartment();

const getLanguageExtensions = (name: Language) => [
  LANGUAGES[name].syntax,
  setAriaLabel(`${LANGUAGES[name].title} source`),
];

export const setLanguage = (name: Language) => languageCompartment.reconfigure(getLanguageExtensions(name));

/** Milliseconds after Escape in which Tab moves the focus. CodeMirror's own handler uses the same value. */
const TAB_FOCUS_TIMEOUT_MS = 2000;

const focusHandlers = Prec.highest(
  EditorView.domEventHandlers({
    // CodeMirror's handler does not run if a key binding consumes Escape, as with a selection or a completion list.
    keydown({ key }, view) {
      if (key === 'Escape') view.setTabFocusMode(TAB_FOCUS_TIMEOUT_MS);
      return false;
    },
    // The browser has one undo stack per document, so it sends Ctrl+Z from any control to the last edited element.
    beforeinput: ({ inputType }, view) =>
      inputType.startsWith('history') && view.root.activeElement !== view.contentDOM,
  }),
);

/**
 * Applies text that is typed over a selection as a transaction. The browser's own editing would preserve the colors of
 * the merged lines with inline styles, which the content security policy blocks and reports.
 */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data, isComposing }, view) {
    const { state } = view;
    const { from, to, empty } = state.selection.main;
    if (inputType !== 'insertText' || !data || isComposing || empty) return false;
    const createTransaction = () =>
      state.update(state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
    // An input handler, such as the one that wraps the selection in brackets, takes precedence.
    const isHandled = state
      .facet(EditorView.inputHandler)
      .some((handler) => handler(view, from, to, data, createTransaction));
    if (!isHandled) view.dispatch(createTransaction());
    return true;
  },
});

export const sourceEditorExtensions: Extension = [
  focusHandlers,
  typeOverSelection,
  keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, indentWithTab]),
  baseExtensions,
  languageCompartment.of(getLanguageExtensions('shadertoy')),
  sourceHighlighting,
  history(),
  indentUnit.of('    '),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  highlightActiveLine(),
  highlightActiveLineGutter(),
  numberDragging,
  EditorState.allowMultipleSelections.of(true),
  placeholder('Paste a Shadertoy shader or its JSON, GLSL, HLSL or ReShade FX.'),
];

export function isInComment(state: EditorState, position: number): boolean {
  return syntaxTree(state).resolveInner(position, -1).name === 'comment';
}

/** Passes pasted JSON and URLs to `open`, and lets file drops propagate to the page. */
export function interceptNonCodeInput(open: (text: string) => void): Extension {
  return EditorView.domEventHandlers({
    paste(event, { state }) {
      const text = event.clipboardData?.getData('text/plain') ?? '';
      const isJson = /^\s*(\[\s*)?\{\s*"/.test(text);
      const isUrl = /^\s*(https?:\/\/|www\.)\S+\s*$/.test(text) && !isInComment(state, state.selection.main.from);
      if (isJson || isUrl) open(text);
      return isJson || isUrl;
    },
    drop: (event) => Boolean(event.dataTransfer?.files.length),
  });
}
