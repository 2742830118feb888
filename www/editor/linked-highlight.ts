// Linked highlighting within one editor: reports hovers and selections, and shows the highlighted ranges.
import type { Extension } from '@codemirror/state';
import { EditorView, ViewPlugin } from '@codemirror/view';
import type { Range } from '../model/source-map';
import { Marks } from './marks';
import { dispatchWithoutLayout } from './view';

const highlightMarks = new Marks('linked');

/** Debounces hovers, so that a pointer that crosses one pane does not scroll the others. */
const HOVER_DELAY_MS = 120;

export interface HighlightListener {
  /** `position` is the offset of the hovered character, or undefined if there is none. */
  onHover(position?: number): void;
  onSelect(range: Range): void;
}

function findCharacterAt(view: EditorView, { clientX: x, clientY: y }: MouseEvent): number | undefined {
  const nearest = view.posAtCoords({ x, y }, false);
  return [nearest, nearest - 1].find((position) => {
    const box = position >= 0 && view.coordsForChar(position);
    return box && box.left <= x && x <= box.right && Math.abs(y - (box.top + box.bottom) / 2) < view.defaultLineHeight;
  });
}

export function linkedHighlighting(getListener: () => HighlightListener | undefined): Extension {
  let hoverTimer: number | undefined;
  const debounce = (report: () => void) => {
    clearTimeout(hoverTimer);
    hoverTimer = setTimeout(report, HOVER_DELAY_MS);
  };
  return [
    highlightMarks.extension,
    EditorView.domEventObservers({
      mousemove(event, view) {
        if (!event.buttons) debounce(() => getListener()?.onHover(findCharacterAt(view, event)));
      },
    }),
    // The listener is on the editor's root element, because a tooltip may cover the text under the pointer.
    ViewPlugin.define(({ dom }) => {
      const onLeave = () => debounce(() => getListener()?.onHover());
      dom.addEventListener('mouseleave', onLeave);
      return { destroy: () => dom.removeEventListener('mouseleave', onLeave) };
    }),
    EditorView.updateListener.of(({ selectionSet, docChanged, state }) => {
      if (!selectionSet || docChanged) return;
      clearTimeout(hoverTimer);
      // CodeMirror does not allow a dispatch during an update.
      queueMicrotask(() => getListener()?.onSelect(state.selection.main));
    }),
  ];
}

function isInView(view: EditorView, position: number): boolean {
  const point = view.coordsAtPos(position);
  if (!point) return false;
  const box = view.scrollDOM.getBoundingClientRect();
  const gutter = view.contentDOM.offsetLeft;
  const margin = view.defaultCharacterWidth * 4;
  return (
    point.top >= box.top &&
    point.bottom <= box.bottom &&
    point.left >= box.left + gutter &&
    point.left <= box.right - margin
  );
}

/** Replaces the highlight with `ranges`. With `reveal`, scrolls to the first range unless one is visible. */
export function setHighlight(view: EditorView, ranges: Range[], reveal: boolean): void {
  if (ranges.length === 0 && view.state.field(highlightMarks.extension).size === 0) return;
  const effects = [highlightMarks.set(ranges)];
  const [first] = ranges;
  const rendered = ranges.filter(({ from }) => view.viewport.from <= from && from <= view.viewport.to);
  const scroll = first && reveal && !rendered.some(({ from }) => isInView(view, from));
  const xMargin = view.scrollDOM.clientWidth / 3;
  dispatchWithoutLayout(view, {
    effects: scroll ? [...effects, EditorView.scrollIntoView(first.from, { y: 'center', xMargin })] : effects,
  });
}
