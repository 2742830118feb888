// The names and thumbnails of channel sources, and the conversion of a file to a channel.
import { Box, Boxes, Film, type IconNode, Keyboard, Layers, Mic, Music, Webcam } from 'lucide';
import { type Channel, newChannel, type Source, standInFor, standInThumbnail } from '../../pkg/shaderglot-lite';
import { PASS_KINDS } from '../model/pass-kinds';
import { createElement, createIcon } from '../ui/dom';

const DEVICE_NAMES = { keyboard: 'Keyboard', microphone: 'Microphone', webcam: 'Webcam' };

const ICONS: Record<Exclude<Source['kind'], 'texture' | 'cubemap'>, IconNode> = {
  pass: Layers,
  volume: Boxes,
  music: Music,
  video: Film,
  keyboard: Keyboard,
  microphone: Mic,
  webcam: Webcam,
};

export interface SourceDescription {
  name: string;
  /** Identifies a placeholder. */
  label?: string;
  createThumbnail(): Element;
}

const THUMBNAIL_SIZE = 64;
const thumbnailCache = new Map<string, ImageData>();

export function describeSource(source: Source): SourceDescription {
  if (source.kind === 'pass') {
    const icon = source.pass === 'cubeA' ? Box : ICONS.pass;
    return { name: PASS_KINDS[source.pass].title, createThumbnail: () => createIcon(icon) };
  }
  if (!('src' in source)) {
    return {
      name: DEVICE_NAMES[source.kind],
      label: source.kind === 'keyboard' ? undefined : 'placeholder until started',
      createThumbnail: () => createIcon(ICONS[source.kind]),
    };
  }
  if (source.src.startsWith('data:')) {
    const { kind, src } = source;
    const createThumbnail = () =>
      kind === 'texture' || kind === 'cubemap' ? createElement('img', { src, alt: '' }) : createIcon(ICONS[kind]);
    return { name: /^\d*$/.test(source.id) ? 'Embedded file' : source.id, createThumbnail };
  }
  const name = standInFor(source)?.name ?? '';
  const createThumbnail = () => {
    const pixels = thumbnailCache.get(name) ?? new ImageData(THUMBNAIL_SIZE, THUMBNAIL_SIZE);
    if (!thumbnailCache.has(name)) pixels.data.set(standInThumbnail(source, THUMBNAIL_SIZE) ?? []);
    thumbnailCache.set(name, pixels);
    const canvas = createElement('canvas', { width: THUMBNAIL_SIZE, height: THUMBNAIL_SIZE });
    canvas.getContext('2d')?.putImageData(pixels, 0, 0);
    return canvas;
  };
  return { name, label: 'placeholder', createThumbnail };
}

/** A file is embedded in the project, and is therefore copied by every translation and draft. */
const MAX_FILE_SIZE_MB = 32;

export const ACCEPTED_FILES = 'image/*,audio/*,video/*,.bin';

/** An image with a 6:1 or 1:6 aspect ratio becomes a cubemap. Rejects with a user-facing message. */
export async function createChannelFromFile(file: File): Promise<Channel> {
  if (file.size > MAX_FILE_SIZE_MB * 2 ** 20) throw new Error(`${file.name} is larger than ${MAX_FILE_SIZE_MB} MB.`);
  const kind = await detectSourceKind(file);
  const src = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
  return { ...newChannel({ kind, id: '', src: '' }), source: { kind, id: file.name, src } };
}

async function detectSourceKind(file: File): Promise<Extract<Source, { src: string }>['kind']> {
  if (file.type.startsWith('audio/')) return 'music';
  if (file.type.startsWith('video/')) return 'video';
  if (file.name.endsWith('.bin')) return 'volume';
  const image = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not an image, audio, video or .bin volume file that this browser can read.`);
  });
  return image.width === 6 * image.height || image.height === 6 * image.width ? 'cubemap' : 'texture';
}
