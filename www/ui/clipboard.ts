import { showToast } from './toasts';

/** Writes `text` to the clipboard. Returns false if the browser denies access. */
export async function tryCopyText(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

export async function copyText(text: string, description: string): Promise<void> {
  if (await tryCopyText(text)) showToast(`${description} copied.`);
  else showToast('The browser blocked the clipboard. Select the text and copy it yourself.', { isError: true });
}
