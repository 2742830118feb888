import { EditorState } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { Copy, Download } from 'lucide';
import type { Diagnostic } from '../../pkg/shaderglot';
import { type HighlightListener, linkedHighlighting, setHighlight } from '../editor/linked-highlight';
import { baseExtensions, dispatchWithoutLayout, mountEditor, setAriaLabel } from '../editor/view';
import { SourceMap } from '../model/source-map';
import { copyText } from '../ui/clipboard';
import { createElement, createIconButton, downloadFile } from '../ui/dom';
import { DiagnosticList } from './diagnostic-list';
import { Notes } from './notes';
import { Pane } from './pane';
import { PassPicker } from './pass-picker';
import type { OutputTarget, TargetOutput } from './targets';

const COMPARE_BLOCK_LENGTH = 512;

/** Returns the minimal single replacement that turns `old` into `text`, which preserves the scroll position. */
function computeChange(old: string, text: string) {
  const minLength = Math.min(old.length, text.length);
  let from = 0;
  let suffixLength = 0;
  // Comparing blocks is much faster than comparing characters, which matters for the long Python runtime.
  const isSame = (offset: number, otherOffset: number) =>
    old.slice(offset, offset + COMPARE_BLOCK_LENGTH) === text.slice(otherOffset, otherOffset + COMPARE_BLOCK_LENGTH);
  while (from + COMPARE_BLOCK_LENGTH <= minLength && isSame(from, from)) from += COMPARE_BLOCK_LENGTH;
  while (from < minLength && old.charCodeAt(from) === text.charCodeAt(from)) from++;
  while (
    from + suffixLength + COMPARE_BLOCK_LENGTH <= minLength &&
    isSame(old.length - suffixLength - COMPARE_BLOCK_LENGTH, text.length - suffixLength - COMPARE_BLOCK_LENGTH)
  )
    suffixLength += COMPARE_BLOCK_LENGTH;
  while (
    from + suffixLength < minLength &&
    old.charCodeAt(old.length - 1 - suffixLength) === text.charCodeAt(text.length - 1 - suffixLength)
  )
    suffixLength++;
  return { from, to: old.length - suffixLength, insert: text.slice(from, text.length - suffixLength) };
}

export class OutputPane extends Pane {
  readonly view: EditorView;
  readonly notes: Notes;
  /** Empty while the pane does not match the source. */
  map = new SourceMap();
  highlightListener?: HighlightListener;
  readonly passPicker = new PassPicker();
  /** Called when the user clicks one of the errors that replace the text. */
  onErrorSelect: (error: Diagnostic) => void = () => {};

  readonly #status = createElement('span', { className: 'pane-status', hidden: true });
  readonly #loadPrompt = createElement('div', { className: 'pane-prompt', hidden: true });
  readonly #errors: DiagnosticList;
  readonly #actions: HTMLButtonElement[];
  #text = '';
  #files: [name: string, content: string | Uint8Array][] = [];

  constructor(
    readonly target: OutputTarget,
    ...settings: HTMLElement[]
  ) {
    super(target.id, target.title, target.isOptional);
    this.#errors = new DiagnosticList(`${target.title} errors`, (error) => this.onErrorSelect(error));
    this.notes = new Notes(target.title);
    const extensions = [
      baseExtensions,
      setAriaLabel(`${target.title} output`),
      target.language,
      // Offsets in source maps count every character, so nothing may be normalized.
      EditorState.lineSeparator.of('\n'),
      EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ inputmode: 'none' }),
      this.notes.extension,
      linkedHighlighting(() => this.highlightListener),
    ];
    const { host, view } = mountEditor(EditorState.create({ extensions }));
    this.view = view;
    this.#actions = [
      createIconButton(Copy, `Copy ${target.title}`, () => void copyText(this.#text, target.title)),
      createIconButton(Download, `Download ${target.title}`, () =>
        this.#files.forEach(([name, content]) => downloadFile(name, content.slice())),
      ),
    ];
    for (const action of this.#actions) action.disabled = true;
    const actions = createElement('span', { className: 'pane-actions' }, this.notes.button, ...this.#actions);
    this.bar.append(this.passPicker.element, ...settings, actions);
    this.element.classList.add('output');
    this.element.append(this.#status, this.#errors.element, this.#loadPrompt, host, this.notes.list);
  }

  /** `errors` are displayed when the output has no text. */
  show({ text = '', details, binary, companion }: TargetOutput, fileName: string, errors: Diagnostic[] = []): void {
    if (text !== this.#text) dispatchWithoutLayout(this.view, { changes: computeChange(this.#text, text) });
    this.#text = text;
    this.#files = [[fileName, binary ?? text]];
    if (companion) this.#files.push([companion.name, companion.text]);
    this.#errors.show(errors);
    if (details !== this.map.details) {
      this.map = new SourceMap(details);
      this.notes.clearLocations();
    }
    this.#setStatus('');
    for (const action of this.#actions) action.disabled = !text;
  }

  /** Call when the source changes, which invalidates the map's offsets. */
  clearSourceMap(): void {
    this.map = new SourceMap();
  }

  /**
   * Marks the last successful output as stale. `targetErrors`, such as for an unsupported stage, replace it instead.
   */
  markStale(targetErrors: Diagnostic[]): void {
    this.clearSourceMap();
    setHighlight(this.view, [], false);
    this.#errors.show([]);
    if (targetErrors.length > 0) return this.show({}, '', targetErrors);
    this.#setStatus(this.#text ? 'Stale' : 'No output', 'The source has an error, which is listed below it.');
  }

  markBusy(): void {
    this.#setStatus('Translating…');
  }

  markLoading(): void {
    this.#setStatus('Loading…', 'This backend is a separate download.');
  }

  /** Shows a button that downloads the pane's backend module. */
  showLoadPrompt(loadBackend: () => void): void {
    this.#setStatus('');
    this.#loadPrompt.hidden = false;
    this.#loadPrompt.replaceChildren(
      createElement('button', { className: 'outlined', onclick: loadBackend }, `Show ${this.title}`),
      createElement('p', { className: 'muted' }, 'Downloads 350 KB. The first edit also starts the download.'),
    );
  }

  #setStatus(status: string, reason = ''): void {
    this.#loadPrompt.hidden = true;
    Object.assign(this.#status, { hidden: !status, textContent: status, title: reason });
    this.notes.list.inert = Boolean(status);
    this.element.classList.toggle('is-stale', Boolean(status));
  }
}
