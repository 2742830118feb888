import { Ellipsis } from 'lucide';
import type { Layout } from '../../pkg/shaderglot';
import { createElement, createIconButton } from '../ui/dom';
import { createMenu } from '../ui/overlays';
import { Splitter } from '../ui/splitter';
import type { Pane } from './pane';

export const getDefaultLayout = (): Layout => ({ hidden: [], added: undefined, sizes: [], columns: false });

interface Box {
  id: string;
  element: HTMLElement;
  /** The splitter before this box. */
  splitter: Splitter;
  children: Box[];
}

/** The default flex size of a box in each layout mode. */
const DEFAULT_SIZES: Record<string, [rows: number, columns: number]> = {
  source: [1.25, 1.2],
  inputs: [1.3, 0.55],
  reflection: [1.4, 1.4],
};

function createBox(id: string, title: string, node: HTMLElement, children: Box[] = []): Box {
  node.append(...children.flatMap((child) => [child.splitter.element, child.element]));
  return { id, element: node, splitter: new Splitter(`Resize ${title}`), children };
}

function createGroup(id: string, panes: Pane[]): Box {
  const children = panes.map((pane) => createBox(pane.id, pane.title, pane.element));
  return createBox(id, id, createElement('div', { id, className: 'group' }), children);
}

/** Lays out the panes. On a narrow screen, it shows the preview above one code pane at a time. */
export class Workspace {
  readonly element = createElement('main');
  /** A button for each pane, which shows or hides it. */
  readonly switcher = createElement('nav', { className: 'switcher', ariaLabel: 'Panes' });
  /** The user changed the layout. */
  onLayoutChange = () => {};
  /** The set of visible panes changed. */
  onVisibilityChange = () => {};
  /** The user opened or maximized the pane `id`. */
  onPaneRequest: (id: string) => void = () => {};

  readonly #root: Box;
  readonly #buttons = new Map<Pane, HTMLButtonElement>();
  readonly #narrow: MediaQueryList;
  #layout = getDefaultLayout();
  #activeNarrowPane = 'source';
  #visibleKey = '';

