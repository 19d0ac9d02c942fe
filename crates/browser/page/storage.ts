// Copying an origin's storage out of one context and into another, to carry a sign-in across.
import { unwrapped } from './dom';

interface SavedStore {
  name: string;
  keyPath: string | string[] | null;
  autoIncrement: boolean;
  indexes: { name: string; keyPath: string | string[]; unique: boolean; multiEntry: boolean }[];
  records: [Packed, Packed][];
}

interface SavedStorage {
  local: [string, string][];
  session: [string, string][];
  databases: { name: string; version: number; stores: SavedStore[] }[];
}

/** A value that IndexedDB can hold, as JSON: its kind, and its content. */
type Packed = [string, unknown];

/** Null if the origin has stored nothing. It is text because Rust has no need to look inside. */
export async function saveStorage(): Promise<string | null> {
  const saved: SavedStorage = { local: entries(localStorage), session: entries(sessionStorage), databases: [] };
  for (const { name = '' } of await indexedDB.databases()) {
    const database = await requested(indexedDB.open(name));
    const stores = [...database.objectStoreNames].map((store) =>
      saveStore(database.transaction(store).objectStore(store)),
    );
    saved.databases.push({ name, version: database.version, stores: await Promise.all(stores) });
    database.close();
  }
  return saved.local.length + saved.session.length + saved.databases.length ? JSON.stringify(saved) : null;
}

const MOST_TOKENS = 100;

/** Long words of letters and digits, also from within JSON. */
export function storedTokens(): string[] {
  // A blank page has no storage, and throws when it is asked.
  if (origin === 'null') return [];
  const values = [localStorage, sessionStorage].flatMap((storage) => entries(storage).map(([, value]) => value));
  const words = values.flatMap((value) => value.match(/[\w+.~-]{20,}/g) ?? []);
  const isToken = (word: string): boolean => word.length <= 4096 && /\d/.test(word) && /[a-z]/i.test(word);
  return words.filter((word) => isToken(word) && !isPathData(word)).slice(0, MOST_TOKENS);
}

/** Apps keep their icons in storage too. Hexadecimal digits alone, which a path could also be, stay a token. */
function isPathData(word: string): boolean {
  return /^[\d.+mlhvcsqtaz-]+$/i.test(word) && /[.mlhvsqtz]/i.test(word);
}

function entries(storage: Storage): [string, string][] {
  const keys = Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? '');
  return keys.map((key) => [key, storage.getItem(key) ?? '']);
}

async function saveStore(store: IDBObjectStore): Promise<SavedStore> {
  const indexes = [...store.indexNames]
    .map((name) => store.index(name))
    .map(({ name, keyPath, unique, multiEntry }) => ({ name, keyPath, unique, multiEntry }));
  const [keys, values] = await Promise.all([requested(store.getAllKeys()), requested(store.getAll())]);
  const records = await Promise.all(keys.map((key, at) => Promise.all([pack(key), pack(values[at])])));
  return { name: store.name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records };
}

export async function restoreStorage(text: string): Promise<void> {
  const saved = JSON.parse(text) as SavedStorage;
  for (const [key, value] of saved.local) localStorage.setItem(key, value);
  for (const [key, value] of saved.session) sessionStorage.setItem(key, value);
  for (const { name, version, stores } of saved.databases) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const { name, keyPath, autoIncrement, indexes, records } of stores) {
        const store = opening.result.createObjectStore(name, { keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
        for (const [key, value] of records)
          store.put(unpack(value), keyPath === null ? (unpack(key) as IDBValidKey) : undefined);
      }
    };
    (await requested(opening)).close();
  }
}

function requested<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((done, fail) => {
    request.onsuccess = () => done(request.result);
    request.onerror = () => fail(request.error);
  });
}

async function pack(held: unknown, depth = 0): Promise<Packed> {
  const all = (items: Iterable<unknown>): Promise<Packed[]> =>
    Promise.all([...items].map((item) => pack(item, depth + 1)));
  const bytes = (buffer: ArrayBufferLike, from = 0, length?: number): number[] => [
    ...unwrapped(new Uint8Array(buffer, from, length)),
  ];
  // In Firefox it is of the app's classes, and not of ours.
  const [value, kind] = [unwrapped(held), Object.prototype.toString.call(unwrapped(held)).slice(8, -1)];
  // A value that holds itself cannot be copied this way, any more than a key that may not be exported.
  if (value === undefined || kind === 'CryptoKey' || depth > 50) return ['undefined', null];
  if (typeof value === 'bigint' || typeof value === 'number') return [typeof value, String(value)];
  if (typeof value !== 'object' || value === null) return ['plain', value];
  if (kind === 'Date') return [kind, (value as Date).getTime()];
  if (kind === 'ArrayBuffer') return [kind, bytes(value as ArrayBuffer)];
  if (ArrayBuffer.isView(value)) return ['view', [kind, bytes(value.buffer, value.byteOffset, value.byteLength)]];
  if (value instanceof Blob) return ['Blob', [value.type, bytes(await value.arrayBuffer())]];
  if (['Array', 'Set', 'Map'].includes(kind)) return [kind, await all(value as Iterable<unknown>)];
  return ['Object', await all(Object.entries(value))];
}

function unpack([kind, content]: Packed): unknown {
  const items = (): never[] => (content as Packed[]).map(unpack) as never[];
  const [name, bytes] = (Array.isArray(content) ? content : []) as [string, number[]];
  const makers: Record<string, () => unknown> = {
    plain: () => content,
    number: () => Number(content),
    bigint: () => BigInt(content as string),
    Date: () => new Date(content as number),
    ArrayBuffer: () => new Uint8Array(content as number[]).buffer,
    view: () => Reflect.construct(Reflect.get(globalThis, name), [new Uint8Array(bytes).buffer]),
    Blob: () => new Blob([new Uint8Array(bytes)], { type: name }),
    Array: items,
    Set: () => new Set(items()),
    Map: () => new Map(items()),
    Object: () => Object.fromEntries(items()),
  };
  return makers[kind]?.();
}
