// Fixtures for the page's tests: shader builders, and a page object for the playground.
import { readFile } from 'node:fs/promises';
import { deflateSync, inflateSync } from 'node:zlib';
import AxeBuilder from '@axe-core/playwright';
import { test as base, expect, type Locator, type Page } from '@playwright/test';
import type { Snapshot } from '../../../pkg/shaderglot';

export { expect };

export const OUTPUT_PANES = ['WGSL', 'HLSL', 'SPIR-V', 'Python'];

export const createRgbShader = (color: string) =>
  `void mainImage(out vec4 fragColor, in vec2 fragCoord) {\n    fragColor = vec4(${color}, 1.0);\n}\n`;

export const RED = createRgbShader('1.0, 0.0, 0.0');

export const createPass = (kind: string, code: string, channel0: object | null = null) => ({
  kind,
  code,
  channels: [channel0, null, null, null],
});

export const createFile = (name: string, code: string) => ({ ...createPass('file', code), name });

export const createChannel = (source: object) => ({ source, filter: 'linear', wrap: 'clamp', vflip: true });

/** Link fields that hide the preview, so that the software GPU compiles nothing. */
export const NO_PREVIEW = { view: { layout: { hidden: ['preview'], sizes: [], columns: false } } };

/** Three tabs, which together draw green. */
export const PASSES = [
  createPass('common', 'vec3 grass(float amount) {\n    return vec3(0.0, amount, 0.0);\n}\n'),
  createPass('bufferA', `// Paints the lawn.\n${createRgbShader('grass(1.0)')}`),
  createPass(
    'image',
    createRgbShader('texture(iChannel0, vec2(0.5)).rgb'),
    createChannel({ kind: 'pass', pass: 'bufferA' }),
  ),
];

/** Encodes a link's fragment independently of the library, so that each checks the other. */
export function encodeLink(shader: string | object[], fields: object = {}, name = 'Test'): string {
  const passes = typeof shader === 'string' ? [createPass('image', shader)] : shader;
  const snapshot = { shaderglot: 1, project: { name, passes, pasted: false }, ...fields };
  return `#v1.${deflateSync(JSON.stringify(snapshot)).toString('base64url')}`;
}

export const decodeLink = (link: string) =>
  JSON.parse(inflateSync(Buffer.from(link.split('#v1.')[1], 'base64url')).toString());

export async function expectAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual(
    [],
  );
}

export class Playground {
  readonly editor: Locator;

  constructor(readonly page: Page) {
    this.editor = page.getByRole('textbox', { name: / source$/ });
  }

  async open(...link: Parameters<typeof encodeLink>): Promise<void> {
    await this.page.goto(`./${encodeLink(...link)}`);
    await this.waitForTranslation();
  }

  async waitForTranslation(): Promise<void> {
    await this.page.waitForFunction(() => performance.getEntriesByName('translation').length > 0);
  }

  getPane = (name: string) => this.page.getByRole('region', { name, exact: true });
  getButton = (name: string) => this.page.getByRole('button', { name, exact: true });
  getTab = (name: string) => this.page.getByRole('tab', { name });
  readClipboard = () => this.page.evaluate(() => navigator.clipboard.readText());

  /** Returns the full text of an output pane. The DOM contains only the visible lines. */
  async readOutput(name: string): Promise<string> {
    return this.copyWith(this.getButton(`Copy ${name}`));
  }

  /** Clicks `button`, and returns the text that it writes to the clipboard, which it does asynchronously. */
  async copyWith(button: Locator): Promise<string> {
    await this.page.evaluate(() => navigator.clipboard.writeText(''));
    await button.click();
    let text = '';
    await expect.poll(async () => (text = await this.readClipboard())).not.toBe('');
    return text;
  }

  async paste(text: string): Promise<void> {
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.page.keyboard.press('ControlOrMeta+V');
  }

  async pasteOver(text: string): Promise<void> {
    await this.editor.press('ControlOrMeta+A');
    await this.paste(text);
  }

  /** Replaces the open tab's text as typing would, so that it stays the same shader. */
  async typeOver(text: string): Promise<void> {
    await this.editor.press('ControlOrMeta+A');
    await this.page.keyboard.insertText(text);
  }

  /** Returns a project file's contents, which include everything that the page holds of the open shader. */
  async exportSnapshot() {
    return JSON.parse((await this.download(() => this.clickMenuItem('Export', 'Project file'))).bytes.toString());
  }

  /** Returns the snapshot of each stored draft, most recently edited first. */
  readDrafts(): Promise<Snapshot[]> {
    return this.page.evaluate(async () => {
      const waitFor = <T>(request: IDBRequest<T>) =>
        new Promise<T>((resolve) => (request.onsuccess = () => resolve(request.result)));
      const request = indexedDB.open('shaderglot');
      request.onupgradeneeded = () => request.result.createObjectStore('drafts');
      const database = await waitFor(request);
      const drafts = await waitFor(database.transaction('drafts').objectStore('drafts').getAll());
      return drafts.sort((a, b) => b.saved - a.saved).map(({ snapshot }) => snapshot);
    });
  }

  async appendText(text: string): Promise<void> {
    await this.editor.press('ControlOrMeta+End');
    await this.page.keyboard.type(text);
  }

