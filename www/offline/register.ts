import { preferences } from '../ui/preferences';

/** Resolves at the first user interaction, or immediately for a returning user. */
function waitForInteraction(): Promise<unknown> {
  return new Promise((resolve) => {
    if (preferences.fetchWriters) resolve(true);
    for (const type of ['pointerdown', 'keydown', 'drop'])
      addEventListener(type, resolve, { once: true, capture: true });
  });
}

/**
 * Registers the service worker. It caches the first-load files immediately, and the rest after the first interaction.
 */
export async function registerServiceWorker(): Promise<void> {
  const interaction = waitForInteraction();
  await navigator.serviceWorker.register('service-worker.js');
  const registration = await navigator.serviceWorker.ready;
  const onDemandUrls = new Set<string>();
  // A pending release deletes the active release's cache, so its worker needs the list too.
  const reportOnDemandFiles = () => {
    const { active, waiting, installing } = registration;
    if (onDemandUrls.size > 0)
      for (const worker of [active, waiting, installing]) worker?.postMessage([...onDemandUrls]);
  };
  registration.addEventListener('updatefound', reportOnDemandFiles);
  new PerformanceObserver((resources) => {
    const entries = resources.getEntries().filter(({ name }) => /\/assets\/shaderglot-(webgl|text)/.test(name));
    for (const { name } of entries) onDemandUrls.add(name);
    if (entries.length > 0) reportOnDemandFiles();
  }).observe({ type: 'resource', buffered: true });
  await interaction;
  registration.active?.postMessage('rest');
}
