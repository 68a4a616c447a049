// One block.

import { element } from "../common/dom.js";
import { count, moment, tam, whole } from "../common/format.js";
import { card, facts, linkButton, remark, route, row, state, table, title } from "../common/parts.js";
import { Problem } from "../common/problems.js";
import { command } from "./links.js";
import { HEADINGS, rows } from "./receipts.js";
import { source } from "./source.js";
import { get } from "./word.js";

const PAGE = 25;

/** @type {import("../common/router.js").Page} */
export async function block(asked = "", skipped = "0") {
  const [height, first] = [Number(asked), Number(skipped)];
  if (!/^\d{1,15}\/\d{1,9}$/.test(`${asked}/${skipped}`)) throw new Problem("not_found", "a block's height is a whole number, such as 12; search for one above");
  const { head, block, proved } = await source();
  const [{ height: latest }, { earliest_height: earliest }] = await Promise.all([head(), get(["status"])]);
  if (height > latest) {
    const advice = remark(`The chain has come to block ${count(latest)}. This page will show the block once it is made.`);
    return { refreshMs: 1000, content: [state("plain", `There is no block ${count(height)} yet`, advice, row(linkButton(route("block", latest), "Go to the latest block")))] };
  }
  if (height < earliest) {
    const advice = remark(`It keeps only the blocks from ${count(earliest)} on. An archive with the whole history has the older ones.`);
    return { content: [state("plain", `This archive has dropped block ${count(height)}`, advice, row(linkButton(route("block", earliest), "Go to its earliest block")))] };
  }
  /** @type {{transactions: number, receipts: {id: string}[]}} */
  const listed = await get(["blocks", height], { first, limit: PAGE });
  const [summary, ids] = [await block(height), listed.receipts.map(({ id }) => id)];
  const pages = row(
    first > 0 && linkButton(route("block", height, Math.max(0, first - PAGE)), "Previous page"),
    first + ids.length < listed.transactions && linkButton(route("block", height, first + ids.length), "Next page"),
  );
  const neighbours = row(height > earliest && linkButton(route("block", height - 1), "← Previous"), linkButton(route("block", height + 1), "Next →"));
  return {
    content: [
      element("div", { class: "top" }, title(`Block ${count(height)}`), neighbours),
      card("Summary", null, facts([
        ["Time", moment(summary.time_ms), proved],
        ["Transactions", count(listed.transactions), false],
        ["Supply", tam(summary.supply), proved],
        ["State root", whole(summary.commitments_root), proved],
        ["Receipts root", whole(summary.receipts_root), proved],
      ])),
      card("Transactions", null, table(HEADINGS, await rows(ids, (receipt) => receipt.height === height), "This block has no transactions."), pages),
      ids[0] && command("wallet", "tx", ids[0]),
    ],
  };
}
