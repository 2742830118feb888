import * as shaderglot from '../../pkg/shaderglot-lite';
import { createElement } from '../ui/dom';

type Package = typeof shaderglot;

// Imported through a glob, because a development build omits the fallback.
const [importFallback] = Object.values(import.meta.glob<Package>('../../pkg/shaderglot-webgl.js'));

async function loadFallback(): Promise<Package> {
  if (!importFallback) throw new Error('This build has no WebGL2 fallback.');
  const fallback = await importFallback();
  await fallback.default();
  return fallback;
}

export interface Backend {
  player: shaderglot.Player;
  canvas: HTMLCanvasElement;
  api: 'WebGPU' | 'WebGL2';
  /** Resolves when the device is lost, or after the player is freed. */
  lost: Promise<unknown>;
}

/** A canvas cannot change its context type, so each attempt creates a new canvas. */
async function createBackend({ Player }: Package, api: Backend['api']): Promise<Backend> {
  const canvas = createElement('canvas', { role: 'img', ariaLabel: 'Rendered image' });
  // A shader from a link is untrusted, so its channel URLs are not fetched.
  const player = await Player.create(canvas, { fetchMedia: false });
  const contextLost = new Promise((resolve) => canvas.addEventListener('webglcontextlost', resolve));
  return { player, canvas, api, lost: Promise.race([player.lost, contextLost]) };
}

/** Rejects when the browser has neither WebGPU nor WebGL2. */
export async function startBackend(): Promise<Backend> {
  try {
    return await createBackend(shaderglot, 'WebGPU');
  } catch {
    return createBackend(await loadFallback(), 'WebGL2');
  }
}
