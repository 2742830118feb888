import type { Player } from '../../pkg/shaderglot';
import { createElement } from '../ui/dom';

export interface ViewportEvents {
  getPlayer(): Player | undefined;
  /** The size or the mouse changed. */
  onChange(): void;
  /** Returns true to consume the click. A click with Shift always goes to the shader. */
  onPixelSelect(pixel: [number, number]): boolean;
}

const ARROW_OFFSETS: Partial<Record<string, [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowDown: [0, -1],
  ArrowUp: [0, 1],
};

/** The canvas's container. It handles sizing, notices, and mouse and keyboard input. */
export class Viewport {
  readonly element = createElement('div', {
    className: 'preview-viewport',
    tabIndex: 0,
    role: 'group',
    ariaLabel: 'Viewport',
  });
  resolution: [number, number] | undefined;
  /** The "Fit" resolution of an effect, which is translated for a fixed size. */
  naturalSize: [number, number] | undefined;
  /** Whether the shader reads the keyboard, in which case keys neither scroll the page nor trigger shortcuts. */
  capturesKeys = false;
  #canvas: HTMLCanvasElement | undefined;
  #containerSize: [number, number] = [0, 0];
  /** The size that "Fit" uses instead of `#containerSize` while the resolution is locked. */
  #lockedSize: [number, number] | undefined;
  #selectedPixel: [number, number] | undefined;
  readonly #notice = createElement('div', { className: 'preview-notice', role: 'status', hidden: true });
  readonly #heldKeys = new Set<number>();

  constructor(readonly events: ViewportEvents) {
    this.element.append(this.#notice);
    new ResizeObserver(() => {
      this.#measureContainer();
      events.onChange();
    }).observe(this.element);
    this.#listenToPointer();
    this.#listenToKeys();
  }

  set canvas(canvas: HTMLCanvasElement) {
    this.#canvas?.remove();
    this.element.prepend((this.#canvas = canvas));
  }

  get isVisible(): boolean {
    return this.#containerSize[0] > 0 && this.#containerSize[1] > 0;
  }

  get size(): [number, number] {
    return [this.#canvas?.width ?? 0, this.#canvas?.height ?? 0];
  }

  /**
   * While `isLocked`, the canvas keeps its resolution and is scaled to the box. The probe panel takes space from the
   * box, and another resolution would change the values under inspection and crop the buffers.
   */
  setResolutionLocked(isLocked: boolean): void {
    if (isLocked) return void (this.#lockedSize ??= this.isVisible ? this.#containerSize : undefined);
    if (!this.#lockedSize) return;
    this.#lockedSize = this.#selectedPixel = undefined;
    // The next animation frame runs before the ResizeObserver reports the restored size.
    this.#measureContainer();
  }

  #measureContainer(): void {
    this.#containerSize = [this.element.clientWidth, this.element.clientHeight];
  }

  /** Resizing clears the canvas, so this is called just before a frame. */
  resizeCanvas(): void {
    const pixelRatio = Math.min(devicePixelRatio, 2);
    const [width = 0, height = 0] =
      this.resolution ??
      this.naturalSize ??
      (this.#lockedSize ?? this.#containerSize).map((side) => Math.round(side * pixelRatio));
    if (this.#canvas && width * height > 0 && (this.#canvas.width !== width || this.#canvas.height !== height)) {
      Object.assign(this.#canvas, { width, height });
    }
  }

  /** Shows `content` over the canvas, or hides the notice if there is no content. */
  showNotice(...content: (string | Node)[]): void {
    this.#notice.replaceChildren(
      ...content.map((part) => (typeof part === 'string' ? createElement('p', {}, part) : part)),
    );
    this.#notice.hidden = content.length === 0;
  }

  /** Returns the pixel under the pointer, relative to the bottom left of the letterboxed image. */
  #getPixelAt({ clientX, clientY }: PointerEvent): [number, number] {
    const box = this.element.getBoundingClientRect();
    const [width, height] = this.size;
    const scale = Math.max(width / box.width, height / box.height);
    const toPixel = (offset: number, side: number) =>
      Math.max(0, Math.min(Math.floor(side / 2 + offset * scale), side - 1));
    return [toPixel(clientX - box.left - box.width / 2, width), toPixel(box.top + box.height / 2 - clientY, height)];
  }

  #selectPixel(pixel: [number, number]): boolean {
    this.#selectedPixel = this.events.onPixelSelect(pixel) ? pixel : undefined;
    return this.#selectedPixel !== undefined;
  }

  /** The arrow keys reach the pixels of a scaled canvas that the pointer cannot. Returns whether `key` was used. */
  #moveSelectedPixel(key: string): boolean {
    const [pixel, offset, size] = [this.#selectedPixel, ARROW_OFFSETS[key], this.size];
    if (!pixel || !offset) return false;
    const move = (axis: 0 | 1) => Math.max(0, Math.min(pixel[axis] + offset[axis], size[axis] - 1));
    return this.#selectPixel([move(0), move(1)]);
  }

  #listenToPointer(): void {
    const { element, events } = this;
    element.addEventListener('pointerdown', (event) => {
      if (event.target !== this.#canvas || event.button !== 0) return;
      if (!event.shiftKey && this.#selectPixel(this.#getPixelAt(event))) return;
      element.setPointerCapture(event.pointerId);
      events.getPlayer()?.pressMouse(...this.#getPixelAt(event));
      events.onChange();
    });
    element.addEventListener('pointermove', (event) => {
      if (!element.hasPointerCapture(event.pointerId)) return;
      events.getPlayer()?.dragMouse(...this.#getPixelAt(event));
      events.onChange();
    });
    for (const end of ['pointerup', 'pointercancel'] as const) {
      element.addEventListener(end, () => {
        events.getPlayer()?.releaseMouse();
        events.onChange();
      });
    }
  }

  #listenToKeys(): void {
    const setKey = (code: number, isDown: boolean) => {
      if (code > 255) return;
      this.#heldKeys[isDown ? 'add' : 'delete'](code);
      this.events.getPlayer()?.setKey(code, isDown);
    };
    // Shadertoy numbers keys by the legacy `keyCode`.
    this.element.addEventListener('keydown', (event) => {
      if (event.target !== this.element) return;
      if (!this.capturesKeys && this.#moveSelectedPixel(event.key)) return event.preventDefault();
      setKey(event.keyCode, true);
      const isForBrowser = event.ctrlKey || event.metaKey || event.altKey || /^(Tab|Escape|F\d+)$/.test(event.key);
      if (this.capturesKeys && !isForBrowser) {
        event.preventDefault();
        event.stopPropagation();
      }
    });
    this.element.addEventListener('keyup', (event) => setKey(event.keyCode, false));
    this.element.addEventListener('blur', () => this.#heldKeys.forEach((code) => setKey(code, false)));
  }
}
