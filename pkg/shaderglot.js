// The package's entry point. It links the WebAssembly modules, and locates their files in a browser, a bundle or Node.
/* global URL */
import loadCore, { useSpirvWriter, useTextWriter } from './shaderglot-core.js';
import loadSpirv, { writeSpirv } from './shaderglot-spirv.js';
import loadText, { writeText } from './shaderglot-text.js';

export * from './shaderglot-core.js';

/** Node cannot fetch `file:` URLs. `node:fs` is resolved at run time so that bundlers ignore it. */
function readIfLocal(url) {
  return url.protocol === 'file:' ? (globalThis.process?.getBuiltinModule?.('node:fs').readFileSync(url) ?? url) : url;
}

export function initCore(source) {
  return loadCore({ module_or_path: source ?? readIfLocal(new URL('shaderglot-core_bg.wasm', import.meta.url)) });
}

export async function initSpirv(source) {
  const exports = await loadSpirv({
    module_or_path: source ?? readIfLocal(new URL('shaderglot-spirv_bg.wasm', import.meta.url)),
  });
  await initCore();
  useSpirvWriter(writeSpirv);
  return exports;
}

export async function initText(source) {
  await loadText({ module_or_path: source ?? readIfLocal(new URL('shaderglot-text_bg.wasm', import.meta.url)) });
  await initCore();
  useTextWriter(writeText);
}

export default async function init(sources = {}) {
  const unknown = Object.keys(sources).find((name) => name !== 'core' && name !== 'spirv');
  if (unknown !== undefined || Object.prototype.toString.call(sources) !== '[object Object]') {
    const actual =
      typeof sources === 'object' && unknown ? `has the unknown field \`${unknown}\`` : 'is not such an object';
    throw new TypeError(`\`init\` takes \`{ core, spirv }\`, but its argument ${actual}.`);
  }
  const [core] = await Promise.all([initCore(sources.core), initSpirv(sources.spirv)]);
  return core;
}
