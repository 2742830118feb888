import * as lite from '../../pkg/shaderglot-lite';

export type Calls = Pick<
  typeof lite,
  'translateProject' | 'attachFiles' | 'findUnlinkedVertexTab' | 'describe' | 'completions'
>;

/** The WebAssembly modules. `core` replaces `lite`, and `spirv` and `text` add backends to either. */
export type ModuleName = 'lite' | 'core' | 'spirv' | 'text';

/** The page compiles each module once, and sends it before the first request that needs it. */
export type WorkerRequest = { part: ModuleName; module: WebAssembly.Module } | { name: keyof Calls; args: unknown[] };

export type WorkerResponse = { value: unknown } | { error: string };

let translator: Calls & Pick<typeof lite, 'useSpirvWriter' | 'useTextWriter'> = lite;
let spirv: typeof import('../../pkg/shaderglot-spirv') | undefined;
let text: typeof import('../../pkg/shaderglot-text') | undefined;

async function initModule<
  Bindings extends { default(source: { module_or_path: WebAssembly.Module }): Promise<unknown> },
>(bindings: Bindings, module: WebAssembly.Module): Promise<Bindings> {
  await bindings.default({ module_or_path: module });
  return bindings;
}

async function installModule(part: ModuleName, module: WebAssembly.Module): Promise<void> {
  if (part === 'lite') await initModule(lite, module);
  if (part === 'core') translator = await initModule(await import('../../pkg/shaderglot-core'), module);
  if (part === 'spirv') spirv = await initModule(await import('../../pkg/shaderglot-spirv'), module);
  if (part === 'text') text = await initModule(await import('../../pkg/shaderglot-text'), module);
  if (spirv) translator.useSpirvWriter(spirv.writeSpirv);
  if (text) translator.useTextWriter(text.writeText);
}

function handleRequest(name: keyof Calls, args: unknown[]): WorkerResponse {
  try {
    return { value: Reflect.apply(translator[name], undefined, args) };
  } catch (error) {
    return { error: String(error) };
  }
}

let queue = Promise.resolve();

onmessage = ({ data }: MessageEvent<WorkerRequest>) => {
  const handleMessage = () =>
    'part' in data ? installModule(data.part, data.module) : postMessage(handleRequest(data.name, data.args));
  queue = queue.then(handleMessage).catch(reportError);
};
