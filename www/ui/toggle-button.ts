import type { IconNode } from 'lucide';
import { createIcon, createIconButton } from './dom';

/** A button whose icon and label depend on `isOn`. */
export class ToggleButton {
  readonly element: HTMLButtonElement;
  #isOn = false;

  constructor(
    readonly off: [IconNode, string],
    readonly on: [IconNode, string],
    onclick: () => void,
  ) {
    this.element = createIconButton(...off, onclick);
  }

  set isOn(isOn: boolean) {
    if (isOn === this.#isOn) return;
    this.#isOn = isOn;
    const [icon, label] = isOn ? this.on : this.off;
    this.element.replaceChildren(createIcon(icon));
    this.element.title = this.element.ariaLabel = label;
  }
}
