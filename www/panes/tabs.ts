import { FilePlus, FolderOpen, Plus, Trash2 } from 'lucide';
import type { Pass } from '../../pkg/shaderglot';
import { createPass, getPassTitle, KIND_ORDER, NEW_FILES } from '../model/pass-kinds';
import { createElement, createIconButton } from '../ui/dom';
import { createMenu, type MenuItem } from '../ui/overlays';

interface TabActions {
  open(tab: number): void;
  add(pass: Pass): void;
  chooseFiles(): void;
  remove(tab: number): void;
}

/** The row of tabs above the source, with a menu that adds and removes them. */
export class Tabs {
  readonly element: HTMLElement;
  readonly #list = createElement('div', { className: 'tab-list', role: 'tablist', ariaLabel: 'Tabs' });
  #buttons: HTMLButtonElement[] = [];
  #passes: Pass[] = [];
  #openIndex = 0;

  constructor(private readonly actions: TabActions) {
    const menuButton = createIconButton(Plus, 'Add or remove a tab');
    this.element = createElement('div', { className: 'tabs' }, this.#list, menuButton);
    this.element.append(createMenu(menuButton, () => this.#getMenuItems()));
    this.#list.onkeydown = ({ key }) => {
      if (key !== 'ArrowLeft' && key !== 'ArrowRight') return;
      this.cycle(key === 'ArrowLeft' ? -1 : 1);
      this.#buttons[this.#openIndex]?.focus();
    };
  }

  set passes(passes: Pass[]) {
    this.#passes = passes;
    this.#buttons = passes.map((pass, tab) =>
      createElement('button', { role: 'tab', onclick: () => this.actions.open(tab) }, getPassTitle(pass)),
    );
    this.#list.replaceChildren(...this.#buttons);
  }

  set open(open: number) {
    this.#openIndex = open;
    for (const [tab, button] of this.#buttons.entries()) {
      button.ariaSelected = String(tab === open);
      button.tabIndex = tab === open ? 0 : -1;
    }
    this.#buttons[open]?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }

  cycle(step: number): void {
    this.actions.open((this.#openIndex + step + this.#passes.length) % this.#passes.length);
  }

  markErrors(tabs: number[]): void {
    for (const [tab, button] of this.#buttons.entries()) button.classList.toggle('has-error', tabs.includes(tab));
  }

  /** Marks the inactive tab that contains the highlighted code. */
  highlightTab(highlightedTab?: number): void {
    for (const [tab, button] of this.#buttons.entries()) button.classList.toggle('is-linked', tab === highlightedTab);
  }

  #getMenuItems(): (MenuItem | 'separator')[] {
    const { add, chooseFiles, remove } = this.actions;
    const kinds = this.#passes.map(({ kind }) => kind);
    // The other Shadertoy passes require an Image pass.
    const availableKinds = KIND_ORDER.filter(
      (kind) => kind !== 'file' && (kind === 'image' || kinds.includes('image')),
    );
    const passes = availableKinds.filter((kind) => !kinds.includes(kind)).map(createPass);
    const others = kinds.toSpliced(this.#openIndex, 1);
    const pass = this.#passes[this.#openIndex];
    const isRemovable = pass && others.length > 0 && (pass.kind !== 'image' || others.every((kind) => kind === 'file'));
    const groups: MenuItem[][] = [
      passes.map((pass) => ({ label: `Add ${getPassTitle(pass)}`, shape: Plus, run: () => add(pass) })),
      [
        ...NEW_FILES.map(({ what, file }) => ({ label: `Add ${what}`, shape: FilePlus, run: () => add(file) })),
        { label: 'Add files from disk…', icon: FolderOpen, run: chooseFiles },
      ],
      isRemovable ? [{ label: `Remove ${getPassTitle(pass)}`, icon: Trash2, run: () => remove(this.#openIndex) }] : [],
    ];
    return groups.flatMap((group) => (group.length > 0 ? ['separator' as const, ...group] : [])).slice(1);
  }
}
