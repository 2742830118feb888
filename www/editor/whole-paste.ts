// Marks each paste that replaces the whole text of an editor, and marks the undo and the redo of that paste.
import { invertedEffects, isolateHistory } from '@codemirror/commands';
import { EditorState, type Extension, StateEffect, type Transaction } from '@codemirror/state';
import type { ShaderDocument, TabReference } from '../model/document';

/** Shared by a paste and its history entries. Both fields are set if the paste started another document. */
export interface PasteRecord {
  before?: TabReference;
  after?: TabReference;
}

export interface WholePaste {
  record: PasteRecord;
  action: 'paste' | 'undo' | 'redo';
}

const wholePaste = StateEffect.define<WholePaste>();

function isWholePaste(transaction: Transaction): boolean {
  if (!transaction.isUserEvent('input.paste') && !transaction.isUserEvent('input.drop')) return false;
  let keptText = '';
  transaction.changes.iterGaps((from, _, length) => (keptText += transaction.startState.sliceDoc(from, from + length)));
  return !keptText.trim() && transaction.newDoc.toString().trim() !== '';
}

export function findWholePaste({ effects }: Transaction): WholePaste | undefined {
  return effects.find((effect) => effect.is(wholePaste))?.value as WholePaste | undefined;
}

/** Returns the document to switch to, if an undo or redo of `paste` has changed a tab of `current` to `code`. */
export function findHistoryTarget(paste: WholePaste, current: ShaderDocument, code: string): TabReference | undefined {
  const { before, after } = paste.record;
  const [from, to] = paste.action === 'undo' ? [after, before] : [before, after];
  return from?.document === current && to?.document.project.passes[to.tab]?.code === code ? to : undefined;
}

export const wholePasteTracking: Extension = [
  EditorState.transactionExtender.of((transaction) =>
    isWholePaste(transaction)
      ? { effects: wholePaste.of({ record: {}, action: 'paste' }), annotations: isolateHistory.of('full') }
      : null,
  ),
  invertedEffects.of((transaction) => {
    const paste = findWholePaste(transaction);
    return paste ? [wholePaste.of({ record: paste.record, action: paste.action === 'undo' ? 'redo' : 'undo' })] : [];
  }),
];
