import { spawnSync } from 'node:child_process';
import type { PlaywrightWorkerOptions } from '@playwright/test';

function findExecutable(): string {
  const [path] = spawnSync('which', ['firefox', 'firefox-esr'], { encoding: 'utf8' }).stdout.split('\n');
  // Without a match, the launch fails and names this path. Runs that select only Chromium are unaffected.
  return path || 'firefox (install it, or set FIREFOX)';
}

/** The system's Firefox, or the one that `FIREFOX` names, driven over WebDriver BiDi. */
export const firefoxOptions: Partial<PlaywrightWorkerOptions> = {
  browserName: 'firefox',
  channel: 'moz-firefox',
  launchOptions: {
    executablePath: process.env.FIREFOX ?? findExecutable(),
    firefoxUserPrefs: {
      // WebGPU on Mesa's software Vulkan driver.
      'dom.webgpu.enabled': true,
      'gfx.webgpu.ignore-blocklist': true,
      // BiDi has no equivalent of the `reducedMotion` option or of the clipboard and camera permissions.
      'ui.prefersReducedMotion': 1,
      'dom.events.testing.asyncClipboard': true,
      'media.navigator.streams.fake': true,
      'media.navigator.permission.disabled': true,
    },
  },
};
