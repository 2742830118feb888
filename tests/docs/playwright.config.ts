import { defineConfig } from '@playwright/test';
import { args, executablePath } from '../browser/chromium.ts';

export default defineConfig({
  outputDir: '../../target/docs-results',
  workers: 1,
  timeout: 180_000,
  reporter: 'list',
  use: { launchOptions: { executablePath, args } },
});
