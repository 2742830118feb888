import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { preview } from 'vite';
import { encodeLink, expect, RED, test } from './playground.ts';

test.use({ serviceWorkers: 'allow' });

/** Serves a copy of the site, which a test may modify or stop. */
async function serveCopy() {
  const outDir = test.info().outputPath('site');
  cpSync('dist', outDir, { recursive: true });
  const server = await preview({ configFile: false, build: { outDir }, preview: { host: '127.0.0.1', port: 0 } });
  const rewrite = (file: string, from: RegExp, to: string) =>
    writeFileSync(`${outDir}/${file}`, readFileSync(`${outDir}/${file}`, 'utf8').replace(from, to));
  /** Gives every asset another content hash, as a new release does. */
  const replaceHashes = () => {
    const assets = readdirSync(`${outDir}/assets`);
    const rename = (name: string) =>
      name.replace(/-.(.{7}\.\w+)$/, (match, rest) => `-${match[1] === 'a' ? 'b' : 'a'}${rest}`);
    const textAssets = assets.filter((name) => /\.(js|css)$/.test(name)).map((name) => `assets/${name}`);
    for (const file of ['index.html', 'service-worker.js', ...textAssets]) {
      for (const name of assets) rewrite(file, new RegExp(RegExp.escape(name), 'g'), rename(name));
    }
    for (const name of assets) renameSync(`${outDir}/assets/${name}`, `${outDir}/assets/${rename(name)}`);
  };
  return { url: server.resolvedUrls?.local[0] ?? '', rewrite, replaceHashes, stop: () => server.close() };
}

const listCacheNames = (page: Page) => page.evaluate(() => caches.keys());
const listCachedFiles = (page: Page) =>
  page.evaluate(async () => {
    const [name] = await caches.keys();
    return name ? (await (await caches.open(name)).keys()).map(({ url }) => url) : [];
  });
const waitForServiceWorker = (page: Page) => page.waitForFunction(() => navigator.serviceWorker.controller);

test('after one visit the page works offline, examples and export too', async ({ page, playground }) => {
  const site = await serveCopy();
  await page.goto(site.url + encodeLink(RED));
  await expect.poll(() => listCachedFiles(page)).toContainEqual(expect.stringContaining('spirv'));
  expect(await listCachedFiles(page)).not.toContainEqual(expect.stringContaining('webgl'));
  await site.stop();

  await page.reload();
  await playground.expectColor(255, 0, 0);
  await playground.clickMenuItem('Examples', 'A gradient');
  await expect(playground.editor).toContainText('// A gradient');
  expect((await playground.download(() => playground.clickMenuItem('Export', 'All outputs'))).name).toBe(
    'a_gradient.zip',
  );
});

test.describe('on a first visit', () => {
  test.use({ firstVisit: true });

  test('the rest of the site is cached after the first click', async ({ page, playground }) => {
    await page.goto(`./${encodeLink(RED)}`);
    await waitForServiceWorker(page);
    expect(await listCachedFiles(page)).not.toContainEqual(expect.stringContaining('spirv'));
    await playground.editor.click();
    await expect.poll(() => listCachedFiles(page)).toContainEqual(expect.stringContaining('spirv'));
  });
});

test('without WebGPU, the fallback is also cached for offline use', async ({ page, playground }) => {
  await page.addInitScript(() => Reflect.deleteProperty(Navigator.prototype, 'gpu'));
  const site = await serveCopy();
  await page.goto(site.url + encodeLink(RED));
  await expect.poll(() => listCachedFiles(page)).toContainEqual(expect.stringMatching(/webgl.*\.wasm$/));
  await site.stop();
  await page.reload();
  await playground.expectColor(255, 0, 0);
});

test('a new release shows on the next visit, and then works offline', async ({ page, playground }) => {
  const site = await serveCopy();
  await page.goto(site.url + encodeLink(RED));
  await waitForServiceWorker(page);
  site.rewrite('index.html', /<html /, '<html data-release="next" ');
  site.rewrite('service-worker.js', /RELEASE = '\w+'/, "RELEASE = 'next'");

  await page.reload();
  await expect(page.locator('html')).toHaveAttribute('data-release', 'next');
  await expect.poll(() => page.evaluate(async () => Boolean((await navigator.serviceWorker.ready).waiting))).toBe(true);
  // The old release's cache is deleted after its last page has closed.
  await expect(async () => {
    await page.goto('about:blank');
    await page.goto(site.url + encodeLink(RED));
    expect(await listCacheNames(page)).toEqual([expect.stringMatching(/next$/)]);
  }).toPass();
  await site.stop();

  await page.reload();
  await expect(page.locator('html')).toHaveAttribute('data-release', 'next');
  await playground.expectColor(255, 0, 0);
});

test('after an update, the WebGL2 fallback still works offline', async ({ page, playground }) => {
  await page.addInitScript(() => Reflect.deleteProperty(Navigator.prototype, 'gpu'));
  const site = await serveCopy();
  await page.goto(site.url + encodeLink(RED));
  await expect.poll(() => listCachedFiles(page)).toContainEqual(expect.stringMatching(/webgl.*\.wasm$/));

  // The update is installed while no page that could report the fallback is open.
  await page.goto(`${site.url}icon.svg`);
  site.replaceHashes();
  site.rewrite('service-worker.js', /RELEASE = '\w+'/, "RELEASE = 'next'");
  await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  await expect.poll(() => page.evaluate(async () => Boolean((await navigator.serviceWorker.ready).waiting))).toBe(true);
  await site.stop();

  await expect(async () => {
    await page.goto('about:blank');
    await page.goto(site.url + encodeLink(RED));
    expect(await listCacheNames(page)).toEqual([expect.stringMatching(/next$/)]);
  }).toPass();
  await playground.expectColor(255, 0, 0);
});
