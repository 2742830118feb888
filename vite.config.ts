import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig, type Plugin } from 'vite';
import { DEFAULT_EXAMPLE } from './www/gallery/examples.ts';

const PUBLIC_DIRECTORY = 'www/public';

/** Forbids inline scripts and styles, and other origins. Uploaded media use `data:` and `blob:` URLs. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "style-src 'self'",
  "font-src 'self'",
  "worker-src 'self'",
  "img-src 'self' data: blob:",
  "media-src 'self' data: blob:",
  "connect-src 'self' data: blob:",
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

/**
 * Adds the policy and a preload of the WebAssembly module. The development server's inline styles would violate the
 * policy.
 */
const headPlugin: Plugin = {
  name: 'head',
  apply: 'build',
  transformIndexHtml: {
    order: 'post',
    handler(html, { bundle = {} }) {
      const wasm = Object.keys(bundle).find((file) => /shaderglot-lite_bg-[^/]*\.wasm$/.test(file));
      const tags = [
        `<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}" />`,
        `<link rel="preload" href="./${wasm}" as="fetch" crossorigin />`,
      ];
      return html.replace('<title>', `${tags.join('\n    ')}\n    <title>`);
    },
  },
};

/** The assets that a first visit fetches without any interaction. */
const FIRST_LOAD = new RegExp(
  `^assets/(index|translator|shaderglot-lite_bg|jetbrains|${DEFAULT_EXAMPLE})-.*(?<!webp)$`,
);

/** The assets that are cached for offline use only after the page has loaded them. */
const ON_DEMAND = /webgl|shaderglot-text_bg/;

/** Writes the service worker, with the lists of this release's files. Their names hold hashes of their contents. */
const serviceWorkerPlugin: Plugin = {
  name: 'service-worker',
  apply: 'build',
  enforce: 'post',
  generateBundle(_options, bundle) {
    const built = Object.keys(bundle).sort();
    const firstLoad = ['./', ...readdirSync(PUBLIC_DIRECTORY), ...built.filter((file) => FIRST_LOAD.test(file))];
    const deferred = built.filter((file) => !FIRST_LOAD.test(file) && !ON_DEMAND.test(file) && file !== 'index.html');
    const onDemand = built.filter((file) => ON_DEMAND.test(file));
    const release = createHash('sha256').update(
      built.join() + CONTENT_SECURITY_POLICY + readFileSync('index.html', 'utf8'),
    );
    const source = [
      `const RELEASE = '${release.digest('hex').slice(0, 12)}';`,
      `const FIRST_LOAD = ${JSON.stringify(firstLoad)};`,
      `const DEFERRED = ${JSON.stringify(deferred)};`,
      `const ON_DEMAND = ${JSON.stringify(onDemand)};`,
      readFileSync('www/offline/service-worker.js', 'utf8'),
    ].join('\n');
    this.emitFile({ type: 'asset', fileName: 'service-worker.js', source });
  },
};

export default defineConfig({
  // Relative URLs let the site work from any subpath.
  base: './',
  publicDir: PUBLIC_DIRECTORY,
  plugins: [headPlugin, serviceWorkerPlugin],
  worker: { format: 'es', rolldownOptions: { output: { entryFileNames: 'assets/translator-[hash].js' } } },
  build: {
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    // The themes use light-dark(), which must not be transpiled.
    cssTarget: ['chrome123', 'firefox128', 'safari17.5'],
  },
  server: { host: '127.0.0.1', watch: { ignored: ['**/target/**'] } },
  optimizeDeps: { entries: ['index.html'] },
});
