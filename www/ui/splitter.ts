import { createElement } from './dom';

/** The minimum fraction of two adjacent panes' total size that each one keeps. */
const MIN_RATIO = 0.12;
const KEY_STEP = 0.04;
const KEY_DIRECTIONS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

export interface Split {
  before: HTMLElement;
  after: HTMLElement;
  /** Whether the panes are arranged vertically. */
  isStacked: boolean;
  /** The first pane's fraction of the total size, from 0 to 1. */
  ratio: number;
  /** Sets `ratio`, or restores the default sizes if it is undefined. */
  resize(ratio?: number): void;
}

/** The separator between two panes, which the pointer or the arrow keys move. */
export class Splitter {
  readonly element = createElement('div', { className: 'splitter', role: 'separator', tabIndex: 0 });
  #split?: Split;

  constructor(label: string) {
    this.element.ariaLabel = label;
    this.element.onpointerdown = (event) => this.element.setPointerCapture(event.pointerId);
    this.element.onpointermove = (event) => {
      if (!this.#split || !this.element.hasPointerCapture(event.pointerId)) return;
      const { top, left } = this.#split.before.getBoundingClientRect();
      const { bottom, right } = this.#split.after.getBoundingClientRect();
      this.#resize(this.#split.isStacked ? (event.y - top) / (bottom - top) : (event.x - left) / (right - left));
    };
    this.element.ondblclick = () => this.#split?.resize();
    this.element.onkeydown = ({ key }) => {
      const direction = KEY_DIRECTIONS[key];
      if (direction && this.#split) this.#resize(this.#split.ratio + direction * KEY_STEP);
    };
  }

  set split(split: Split | undefined) {
    this.#split = split;
    this.element.hidden = !split;
    this.element.ariaOrientation = split?.isStacked ? 'horizontal' : 'vertical';
    this.element.ariaValueNow = String(Math.round((split?.ratio ?? 0) * 100));
  }

  #resize(ratio: number): void {
    this.#split?.resize(Math.min(Math.max(ratio, MIN_RATIO), 1 - MIN_RATIO));
  }
}