  constructor(inputs: Pane[], outputs: Pane[], narrowBreakpoint: number) {
    this.#root = createBox('workspace', '', this.element, [
      createGroup('inputs', inputs),
      createGroup('outputs', outputs),
    ]);
    for (const pane of [...inputs, ...outputs]) {
      const button = createElement('button', { onclick: () => this.toggle(pane.id) }, pane.title);
      pane.hideButton.onclick = () => {
        this.toggle(pane.id);
        (pane.isOptional ? this.switcher.querySelector<HTMLElement>('button.icon') : button)?.focus();
      };
      pane.maximizeButton.onclick = () => this.toggleMaximized(pane.id);
      this.#buttons.set(pane, button);
      this.switcher.append(button);
    }
    const menuButton = createIconButton(Ellipsis, 'More panes');
    const optionalPanes = outputs.filter((pane) => pane.isOptional);
    const createMenuItem = ({ id, title }: Pane) => {
      const checked = !this.#getClosedIds().includes(id);
      return { label: title, checked, run: () => this.#setOpen(id, !checked) };
    };
    this.switcher.append(
      menuButton,
      createMenu(menuButton, () => optionalPanes.map(createMenuItem)),
    );
    this.#narrow = matchMedia(`(width < ${narrowBreakpoint}px)`);
    this.#narrow.onchange = () => this.#render();
  }

  get layout(): Layout {
    return this.#layout;
  }

  set layout(layout: Layout) {
    const ids = this.#getIds();
    const hidden = this.#getClosedIds(layout).length === ids.length ? [] : layout.hidden;
    this.#layout = { ...layout, hidden, maximised: ids.find((id) => id === layout.maximised) };
    const closed = this.#getClosedIds();
    if (!this.#activeNarrowPane || closed.includes(this.#activeNarrowPane))
      this.#activeNarrowPane = ids.find((id) => id !== 'preview' && !closed.includes(id)) ?? '';
    this.#render();
  }

  isVisible(id: string): boolean {
    const { maximised } = this.#layout;
    if (maximised) return id === maximised;
    return this.#narrow.matches && id !== 'preview'
      ? id === this.#activeNarrowPane
      : !this.#getClosedIds().includes(id);
  }

  toggle(id: string): void {
    this.#setOpen(id, !this.isVisible(id) || (this.#narrow.matches && id !== 'preview'));
  }

  #setOpen(id: string, open: boolean): void {
    const closed = [...this.#getClosedIds().filter((other) => other !== id), ...(open ? [] : [id])];
    if (closed.length === this.#buttons.size) return;
    if (open && this.#narrow.matches && id !== 'preview') this.#activeNarrowPane = id;
    const selectIds = (isOptional: boolean, isClosed: boolean) =>
      [...this.#buttons.keys()].flatMap((pane) =>
        pane.isOptional === isOptional && closed.includes(pane.id) === isClosed ? pane.id : [],
      );
    this.updateLayout({ hidden: selectIds(false, true), added: selectIds(true, false), maximised: undefined });
    if (open) this.onPaneRequest(id);
  }

  #getClosedIds({ hidden, added = [] } = this.#layout): string[] {
    const panes = [...this.#buttons.keys()];
    return panes.flatMap(({ id, isOptional }) => ((isOptional ? !added.includes(id) : hidden.includes(id)) ? id : []));
  }

  toggleMaximized(id: string): void {
    this.updateLayout({ maximised: this.#layout.maximised ? undefined : id });
    this.onPaneRequest(id);
  }

  updateLayout(changes: Partial<Layout>): void {
    this.layout = { ...this.#layout, ...changes };
    this.onLayoutChange();
  }

  #getIds(): string[] {
    return [...this.#buttons.keys()].map(({ id }) => id);
  }

  #getDefaultSize(id: string): number {
    return DEFAULT_SIZES[id]?.[Number(this.#layout.columns)] ?? 1;
  }

  #getSize(id: string): number {
    const factor = this.#layout.sizes.find(([name]) => name === id)?.[1] ?? 1;
    return this.#getDefaultSize(id) * Math.min(Math.max(factor, 0.05), 20);
  }

  #resize(before: string, after: string, ratio?: number): void {
    const totalSize = this.#getSize(before) + this.#getSize(after);
    const toSizeEntry = (id: string, fraction: number): [string, number] => [
      id,
      Number(((totalSize * fraction) / this.#getDefaultSize(id)).toFixed(3)),
    ];
    const others = this.#layout.sizes.filter(([id]) => id !== before && id !== after);
    this.updateLayout({
      sizes: ratio ? [...others, toSizeEntry(before, ratio), toSizeEntry(after, 1 - ratio)] : others,
    });
  }

  #render(): void {
    document.body.classList.toggle('narrow', this.#narrow.matches);
    this.#renderBox(this.#root);
    for (const [pane, button] of this.#buttons) {
      button.hidden = pane.isOptional && this.#getClosedIds().includes(pane.id);
      button.ariaPressed = String(this.isVisible(pane.id));
      pane.maximizeButton.ariaPressed = String(pane.id === this.#layout.maximised);
    }
    const visibleIds = this.#getIds().filter((id) => this.isVisible(id));
    if (this.#visibleKey === visibleIds.join()) return;
    this.#visibleKey = visibleIds.join();
    this.onVisibilityChange();
  }

  #renderBox(parent: Box): void {
    const isStacked = parent.id === (this.#layout.columns ? 'inputs' : 'workspace');
    parent.element.classList.toggle('stacked', isStacked);
    let previous: Box | undefined;
    for (const child of parent.children) {
      if (child.children.length > 0) this.#renderBox(child);
      const isVisible = [child, ...child.children].some(
        ({ id, children }) => children.length === 0 && this.isVisible(id),
      );
      child.element.hidden = !isVisible;
      // Flex factors that sum to less than 1 would not fill the container.
      child.element.style.setProperty('--size', String(this.#getSize(child.id) * 100));
      const before = previous;
      child.splitter.split =
        isVisible && before && !this.#narrow.matches
          ? {
              before: before.element,
              after: child.element,
              isStacked,
              ratio: this.#getSize(before.id) / (this.#getSize(before.id) + this.#getSize(child.id)),
              resize: (ratio) => this.#resize(before.id, child.id, ratio),
            }
          : undefined;
      if (isVisible) previous = child;
    }
  }
}
