import type { EditorView } from '@codemirror/view';
import { ScanEye } from 'lucide';
import { Marks } from '../editor/marks';
import type { Range } from '../model/source-map';
import { createElement, createIcon } from '../ui/dom';
import { showToast } from '../ui/toasts';

interface ProbeListener {
  /** Another expression was selected, or the probe ended. */
  onChange(range?: Range): void;
  /** An edit moved the probed expression. */
  onMove(range: Range): void;
}

const probeMarks = new Marks('probed');

/** The Probe button, and the mark that tracks the probed expression through edits. */
export class ProbeButton {
  readonly extension = probeMarks.extension;
  readonly element = createElement(
    'button',
    { className: 'probe', title: 'Show the selected expression as the image', ariaPressed: 'false' },
    createIcon(ScanEye),
    'Probe',
  );
  #isActive = false;

  constructor(
    private readonly view: EditorView,
    private readonly listener: ProbeListener,
  ) {
    this.element.onclick = () => this.toggle();
  }

  /** Probes the selection or the word at the cursor, or ends the probe if that range is already probed. */
  toggle(): void {
    if (this.element.hidden) return void showToast('The probe works on Shadertoy shaders only.');
    const { state } = this.view;
    const { main } = state.selection;
    const range = main.empty ? state.wordAt(main.head) : main;
    const current = this.#getRange();
    if (current && (!range || (range.from === current.from && range.to === current.to))) return this.end();
    if (!range) return void showToast('Select an expression or a variable in the source, then press Probe.');
    this.#setRange({ from: range.from, to: range.to });
  }

  end(): void {
    if (this.#isActive) this.#setRange(undefined);
  }

  /** Call after each edit. The probe ends if its expression was deleted. */
  handleEdit(): void {
    const range = this.#getRange();
    if (range) this.listener.onMove(range);
    else if (this.#isActive) this.#reportRange(undefined);
  }

  #getRange(): Range | undefined {
    const { value, from, to } = this.view.state.field(probeMarks.extension).iter();
    return value ? { from, to } : undefined;
  }

  #setRange(range: Range | undefined): void {
    this.view.dispatch({ effects: probeMarks.set(range ? [range] : []) });
    this.#reportRange(range);
  }

  #reportRange(range: Range | undefined): void {
    this.#isActive = range !== undefined;
    this.element.ariaPressed = String(this.#isActive);
    this.listener.onChange(range);
  }
}
