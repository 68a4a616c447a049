// The page of one log, directory, tenant, receiver, deposit or asset.

import { element } from "../common/dom.js";
import { bytes, count, grouped, moment, text, whole } from "../common/format.js";
import { card, facts, link, linkButton, route, row, table, title } from "../common/parts.js";
import { Problem } from "../common/problems.js";
import { accountLink, blockLink, command, fieldsOf, ifMalformed, lines } from "./links.js";
import { KINDS, named } from "./records.js";
import { source } from "./source.js";

/** @import { Named } from "tamandua" */
/** @import { Child } from "../common/dom.js" */
/** @typedef {{heading: Child, rows: [string, Child][], more?: Child}} Details */

const LEAVES = 20;

/** The newest come first. @type {(name: string, size: number, before: number) => Promise<HTMLElement>} */
async function leaves(name, size, before) {
  const { leaves, proved } = await source();
  const end = Number.isSafeInteger(before) && before > 0 ? Math.min(before, size) : size;
  const first = Math.max(0, end - LEAVES);
  const found = end > 0 ? await leaves(name, first, end - first) : [];
  const pages = row(
    end < size && linkButton(route("record", "logs", name, end + LEAVES), "Newer"),
    first > 0 && linkButton(route("record", "logs", name, first), "Older"),
  );
  const rows = found.toReversed().map(({ index, leaf }) => /** @type {[number, ...Child[]]} */ ([index, count(index), bytes(leaf)]));
  return card("Leaves", proved, table(["Index", "Leaf"], rows, "The log is empty."), pages);
}

/** @type {(f: Named["deposits"]) => Details} */
const deposit = (f) => ({
  heading: text(f.label),
  rows: [
    ["Id", whole(f.id)], ["Owner", accountLink(f.owner)], ["Receiver", named("receivers", f.receiver)], ["Kind of key", text(f.kind)],
    ["Fingerprint", whole(f.fingerprint)], ["Made in block", blockLink(f.height)],
  ],
});

/** @type {{[K in Exclude<keyof Named, "accounts" | "vaults" | "writers">]: [string, (fields: Named[K], rest: string) => Promise<Details> | Details]}} */
export const PAGES = {
  logs: ["Log", async ({ name, size, root }, before) => {
    const access = fieldsOf(await (await source()).record("writers", name));
    const writers = access?.writers.length ? lines(...access.writers.map(accountLink)) : "only its owner";
    return {
      heading: text(name),
      rows: [["Leaves", count(size)], ["Root", whole(root)], ["Owner", access && accountLink(access.owner)], ["Writers", writers]],
      more: await leaves(name, size, Number(before)),
    };
  }],
  directories: ["Directory", (f) => ({
    heading: text(f.name),
    rows: [
      ["Operator", accountLink(f.operator)], ["Service", text(f.url)], ["Epoch", element("span", {}, `${count(f.epoch)}, from block `, blockLink(f.height))],
      ["Period", `${count(f.period)}, since ${moment(f.period_start_ms)}`], ["Next period", `from ${moment(f.period_start_ms + f.period_ms)}`],
    ],
  })],
  tenants: ["Tenant", async ({ name, version, master_key: key }) => {
    const { tenantSettings, proved } = await source();
    const s = await tenantSettings(name);
    if (!s) throw new Problem("not_found", "the tenant's settings are missing");
    return {
      heading: text(name),
      rows: [
        ["Owner", accountLink(s.owner)], ["Version", count(version)], ["Master key", whole(key)], ["An epoch", `${count(s.epoch_seconds)} seconds`],
        ["Quota", `${count(s.quota)} tokens an epoch, each for ${count(s.reuse)} reports`],
        ["Issuers", text(s.issuers.join("\n"))], ["Collectors", text(s.collectors.join("\n"))],
      ],
      more: card("What a report may hold", proved, table(["Field", "Type"], s.fields.map((field) => [field.name, text(field.name), text(field.type)]), "No fields.")),
    };
  }],
  receivers: ["Receiver", (f) => ({
    heading: text(f.name),
    rows: [
      ["Owner", accountLink(f.owner)], ["Kind of key", text(f.kind)], ["Fingerprint", whole(f.fingerprint)], ["Since block", blockLink(f.height)],
      ["Deposits", link(route("records", "deposits", "receiver", f.name), "Those of most keys")],
      ["More deposits", link(route("records", "newer-deposits", "receiver", f.name), "Those of P-384, X25519 and AES-256 keys")],
    ],
  })],
  deposits: ["Deposit", deposit],
  "newer-deposits": ["Deposit", deposit],
  assets: ["Asset", (f) => ({
    heading: text(f.symbol),
    rows: [
      ["Id", whole(f.asset)], ["Issuer", accountLink(f.issuer)], ["Supply", grouped(f.supply)], ["Decimals", count(f.decimals)],
      ["Freezing", f.freezable ? "The issuer can freeze any holder" : "Nobody can freeze a holder"],
    ],
  })],
};

/** @type {import("../common/router.js").Page} */
export async function record(kind = "", id = "", rest = "") {
  if (!Object.hasOwn(PAGES, kind)) throw new Problem("not_found", "there is no such kind of record; pick one under Modules");
  const known = /** @type {keyof typeof PAGES} */ (kind);
  /** @type {[string, (fields: any, rest: string) => Promise<Details> | Details]} */
  const [noun, describe] = PAGES[known];
  const { record, proved } = await source();
  const missing = `this chain has no ${noun.toLowerCase()} “${id}”; look for it under Modules`;
  /** @type {any} */
  const fields = fieldsOf(await record(known, id).catch(ifMalformed(missing)));
  if (!fields) throw new Problem("not_found", missing);
  const { heading, rows, more } = await describe(fields, rest);
  return {
    content: [
      element("div", { class: "top" }, title(`${noun} `, heading), linkButton(route("records", kind), `All ${kind}`)),
      card("Summary", null, facts(rows.map(([name, value]) => [name, value, proved]))),
      more,
      command(...KINDS[known].check(fields)),
    ],
  };
}
