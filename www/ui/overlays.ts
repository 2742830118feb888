// Menus and dialogs. The native popover and <dialog> elements manage the focus and the Escape key.
import { type IconNode, X } from 'lucide';
import { createElement, createIcon, createIconButton } from './dom';

const VIEWPORT_MARGIN_PX = 8;

/** Returns a popover that `button` toggles. `createContent` runs each time it opens. */
export function createPopover(button: HTMLButtonElement, className: string, createContent: () => Node[]): HTMLElement {
  const panel = createElement('div', { className: `popover ${className}`, popover: 'auto' });
  button.popoverTargetElement = panel;
  panel.addEventListener('beforetoggle', (event) => {
    if (event.newState !== 'open') return;
    panel.replaceChildren(...createContent());
    // The panel has not been laid out yet, so it is anchored to the button's corner that faces the viewport's center.
    const { left, right, top, bottom } = button.getBoundingClientRect();
    const [opensLeft, opensUp] = [left > innerWidth / 2, top > innerHeight / 2];
    panel.style.setProperty('--x', `${Math.max(opensLeft ? innerWidth - right : left, VIEWPORT_MARGIN_PX)}px`);
    panel.style.setProperty('--y', `${(opensUp ? innerHeight - top : bottom) + VIEWPORT_MARGIN_PX / 2}px`);
    panel.classList.toggle('leftward', opensLeft);
    panel.classList.toggle('upward', opensUp);
  });
  return panel;
}

export interface MenuItem {
  label: string;
  icon?: IconNode;
  hint?: string;
  checked?: boolean;
  run(): void;
}

export function createMenu(button: HTMLButtonElement, getItems: () => (MenuItem | 'separator')[]): HTMLElement {
  const createItem = ({ label, icon, hint, checked, run }: MenuItem) => {
    const onclick = () => {
      panel.hidePopover();
      run();
    };
    const ariaPressed = checked === undefined ? null : String(checked);
    return createElement(
      'button',
      { onclick, ariaPressed },
      icon && createIcon(icon),
      label,
      hint && createElement('small', {}, hint),
    );
  };
  const panel = createPopover(button, 'menu', () =>
    getItems().map((item) => (item === 'separator' ? createElement('hr') : createItem(item))),
  );
  return panel;
}

export function openDialog(title: string, ...content: Node[]): HTMLDialogElement {
  for (const other of document.querySelectorAll('dialog')) other.close();
  const close = createIconButton(X, 'Close', () => dialog.close());
  const dialog = createElement(
    'dialog',
    { className: 'sheet', ariaLabel: title, onclose: () => dialog.remove() },
    createElement('div', { className: 'sheet-bar' }, createElement('h2', {}, title), close),
    createElement('div', { className: 'sheet-body', tabIndex: 0 }, ...content),
  );
  // A click that lands on the dialog itself is on its backdrop.
  dialog.addEventListener('click', (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
