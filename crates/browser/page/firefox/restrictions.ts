// Firefox can neither show nor hold what service workers and shared workers send. So while all requests have to come by,
// the app gets none, as in a browser that has switched them off.
export {};

declare const holdsWrites: boolean;

if ('ServiceWorkerContainer' in globalThis) {
  ServiceWorkerContainer.prototype.register = (): Promise<never> => new Promise(() => undefined);
}
if (holdsWrites) {
  for (const name of ['SharedWorker', 'WebTransport']) Reflect.deleteProperty(globalThis, name);
  // Nor can it hold what a tab sends as it is closed.
  for (const type of ['pagehide', 'unload', 'visibilitychange']) {
    addEventListener(type, (event) => event.stopImmediatePropagation(), true);
  }
}
