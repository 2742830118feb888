import type { InitInput, InitOutput } from './shaderglot-core.js';

export * from './shaderglot-core.js';

type Source = InitInput | Promise<InitInput>;

/** Loads every target but `metal` and `glsl`. By default the two `.wasm` files are found beside this one. */
export default function init(sources?: { core?: Source; spirv?: Source }): Promise<InitOutput>;

/** Like `init`, but without the `spirv` target, which is a separate module. */
export function initCore(source?: Source): Promise<InitOutput>;

/** Adds the `spirv` target. */
export function initSpirv(source?: Source): Promise<{ readonly memory: WebAssembly.Memory }>;

/** Adds the `metal` and `glsl` targets. */
export function initText(source?: Source): Promise<void>;
