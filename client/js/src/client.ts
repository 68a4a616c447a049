// A connection to one chain.

import { engine, runtime } from "./engine.js";
import { TamanduaError } from "./error.js";
import type { Key } from "./key.js";
import { Directory, type DirectoryOptions, Log, Telemetry, type TelemetryOptions, Values } from "./modules.js";
import { platform } from "./platform.js";
import { Session } from "./session.js";
import type { Storage } from "./storage.js";
import type * as t from "./types.js";

const TIMEOUT_MS = 10_000;
const WEEK_MS = 7 * 24 * 3600 * 1000;

export interface Options {
  /** Archives' HTTP addresses, in the order that they are tried. They need not be trusted. */
  archives: string[];
  /** The text of the chain's `genesis.json`, from someone you trust. */
  genesis?: string;
  /** Or the `chain` of a client or of an exported `config.json`. It needs `trust` too. */
  chain?: t.Chain;
  /** A recent header as `HEIGHT:HASH`, from someone you trust, or the `trust` of an exported `config.json`. */
  trust?: string | object;
  /** The default is IndexedDB in a browser, and `~/.tamandua/js` in Node.js. */
  storage?: Storage;
  /** How long after a verified header its validators are still believed. The default is 14 days. */
  trustingPeriodMs?: number;
  /** How long an archive has for an answer. The default is ten seconds. */
  timeoutMs?: number;
  /** Never share a proof with other readers, who would learn which slot was read. */
  privateReads?: boolean;
  /** Load the code for all modules at once, instead of when it is first needed. */
  modules?: boolean;
}

export interface Signing {
  /** Refuse to sign if the fee is higher. */
  maxFee?: t.Amount;
  /** The key that pays the fee, if it is not the payer. */
  sponsor?: Key;
}

export interface Paying extends t.Payment, Signing {
  /** An id under which the payer pays at most once, from this client or any other. */
  once?: string;
}

function archiveUrl(text: string): string {
  const base = globalThis.location?.href as string | undefined;
  const url = URL.canParse(text, base) ? new URL(text, base) : undefined;
  if (!url?.protocol.startsWith("http")) throw new TamanduaError("bad_input", `the archive \`${text}\` is not an http:// or https:// URL`);
  return url.origin + url.pathname.replace(/\/$/, "");
}

function anchor(trust: Options["trust"]): object {
  if (typeof trust !== "string") return { trust };
  const [, height, hash] = /^(\d+):(.*)$/.exec(trust.trim()) ?? [];
  if (!height) throw new TamanduaError("bad_input", "`trust` is a height, a colon and the header's 64 hex digits");
  return { height: Number(height), hash };
}

/** Makes a client, which starts from its saved trust if that is still good. It asks no archive yet. */
export async function connect(options: Options): Promise<Client> {
  const { storage, timeoutMs = TIMEOUT_MS, modules, archives, genesis, chain, trust, trustingPeriodMs, privateReads } = options;
  if (!Array.isArray(archives) || archives.length === 0) throw new TamanduaError("bad_input", "give a list of `archives`, with one at least");
  const settings = { archives: archives.map(archiveUrl), genesis: genesis?.trim(), chain, ...anchor(trust), trustingPeriodMs, privateReads };
  const session = new Session(platform(storage ?? runtime.storage(), timeoutMs), settings);
  if (modules) await engine("modules");
  return new Client(session, await session.call("chain.identity", {}));
}

/** Everything that it gives is proved against a header that the chain's validators signed. */
export class Client {
  readonly #session: Session;
  readonly kv: Values;

  /** @internal */
  constructor(session: Session, readonly chain: t.Chain) {
    this.#session = session;
    this.kv = new Values(session);
  }

  /** The newest state. */
  head(): Promise<t.Head> {
    return this.#session.call("chain.head", {});
  }

  block(height: number): Promise<t.Block> {
    return this.#session.call("records.block", { height });
  }

  validators(): Promise<t.Validators> {
    return this.#session.call("records.validators", {});
  }

  /** The archives that were caught lying. They are not asked again. */
  async liars(): Promise<{ archive: string; lie: string }[]> {
    const all = await this.#session.each<{ archive: string; lie: string }[]>("chain.liars");
    return [...new Map(all.flat().map((liar) => [liar.archive, liar])).values()];
  }

  /** What `address` has of TAM, or of an asset. */
  balance(address: t.Address, options: t.At & { asset?: t.AssetId } = {}): Promise<t.Balance> {
    return this.#session.call("money.balance", { ...options, address });
  }

  /** All the assets that `address` has, with none left out. */
  holdings(address: t.Address, at: t.At = {}): Promise<t.Holdings> {
    return this.#session.call("money.holdings", { ...at, address });
  }

