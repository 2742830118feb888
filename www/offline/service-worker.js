// Caches one release for offline use. The build prepends RELEASE and the lists FIRST_LOAD, DEFERRED and ON_DEMAND.
/* global RELEASE, FIRST_LOAD, DEFERRED, ON_DEMAND, self, caches, fetch, Request, setTimeout */

// Other sites may share this origin, and with it the caches.
const PREFIX = `shaderglot ${self.registration.scope} `;
const CACHE = PREFIX + RELEASE;
const NETWORK_TIMEOUT_MS = 3000;

async function addToCache(urls) {
  const cache = await caches.open(CACHE);
  const cachedUrls = new Set((await cache.keys()).map(({ url }) => url));
  // Only the HTML page has no content hash in its name, so only it can be stale in the HTTP cache.
  const requests = urls.map((url) => new Request(url, { cache: url === './' ? 'no-cache' : 'force-cache' }));
  await cache.addAll(requests.filter(({ url }) => !cachedUrls.has(url)));
}

const findCached = (request) => caches.match(request, { cacheName: CACHE, ignoreVary: true });

/** The file name without its content hash, which is the same in every release. */
const stripHash = (url) =>
  url
    .split('/')
    .at(-1)
    .replace(/-[\w-]{8}(?=\.\w+$)/, '');

/** Returns this release's versions of the on-demand files among `urls`, which may belong to any release. */
function findOnDemandFiles(urls) {
  const names = new Set(urls.map(stripHash));
  return ON_DEMAND.filter((file) => names.has(stripHash(file)));
}

const listOtherCaches = async () => (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);

/** Caches a complete release, including each on-demand file that an earlier release had cached. */
async function installUpdate() {
  const listRequests = async (name) => (await caches.open(name)).keys();
  const requests = (await Promise.all((await listOtherCaches()).map(listRequests))).flat();
  await addToCache([...FIRST_LOAD, ...DEFERRED, ...findOnDemandFiles(requests.map(({ url }) => url))]);
}

/**
 * Network first, so that a new release appears on the next visit. Falls back to the cache after `NETWORK_TIMEOUT_MS`.
 */
async function fetchPage(request) {
  const networkResponse = fetch(request, { cache: 'no-cache' });
  const timeout = new Promise((resolve) => setTimeout(resolve, NETWORK_TIMEOUT_MS));
  const response = await Promise.race([networkResponse.catch(() => undefined), timeout]);
  return response && response.status < 500 ? response : ((await findCached('./')) ?? networkResponse);
}

// A first install caches only files that the page has fetched. An update replaces a complete cache, so it caches all.
self.addEventListener('install', (event) =>
  event.waitUntil(self.registration.active ? installUpdate() : addToCache(FIRST_LOAD)),
);

// Activation waits until every page of the old release has closed, since such a page may still load its chunks.
self.addEventListener('activate', (event) => {
  const deleteCaches = (names) => Promise.all(names.map((name) => caches.delete(name)));
  event.waitUntil(Promise.all([listOtherCaches().then(deleteCaches), self.clients.claim()]));
});

// The message is 'rest', to cache the deferred files, or the URLs of the on-demand files that the page has loaded.
self.addEventListener('message', (event) =>
  event.waitUntil(addToCache(event.data === 'rest' ? DEFERRED : findOnDemandFiles(event.data))),
);

self.addEventListener('fetch', (event) => {
  const { request } = event;
  if (request.method !== 'GET' || !request.url.startsWith(self.registration.scope)) return;
  event.respondWith(
    request.mode === 'navigate' ? fetchPage(request) : findCached(request).then((file) => file ?? fetch(request)),
  );
});
