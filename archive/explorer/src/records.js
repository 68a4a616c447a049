// The modules' records, one kind at a time.

import { get, Refusal } from "./api.js";
import { abbreviated, accountLink, card, element, link, table, verify } from "./dom.js";

/** @import { Records } from "./api.js" */

/** Each kind's title, its columns, and the command that verifies one. */
const KINDS = new Map([
  ["accounts", { title: "Accounts", columns: ["address", "balance"], command: "wallet balance ADDRESS" }],
  ["values", { title: "Values", columns: ["owner", "key", "value"], command: "kv list --owner OWNER" }],
  ["ballots", { title: "Ballots", columns: ["proposal"], command: "validator vote list" }],
  ["logs", { title: "Logs", columns: ["name", "size", "root"], command: "log checkpoint NAME" }],
  ["directories", { title: "Directories", columns: ["name", "operator", "url", "period", "epoch"], command: "directory audit NAME" }],
  ["tenants", { title: "Telemetry", columns: ["name", "version", "master_key"], command: "telemetry show NAME" }],
  ["receivers", { title: "Receivers", columns: ["name", "owner", "kind", "fingerprint"], command: "escrow list" }],
  ["deposits", { title: "Deposits", columns: ["id", "owner", "receiver", "label", "kind"], command: "escrow list" }],
  ["vaults", { title: "Vaults", columns: ["address", "threshold", "sequence"], command: "vault show ADDRESS" }],
  ["assets", { title: "Assets", columns: ["asset", "symbol", "issuer", "supply"], command: "asset show ASSET" }],
  ["holdings", { title: "Holdings", columns: ["holder", "asset", "balance", "frozen"], command: "asset list HOLDER" }],
]);

const ADDRESSES = new Set(["address", "owner", "operator", "issuer", "holder"]);
const HASHES = new Set(["root", "id", "fingerprint", "master_key", "asset"]);

/**
 * The column decides how a value is shown, so that no text can pass for a link.
 * @param {string} column
 * @param {string} value
 * @returns {HTMLElement}
 */
function cell(column, value) {
  if (ADDRESSES.has(column)) return accountLink(value);
  return HASHES.has(column) ? abbreviated(value) : element("span", {}, value);
}

/** @type {(name?: string, start?: string) => Promise<Node[]>} */
export async function records(name = "", start = "") {
  const kind = KINDS.get(name);
  if (!kind) throw new Refusal("there is no such kind of record");
  /** @type {Records} */
  const page = await get(["records", name], { start });
  const tabs = [...KINDS].map(([other, { title }]) => {
    const tab = link(["records", other], title);
    if (other === name) tab.setAttribute("aria-current", "page");
    return tab;
  });
  const rows = page.records.map(({ fields }) => kind.columns.map((column) => cell(column, String(fields?.[column] ?? ""))));
  const headings = kind.columns.map((column) => column.charAt(0).toUpperCase() + column.slice(1).replaceAll("_", " "));
  const more = page.next ? [element("p", {}, link(["records", name, page.next], "Next page"))] : [];
  return [
    element("h1", {}, "Modules"),
    element("nav", { "aria-label": "Kinds of record" }, ...tabs),
    card(kind.title, table(headings, rows), ...more),
    verify(kind.command),
  ];
}
