import { X } from 'lucide';
import { getErrorMessage } from '../model/errors';
import { createElement, createIconButton, formatMessage } from './dom';

const DURATION_MS = 3000;
const DURATION_WITH_ACTION_MS = 15_000;

export const toastContainer = createElement('div', { className: 'toasts', role: 'status' });

interface ToastOptions {
  /** An error toast has no timeout. */
  isError?: boolean;
  action?: [label: string, run: () => void];
}

/** Shows `message`, replacing any toast with the same text, and returns the element. */
export function showToast(message: string, { isError = false, action }: ToastOptions = {}): HTMLElement {
  const node = createElement(
    'div',
    { className: isError ? 'toast error' : 'toast' },
    createElement('p', {}, ...formatMessage(message)),
  );
  const dismiss = () => node.remove();
  if (action) {
    const [label, run] = action;
    const button = createElement('button', { className: 'outlined', onclick: run }, label);
    button.addEventListener('click', dismiss);
    node.append(button);
  }
  node.append(createIconButton(X, 'Dismiss', dismiss));
  for (const other of [...toastContainer.children]) if (other.textContent === node.textContent) other.remove();
  toastContainer.append(node);
  if (!isError) setTimeout(dismiss, action ? DURATION_WITH_ACTION_MS : DURATION_MS);
  return node;
}

export function showError(error: unknown): void {
  showToast(getErrorMessage(error), { isError: true });
}
