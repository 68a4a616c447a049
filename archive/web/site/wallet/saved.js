// What the wallet keeps in this browser: its key under a passphrase, and the payment that is on its way.

import { config, library, once, open } from "../common/chain.js";
import { Problem } from "../common/problems.js";

/** @import { Key, LockedKey, Signed } from "tamandua" */
/** @typedef {{id: string, what: string}} Pending */

const KEY = "wallet/key";

export const client = once(open);
const storage = once(async () => (await library()).browserStorage());
const pendingPath = async () => `${(await config()).chain.hash}/wallet/pending`;

/** @type {(path: string) => Promise<any>} */
async function read(path) {
  const bytes = await (await storage()).get(path);
  return bytes ? JSON.parse(new TextDecoder().decode(bytes)) : null;
}

/** @type {(path: string, value: unknown) => Promise<void>} */
const write = async (path, value) => (await storage()).set(path, new TextEncoder().encode(JSON.stringify(value)));

/** Keeps other tabs out while `work` runs. @template T @param {() => Promise<T>} work @returns {Promise<T>} */
const alone = async (work) => navigator.locks.request("wallet", work);

/** @type {() => Promise<LockedKey | null>} */
export const lockedKey = () => read(KEY);

/** @returns {Promise<LockedKey>} */
async function ownKey() {
  const locked = await lockedKey();
  if (!locked) throw new Problem("not_found", "the key has been removed from this browser");
  return locked;
}

export const address = async () => (await ownKey()).address;

/** @type {(key: Key, passphrase: string) => Promise<void>} */
export async function keep(key, passphrase) {
  const locked = await key.lock(passphrase);
  await alone(async () => {
    if (await lockedKey()) throw new Problem("key_exists", "another tab has just saved a key, and it stays; reload this page");
    await write(KEY, locked);
  });
  key.forget();
  void navigator.storage.persist();
}

export const removeKey = () => alone(() => write(KEY, null));

/** The key is open only while `work` runs. @template T @param {string} passphrase @param {(key: Key) => Promise<T>} work @returns {Promise<T>} */
export async function withKey(passphrase, work) {
  const key = await (await library()).Key.unlock(await ownKey(), passphrase);
  return work(key).finally(() => key.forget());
}

/** Whether this browser signed the transaction. @type {(id: string) => Promise<boolean>} */
export const hasBegun = async (id) => (await storage()).has(`${(await config()).chain.hash}/sent/${id}`);

/** @type {() => Promise<Pending | null>} */
export const pending = async () => read(await pendingPath());

/**
 * Signs a transaction and notes it as the pending one, and gives its id. Only the pending one is ever sent, and no
 * other is signed while it is there. So wherever a reload falls, either nothing has left, or the same is sent again.
 * @param {string} what
 * @param {() => Promise<Signed>} sign
 * @returns {Promise<string>}
 */
export const begin = (what, sign) =>
  alone(async () => {
    if (await pending()) throw new Problem("pending", "another payment is still on its way, and this one was not made; see Home");
    const { id } = await sign();
    await write(await pendingPath(), { id, what });
    return id;
  });

/** @type {(id: string) => Promise<void>} */
export const end = (id) =>
  alone(async () => {
    if ((await pending())?.id === id) await write(await pendingPath(), null);
  });
