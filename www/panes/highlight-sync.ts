import type { EditorView } from '@codemirror/view';
import { type HighlightListener, setHighlight } from '../editor/linked-highlight';
import { findSmallest, type Range, type SourceMap, type Span } from '../model/source-map';
import type { OutputPane } from './output';
import type { SourcePane } from './source';

type Pane = SourcePane | OutputPane;

interface PaneRange {
  pane: Pane;
  range: Range;
}

/**
 * A cursor selects `node` only on its first line, so that a comment or blank line in a block does not select the block.
 */
function selectsNode(view: EditorView, range: Range, node: Range): boolean {
  return range.from < range.to || view.state.doc.lineAt(range.from).from <= node.from;
}

/** Highlights, in every pane, the code that corresponds to the hovered or selected range of one pane. */
export class HighlightSync {
  #hovered?: PaneRange;
  /**
   * The selection in an output pane, valid while that pane has the same map. Otherwise the source's selection applies.
   */
  #selected?: PaneRange & { pane: OutputPane; map: SourceMap };

  constructor(
    private readonly source: SourcePane,
    private readonly outputs: OutputPane[],
  ) {
    for (const pane of [source, ...outputs]) pane.highlightListener = this.#createListener(pane);
  }

  /** Call when the source changes, which invalidates all stored offsets. */
  invalidate(): void {
    this.#hovered = undefined;
    for (const pane of this.outputs) pane.clearSourceMap();
  }

  refresh(reveal = true): void {
    const selected = this.#selected?.map === this.#selected?.pane.map ? this.#selected : undefined;
    this.#show(
      this.#hovered ?? selected ?? { pane: this.source, range: this.source.view.state.selection.main },
      reveal,
    );
  }

  #createListener(pane: Pane): HighlightListener {
    return {
      onHover: (position) => {
        if (position === undefined && this.#hovered?.pane !== pane) return;
        this.#hovered = position === undefined ? undefined : { pane, range: { from: position, to: position } };
        this.refresh(position !== undefined);
      },
      onSelect: (range) => {
        this.#hovered = undefined;
        this.#selected = 'map' in pane ? { pane, range, map: pane.map } : undefined;
        const span = this.#selected && this.#findSourceSpan(this.#selected);
        if (span) this.source.openTab(span.tab);
        this.refresh();
      },
    };
  }

  #findSourceSpan({ pane, range }: PaneRange): Span | undefined {
    if (range.to > pane.view.state.doc.length) return undefined;
    if ('map' in pane) {
      const node = pane.map.findSource(range);
      return node && selectsNode(pane.view, range, node.output) ? node.source : undefined;
    }
    const span = { tab: pane.tab, from: range.from, to: range.to };
    if (range.from < range.to) return span;
    // Offset 0 is the initial cursor position, which the user did not choose.
    if (range.to === 0) return undefined;
    const node = findSmallest(
      this.outputs.flatMap(({ map }) => map.findEnclosingSpan(span) ?? []),
      (candidate) => candidate,
    );
    return node && selectsNode(pane.view, range, node) ? node : undefined;
  }

  #show(origin: PaneRange, reveal: boolean): void {
    const span = this.#findSourceSpan(origin);
    // The pane that has the selection already displays it.
    const shouldHighlight = (pane: Pane) => pane !== origin.pane || origin === this.#hovered;
    const shouldReveal = (pane: Pane) => reveal && pane !== origin.pane;
    for (const pane of this.outputs) {
      setHighlight(pane.view, span && shouldHighlight(pane) ? pane.map.findOutputRanges(span) : [], shouldReveal(pane));
    }
    const isInOpenTab = span?.tab === this.source.tab;
    setHighlight(
      this.source.view,
      span && isInOpenTab && shouldHighlight(this.source) ? [span] : [],
      shouldReveal(this.source),
    );
    this.source.tabs.highlightTab(isInOpenTab ? undefined : span?.tab);
  }
}
