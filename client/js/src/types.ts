// What goes in and comes out. Results have the field names of the archives' API and of the command line's JSON.

export type Address = string;
/** A decimal such as `"1.5"`. It is never a number, which could round it. */
export type Amount = string;
export type Hex = string;
export type AssetId = Hex;

export interface Chain {
  id: string;
  /** Of its genesis. */
  hash: Hex;
  params: { bucket_size: number; tau: number; tail_buckets: number; block_time_ms: number };
}

/** The height to read at. The default is the newest that can be verified. */
export interface At {
  height?: number;
}

export interface Block {
  height: number;
  time_ms: number;
  slots: number;
  supply: Amount;
  commitments_root: Hex;
  receipts_root: Hex;
}

export interface Head extends Block {
  protocol_version: number;
  fee_price: number;
  tail_start: number;
  /** `HEIGHT:HASH` of the signed header, for another client to start from. */
  trust: string;
}

export interface Validators {
  set_version: number;
  validators: { consensus_key: Hex; voter: Address; power: number }[];
  upgrade: { version: number; height: number } | null;
}

export interface Money {
  amount: Amount;
  /** Null for TAM. */
  asset: AssetId | null;
  tag: string | null;
  reference: string | null;
}

export interface Movement extends Money {
  /** Null for a minting. */
  from: Address | null;
  /** Null for a burning. */
  to: Address | null;
}

export interface Receipt {
  id: Hex;
  status: "committed" | "failed";
  height: number;
  time_ms: number;
  signer: Address;
  fee: Amount;
  failure: { action: number; code: string } | null;
  movements: Movement[];
  outputs: Hex[];
}

/**
 * Without a receipt:
 * - `expired`: it is proved absent from every block that could have held it, and cost nothing.
 * - `pending`: it may still land. If `send` gave up waiting, `error` says why.
 * - `paid`: a payment under the same `once` is proved, but no archive shows its receipt any more.
 * - `unknown`: no archive shows a receipt, and this client cannot prove that there is none.
 */
export type Outcome = Receipt | { id: Hex; status: "expired" | "pending" | "paid" | "unknown"; error?: Error };

export interface Payment {
  /** An address, a tagged address or a `tamandua:` link. The rest may only add to what a link says. */
  to: string;
  amount?: Amount;
  asset?: AssetId;
  reference?: string;
  /** Pay all that there is, instead of an amount. */
  all?: boolean;
}

/** A payment that has been checked. Its `amount` is null if none was given. */
export interface Order extends Omit<Money, "amount"> {
  to: Address;
  amount: Amount | null;
}

/** A transaction that is signed and saved, and has not left. */
export interface Signed {
  id: Hex;
  fee: Amount;
  /** The earlier payment, if its `once` had been paid. Nothing was signed then. */
  before?: Outcome;
}

export interface Balance {
  height: number;
  balance: Amount;
  asset: AssetId | null;
}

export interface Holdings {
  height: number;
  holdings: { asset: AssetId; balance: Amount; frozen: boolean }[];
}

export interface Asset {
  asset: AssetId;
  /** Anyone can give an asset any symbol. Only the id tells assets apart. */
  symbol: string;
  issuer: Address;
  supply: Amount;
  decimals: number;
  freezable: boolean;
}

/** Its `amount` is below zero if it went out. */
export interface Entry extends Money {
  id: Hex;
  height: number;
  time_ms: number;
  counterparty: Address | null;
  fee: Amount;
  failed: boolean;
}

export interface History {
  opening: { height: number; balance: Amount };
  closing: { height: number; balance: Amount };
  /** The oldest first. Each is proved. */
  entries: Entry[];
  /** Whether they add up to the change in the balance. If not, every archive has left some out. */
  complete: boolean;
  /** Whether it starts later than was asked, because no archive holds anything earlier. */
  cut_short: boolean;
}

export interface Incoming extends Money {
  /** Names this payment and no other. Save it with what the payment is credited to, and go on from it. */
  cursor: string;
  id: Hex;
  height: number;
  time_ms: number;
  from: Address;
}

export interface Page {
  payments: Incoming[];
  cursor: string;
  /** If not, no archive's receipts added up: there are no payments, and the cursor has not moved. */
  complete: boolean;
  more: boolean;
}

export interface Proposal {
  id: Hex;
  /** The genesis hash that an approval is for. */
  chain: Hex;
  vault: Address;
  sequence: number;
  expires_ms: number;
  /** Each in words. */
  actions: string[];
  approvals: Address[];
}

/** The kinds of record that have an id or a name, with their fields. */
export interface Named {
  accounts: { address: Address; balance: Amount };
  logs: { name: string; size: number; root: Hex };
  writers: { name: string; owner: Address; writers: Address[] };
  directories: { name: string; operator: Address; url: string; period: number; epoch: number; height: number; period_ms: number; period_start_ms: number };
  tenants: { name: string; version: number; master_key: Hex; settings: Hex };
  receivers: { name: string; owner: Address; kind: string; fingerprint: string; height: number };
  deposits: { id: Hex; owner: Address; receiver: string; label: string; kind: string; fingerprint: string; height: number };
  /** Those of P-384, X25519 and AES-256 keys. */
  "newer-deposits": Named["deposits"];
  vaults: { address: Address; members: Address[]; threshold: number; sequence: number };
  assets: Asset;
}

export interface Kinds extends Named {
  values: { owner: Address; key: string; value: string };
  ballots: { proposal: string };
  holdings: { holder: Address; asset: AssetId; balance: Amount; frozen: boolean };
}

export interface Stored<K extends keyof Kinds> {
  key: Hex;
  value: Hex;
  /** Null if a later version wrote it. */
  fields: Kinds[K] | null;
}

export interface Listing extends At {
  /** The `next` of the page before. */
  start?: Hex;
  limit?: number;
  /** Of holdings. */
  holder?: Address;
  /** Of values or deposits. */
  owner?: Address;
  /** Of deposits. */
  receiver?: string;
}

export interface Records<K extends keyof Kinds> {
  height: number;
  records: Stored<K>[];
  next: Hex | null;
}

export interface TenantSettings {
  owner: Address;
  quota: number;
  reuse: number;
  epoch_seconds: number;
  fields: { name: string; type: string }[];
  issuers: string[];
  collectors: string[];
}

export interface Checkpoint {
  size: number;
  root: Hex;
}

export interface DirectoryAccount {
  username: string;
  found: boolean;
  decommissioned: boolean;
  /** The epoch in which the name was last released or taken again, if it ever was. */
  changed_hands: number | null;
  /** Whether that came after this client's last look-up of the name. The keys may now be another person's. */
  new_holder: boolean;
  devices: { device: string; key: Hex; version: number; epoch: number }[];
  epoch: number;
  period: number;
  height: number;
}
