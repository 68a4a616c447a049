// The entry point for Node.js.

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, open, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

import { lock } from "proper-lockfile";

import { runtime } from "./engine.js";
import type { Storage } from "./storage.js";

export * from "./index.js";

/** Long enough to outlast the lock of a process that was killed, which goes stale in ten seconds. */
const PATIENCE = { retries: 600, minTimeout: 5, maxTimeout: 100 };

/** A process that stands still for those ten seconds loses its lock. Each write is still whole. */
const warn = (error: Error): void => process.emitWarning(error);

function unless(code: string): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
  };
}

async function sync(folder: string): Promise<void> {
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}

async function createFolder(folder: string): Promise<void> {
  if (existsSync(folder)) return;
  await createFolder(dirname(folder));
  await mkdir(folder, 0o700).catch(unless("EEXIST"));
  await sync(dirname(folder));
}

/** Files in a folder that only its owner can read. By default that is `js` in the Tamandua home. */
export function fileStorage(folder = join(process.env.TAMANDUA_HOME ?? join(homedir(), ".tamandua"), "js")): Storage {
  const root = resolve(folder);
  return {
    get: (path) => readFile(join(root, path)).catch(unless("ENOENT")),
    async set(path, bytes) {
      const target = join(root, path);
      const draft = `${target}.${randomUUID()}`;
      await createFolder(dirname(target));
      await writeFile(draft, bytes, { mode: 0o600, flush: true });
      await rename(draft, target);
      await sync(dirname(target));
    },
    has: (path) => Promise.resolve(existsSync(join(root, path))),
    async hold(path, waits) {
      await createFolder(dirname(join(root, path)));
      const taking = lock(join(root, path), { realpath: false, retries: waits ? PATIENCE : 0, onCompromised: warn });
      const release = await (waits ? taking : taking.catch(unless("ELOCKED")));
      return release && (() => void release().catch(warn));
    },
  };
}

runtime.load = (url) => readFile(url);
runtime.storage = fileStorage;
