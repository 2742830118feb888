import type { PassOutput } from '../../pkg/shaderglot';
import { createElement } from '../ui/dom';

/** Shows the name of a pane's pass, or a `<select>` if the open tab has several entry points. */
export class PassPicker {
  readonly element = createElement('span', { className: 'pane-pass' });
  onSelect: (name: string) => void = () => {};
  #renderedKey = '';

  /** `name` is empty if the project has a single pass. */
  show(name: string, entries: PassOutput[]): void {
    const key = JSON.stringify([name, entries.map((entry) => entry.name)]);
    if (key === this.#renderedKey) return;
    this.#renderedKey = key;
    if (entries.length < 2) return this.element.replaceChildren(...(name ? [name] : []));
    // The existing `<select>` is reused so that it keeps the focus.
    const select = this.element.querySelector('select') ?? createElement('select', { ariaLabel: 'Entry point' });
    select.replaceChildren(
      ...entries.map((entry) => new Option(entry.reflection?.entry, entry.name, false, entry.name === name)),
    );
    select.onchange = () => this.onSelect(select.value);
    if (!select.isConnected) this.element.replaceChildren(select);
  }
}
