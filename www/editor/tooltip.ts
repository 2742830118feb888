import type { Tooltip } from '@codemirror/view';
import type { Range } from '../model/source-map';
import { createElement } from '../ui/dom';

export type TooltipRow = [term: string, ...description: (Node | string)[]];

/** Returns a tooltip with optional `code` above a definition list, or null if both are empty. */
export function createTooltip({ from, to }: Range, code: string | undefined, rows: TooltipRow[]): Tooltip | null {
  if (!code && rows.length === 0) return null;
  const cells = rows.flatMap(([term, ...rest]) => [createElement('dt', {}, term), createElement('dd', {}, ...rest)]);
  const dom = createElement(
    'div',
    { className: 'info-tooltip' },
    code && createElement('code', {}, code),
    rows.length > 0 && createElement('dl', {}, ...cells),
  );
  return { pos: from, end: to, above: true, create: () => ({ dom }) };
}
