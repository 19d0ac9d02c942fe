// Reports each change to local storage and IndexedDB, and can have some of them come to nothing.
import { report } from './report';

let lostKeys: RegExp | undefined;

export function loseStorage(key: string | null): void {
  const parts = key?.split('*').map((part) => part.replace(/[^\w]/g, '\\$&'));
  lostKeys = parts && new RegExp(`^${parts.join('.*')}$`, 's');
}

export function fillSession(saved: { origin: string; items: [string, string][] }): void {
  if (origin !== 'null' && saved.origin === origin && sessionStorage.length === 0)
    for (const [key, value] of saved.items) sessionStorage.setItem(key, value);
}

/** True if the change is to be made. */
function admits(area: string, key: string, value: string): boolean {
  report({ kind: 'storage', area, key, value });
  return !lostKeys?.test(key);
}

function tapLocalStorage(real: Storage): void {
  const { setItem, removeItem, clear, getItem } = Storage.prototype;
  const change = (key: string, value: string | null): boolean => {
    if (getItem.call(real, key) === value || !admits('local storage', key, value ?? '')) return true;
    if (value === null) removeItem.call(real, key);
    else setItem.call(real, key, value);
    return true;
  };
  // Only a proxy sees `localStorage.name = value`.
  const proxy = new Proxy(real, {
    get(target, key): unknown {
      const value: unknown = Reflect.get(target, key);
      return typeof value === 'function' && key !== 'constructor' ? value.bind(target) : value;
    },
    set: (_, key, value) => change(String(key), String(value)),
    deleteProperty: (_, key) => change(String(key), null),
  });
  const isLocal = (storage: Storage): boolean => storage === real || storage === proxy;
  Object.assign(Storage.prototype, {
    getItem(this: Storage, key: string): string | null {
      return getItem.call(isLocal(this) ? real : this, key);
    },
    setItem(this: Storage, key: string, value: string): void {
      if (isLocal(this)) change(String(key), String(value));
      else setItem.call(this, key, value);
    },
    removeItem(this: Storage, key: string): void {
      if (isLocal(this)) change(String(key), null);
      else removeItem.call(this, key);
    },
    clear(this: Storage): void {
      if (isLocal(this)) Object.keys(real).forEach((key) => change(key, null));
      else clear.call(this);
    },
  });
  Object.defineProperty(globalThis, 'localStorage', { configurable: true, enumerable: true, get: () => proxy });
}

function textOfRecord(value: unknown): string {
  try {
    return JSON.stringify(value) ?? '';
  } catch {
    return '';
  }
}

function tapIndexedDb(): void {
  const tap = <T extends object>(prototype: T, names: (keyof T)[], storeOf: (it: T) => IDBObjectStore): void => {
    for (const name of names) {
      const real = prototype[name] as (...args: unknown[]) => IDBRequest;
      const tapped = function (this: T, ...args: unknown[]): IDBRequest {
        const store = storeOf(this);
        const isMade = admits('IndexedDB', `${store.transaction.db.name}/${store.name}`, textOfRecord(args[0]));
        // The app needs a request that succeeds.
        return isMade ? real.apply(this, args) : store.count();
      };
      Object.assign(prototype, { [name]: tapped });
    }
  };
  tap(IDBObjectStore.prototype, ['add', 'put', 'delete', 'clear'], (store) => store);
  tap(IDBCursor.prototype, ['update', 'delete'], ({ source }) =>
    source instanceof IDBIndex ? source.objectStore : source,
  );
}

export function tapStorage(): void {
  tapIndexedDb();
  try {
    tapLocalStorage(localStorage);
  } catch {
    // A worker has none, and a sandboxed frame may not ask for it.
  }
}
