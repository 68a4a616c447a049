// Where a client keeps its trust and the transactions that it has signed.

/** Bytes under paths such as `CHAIN/sent/ID`. Several clients may use one storage at once. */
export interface Storage {
  get(path: string): Promise<Uint8Array | undefined>;
  /** After a crash the write is whole or absent, and once this resolves it is durable. */
  set(path: string, bytes: Uint8Array): Promise<void>;
  /** Whether there is anything at `path`, or under `path/`. */
  has(path: string): Promise<boolean>;
  /** Takes a lock that all users of the storage share, and gives its release. Unless it `waits`, it may give nothing. */
  hold(path: string, waits: boolean): Promise<(() => void) | undefined>;
}

/** Locks that reach no further than this program. */
export function localLocks(): Storage["hold"] {
  const held = new Map<string, Promise<void>>();
  return async (path, waits) => {
    while (waits && held.has(path)) await held.get(path);
    if (held.has(path)) return undefined;
    let wake: () => void;
    held.set(path, new Promise((resolve) => (wake = resolve)));
    return () => {
      held.delete(path);
      wake();
    };
  };
}

/** A storage that ends with the program, and its trust with it. */
export function memoryStorage(): Storage {
  const files = new Map<string, Uint8Array>();
  return {
    get: (path) => Promise.resolve(files.get(path)),
    set: (path, bytes) => Promise.resolve(void files.set(path, bytes)),
    has: (path) => Promise.resolve(files.has(path) || [...files.keys()].some((name) => name.startsWith(`${path}/`))),
    hold: localLocks(),
  };
}
