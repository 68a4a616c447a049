// One account, which may be a vault.

import { element } from "../common/dom.js";
import { count, tam, whole } from "../common/format.js";
import { card, facts, link, linkButton, mark, route, row, table, title } from "../common/parts.js";
import { accountLink, blockLink, command, fieldsOf, ifMalformed, lines } from "./links.js";
import { HEADINGS, learnSymbols, money, rows } from "./receipts.js";
import { source } from "./source.js";
import { get } from "./word.js";

const HOLDINGS_SHOWN = 10;
const MALFORMED = "that is not an address. One starts with tam1 and has 62 characters: check that you have copied all of it";

/** @type {import("../common/router.js").Page} */
export async function account(asked = "", before = "") {
  const address = asked.toLowerCase();
  const { head, record, records, proved } = await source();
  const { height } = await head();
  const own = await record("accounts", address, { height }).catch(ifMalformed(MALFORMED));
  const [vault, holdings] = await Promise.all([record("vaults", address, { height }), records("holdings", { holder: address, height, limit: HOLDINGS_SHOWN })]);
  /** @type {{transactions: {id: string}[], next: string | null}} */
  const listed = await get(["accounts", address], { height, before: before || undefined });
  /** @type {(receipt: import("tamandua").Receipt) => boolean} */
  const belongs = ({ signer, movements }) => signer === address || movements.some(({ to }) => to === address);
  const activity = await rows(listed.transactions.map(({ id }) => id), belongs, address);
  const held = holdings.records.flatMap(({ fields }) => (fields ? [fields] : []));
  await learnSymbols(held.map(({ asset }) => asset), height);
  const assets = held.map(({ balance, asset, frozen }) => element("span", {}, money(balance, asset), frozen && " (frozen)"));
  const terms = fieldsOf(vault);
  return {
    refreshMs: before ? undefined : 3000,
    content: [
      title(terms ? "Vault" : "Account"),
      card("Summary", null, facts([
        ["Address", whole(address)],
        ["Balance", tam(fieldsOf(own)?.balance ?? "0"), proved],
        held.length > 0 && ["Assets", lines(...assets, holdings.next && link(route("records", "holdings", "holder", address), "All its assets")), proved],
        terms && ["Approvals", `any ${terms.threshold} of ${terms.members.length} members`, proved],
        terms && ["Members", lines(...terms.members.map(accountLink)), proved],
        terms && ["Proposals run", count(terms.sequence), proved],
        ["As of block", blockLink(height), proved],
        ["Records", row(link(route("records", "values", "owner", address), "Values"), "·", link(route("records", "deposits", "owner", address), "Deposits"), "·", link(route("records", "newer-deposits", "owner", address), "More deposits"))],
      ])),
      card(
        "Transactions",
        null,
        activity.length > 0 && element("div", { class: "row faint" }, "The archive could leave some out of this list.", mark(false)),
        table(HEADINGS, activity, "The archive lists no transactions for this address."),
        row(before && linkButton(route("account", address), "Newest"), listed.next && linkButton(route("account", address, listed.next), "Older")),
      ),
      terms ? command("vault", "show", address) : command("wallet", "balance", address),
    ],
  };
}
