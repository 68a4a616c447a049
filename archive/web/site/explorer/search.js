// From whatever was typed to a page.

import { text } from "../common/format.js";
import { card, linkButton, remark, route, row, state, table, title } from "../common/parts.js";
import { codeOf } from "../common/problems.js";
import { redirect } from "../common/router.js";
import { PAGES } from "./record.js";
import { named } from "./records.js";
import { source } from "./source.js";

/** @typedef {keyof typeof PAGES} Kind */

/** @type {(kinds: Kind[], id: string) => Promise<Kind[]>} */
async function having(kinds, id) {
  const { head, record } = await source();
  const { height } = await head();
  /** @type {(error: unknown) => null} */
  const unfit = (error) => {
    if (["bad_input", "bad_request"].includes(codeOf(error))) return null;
    throw error;
  };
  const found = await Promise.all(kinds.map((kind) => record(kind, id, { height }).catch(unfit)));
  return kinds.filter((_, place) => found[place]);
}

/** @type {import("../common/router.js").Page} */
export async function search(typed = "") {
  const query = typed.trim().toLowerCase().replace(/^0x/, "");
  if (!query) return redirect("#/");
  if (/^#?\d[\d,]{0,18}$/.test(query)) return redirect(route("block", query.replace(/\D/g, "")));
  if (/^[0-9a-f]{64}$/.test(query)) {
    const [kind] = await having(["deposits", "newer-deposits", "assets"], query);
    return redirect(kind ? route("record", kind, query) : route("tx", query));
  }
  const name = typed.trim().toLowerCase();
  const kinds = await having(["logs", "directories", "tenants", "receivers"], name);
  const [only, other] = kinds;
  if (only && !other) return redirect(route("record", only, name));
  if (only) {
    const matches = table(["Kind", "Name"], kinds.map((kind) => [kind, PAGES[kind][0], named(kind, name)]), "");
    return { content: [title("Several have that name"), card("Records", (await source()).proved, matches)] };
  }
  if (/^(tamandua:)?tam1/.test(query)) return redirect(route("account", query.replace(/^tamandua:|\?.*/g, "")));
  const advice = /^[0-9a-f]{20,}$/.test(query)
    ? `An id has 64 hex digits, and this has ${query.length}. Check that you have copied all of it.`
    : "Search for an address, the id of a transaction, deposit or asset, a block's height, or the name of a log, directory, tenant or receiver.";
  return { content: [state("plain", "Nothing found", remark("“", text(typed), "”"), remark(advice), row(linkButton(route("records", "accounts"), "Browse the modules")))] };
}
