import { defineConfig } from '@playwright/test';
import { args, executablePath } from './tests/browser/chromium.ts';
import { firefoxOptions } from './tests/browser/firefox.ts';

// Workers inherit the environment, so every process of one run agrees on the port, and two runs do not collide.
process.env.SITE_PORT ??= String(20000 + (process.pid % 10000));
const baseURL = `http://127.0.0.1:${process.env.SITE_PORT}/some/path/`;

export default defineConfig({
  projects: [
    { name: 'tests', testDir: 'tests/browser' },
    {
      name: 'firefox',
      testDir: 'tests/browser',
      testMatch: ['page/{paste,drafts,editor}.spec.ts', 'runtime/{preview,video}.spec.ts'],
      // These tests need the Chrome DevTools Protocol, Chromium's fake audio devices, or WebGL2 without a display.
      grepInvert: /@chromium/,
      use: firefoxOptions,
    },
    { name: 'bench', testDir: 'benches/page', timeout: 300_000 },
    { name: 'screenshots', testDir: 'docs/images', timeout: 600_000 },
  ],
  outputDir: 'target/browser-results',
  workers: 1,
  // The software GPU may share two cores with a compiler. Only a failing test waits this long.
  timeout: 180_000,
  expect: { timeout: 40_000 },
  forbidOnly: true,
  // The report lists a test that passes only on its retry as flaky.
  retries: 1,
  reporter: 'list',
  use: {
    baseURL,
    viewport: { width: 1600, height: 900 },
    serviceWorkers: 'block',
    launchOptions: { executablePath, args },
  },
  // The tests run against the built site, served from a sub-path.
  webServer: {
    command: `vite build && vite preview --base /some/path/ --port ${process.env.SITE_PORT} --strictPort`,
    url: baseURL,
    timeout: 180_000,
    // A server that is killed leaves its lock, and the next run then refuses to start.
    gracefulShutdown: { signal: 'SIGTERM', timeout: 5000 },
  },
});
