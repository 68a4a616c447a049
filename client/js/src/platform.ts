// What the core is lent. It moves bytes, and judges none of them. `client/wasm/src/host.rs` is the other side.

import { TamanduaError } from "./error.js";
import type { Storage } from "./storage.js";

const MAX_REFUSAL_BYTES = 16 << 10;
const LOCAL_HOST = /^(localhost|127(\.\d+){3}|\[::1\])$/;

async function read(response: Response, limit: number): Promise<Uint8Array> {
  let length = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      if ((length += chunk.length) > limit) throw new Error(`its answer is over ${limit} bytes`);
      next.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(response.body?.pipeThrough(bounded)).arrayBuffer());
}

async function refusal(response: Response): Promise<TamanduaError> {
  const body = await read(response, MAX_REFUSAL_BYTES)
    .then((bytes) => JSON.parse(new TextDecoder().decode(bytes)) as { error?: { code?: unknown; message?: unknown } } | null)
    .catch(() => null);
  const { code, message } = body?.error ?? {};
  const words = typeof message === "string" ? message : `HTTP ${response.status}`;
  return new TamanduaError(typeof code === "string" ? code : "", words, response.status);
}

async function post(url: string, body: Uint8Array<ArrayBuffer>, limit: number, timeoutMs: number, headers: HeadersInit): Promise<Uint8Array> {
  const signal = AbortSignal.timeout(timeoutMs);
  // Nothing that could name the caller goes along, and nobody may send it elsewhere.
  const response = await fetch(url, { method: "POST", body, headers, signal, credentials: "omit", referrerPolicy: "no-referrer", redirect: "error" });
  if (!response.ok) throw await refusal(response);
  return read(response, limit);
}

export function platform(storage: Storage, timeoutMs: number): object {
  return {
    now: () => Date.now(),
    pause: (ms: number) => new Promise((resolve) => setTimeout(resolve, ms)),
    random: (bytes: Uint8Array<ArrayBuffer>) => crypto.getRandomValues(bytes),
    // With no content type, a browser needs no preflight.
    exchange: (archive: string, request: Uint8Array<ArrayBuffer>, limit: number) => post(`${archive}/v1/protocol`, request, limit, timeoutMs, {}),
    async post(url: string, type: string, body: Uint8Array<ArrayBuffer>, limit: number, serviceTimeoutMs: number, token?: string) {
      const headers = new Headers({ "content-type": type });
      if (token !== undefined) {
        const { protocol, hostname } = new URL(url);
        if (protocol !== "https:" && !LOCAL_HOST.test(hostname)) {
          throw new TamanduaError("bad_input", `${url} is neither HTTPS nor this computer, so a token is not sent there`);
        }
        headers.set("authorization", `Bearer ${token.trim()}`);
      }
      return post(url, body, limit, serviceTimeoutMs, headers);
    },
    get: async (path: string) => storage.get(path),
    set: async (path: string, bytes: Uint8Array) => storage.set(path, bytes),
    has: async (path: string) => storage.has(path),
    hold: async (path: string, waits: boolean) => storage.hold(path, waits),
  };
}
