// Servers on loopback: one of static files, and a proxy that can alter what passes.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";
import { buffer } from "node:stream/consumers";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".wasm": "application/wasm" };

/** The variants of the archives' `Request`, in order. */
export const REQUESTS = [
  "Head", "Header", "Value", "Listing", "Receipts", "Fate", "Blob", "Submit", "Module", "Buckets", "Summary", "Predecessor",
  "Earliest", "Activity", "Archives", "Values", "SharedValue",
];

/** @typedef {{url: string, close(): void}} Running */

/** @type {(handle: (request: import("node:http").IncomingMessage, response: import("node:http").ServerResponse) => Promise<unknown>) => Promise<Running>} */
async function listen(handle) {
  const server = createServer((request, response) => handle(request, response).catch(() => response.destroy())).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

/** It sends no header but a file's type, as the plainest of hosts would. @type {(folder: string) => Promise<Running>} */
export const serve = (folder) =>
  listen(async (request, response) => {
    const path = normalize(new URL(request.url, "http://host").pathname.replace(/\/$/, "/index.html"));
    const bytes = await readFile(join(folder, path)).catch(() => undefined);
    response.writeHead(bytes ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "text/plain" }).end(bytes);
  });

/**
 * One exchange. `kind` is a variant of `Request`, or for any other call its path.
 * @typedef {{kind: string, body: Buffer, forward(body?: Buffer): Promise<Buffer>}} Exchange
 * @typedef {(exchange: Exchange) => Promise<Buffer> | Buffer | undefined} Meddler What it gives is the reply; if it throws there is none.
 */

/** @type {(target: string) => Promise<Running & {meddle?: Meddler}>} */
export async function proxy(target) {
  const running = await listen(async (request, response) => {
    const body = await buffer(request);
    // A genesis hash comes before the variant.
    const kind = request.url === "/v1/protocol" ? REQUESTS[body[32]] : request.url;
    let [status, headers] = [200, { "access-control-allow-origin": "*" }];
    const forward = async (sent = body) => {
      const answer = await fetch(target + request.url, { method: request.method, body: sent.length > 0 ? sent : undefined, headers: { "accept-encoding": "identity" } });
      [status, headers] = [answer.status, Object.fromEntries([...answer.headers].filter(([name]) => name !== "content-length"))];
      return Buffer.from(await answer.arrayBuffer());
    };
    const reply = (request.method !== "OPTIONS" && (await running.meddle?.({ kind, body, forward }))) || (await forward());
    response.writeHead(status, headers).end(reply);
  });
  return running;
}

/** Flips one bit. A place below zero counts from the end. @type {(bytes: Buffer, place: number) => Buffer} */
export function flipped(bytes, place) {
  const copy = Buffer.from(bytes);
  copy[place < 0 ? copy.length + place : place] ^= 1;
  return copy;
}

/** Flips a bit in the first copy of `part` that there is. @type {(bytes: Buffer, part: Buffer) => Buffer} */
export const altered = (bytes, part) => (bytes.includes(part) ? flipped(bytes, bytes.indexOf(part)) : bytes);

/** @type {(number: number | bigint) => Buffer} */
export const u64 = (number) => Buffer.from(new BigUint64Array([BigInt(number)]).buffer);
