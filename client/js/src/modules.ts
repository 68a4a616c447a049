// The modules beyond money. The first call to any of them fetches the larger WebAssembly module.

import { type Bytes, fromHex, toHex } from "./bytes.js";
import type { Key } from "./key.js";
import type { Session } from "./session.js";
import type { Address, At, Checkpoint, DirectoryAccount, Hex, Signed, TenantSettings } from "./types.js";

/** One owner's named values. */
export class Values {
  readonly #session: Session;

  /** @internal */
  constructor(session: Session) {
    this.#session = session;
  }

  /** A value, or null if it is proved absent. */
  async get(owner: Address, key: Bytes, at: At = {}): Promise<Uint8Array | null> {
    const value = await this.#session.call<Hex | null>("records.value", { ...at, owner, key: toHex(key) });
    return value === null ? null : fromHex(value);
  }

  /** Every entry whose key starts with `prefix`, with none left out. Over 10,000 are refused. */
  async list(owner: Address, prefix: Bytes = "", at: At = {}): Promise<{ key: Uint8Array; value: Uint8Array }[]> {
    const entries = await this.#session.call<[Hex, Hex][]>("records.values", { ...at, owner, key: toHex(prefix) });
    return entries.map(([key, value]) => ({ key: fromHex(key), value: fromHex(value) }));
  }

  /** Signs a write of `value`, or with null a deletion. `Client.deliver` sends it. */
  async sign(owner: Key, key: Bytes, value: Bytes | null): Promise<Signed> {
    return this.#session.call("records.sign", { key: toHex(key), value: value === null ? null : toHex(value) }, [owner]);
  }
}

/** A transparency log. Each answer comes with the newest checkpoint, which it is proved against. */
export class Log {
  readonly #session: Session;

  /** @internal */
  constructor(session: Session, readonly name: string) {
    this.#session = session;
  }

  checkpoint(): Promise<Checkpoint> {
    return this.#session.call("records.checkpoint", { name: this.name });
  }

  /** The leaves at `indexes`, each with its audit path. */
  prove(indexes: number[]): Promise<Checkpoint & { leaves: { index: number; leaf: Hex; path: Hex[] }[] }> {
    return this.#session.call("records.inclusion", { name: this.name, indexes });
  }

  /** The root of the first `size` leaves. If it is the one that you saw at that size, the log has only grown. */
  consistency(size: number): Promise<Checkpoint & { old_size: number; old_root: Hex; path: Hex[] }> {
    return this.#session.call("records.consistency", { name: this.name, size });
  }
}

export interface DirectoryOptions {
  /** Ask this service, instead of the one that the chain names. */
  url?: string;
  /** The token for look-ups, if the operator wants one. */
  token?: string;
}

/** A key-transparency directory. */
export class Directory {
  readonly #session: Session;
  readonly #options: DirectoryOptions;

  /** @internal */
  constructor(session: Session, readonly name: string, options: DirectoryOptions) {
    this.#session = session;
    this.#options = options;
  }

  /** The newest keys of all of a user's devices or of one, or the proof that there are none. */
  lookup(user: string, device?: string): Promise<DirectoryAccount> {
    return this.#session.call("directory.lookup", { ...this.#options, name: this.name, user, device });
  }
}

export interface TelemetryOptions {
  /** An enrolled key, to get tokens with. */
  key?: Key;
  /** Or a call to the tenant's backend, which passes the JSON on to the issuer and gives back its answer. */
  backend?: (request: string) => Promise<string>;
  /** In `tick`, a report waits a random time up to this. The default is ten minutes. */
  ditherMs?: number;
  /** In `tick`, with no token left, a fetch waits a random time up to this. The default is a minute. */
  jitterMs?: number;
  /** The way of uploads: the tenant's relays if it has any (the default), those or nothing, no relay, or a relay's URL. */
  route?: "listed" | "relayed" | "direct" | `http${string}`;
  /** The gateway key, in hex, that uploads must be sealed to. */
  gatewayKey?: string;
  /** A tenant whose pseudonyms last longer is refused. The default is 31 days. */
  longestPseudonymMs?: number;
  /** A tenant whose epochs are shorter is refused. The default is five minutes. */
  shortestEpochMs?: number;
}

/** An app's tokens and queued reports for one tenant. */
export class Telemetry {
  readonly #call: <T>(method: string, args?: object) => Promise<T>;

  /** @internal */
  constructor(session: Session, readonly name: string, { key, backend, ...policy }: TelemetryOptions) {
    this.#call = (method, args) => session.call(method, { ...policy, ...args, name }, key ? [key] : [], backend);
  }

  settings(): Promise<TenantSettings | null> {
    return this.#call("records.tenantSettings");
  }

  /** Queues a report, durably and with no network. */
  async report(report: Record<string, string | number | boolean | null>): Promise<void> {
    await this.#call("telemetry.report", { report });
  }

  /** Does one thing that is due, an upload or a fetch. Call it again after the milliseconds that it gives. */
  tick(): Promise<number> {
    return this.#call("telemetry.tick");
  }

  /** Gives all that is overdue a new random time. Call it once the page has made its first reads, before `tick`. */
  async scatter(): Promise<void> {
    await this.#call("telemetry.scatter");
  }

  /** Gets tokens now, and tells how many came. */
  fetch(count: number): Promise<number> {
    return this.#call("telemetry.fetch", { count });
  }

  /** Uploads every queued report now. Their timing then shows that they are one client's, which `tick` avoids. */
  flush(): Promise<{ accepted: number; discarded: string[]; obstacle: string | null }> {
    return this.#call("telemetry.flush");
  }

  stock(): Promise<{ tokens: number; queued: number }> {
    return this.#call("telemetry.stock");
  }
}
