// Hover tooltips and completion for the source editor, both computed in the worker.
import { autocompletion, type CompletionContext, type CompletionResult } from '@codemirror/autocomplete';
import type { Extension } from '@codemirror/state';
import { hoverTooltip } from '@codemirror/view';
import { isInComment } from '../editor/editing';
import { createTooltip, type TooltipRow } from '../editor/tooltip';
import { containsRange } from '../model/source-map';
import { createElement, formatMessage } from '../ui/dom';
import type { Translator } from '../worker/translator';
import type { OutputPane } from './output';
import type { SourcePane } from './source';

export function createAssistance(
  translator: Translator,
  getSource: () => SourcePane,
  outputs: OutputPane[],
): Extension {
  async function describeSymbol(position: number) {
    const { project, tab } = getSource();
    const description = await translator.call('describe', project, tab, position).catch(() => undefined);
    if (!description) return null;
    const { wgsl, hlsl, python } = description.spellings ?? {};
    const rows = Object.entries({ WGSL: wgsl, HLSL: hlsl, Python: python }).flatMap(
      ([target, targetName]): TooltipRow[] => (targetName ? [[target, createElement('code', {}, targetName)]] : []),
    );
    return createTooltip(description, description.text, rows);
  }

  /** A note may span a whole loop, so its tooltip appears only on its first line. */
  function describeNotes(position: number) {
    const { tab, view } = getSource();
    const point = { from: position, to: position };
    const lineStart = view.state.doc.lineAt(position).from;
    const targetsByText = new Map<string, Set<string>>();
    for (const { title, map } of outputs) {
      for (const note of map.notes) {
        if (note.tab !== tab || note.from < lineStart || !containsRange(note, point)) continue;
        targetsByText.set(note.text, (targetsByText.get(note.text) ?? new Set<string>()).add(title));
      }
    }
    const rows = [...targetsByText].map(([text, targets]): TooltipRow => [
      [...targets].join(', '),
      ...formatMessage(text),
    ]);
    return createTooltip(view.state.wordAt(position) ?? point, undefined, rows);
  }

  async function complete(context: CompletionContext): Promise<CompletionResult | null> {
    const word = context.matchBefore(/\w*/);
    const shouldComplete = word && (context.explicit || /^[a-z_]\w/i.test(word.text));
    if (!shouldComplete || isInComment(context.state, context.pos)) return null;
    const { project, tab } = getSource();
    const names = await translator.call('completions', project, tab, context.pos).catch(() => []);
    return { from: word.from, options: names, validFor: /^\w*$/ };
  }

  const getCharacterOffset = (position: number, side: number) => Math.max(position + Math.min(side, 0), 0);
  return [
    hoverTooltip((_view, position, side) => describeSymbol(getCharacterOffset(position, side)), { hideOnChange: true }),
    hoverTooltip((_view, position, side) => describeNotes(getCharacterOffset(position, side)), { hideOnChange: true }),
    autocompletion({ override: [complete], icons: false }),
  ];
}
