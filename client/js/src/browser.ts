// The entry point for browsers.

import { runtime } from "./engine.js";
import { localLocks, type Storage } from "./storage.js";

export * from "./index.js";

const FILES = "files";

const outcome = <T>(request: IDBRequest<T>): Promise<T> =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error("the browser's storage failed"));
  });

/** The IndexedDB database with this name, which all tabs of an origin share. */
export function browserStorage(name = "tamandua"): Storage {
  const opening = indexedDB.open(name, 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore(FILES);
  const database = outcome(opening);
  const files = async () => (await database).transaction(FILES).objectStore(FILES);
  const sharedLocks: Storage["hold"] = (path, waits) =>
    new Promise((resolve, reject) => {
      const keep = (lock: Lock | null) => (lock ? new Promise<void>((release) => resolve(release)) : resolve(undefined));
      navigator.locks.request(`${name}/${path}`, { ifAvailable: !waits }, keep).catch(reject);
    });
  return {
    get: async (path) => outcome((await files()).get(path) as IDBRequest<Uint8Array | undefined>),
    async set(path, bytes) {
      const writing = (await database).transaction(FILES, "readwrite", { durability: "strict" });
      writing.objectStore(FILES).put(bytes, path);
      await new Promise((resolve, reject) => {
        writing.oncomplete = resolve;
        writing.onabort = () => reject(writing.error ?? new Error("the browser's storage failed"));
      });
    },
    async has(path) {
      const store = await files();
      // `0` follows `/`.
      const ranges = [IDBKeyRange.only(path), IDBKeyRange.bound(`${path}/`, `${path}0`, false, true)];
      return (await Promise.all(ranges.map((range) => outcome(store.getKey(range))))).some((key) => key !== undefined);
    },
    // A page that came over plain HTTP from another host has no Web Locks.
    hold: isSecureContext ? sharedLocks : localLocks(),
  };
}

runtime.storage = browserStorage;