  /** An asset, or null if there is proved to be none with this id. */
  asset(asset: t.AssetId): Promise<t.Asset | null> {
    return this.#session.call("records.asset", { asset });
  }

  /** What has come and gone, in TAM or in an asset, between two proved balances. */
  history(address: t.Address, options: { asset?: t.AssetId; sinceMs?: number; untilMs?: number } = {}): Promise<t.History> {
    return this.#session.call("history.statement", { ...options, address });
  }

  /** The next page of the payments to `address`. `assets` narrows it to some asset ids, and `"TAM"`. */
  payments(address: t.Address, options: { cursor?: string; assets?: string[] } = {}): Promise<t.Page> {
    return this.#session.call("history.payments", { ...options, address });
  }

  /** Each payment to `address` after `cursor`, once, and then new ones as they land. It ends when `signal` aborts. */
  async *follow(address: t.Address, options: { cursor?: string; assets?: string[]; signal?: AbortSignal } = {}): AsyncGenerator<t.Incoming> {
    const { assets, signal } = options;
    for (let { cursor } = options; !signal?.aborted; ) {
      const page = await this.payments(address, { cursor, assets });
      if (!page.complete) throw new TamanduaError("incomplete", "no archive's receipts add up to the proved balances; add another archive");
      yield* page.payments;
      cursor = page.cursor;
      if (!page.more) await new Promise((resolve) => setTimeout(resolve, this.chain.params.block_time_ms));
    }
  }

  /** The receipts that an archive shows for `ids`. It may hide some, but cannot make any up. */
  receipts(ids: t.Hex[]): Promise<t.Receipt[]> {
    return this.#session.call("chain.receipts", { ids });
  }

  /** What a payment would do and cost now. It fails if the payer is proved unable to afford it. */
  quote(from: t.Address, payment: t.Payment): Promise<t.Order & { fee: t.Amount }> {
    return this.#session.call("sending.quote", { ...payment, from });
  }

  /** Signs a payment and saves it. Nothing leaves until `deliver`, so keep its id first if you may be interrupted. */
  sign(key: Key, { sponsor, ...payment }: Paying): Promise<t.Signed> {
    return this.#session.call("sending.sign", payment, sponsor ? [key, sponsor] : [key]);
  }

  /** Sends what was signed, and waits for its receipt or its proved expiry. To call it again is always safe. */
  deliver(id: t.Hex): Promise<t.Outcome> {
    return this.#session.call("sending.deliver", { id });
  }

  /** `sign`, and then `deliver`. If it is sent and no outcome can be proved yet, it gives `pending`: `deliver` that id. */
  async send(key: Key, payment: Paying): Promise<t.Outcome> {
    const { id, before } = await this.sign(key, payment);
    return before ?? this.deliver(id).catch((error: Error) => ({ id, status: "pending", error }));
  }

  /** Where a transaction stands, without sending it. */
  status(id: t.Hex): Promise<t.Outcome> {
    return this.#session.call("sending.status", { id });
  }

  /** The text of a file that proposes a payment from `vault`. The default lifetime is a week. */
  propose(vault: t.Address, payment: t.Payment, lifetimeMs = WEEK_MS): Promise<string> {
    return this.#session.call("vault.propose", { ...payment, vault, lifetimeMs });
  }

  /** What it would cost `from` to run a proposal now. It fails if the proposal is proved unable to run. */
  quoteProposal(from: t.Address, proposal: string): Promise<{ fee: t.Amount }> {
    return this.#session.call("vault.quote", { from, proposal: proposal.trim() });
  }

  /** Signs a transaction that runs a proposal with enough approvals. Any key may, and pays the fee. */
  signProposal(key: Key, proposal: string, { maxFee }: Pick<Signing, "maxFee"> = {}): Promise<t.Signed> {
    return this.#session.call("vault.sign", { proposal: proposal.trim(), maxFee }, [key]);
  }

  /** One of a module's records, or null if it is proved absent. */
  record<K extends keyof t.Named>(kind: K, id: string, at: t.At = {}): Promise<(t.Stored<K> & { height: number }) | null> {
    return this.#session.call("records.one", { ...at, kind, id });
  }

  /** A page of a module's records, with none left out. */
  records<K extends keyof t.Kinds>(kind: K, options: t.Listing = {}): Promise<t.Records<K>> {
    return this.#session.call("records.list", { ...options, kind });
  }

  log(name: string): Log {
    return new Log(this.#session, name);
  }

  directory(name: string, options: DirectoryOptions = {}): Directory {
    return new Directory(this.#session, name, options);
  }

  telemetry(name: string, options: TelemetryOptions = {}): Telemetry {
    return new Telemetry(this.#session, name, options);
  }
}
