import { Maximize2, X } from 'lucide';
import { createElement, createIconButton } from '../ui/dom';

/** A pane of the workspace, with a toolbar that ends in the Maximize and Hide buttons. */
export class Pane {
  readonly element: HTMLElement;
  readonly maximizeButton: HTMLButtonElement;
  readonly hideButton: HTMLButtonElement;
  protected readonly bar: HTMLElement;

  constructor(
    readonly id: string,
    readonly title: string,
    /** Whether the pane is hidden by default. */
    readonly isOptional = false,
  ) {
    this.maximizeButton = createIconButton(Maximize2, `Maximize ${title}`);
    this.hideButton = createIconButton(X, `Hide ${title}`);
    this.bar = createElement('div', { className: 'pane-tools' }, createElement('h2', {}, title));
    const frame = createElement('div', { className: 'pane-frame' }, this.maximizeButton, this.hideButton);
    this.element = createElement(
      'section',
      { id, className: 'pane', ariaLabel: title },
      createElement('div', { className: 'pane-bar' }, this.bar, frame),
    );
  }
}
