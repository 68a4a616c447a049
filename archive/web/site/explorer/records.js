// The modules' records, one kind at a time.

import { bytes, count, grouped, short, tam, text } from "../common/format.js";
import { card, link, linkButton, remark, route, row, table, tabs, title } from "../common/parts.js";
import { Problem } from "../common/problems.js";
import { accountLink, command, ifMalformed } from "./links.js";
import { source } from "./source.js";

/** @import { Kinds, Stored } from "tamandua" */
/** @import { Child } from "../common/dom.js" */
/**
 * @template {keyof Kinds} K
 * @typedef {object} Listing
 * @property {string} name
 * @property {string} about
 * @property {string[]} headings
 * @property {(fields: Kinds[K], record: Stored<K>) => Child[]} cells
 * @property {(fields: Kinds[K]) => string[]} check The command that verifies one.
 */

const PAGE = 25;
/** The module's byte and the owner, in hex digits. */
const NAMESPACE_DIGITS = 66;

/** @type {(kind: string, name: string) => HTMLElement} */
export const named = (kind, name) => link(route("record", kind, name), text(name));

/** @type {(kind: string, id: string) => HTMLElement} */
const identified = (kind, id) => short(id, route("record", kind, id));

/** @type {(kind: string, name: string, about: string) => Listing<"deposits" | "newer-deposits">} */
const deposits = (kind, name, about) => ({
  name, about, headings: ["Id", "Owner", "Receiver", "Label", "Kind"],
  cells: (f) => [identified(kind, f.id), accountLink(f.owner), named("receivers", f.receiver), text(f.label), text(f.kind)],
  check: (f) => ["escrow", "list", "--owner", f.owner],
});

/** @type {{[K in Exclude<keyof Kinds, "writers">]: Listing<K>}} */
export const KINDS = {
  accounts: {
    name: "Accounts", about: "Every address that has TAM.", headings: ["Address", "Balance"],
    cells: (f) => [accountLink(f.address), tam(f.balance)], check: (f) => ["wallet", "balance", f.address],
  },
  vaults: {
    name: "Vaults", about: "Accounts that several keys control together.", headings: ["Address", "Approvals", "Proposals run"],
    cells: (f) => [accountLink(f.address), `${f.threshold} of ${f.members.length}`, count(f.sequence)], check: (f) => ["vault", "show", f.address],
  },
  assets: {
    name: "Assets", about: "Currencies that people issue. Anyone can choose any symbol, so go by the id.", headings: ["Symbol", "Id", "Issuer", "Supply"],
    cells: (f) => [text(f.symbol), identified("assets", f.asset), accountLink(f.issuer), grouped(f.supply)], check: (f) => ["asset", "show", f.asset],
  },
  holdings: {
    name: "Holdings", about: "Who has how much of each asset.", headings: ["Holder", "Asset", "Balance"],
    cells: (f) => [accountLink(f.holder), identified("assets", f.asset), `${grouped(f.balance)}${f.frozen ? " (frozen)" : ""}`], check: (f) => ["asset", "list", f.holder],
  },
  values: {
    name: "Values", about: "Named values, each in its owner's namespace.", headings: ["Owner", "Key", "Value"],
    cells: (f, { key, value }) => [accountLink(f.owner), bytes(key.slice(NAMESPACE_DIGITS)), bytes(value)], check: (f) => ["kv", "list", "--owner", f.owner],
  },
  logs: {
    name: "Logs", about: "Public logs that only grow.", headings: ["Name", "Leaves", "Root"],
    cells: (f) => [named("logs", f.name), count(f.size), short(f.root)], check: (f) => ["log", "checkpoint", f.name],
  },
  directories: {
    name: "Directories", about: "Directories of users' keys, whose every epoch the validators audit.", headings: ["Name", "Operator", "Period", "Epoch"],
    cells: (f) => [named("directories", f.name), accountLink(f.operator), count(f.period), count(f.epoch)], check: (f) => ["directory", "status", f.name],
  },
  tenants: {
    name: "Telemetry", about: "Tenants, who collect reports that cannot be tied to a client.", headings: ["Name", "Version", "Master key"],
    cells: (f) => [named("tenants", f.name), count(f.version), short(f.master_key)], check: (f) => ["telemetry", "show", f.name],
  },
  receivers: {
    name: "Receivers", about: "Those to whom keys can be backed up.", headings: ["Name", "Owner", "Kind"],
    cells: (f) => [named("receivers", f.name), accountLink(f.owner), text(f.kind)], check: (f) => ["escrow", "list", "--receiver", f.name],
  },
  deposits: deposits("deposits", "Deposits", "Backups of keys, each with a proof that it will open."),
  "newer-deposits": deposits("newer-deposits", "More deposits", "Backups of P-384, X25519 and AES-256 keys."),
  ballots: {
    name: "Ballots", about: "What validators have voted for, and has not passed.", headings: ["Proposal"],
    cells: (f) => [text(f.proposal)], check: () => ["validator", "vote", "list"],
  },
};

/** The route is the kind, then pairs such as `owner/ADDRESS` and `start/KEY`. @type {import("../common/router.js").Page} */
export async function records(kind = "accounts", ...pairs) {
  if (!Object.hasOwn(KINDS, kind)) throw new Problem("not_found", "there is no such kind of record; pick one under Modules");
  const known = /** @type {keyof typeof KINDS} */ (kind);
  /** @type {Listing<any>} */
  const { name, about, headings, cells, check } = KINDS[known];
  const { start, holder, owner, receiver } = Object.fromEntries(pairs.flatMap((name, place) => (place % 2 ? [] : [[name, pairs[place + 1]]])));
  const filter = Object.entries({ holder, owner, receiver }).flatMap(([name, value]) => (value ? [name, value] : []));
  const { records, proved } = await source();
  const page = await records(known, { start, holder, owner, receiver, limit: PAGE }).catch(ifMalformed("that address is cut short or mistyped; start again under Modules"));
  const list = table(
    headings,
    page.records.map((record) => [record.key, ...(record.fields ? cells(record.fields, record) : ["A later version of Tamandua wrote this."])]),
    "There are none.",
  );
  const example = page.records[0]?.fields;
  return {
    content: [
      title("Modules"),
      tabs("Kinds of record", Object.entries(KINDS).map(([other, { name }]) => [route("records", other), name]), route("records", kind)),
      card(
        name,
        proved,
        remark(about),
        filter.length > 0 && remark("Only those of ", receiver ? named("receivers", receiver) : accountLink(holder ?? owner ?? ""), " · ", link(route("records", kind), "Show all")),
        list,
        row(start && linkButton(route("records", kind, ...filter), "First page"), page.next && linkButton(route("records", kind, ...filter, "start", page.next), "Next page")),
      ),
      example && command(...check(example)),
    ],
  };
}
