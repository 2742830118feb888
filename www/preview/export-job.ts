import { getErrorMessage } from '../model/errors';
import type { CaptureContext, CaptureTask } from '../player/capture';
import { createElement } from '../ui/dom';
import { showToast } from '../ui/toasts';
import type { Viewport } from './viewport';

/** One run of an export, with a progress bar and a Cancel button over the viewport. */
export class ExportJob {
  readonly #controller = new AbortController();

  cancel(): void {
    this.#controller.abort();
  }

  /** Never rejects: an error is shown as a toast. */
  async run(task: CaptureTask, viewport: Viewport, context: Omit<CaptureContext, 'reportProgress'>): Promise<void> {
    const { signal } = this.#controller;
    const progressBar = createElement('progress', { ariaLabel: 'Saving' });
    const cancelButton = createElement('button', { className: 'outlined', onclick: () => this.cancel() }, 'Cancel');
    viewport.showNotice('Saving…', progressBar, cancelButton);
    const reportProgress = (fraction: number) => {
      signal.throwIfAborted();
      progressBar.value = fraction;
    };
    try {
      await task({ ...context, reportProgress });
    } catch (error) {
      if (!signal.aborted) showToast(getErrorMessage(error));
    }
    // Another notice, such as for a device loss, may have replaced this one.
    if (progressBar.isConnected) viewport.showNotice();
  }
}
