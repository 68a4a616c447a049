// Keys, their recovery words, and their safe keeping.

import { fromHex, toHex } from "./bytes.js";
import { compute } from "./engine.js";
import { TamanduaError } from "./error.js";
import type { Address } from "./types.js";

const FORMAT = 1;
const SEED_BYTES = 32;
/** OWASP's figure for PBKDF2 with SHA-256. */
const ITERATIONS = 600_000;
const MAX_ITERATIONS = 10 * ITERATIONS;

/** A key under a passphrase: its seed in AES-256-GCM, with a key from PBKDF2. It is plain JSON. */
export interface LockedKey {
  format: number;
  address: Address;
  iterations: number;
  salt: string;
  nonce: string;
  ciphertext: string;
}

const seeds = new WeakMap<Key, Uint8Array<ArrayBuffer>>();
const random = (length: number): Uint8Array<ArrayBuffer> => crypto.getRandomValues(new Uint8Array(length));

async function cipher(passphrase: string, { iterations, salt, nonce, address }: Omit<LockedKey, "ciphertext">): Promise<[AesGcmParams, CryptoKey]> {
  // Keyboards differ in how they spell an accent.
  const secret = await crypto.subtle.importKey("raw", new TextEncoder().encode(passphrase.normalize("NFKC")), "PBKDF2", false, ["deriveKey"]);
  const derivation = { name: "PBKDF2", hash: "SHA-256", salt: fromHex(salt), iterations };
  const key = await crypto.subtle.deriveKey(derivation, secret, { name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
  return [{ name: "AES-GCM", iv: fromHex(nonce), additionalData: new TextEncoder().encode(address) }, key];
}

/** A signing key. Neither JSON nor a log shows its secret. */
export class Key {
  private constructor(readonly address: Address) {}

  /** A new key, with the 24 words that bring it back here or in `tamandua wallet import`. */
  static async generate(): Promise<{ key: Key; words: string }> {
    const words = await compute<string>("core", "words", {}, random(SEED_BYTES));
    return { key: await Key.fromWords(words), words };
  }

  /** Takes recovery words as people write them down: in any case, on one line or many, numbered or not. */
  static async fromWords(words: string): Promise<Key> {
    return Key.fromSeed(fromHex(await compute<string>("core", "seed", {}, new TextEncoder().encode(words))));
  }

  /** The Ed25519 key with this seed of 32 bytes. */
  static async fromSeed(seed: Uint8Array): Promise<Key> {
    if (!(seed instanceof Uint8Array) || seed.length !== SEED_BYTES) throw new TamanduaError("bad_input", "a seed is a Uint8Array of 32 bytes");
    const key = new Key(await compute<Address>("core", "address", {}, seed));
    seeds.set(key, new Uint8Array(seed));
    return key;
  }

  static async unlock(locked: LockedKey, passphrase: string): Promise<Key> {
    if (locked.format !== FORMAT || !(locked.iterations >= 1 && locked.iterations <= MAX_ITERATIONS)) {
      throw new TamanduaError("failed", "the locked key is damaged, or was written by a newer Tamandua");
    }
    const seed = await crypto.subtle.decrypt(...(await cipher(passphrase, locked)), fromHex(locked.ciphertext)).catch(() => {
      throw new TamanduaError("wrong_passphrase", "the passphrase is wrong");
    });
    return Key.fromSeed(new Uint8Array(seed)).finally(() => new Uint8Array(seed).fill(0));
  }

  async lock(passphrase: string): Promise<LockedKey> {
    if (!passphrase) throw new TamanduaError("bad_input", "the passphrase is empty");
    const terms = { format: FORMAT, address: this.address, iterations: ITERATIONS, salt: toHex(random(16)), nonce: toHex(random(12)) };
    const sealed = await crypto.subtle.encrypt(...(await cipher(passphrase, terms)), secretOf(this));
    return { ...terms, ciphertext: toHex(new Uint8Array(sealed)) };
  }

  /** Wipes the secret, after which the key signs nothing. */
  forget(): void {
    seeds.get(this)?.fill(0);
    seeds.delete(this);
  }
}

/** @internal */
export function secretOf(key: Key): Uint8Array<ArrayBuffer> {
  const seed = seeds.get(key);
  if (!seed) throw new TamanduaError("bad_input", "that is not a Key, or it has been forgotten");
  return seed;
}
