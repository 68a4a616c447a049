// The site's `config.json`, and the light client if the site has one.

import { Problem } from "./problems.js";

/** @typedef {typeof import("tamandua")} Library */
/**
 * @typedef {object} Config
 * @property {import("tamandua").Chain} chain
 * @property {object} trust
 * @property {string[]} archives
 * @property {boolean} verifies
 * @property {string | null} faucet The seed of a test key that pays out test money.
 */

/** Runs `make` until it has succeeded once. @template T @param {() => Promise<T>} make @returns {() => Promise<T>} */
export function once(make) {
  /** @type {Promise<T> | undefined} */
  let made;
  return () =>
    (made ??= make().catch((/** @type {unknown} */ error) => {
      made = undefined;
      throw error;
    }));
}

/** @type {(path: string) => string} */
export const fileUrl = (path) => new URL(`../${path}`, import.meta.url).href;

export const config = once(async () => {
  const response = await fetch(fileUrl("config.json"), { cache: "no-cache" }).catch(() => undefined);
  if (!response?.ok) throw new Problem("unreachable", "the site's settings did not load");
  return /** @type {Config} */ (await response.json());
});

/** @type {() => Promise<Library>} */
export const library = once(() => import(fileUrl("lib/dist/tamandua.js")));

/** @type {() => Promise<import("tamandua").Client>} */
export async function open() {
  const { chain, trust, archives } = await config();
  return (await library()).connect({ chain, trust, archives, modules: true });
}
