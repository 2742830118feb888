// Changes a numeric literal by dragging, either on the handle that a click shows or on the literal with Alt held.
import { isolateHistory } from '@codemirror/commands';
import { syntaxTree } from '@codemirror/language';
import { Annotation, type EditorState, type Extension, StateField } from '@codemirror/state';
import { EditorView, keymap, showTooltip, type Tooltip } from '@codemirror/view';
import { createElement } from '../ui/dom';

interface NumberLiteral {
  /** The range includes the sign and excludes the exponent and the suffix. */
  from: number;
  to: number;
  value: number;
  decimals: number;
  isUnsigned: boolean;
  /** In `a-1.`, a negative value needs a space before it, or it would read as `a--1.`. */
  followsMinus: boolean;
}

const PIXELS_PER_STEP = 4;

const isDragEdit = Annotation.define<true>();

function findLiteralAt(state: EditorState, position: number): NumberLiteral | undefined {
  const nodes = ([1, -1] as const).map((side) => syntaxTree(state).resolveInner(position, side));
  const node = nodes.find(({ name }) => name === 'number');
  // Octal and hexadecimal literals are excluded.
  const match = node && /^(?:(\d*\.\d*)|([1-9]\d*|0))(e[-+]?\d+)?([uf]?)$/i.exec(state.sliceDoc(node.from, node.to));
  if (!node || !match) return undefined;
  const [, float, integer, exponent, suffix] = match;
  const digits = float ?? integer ?? '';
  const before = state.sliceDoc(state.doc.lineAt(node.from).from, node.from);
  const isNegative = /([-+*/=(,?:<>[]|\breturn|#\s*define\s+\w+\s)\s*-$/.test(before);
  const magnitude = Number(digits);
  const minDecimals = magnitude < 1 ? 2 : 1;
  const decimalCount = digits.split('.')[1]?.length ?? 0;
  return {
    from: node.from - Number(isNegative),
    to: node.from + digits.length,
    value: isNegative ? -magnitude : magnitude,
    decimals: float || exponent ? Math.min(Math.max(decimalCount, minDecimals), 12) : 0,
    isUnsigned: suffix?.toLowerCase() === 'u',
    followsMinus: !isNegative && before.endsWith('-'),
  };
}

function formatLiteral({ value, decimals, isUnsigned, followsMinus }: NumberLiteral, steps: number): string {
  const newValue = Math.max(Math.round(value * 10 ** decimals) + steps, isUnsigned ? 0 : -Infinity) / 10 ** decimals;
  return (newValue < 0 && followsMinus ? ' ' : '') + newValue.toFixed(decimals);
}

function startDrag(view: EditorView, literal: NumberLiteral, start: MouseEvent): void {
  start.preventDefault();
  const dragging = new AbortController();
  let { to } = literal;
  let expectedDoc = view.state.doc;
  let steps = 0;
  let isFirstChange = true;

  const move = (event: PointerEvent) => {
    // Another edit has invalidated the literal's range.
    if (view.state.doc !== expectedDoc) return dragging.abort();
    const next = Math.trunc((event.clientX - start.clientX) / PIXELS_PER_STEP) * (event.shiftKey ? 10 : 1);
    if (next === steps) return;
    steps = next;
    const insert = formatLiteral(literal, steps);
    view.dispatch({
      changes: { from: literal.from, to, insert },
      selection: { anchor: literal.from + insert.length },
      // The history merges `input.type.compose` into the previous event unconditionally, even across
      // `isolateHistory`. The first change must therefore have another type, which starts a new event.
      userEvent: isFirstChange ? 'input' : 'input.type.compose',
      annotations: isDragEdit.of(true),
    });
    to = literal.from + insert.length;
    expectedDoc = view.state.doc;
    isFirstChange = false;
  };
  const { signal } = dragging;
  // Text that is typed immediately after the drag is a separate history event.
  signal.onabort = () => view.dispatch({ annotations: isolateHistory.of('after') });
  addEventListener('pointermove', move, { signal });
  for (const end of ['pointerup', 'pointercancel']) addEventListener(end, () => dragging.abort(), { signal });
}

function incrementNumber(view: EditorView, steps: number): boolean {
  const literal = findLiteralAt(view.state, view.state.selection.main.head);
  if (!literal) return false;
  const insert = formatLiteral(literal, steps);
  view.dispatch({
    changes: { from: literal.from, to: literal.to, insert },
    selection: { anchor: literal.from + insert.length },
    userEvent: 'input',
    annotations: isolateHistory.of('full'),
  });
  return true;
}

function createHandle(view: EditorView) {
  const dom = createElement('div', { className: 'drag-handle', title: 'Hold Shift for larger steps' }, '‹ drag ›');
  dom.onpointerdown = (event) => {
    const literal = findLiteralAt(view.state, view.state.selection.main.head);
    if (literal) startDrag(view, literal, event);
  };
  return { dom, offset: { x: -12, y: 2 } };
}

const dragHandleField = StateField.define<Tooltip | null>({
  create: () => null,
  update(tooltip, transaction) {
    if (transaction.annotation(isDragEdit)) return tooltip;
    if (!transaction.docChanged && !transaction.selection) return tooltip;
    const { empty, head } = transaction.newSelection.main;
    const literal = transaction.isUserEvent('select.pointer') && empty && findLiteralAt(transaction.state, head);
    return literal ? { pos: literal.from, above: true, create: createHandle } : null;
  },
  provide: (field) => showTooltip.from(field),
});

export const numberDragging: Extension = [
  dragHandleField,
  keymap.of([
    { key: 'Ctrl-Shift-ArrowUp', run: (view) => incrementNumber(view, 1) },
    { key: 'Ctrl-Shift-ArrowDown', run: (view) => incrementNumber(view, -1) },
  ]),
  EditorView.domEventHandlers({
    mousedown(event, view) {
      const literal = event.altKey && findLiteralAt(view.state, view.posAtCoords(event, false));
      if (!literal) return false;
      view.focus();
      startDrag(view, literal, event);
      return true;
    },
  }),
];
