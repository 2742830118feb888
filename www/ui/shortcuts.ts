import { createElement } from './dom';
import { openDialog } from './overlays';

/**
 * `Mod` is Command on a Mac and Ctrl elsewhere. CodeMirror handles a shortcut without `run`; it is listed in the help
 * only.
 */
export interface Shortcut {
  keys: string;
  label: string;
  run?: () => void;
}

const isMac = /Mac|iPhone|iPad/.test(navigator.userAgent);

const resolveModifier = (keys: string) => keys.replace('Mod', isMac ? '⌘' : 'Ctrl');

function formatKeys({ ctrlKey, metaKey, altKey, shiftKey, key, code }: KeyboardEvent): string {
  // Latin letters match by `key`, which follows the keyboard layout. All other keys match by the physical `code`.
  const name = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.replace(/^(Key|Digit|Numpad|Arrow)/, '');
  return [ctrlKey && 'Ctrl', metaKey && '⌘', altKey && 'Alt', shiftKey && 'Shift', name].filter(Boolean).join('+');
}

export function registerShortcuts(shortcuts: Shortcut[]): void {
  const listener = (event: KeyboardEvent) => {
    // Handled in the capture phase, so that the focused editor does not also act on the key.
    const run = event.code && shortcuts.find(({ keys }) => resolveModifier(keys) === formatKeys(event))?.run;
    if (!run) return;
    event.preventDefault();
    event.stopPropagation();
    run();
  };
  addEventListener('keydown', listener, { capture: true });
}

const TIPS = [
  [
    'Paste',
    'Paste Shadertoy code, GLSL, HLSL or ReShade FX over the source, or drop files or Shadertoy JSON anywhere.',
  ],
  ['Hover', 'Hover over code in any pane to highlight the corresponding code in the others.'],
  ['Notes', 'A dot beside a line marks a note on why the translation differs there.'],
  ['Drag', 'Click a number and drag its handle, or drag the number with Alt held.'],
  ['Probe', 'Select an expression and press Probe to display its value as the image. Click a pixel for its values.'],
] as const;

export function showHelp(shortcuts: Shortcut[]): void {
  const tips = TIPS.flatMap(([name, tip]) => [createElement('dt', {}, name), createElement('dd', {}, tip)]);
  const rows = shortcuts.map(({ keys, label }) => {
    const keyNames = resolveModifier(keys).replace('Period', '.').replace('Comma', ',').split('+');
    return createElement(
      'li',
      {},
      label,
      createElement('span', {}, ...keyNames.map((keyName) => createElement('kbd', {}, keyName))),
    );
  });
  openDialog(
    'Help',
    createElement('dl', { className: 'tips' }, ...tips),
    createElement('h3', {}, 'Keyboard'),
    createElement('ul', { className: 'shortcuts' }, ...rows),
  );
}
