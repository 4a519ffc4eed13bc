// The service worker, which keeps the site for use offline. The compiler is kept once it has been used.

interface Lasting extends Event {
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
  request: Request;
}

const scope = self as unknown as {
  /** `offline.js` sets it. */
  VERSION: string;
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(name: string, listener: (event: Lasting) => void): void;
};
const top = scope.registration.scope;
/** Several sites may share one host. */
const family = `cellsim ${top} `;
const own = family + scope.VERSION;

async function install(): Promise<void> {
  const { files }: { files: string[] } = await (await fetch("site.json", { cache: "no-cache" })).json();
  const paths = ["./", "site.json", ...files.filter((path) => !path.startsWith("compiler/"))];
  const request = (path: string) => new Request(path.split("/").map(encodeURIComponent).join("/"), { cache: "no-cache" });
  await (await caches.open(own)).addAll(paths.map(request));
  await scope.skipWaiting();
}

async function activate(): Promise<void> {
  const stale = (await caches.keys()).filter((name) => name.startsWith(family) && name !== own);
  await Promise.all(stale.map((name) => caches.delete(name)));
  await scope.clients.claim();
}

async function respond(request: Request): Promise<Response> {
  const [cache, url] = [await caches.open(own), request.url.split(/[?#]/)[0]];
  const kept = await cache.match(url === `${top}index.html` ? top : url);
  if (kept) return kept;
  if (!url.startsWith(`${top}compiler/`)) return fetch(request);
  const response = await fetch(url, { cache: "no-cache" });
  // A full disk only means that the compiler needs the network next time.
  if (response.ok) cache.put(url, response.clone()).catch(() => {});
  return response;
}

scope.addEventListener("install", (event) => event.waitUntil(install()));
scope.addEventListener("activate", (event) => event.waitUntil(activate()));
scope.addEventListener("fetch", (event) => {
  if (event.request.method === "GET" && event.request.url.startsWith(top)) event.respondWith(respond(event.request));
});
