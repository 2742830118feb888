// A document's translation options and view state. Changing them is not an edit, and never starts a draft.
import type { Playback, Snapshot } from '../../pkg/shaderglot';

export type Settings = Pick<Snapshot, 'options' | 'view'>;

/** The stored preview settings, with defaults applied. */
export type PreviewState = Playback & Required<Pick<Playback, 'time' | 'paused' | 'pass' | 'uniforms'>>;

const MAX_RESOLUTION = 4096;

/** `playback` may come from an untrusted link, so each value that is out of range is replaced by its default. */
export function toPreviewState(playback: Playback = {}): PreviewState {
  const { time = 0, paused = false, pass = 'image', resolution, mouse, uniforms = {}, pipeline } = playback;
  return {
    time: Number.isFinite(time) ? Math.max(time, 0) : 0,
    paused,
    resolution: resolution?.every((size) => size <= MAX_RESOLUTION) ? resolution : undefined,
    mouse: mouse?.every(Number.isFinite) ? mouse : undefined,
    pass,
    uniforms: Object.fromEntries(Object.entries(uniforms).filter(([, value]) => value.every(Number.isFinite))),
    pipeline,
  };
}

const KEY_PREFIX = 'shaderglot-settings ';

/** Stores the settings of one history entry of this browser tab, so that a reload restores them. */
export function writeSessionSettings(entryKey: string, settings: Settings): void {
  try {
    sessionStorage.setItem(KEY_PREFIX + entryKey, JSON.stringify({ time: Date.now(), settings }));
  } catch {
    // Blocked storage is reported at the first edit.
  }
}

/** Returns the stored settings unless they are older than `minTime`, in milliseconds since 1970. */
export function readSessionSettings(entryKey: string, minTime = 0): Settings | undefined {
  try {
    const json = sessionStorage.getItem(KEY_PREFIX + entryKey);
    const record = json ? (JSON.parse(json) as { time: number; settings: Settings }) : undefined;
    return record && record.time >= minTime ? record.settings : undefined;
  } catch {
    return undefined;
  }
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Three-way merge: returns `target` with each field that differs between `before` and `after` set as in `after`. */
export function mergeChanges<Value>(target: Value, before: unknown, after: unknown): Value {
  if (JSON.stringify(before) === JSON.stringify(after)) return target;
  if (!isRecord(target) || !isRecord(before) || !isRecord(after)) return after as Value;
  const keys = Object.keys({ ...before, ...after });
  return {
    ...target,
    ...Object.fromEntries(keys.map((key) => [key, mergeChanges(target[key], before[key], after[key])])),
  };
}
