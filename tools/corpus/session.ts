// A Chromium page with the package in it, which is replaced after a crash or a timeout.
import { type Browser, chromium, type Page } from '@playwright/test';
import { args, executablePath } from '../../tests/browser/chromium.ts';
import { openPackage } from '../../tests/browser/runtime/package.ts';

const TIMEOUT_SECONDS = 60;

export class BrowserSession {
  #browser?: Browser;
  #page?: Page;

  /** Returns the result of `action`, or the error with which it failed. Throws only if the browser cannot start. */
  async run<Result>(action: (page: Page) => Promise<Result>): Promise<Result | Error> {
    const page = (this.#page ??= await this.#openPage());
    const timeout = Promise.withResolvers<never>();
    const timer = setTimeout(timeout.reject, 1000 * TIMEOUT_SECONDS, new Error(`timed out after ${TIMEOUT_SECONDS} s`));
    try {
      return await Promise.race([action(page), timeout.promise]);
    } catch (error) {
      await this.close();
      return error as Error;
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    await this.#browser?.close();
    this.#browser = this.#page = undefined;
  }

  async #openPage(): Promise<Page> {
    this.#browser = await chromium.launch({ executablePath, args });
    const { page } = await openPackage(this.#browser);
    await page.evaluate(() => shaderglot.initText());
    return page;
  }
}
