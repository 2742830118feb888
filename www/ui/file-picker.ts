import { createElement } from './dom';
import { showError } from './toasts';

/** Opens the browser's file picker. `onChoose` is not called if the user cancels. */
export function chooseFiles(onChoose: (files: File[]) => Promise<void>): void {
  const picker = createElement('input', { type: 'file', multiple: true });
  picker.onchange = () => picker.files?.length && onChoose([...picker.files]).catch(showError);
  picker.click();
}
