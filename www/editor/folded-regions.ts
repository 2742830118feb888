// `# region` and `# endregion` lines enclose the Python runtime, which is folded by default.
import { StateEffect, StateField, type Text } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView, WidgetType } from '@codemirror/view';
import { createElement } from '../ui/dom';

const setFolded = StateEffect.define<boolean>();

class FoldToggle extends WidgetType {
  constructor(
    readonly label: string,
    readonly isFolded: boolean,
  ) {
    super();
  }

  override eq(other: FoldToggle): boolean {
    return other.label === this.label;
  }

  toDOM(view: EditorView): HTMLElement {
    const onclick = () => view.dispatch({ effects: setFolded.of(!this.isFolded) });
    return createElement('button', { className: 'fold', ariaExpanded: String(!this.isFolded), onclick }, this.label);
  }
}

function decorate(doc: Text, isFolded: boolean): DecorationSet {
  const regions = [];
  let depth = 0;
  let startLine = 0;
  let lineNumber = 0;
  for (const line of doc.iterLines()) {
    lineNumber++;
    if (line.startsWith('# region') && depth++ === 0) startLine = lineNumber;
    if (!line.startsWith('# endregion') || depth === 0 || --depth > 0) continue;
    const widget = new FoldToggle(`${isFolded ? 'Show' : 'Hide'} ${lineNumber - startLine} lines`, isFolded);
    // The button is at the start of the line, so that it is visible in a narrow pane.
    const { from, to } = doc.line(startLine);
    regions.push(Decoration.widget({ widget, side: -1 }).range(from));
    if (isFolded) regions.push(Decoration.replace({}).range(to, doc.line(lineNumber).to));
  }
  return Decoration.set(regions);
}

export const foldedRegions = StateField.define<{ isFolded: boolean; decorations: DecorationSet }>({
  create: ({ doc }) => ({ isFolded: true, decorations: decorate(doc, true) }),
  update(regions, transaction) {
    const isFolded = transaction.effects.find((effect) => effect.is(setFolded))?.value ?? regions.isFolded;
    if (!transaction.docChanged && isFolded === regions.isFolded) return regions;
    return { isFolded, decorations: decorate(transaction.newDoc, isFolded) };
  },
  provide: (field) => EditorView.decorations.from(field, ({ decorations }) => decorations),
});
