import { CircleX, TriangleAlert } from 'lucide';
import type { Diagnostic } from '../../pkg/shaderglot';
import { createElement, createIcon, formatMessage } from '../ui/dom';

const MAX_DIAGNOSTICS = 50;

/** A list of errors and warnings. A click on one calls `onSelect`. */
export class DiagnosticList {
  readonly element = createElement('ul', { className: 'diagnostics', ariaLive: 'polite' });
  #renderedKey = '[]';

  constructor(
    ariaLabel: string,
    private readonly onSelect: (diagnostic: Diagnostic) => void,
  ) {
    this.element.ariaLabel = ariaLabel;
  }

  show(diagnostics: Diagnostic[]): void {
    const errorsFirst = diagnostics.toSorted((a, b) => a.severity.localeCompare(b.severity)).slice(0, MAX_DIAGNOSTICS);
    // Rebuilding an unchanged list would make a screen reader announce it again.
    const key = JSON.stringify(errorsFirst);
    if (key === this.#renderedKey) return;
    this.#renderedKey = key;
    this.element.replaceChildren(...errorsFirst.map((diagnostic) => this.#createItem(diagnostic)));
  }

  #createItem(diagnostic: Diagnostic): HTMLElement {
    const { severity, message, pass, line, column } = diagnostic;
    const button = createElement(
      'button',
      { className: severity, onclick: () => this.onSelect(diagnostic) },
      createIcon(severity === 'error' ? CircleX : TriangleAlert),
      createElement('span', {}, ...formatMessage(message)),
      pass && createElement('small', {}, `${pass} ${line}:${column}`),
    );
    return createElement('li', {}, button);
  }
}
