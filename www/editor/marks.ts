import { StateEffect, StateField } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView } from '@codemirror/view';
import type { Range } from '../model/source-map';

/** A set of ranges decorated with one CSS class, which are mapped through edits. */
export class Marks {
  readonly #replace = StateEffect.define<DecorationSet>();
  readonly #mark: Decoration;
  readonly extension: StateField<DecorationSet>;

  constructor(className: string) {
    this.#mark = Decoration.mark({ class: className });
    this.extension = StateField.define({
      create: () => Decoration.none,
      update: (marks, transaction) =>
        transaction.effects.find((effect) => effect.is(this.#replace))?.value ?? marks.map(transaction.changes),
      provide: (field) => EditorView.decorations.from(field),
    });
  }

  /** Returns an effect that replaces all marked ranges with `ranges`. */
  set(ranges: Range[]): StateEffect<DecorationSet> {
    const marks = ranges.filter(({ from, to }) => from < to).map(({ from, to }) => this.#mark.range(from, to));
    return this.#replace.of(Decoration.set(marks, true));
  }
}
