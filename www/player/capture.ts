import type { Player } from '../../pkg/shaderglot';
import type { TranslatedShader } from '../model/project';
import type { PreviewState } from '../model/settings';

/** The running shader, with playback suspended during an export. */
export interface CaptureContext extends TranslatedShader {
  player: Player;
  state: PreviewState;
  size: [number, number];
  /** Draws the next frame, `FRAME_DURATION` later. */
  advance(): Promise<void>;
  /** Reports progress from 0 to 1. Throws if the user has canceled the export. */
  reportProgress(fraction: number): void;
}

export type CaptureTask = (subject: CaptureContext) => Promise<void>;

/** Copies the displayed frame to a 2D canvas, which every encoder can read. */
export async function captureFrame({ player, size: [width, height] }: CaptureContext): Promise<OffscreenCanvas> {
  const pixels = await player.readPixels();
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext('2d')?.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width, height), 0, 0);
  return canvas;
}
