import type { Layout } from '../../pkg/shaderglot';

/** Per-browser settings. The property names are a stored format. Storage failures are not reported. */
interface Preferences {
  theme?: 'light' | 'dark';
  largeType?: boolean;
  wrap?: boolean;
  layout?: Layout;
  /** Whether visible panes load their backend modules without a prompt. The first edit or request sets it. */
  fetchWriters?: boolean;
}

const STORAGE_KEY = 'shaderglot-preferences-1';

function readPreferences(): Preferences {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY) ?? '{}') as Preferences;
  } catch {
    return {};
  }
}

export const preferences = readPreferences();

export function updatePreferences(changes: Preferences): void {
  Object.assign(preferences, changes);
  applyPreferences();
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify({ ...readPreferences(), ...changes }));
  } catch {
    // The changes still apply until the page closes.
  }
}

export function applyPreferences(): void {
  const root = document.documentElement;
  root.dataset.theme = preferences.theme ?? 'system';
  root.toggleAttribute('data-large', preferences.largeType ?? false);
  root.toggleAttribute('data-wrap', preferences.wrap ?? false);
}

export function isDarkTheme(): boolean {
  return preferences.theme ? preferences.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
}
