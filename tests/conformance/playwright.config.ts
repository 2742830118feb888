import { defineConfig } from '@playwright/test';
import { args, executablePath } from '../browser/chromium.ts';

export default defineConfig({
  outputDir: '../../target/conformance-results',
  workers: 1,
  timeout: 600_000,
  reporter: 'list',
  use: { launchOptions: { executablePath, args } },
});
