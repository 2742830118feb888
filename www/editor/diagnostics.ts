import { diagnosticCount, setDiagnostics } from '@codemirror/lint';
import type { EditorView } from '@codemirror/view';
import type { Diagnostic } from '../../pkg/shaderglot';
import { createElement, formatMessage } from '../ui/dom';
import { clampRange } from './view';

/** Replaces the underlines in `view` with those of `diagnostics`. */
export function underlineDiagnostics(view: EditorView, diagnostics: Diagnostic[]): void {
  if (diagnostics.length === 0 && diagnosticCount(view.state) === 0) return;
  const underlines = diagnostics.map(({ severity, message, from, to }) => ({
    ...clampRange(view, { from, to }),
    severity,
    message,
    renderMessage: () => createElement('span', {}, ...formatMessage(message)),
  }));
  view.dispatch(setDiagnostics(view.state, underlines));
}
