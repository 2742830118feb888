import '../styles/theme.css';
import '../styles/controls.css';
import '../styles/layout.css';
import '../styles/panes.css';
import '../styles/overlays.css';
import init from '../../pkg/shaderglot-lite';
import wasmUrl from '../../pkg/shaderglot-lite_bg.wasm?url';
import { registerServiceWorker } from '../offline/register';
import { applyPreferences } from '../ui/preferences';
import { toastContainer } from '../ui/toasts';
import { Translator } from '../worker/translator';
import { createEmbedHeader, createMainHeader } from './header';
import { acceptDropsAndPastes } from './open-dialog';
import { Playground } from './playground';

async function startApp(): Promise<void> {
  const isEmbedded = new URLSearchParams(location.search).has('embed');
  document.body.classList.toggle('embedded', isEmbedded);

  // The module is compiled once and shared by this thread and every worker.
  const module = await WebAssembly.compileStreaming(fetch(wasmUrl));
  await init({ module_or_path: module });

  const playground = new Playground(new Translator(module), isEmbedded);
  const header = isEmbedded ? createEmbedHeader(playground) : createMainHeader(playground);
  await playground.library.restore();
  document.body.replaceChildren(header, playground.workspace.element, toastContainer);
  if (isEmbedded) return;

  acceptDropsAndPastes(playground.importer);
  // The page works without a service worker, so a failure is only logged.
  if (import.meta.env.PROD) registerServiceWorker().catch(console.warn);
}

applyPreferences();
startApp().catch((error: unknown) => {
  document.querySelector('.loading')?.replaceChildren(`Shaderglot could not start. ${String(error)}`);
  throw error;
});
