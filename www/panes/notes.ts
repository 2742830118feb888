// Notes explain why an output differs from the source. They appear as gutter markers, in tooltips and in a list.
import { type Extension, RangeSet, StateEffect, StateField } from '@codemirror/state';
import { type EditorView, gutterLineClass, GutterMarker, hoverTooltip } from '@codemirror/view';
import { Lightbulb } from 'lucide';
import type { Note } from '../../pkg/shaderglot';
import { createTooltip, type TooltipRow } from '../editor/tooltip';
import { dispatchWithoutLayout } from '../editor/view';
import type { Range, SourceMap } from '../model/source-map';
import { createElement, createIconButton, formatMessage } from '../ui/dom';

const noteMarker = new (class extends GutterMarker {
  override elementClass = 'has-note';
})();

const setMarkers = StateEffect.define<RangeSet<GutterMarker>>();

const markerField = StateField.define<RangeSet<GutterMarker>>({
  create: () => RangeSet.empty,
  update: (set, transaction) =>
    transaction.effects.find((effect) => effect.is(setMarkers))?.value ?? set.map(transaction.changes),
  provide: (field) => gutterLineClass.from(field),
});

export class Notes {
  readonly button: HTMLButtonElement;
  readonly list = createElement('ul', { className: 'notes', hidden: true });
  onSelect: (note: Note) => void = () => {};

  readonly extension: Extension = [
    markerField,
    hoverTooltip((view, position) => this.#createLineTooltip(view, position)),
  ];
  readonly #count = createElement('span');
  #locatedNotes: { note: Note; output: Range }[] = [];

  constructor(title: string) {
    this.button = createIconButton(Lightbulb, `Notes on why the ${title} differs from the source`, () => {
      this.list.hidden = !this.list.hidden;
      this.button.ariaPressed = String(!this.list.hidden);
    });
    this.button.classList.add('counted');
    this.button.ariaPressed = 'false';
    this.button.hidden = true;
    this.button.append(this.#count);
  }

  show(view: EditorView, map: SourceMap): void {
    this.#locatedNotes = map.locateNotes();
    const lines = new Set(this.#locatedNotes.map(({ output }) => view.state.doc.lineAt(output.from).from));
    const markers = [...lines].map((start) => noteMarker.range(start));
    dispatchWithoutLayout(view, { effects: setMarkers.of(RangeSet.of(markers, true)) });

    const groups = [...Map.groupBy(map.notes, ({ text }) => text)];
    this.#count.textContent = String(groups.length);
    this.button.ariaLabel = `${this.button.title}: ${groups.length}`;
    this.button.hidden = groups.length === 0;
    this.list.replaceChildren(...groups.map(([text, notes]) => this.#createItem(text, notes)));
  }

  /** Call when the output text changes, which invalidates the notes' ranges. */
  clearLocations(): void {
    this.#locatedNotes = [];
  }

  /** Successive clicks cycle through the locations of `notes`. */
  #createItem(text: string, notes: Note[]): HTMLElement {
    let clickCount = 0;
    const onclick = () => {
      const note = notes[clickCount++ % notes.length];
      if (note) this.onSelect(note);
    };
    const countLabel = notes.length > 1 && createElement('small', {}, `${notes.length} locations`);
    return createElement(
      'li',
      {},
      createElement('button', { onclick }, createElement('span', {}, ...formatMessage(text)), countLabel),
    );
  }

  #createLineTooltip(view: EditorView, position: number) {
    const line = view.state.doc.lineAt(position);
    const lineNotes = this.#locatedNotes.filter(({ output }) => line.from <= output.from && output.from <= line.to);
    const texts = new Set(lineNotes.map(({ note }) => note.text));
    const rows = [...texts].map((text): TooltipRow => ['Why', ...formatMessage(text)]);
    return createTooltip({ from: position, to: line.to }, undefined, rows);
  }
}
