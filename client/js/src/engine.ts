// The Rust core, as two WebAssembly modules. The larger has everything, and is fetched only when something needs it.

import type * as Glue from "../wasm/core.js";
import { TamanduaError } from "./error.js";
import type { Storage } from "./storage.js";

export type Engine = typeof Glue;
export type Part = "core" | "modules";

/** What differs between a browser and Node.js. The entry point fills it in. */
export const runtime: { load(url: URL): Promise<Response | BufferSource>; storage(): Storage } = {
  load: (url) => fetch(url),
  storage: () => {
    throw new TamanduaError("bad_input", "give a `storage`");
  },
};

// Bundlers find files only by these exact forms.
const SOURCES = {
  core: () => [import("../wasm/core.js"), new URL("../wasm/core_bg.wasm", import.meta.url)] as const,
  modules: () => [import("../wasm/modules.js"), new URL("../wasm/modules_bg.wasm", import.meta.url)] as const,
};

const started = new Map<Part, Promise<Engine>>();

async function start(part: Part): Promise<Engine> {
  try {
    const [imported, url] = SOURCES[part]();
    const [glue, source] = await Promise.all([imported, runtime.load(url)]);
    await glue.default({ module_or_path: source });
    return glue;
  } catch (error) {
    started.delete(part);
    throw new TamanduaError("unreachable", `the light client's code did not load: ${String(error)}`);
  }
}

/** The module that has `part`. Once the larger is there, it serves for both. */
export function engine(part: Part): Promise<Engine> {
  const found = started.get(part) ?? started.get("modules") ?? start(part);
  started.set(part, found);
  return found;
}

/** The core throws its errors as JSON text. */
export function rethrow(thrown: unknown): never {
  if (typeof thrown !== "string") throw thrown;
  const { code, message } = JSON.parse(thrown) as { code: string; message: string };
  throw new TamanduaError(code, message);
}

export function encode(args: object): string {
  return JSON.stringify(args, (name, value: unknown) => {
    // JSON would turn these into null, which means that nothing was given.
    if (typeof value === "number" && !Number.isFinite(value)) throw new TamanduaError("bad_input", `\`${name}\` is not a finite number`);
    if (typeof value === "bigint") throw new TamanduaError("bad_input", `\`${name}\` cannot be a bigint; \`fromUnits\` makes an amount of one`);
    return value;
  });
}

/** Calls a method that needs no chain. */
export async function compute<T>(part: Part, method: string, args: object, secret: Uint8Array = new Uint8Array()): Promise<T> {
  const glue = await engine(part);
  try {
    return JSON.parse(glue.compute(method, encode(args), secret)) as T;
  } catch (thrown) {
    return rethrow(thrown);
  }
}
