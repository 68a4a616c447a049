// The first page: the latest blocks, and how much they carry.

import { get } from "./api.js";
import { blockLink, card, count, element, link, moment, table, verify } from "./dom.js";

/** @import { Block, Status } from "./api.js" */

const CHARTED = 60;
const LISTED = 10;

/** The latest first. @type {Block[]} */
let blocks = [];

/** Fetches only the blocks that are new. @param {Status} status */
async function catchUp({ height }) {
  const known = blocks.filter((block) => block.height <= height);
  const limit = Math.min(height - (known[0]?.height ?? -CHARTED), CHARTED);
  /** @type {{blocks: Block[]}} */
  const fresh = limit > 0 ? await get(["blocks"], { height, limit }) : { blocks: [] };
  blocks = [...fresh.blocks, ...known].slice(0, CHARTED);
}

/** @returns {number} */
function perSecond() {
  const seconds = ((blocks[0]?.time_ms ?? 0) - (blocks.at(-1)?.time_ms ?? 0)) / 1000;
  const transactions = blocks.slice(0, -1).reduce((sum, block) => sum + block.transactions, 0);
  return seconds > 0 ? Math.round((10 * transactions) / seconds) / 10 : 0;
}

/** @returns {HTMLElement} */
function chart() {
  const most = Math.max(1, ...blocks.map((block) => block.transactions));
  const bars = blocks.toReversed().map((block) => {
    const bar = link(["block", block.height], "");
    bar.title = `Block ${count(block.height)}: ${count(block.transactions)}`;
    bar.tabIndex = -1;
    bar.style.height = `${(100 * block.transactions) / most}%`;
    return bar;
  });
  return element("div", { class: "bars" }, ...bars);
}

/** @returns {Promise<Node[]>} */
export async function overview() {
  /** @type {Status} */
  const status = await get(["status"]);
  await catchUp(status);
  /** @type {(name: string, value: string) => HTMLElement} */
  const tile = (name, value) => element("section", {}, element("span", { class: "faint" }, name), element("strong", {}, value));
  const rows = blocks.slice(0, LISTED).map((block) => [blockLink(block.height), moment(block.time_ms).slice(-12), count(block.transactions)]);
  return [
    element("h1", {}, status.chain_id),
    element(
      "div",
      { class: "tiles" },
      tile("Height", count(status.height)),
      tile("Per second", count(perSecond())),
      tile("Keys", count(status.slots - 1)),
      tile("Supply", `${Number(status.supply).toLocaleString("en", { notation: "compact" })} TAM`),
    ),
    card(`Transactions in the last ${blocks.length} blocks`, chart()),
    card("Latest blocks", table(["Height", "Time", "Transactions"], rows)),
    verify("wallet balance ADDRESS"),
  ];
}
