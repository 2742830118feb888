import coreUrl from '../../pkg/shaderglot-core_bg.wasm?url';
import { canTranslate, type Options, type Target } from '../../pkg/shaderglot-lite';
import spirvUrl from '../../pkg/shaderglot-spirv_bg.wasm?url';
import textUrl from '../../pkg/shaderglot-text_bg.wasm?url';
import type { Calls, ModuleName, WorkerRequest, WorkerResponse } from './worker';

/** The modules that are loaded on demand. */
type LazyModuleName = Exclude<ModuleName, 'lite'>;

const LAZY_MODULES: Record<LazyModuleName, { url: string; title: string }> = {
  core: { url: coreUrl, title: 'The full translator' },
  spirv: { url: spirvUrl, title: 'The SPIR-V backend' },
  text: { url: textUrl, title: 'The Metal and GLSL backend' },
};

/** The targets whose backends are in separate modules. They use naga, and are slower than the others. */
export const BACKEND_MODULES: Partial<Record<Target, LazyModuleName>> = { spirv: 'spirv', metal: 'text', glsl: 'text' };

/** The time limit of one call. */
const TIMEOUT_SECONDS = 10;

interface PendingCall {
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/** Runs the library's calls in a worker, in order. A worker that hangs or crashes is replaced. */
export class Translator {
  #worker?: Worker;
  readonly #pendingCalls: PendingCall[] = [];
  #timer?: number;
  readonly #modules = new Map<ModuleName, WebAssembly.Module>();
  readonly #loading = new Map<LazyModuleName, Promise<void>>();

  constructor(lite: WebAssembly.Module) {
    this.#modules.set('lite', lite);
  }

  isTargetLoaded(target: Target): boolean {
    return this.#modules.has(BACKEND_MODULES[target] ?? 'lite');
  }

  /** Loads the module that `target` requires, if any. */
  async loadTarget(target: Target): Promise<void> {
    if (BACKEND_MODULES[target]) await this.loadModule(BACKEND_MODULES[target]);
  }

  /** Loads a module once. A failed load is retried by the next call. */
  loadModule(name: LazyModuleName): Promise<void> {
    const loading = this.#loading.get(name) ?? this.#fetchModule(name);
    this.#loading.set(name, loading);
    return loading;
  }

  async #fetchModule(part: LazyModuleName): Promise<void> {
    const { url, title } = LAZY_MODULES[part];
    const module = await WebAssembly.compileStreaming(fetch(url)).catch(() => {
      this.#loading.delete(part);
      throw new Error(`${title} did not load. Check your connection, then try again.`);
    });
    this.#modules.set(part, module);
    this.#worker?.postMessage({ part, module } satisfies WorkerRequest);
  }

  async call<Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>): Promise<ReturnType<Calls[Name]>> {
    const options = name === 'translateProject' ? (args[1] as Options) : undefined;
    if (!this.#modules.has('core') && !canTranslate(args[0], options)) await this.loadModule('core');
    return new Promise((resolve, reject) => {
      if (this.#pendingCalls.push({ resolve: resolve as PendingCall['resolve'], reject }) === 1) this.#resetTimeout();
      (this.#worker ??= this.#startWorker()).postMessage({ name, args } satisfies WorkerRequest);
    });
  }

  #startWorker(): Worker {
    const worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
    for (const [part, module] of this.#modules) worker.postMessage({ part, module } satisfies WorkerRequest);
    worker.onerror = () =>
      this.#abortCalls('The translator did not start. Check your connection, then edit to try again.');
    worker.onmessage = ({ data }: MessageEvent<WorkerResponse>) => {
      if ('error' in data) return this.#abortCalls(`Internal error in Shaderglot: ${data.error}`);
      this.#pendingCalls.shift()?.resolve(data.value);
      this.#resetTimeout();
    };
    return worker;
  }

  /** Starts the timeout of the oldest pending call. */
  #resetTimeout(): void {
    clearTimeout(this.#timer);
    if (this.#pendingCalls.length === 0) return;
    const message = `The translation was stopped after ${TIMEOUT_SECONDS} seconds. It runs again when you edit.`;
    this.#timer = setTimeout(() => this.#abortCalls(message), TIMEOUT_SECONDS * 1000);
  }

  #abortCalls(message: string): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const { reject } of this.#pendingCalls.splice(0)) reject(new Error(message));
    this.#resetTimeout();
  }
}