  async clickMenuItem(menu: string, item: string): Promise<void> {
    await this.getButton(menu).click();
    await this.page.getByRole('button', { name: item }).click();
  }

  /** Toggles a pane that is hidden by default. */
  async toggleOptionalPane(name: string): Promise<void> {
    await this.getButton('More panes').click();
    await this.page.locator(':popover-open').getByRole('button', { name }).click();
  }

  /** The rows of the Reflection pane's tables. */
  async readReflectionRows(): Promise<string[]> {
    const rows = this.getPane('Reflection').locator('tbody tr');
    await rows.first().waitFor();
    return rows.evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent).join(' | ')));
  }

  async dropFiles(files: Record<string, string>): Promise<void> {
    const dataTransfer = await this.page.evaluateHandle((files) => {
      const transfer = new DataTransfer();
      for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
      return transfer;
    }, files);
    await this.editor.dispatchEvent('drop', { dataTransfer });
  }

  async copyLink(): Promise<string> {
    await this.getButton('Share').click();
    await expect(this.page.getByText('Link copied')).toBeVisible();
    await this.page.keyboard.press('Escape');
    return this.readClipboard();
  }

  async download(start: () => Promise<void>): Promise<{ name: string; bytes: Buffer }> {
    if (this.page.context().browser()?.browserType().name() === 'firefox') return this.#captureDownload(start);
    const [download] = await Promise.all([this.page.waitForEvent('download'), start()]);
    return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
  }

  /** Firefox gives Playwright no event for `<a download>`, so this intercepts the link's click and reads its blob. */
  async #captureDownload(start: () => Promise<void>): Promise<{ name: string; bytes: Buffer }> {
    const capture = await this.page.evaluateHandle(() => {
      const { promise, resolve } = Promise.withResolvers<{ name: string; base64: string }>();
      HTMLAnchorElement.prototype.click = async function () {
        Reflect.deleteProperty(HTMLAnchorElement.prototype, 'click');
        resolve({ name: this.download, base64: (await (await fetch(this.href)).bytes()).toBase64() });
      };
      return { promise };
    });
    await start();
    const { name, base64 } = await capture.evaluate(({ promise }) => promise);
    return { name, bytes: Buffer.from(base64, 'base64') };
  }

  /** Returns the screen position of the first character of `text` in `pane`. */
  async locateText(pane: string, text: string): Promise<[x: number, y: number]> {
    const line = this.getPane(pane)
      .locator('.cm-line', { hasText: new RegExp(text.replace(/\W/g, '\\$&')) })
      .first();
    await expect(line).toBeInViewport();
    return line.evaluate((line, text) => {
      let offset = line.textContent.indexOf(text);
      const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
      let node = walker.nextNode() as Text;
      for (; offset >= node.length; node = walker.nextNode() as Text) offset -= node.length;
      const range = new Range();
      range.setStart(node, offset);
      range.setEnd(node, offset + 1);
      const { x, y, width, height } = range.getBoundingClientRect();
      return [x + width / 3, y + height / 2] as [number, number];
    }, text);
  }

  /** Returns the RGB color at the center of the canvas, from a screenshot. */
  async readColor(): Promise<number[]> {
    const box = await this.getPane('Preview').locator('canvas').first().boundingBox();
    if (!box) return [];
    const clip = { x: box.x + box.width / 2, y: box.y + box.height / 2, width: 1, height: 1 };
    const png = [...(await this.page.screenshot({ clip }))];
    return this.page.evaluate(async (png) => {
      const context = new OffscreenCanvas(1, 1).getContext('2d') as OffscreenCanvasRenderingContext2D;
      context.drawImage(await createImageBitmap(new Blob([new Uint8Array(png)])), 0, 0);
      return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    }, png);
  }

  async expectColor(...rgb: number[]): Promise<void> {
    await expect.poll(() => this.readColor()).toEqual(rgb);
  }
}

/** A returning user's SPIR-V pane loads without a prompt. */
function markAsReturningUser(): void {
  const key = 'shaderglot-preferences-1';
  if (location.protocol === 'http:' && !localStorage.getItem(key)) localStorage.setItem(key, '{"fetchWriters":true}');
}

/** The hash of `body {}`, the style sheet that Playwright itself inserts before each screenshot in Firefox. */
const SCREENSHOT_STYLE_HASH = 'sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA=';

/** Any uncaught error or content security policy violation fails the test. */
export const test = base.extend<{ playground: Playground; firstVisit: boolean }>({
  firstVisit: [false, { option: true }],
  playground: async ({ page, context, firstVisit }, use) => {
    if (!firstVisit) await context.addInitScript(markAsReturningUser);
    const errors: string[] = [];
    const recordError = (message: string) => message.includes(SCREENSHOT_STYLE_HASH) || errors.push(message);
    context.on('weberror', (error) => recordError(error.error().message));
    context.on('console', (line) => /Content Security Policy/.test(line.text()) && recordError(line.text()));
    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    await use(new Playground(page));
    expect(errors).toEqual([]);
  },
  // Reduced motion makes shaders start paused, which saves CPU time on the software GPU.
  contextOptions: { reducedMotion: 'reduce' },
});
