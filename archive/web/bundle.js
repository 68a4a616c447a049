// Puts the light client and the QR encoder into site/lib, where the binary's build finds them.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

import { gzipAsync } from "@gfx/zopfli";
import { buildSync } from "esbuild";

/**
 * Leaves a file alone if it is the same, so that Cargo has nothing to rebuild.
 * @param {string} name
 * @param {Uint8Array} bytes
 */
async function put(name, bytes) {
  const path = `site/lib/${name}`;
  if (existsSync(path) && readFileSync(path).equals(bytes)) return;
  mkdirSync(dirname(path), { recursive: true });
  // Zopfli writes ordinary gzip, a twentieth smaller than zlib's best.
  writeFileSync(`${path}.gz`, await gzipAsync(bytes, { numiterations: 2 }));
  writeFileSync(path, bytes);
}

/** @type {(contents: string) => Uint8Array} */
const bundle = (contents) =>
  buildSync({ stdin: { contents, resolveDir: "." }, bundle: true, format: "esm", minify: true, write: false }).outputFiles[0].contents;

// The package looks for its WebAssembly in `../wasm`.
await put("dist/tamandua.js", bundle('export * from "tamandua";'));
for (const name of ["core", "modules"]) await put(`wasm/${name}_bg.wasm`, readFileSync(`../../client/js/wasm/${name}_bg.wasm`));
await put("qr.js", bundle('export { encode } from "uqr";'));
await put("qr.LICENSE", readFileSync(new URL("../LICENSE", import.meta.resolve("uqr"))));
