// A blank page that has loaded the built package, and builders for test projects.
import { crc32, deflateSync } from 'node:zlib';
import { type Browser, expect, type Page } from '@playwright/test';
import type * as Package from '../../../pkg/shaderglot';
import type { Channel, Pass, Project, Source } from '../../../pkg/shaderglot';

declare global {
  /** The package, in a page from `openPackage`. */
  const shaderglot: typeof Package;
  /** Creates a player of `width` × `height` pixels through `preview`. */
  function createPlayer(project: Project | string, width: number, height: number): Promise<Package.Player>;
}

export const DEVICES = ['WebGPU', 'WebGPU without float32-filterable', 'the WebGL2 fallback'] as const;

export interface PackagePage {
  page: Page;
  /** Fails on any error that the page or the GPU has reported since the last call. */
  expectNoErrors(): void;
}

/** Serves `directory` through request interception, and returns its URL, which is HTTPS to get a secure context. */
export async function serveDirectory(page: Page, directory: string): Promise<string> {
  await page.route('https://package.test/**', (route) => {
    const { pathname } = new URL(route.request().url());
    return route.fulfill(
      pathname === '/' ? { contentType: 'text/html', body: '<!doctype html>' } : { path: directory + pathname },
    );
  });
  return 'https://package.test/';
}

export async function openPackage(browser: Browser, device: (typeof DEVICES)[number] = 'WebGPU'): Promise<PackagePage> {
  const page = await browser.newPage();
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on(
    'console',
    (line) => (line.type() === 'error' || /GL_INVALID|INVALID_/.test(line.text())) && errors.push(line.text()),
  );
  await page.goto(await serveDirectory(page, 'pkg'));
  await page.evaluate(async (device) => {
    if (device.includes('without')) {
      const features = Object.getOwnPropertyDescriptor(GPUAdapter.prototype, 'features')?.get;
      Object.defineProperty(GPUAdapter.prototype, 'features', {
        get() {
          return new Set([...(features?.call(this) ?? [])].filter((name) => name !== 'float32-filterable'));
        },
      });
    }
    const shaderglot = await import(device.includes('WebGL2') ? '/shaderglot-webgl.js' : '/shaderglot.js');
    await shaderglot.default();
    const createPlayer = (project: Project | string, width: number, height: number) => {
      const canvas = Object.assign(document.createElement('canvas'), { width, height });
      document.body.replaceChildren(canvas);
      return shaderglot.preview(canvas, typeof project === 'string' ? project : shaderglot.exportJson(project));
    };
    Object.assign(globalThis, { shaderglot, createPlayer });
  }, device);
  return { page, expectNoErrors: () => expect(errors.splice(0)).toEqual([]) };
}

export function encodePng(width: number, height: number, getTexel: (x: number, y: number) => number[]): Buffer {
  const encodeUint32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer).reverse();
  const encodeChunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([encodeUint32(data.length), body, encodeUint32(crc32(body))]);
  };
  const rows = Array.from({ length: height }, (_, y) => [
    0,
    ...Array.from({ length: width }, (_, x) => getTexel(x, y)).flat(),
  ]);
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    encodeChunk('IHDR', Buffer.concat([encodeUint32(width), encodeUint32(height), Buffer.of(8, 6, 0, 0, 0)])),
    encodeChunk('IDAT', deflateSync(Buffer.from(rows.flat()))),
    encodeChunk('IEND', Buffer.of()),
  ]);
}

export const embedFile = (type: string, file: Buffer) => ({
  id: 'file',
  src: `data:${type};base64,${file.toString('base64')}`,
});

/** All edges, faces and components differ, so that any flip or swap is detected. */
export const MEDIA_SOURCES: Record<string, Source> = {
  picture: {
    kind: 'texture',
    ...embedFile(
      'image/png',
      encodePng(32, 16, (x, y) => [8 * x, 16 * y, ((x >> 2) % 2) ^ ((y >> 2) % 2) ? 220 : 30, 255 - 5 * x - 4 * y]),
    ),
  },
  cubemap: {
    kind: 'cubemap',
    ...embedFile(
      'image/png',
      encodePng(96, 16, (x, y) => [16 * (x % 16), 16 * y, 50 * (x >> 4), 255]),
    ),
  },
  volume: {
    kind: 'volume',
    ...embedFile(
      'application/octet-stream',
      Buffer.concat([
        Buffer.from('BIN\n'),
        Buffer.from(Uint32Array.of(8, 8, 8, 4).buffer),
        Buffer.from(
          Array.from({ length: 512 }, (_, i) => [32 * (i % 8), 32 * ((i >> 3) % 8), 32 * (i >> 6), 255]).flat(),
        ),
      ]),
    ),
  },
};

export const createChannel = (source: Source, sampler: Partial<Channel> = {}): Channel => ({
  source,
  filter: 'nearest',
  wrap: 'clamp',
  vflip: false,
  ...sampler,
});

export const createTab = (kind: Pass['kind'], code: string, ...[a, b, c, d]: (Channel | undefined)[]): Pass => ({
  kind,
  code,
  channels: [a, b, c, d],
});

export const createProject = (...passes: Pass[]): Project => ({ name: 'Test', passes, pasted: false });

/** An Image or buffer tab whose color is one expression. */
export const createShader = (color: string) => `void mainImage(out vec4 color, in vec2 at) { color = ${color}; }`;

/** Reads the format of tests/fixtures/shadertoy/README.md. */
export function parseShaderFile(text: string): Project {
  const parseTab = (code: string) => {
    const channels = [];
    for (const [, index, name, filter, wrap, flip] of code.matchAll(
      /^\/\/ iChannel(\d): (\w+) (\w+) (\w+)( flip)?$/gm,
    )) {
      channels[Number(index)] = {
        source: MEDIA_SOURCES[name] ?? { kind: 'pass', pass: name },
        filter,
        wrap,
        vflip: Boolean(flip),
      } as Channel;
    }
    return createTab((/^\/\/ tab: (\w+)/.exec(code)?.[1] ?? 'image') as Pass['kind'], code, ...channels);
  };
  return createProject(...text.split(/^(?=\/\/ tab: )/m).map(parseTab));
}
