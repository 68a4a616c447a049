// The first page: the latest blocks, and how much they carry.

import { config } from "../common/chain.js";
import { element } from "../common/dom.js";
import { count, moment, text } from "../common/format.js";
import { card, mark, route, table, title } from "../common/parts.js";
import { blockLink } from "./links.js";
import { source } from "./source.js";
import { get } from "./word.js";

const CHARTED = 60;
const LISTED = 10;

/** The latest first. @type {{height: number, time_ms: number, transactions: number}[]} */
let blocks = [];

/** Fetches only the blocks that are new. @param {number} height */
async function catchUp(height) {
  const known = blocks.filter((block) => block.height <= height);
  const limit = Math.min(height - (known[0]?.height ?? -CHARTED), CHARTED);
  const fresh = limit > 0 ? (await get(["blocks"], { height, limit })).blocks : [];
  blocks = [...fresh, ...known].slice(0, CHARTED);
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
  const bars = blocks.toReversed().map(({ height, transactions }) => {
    const bar = element("a", { href: route("block", height), title: `Block ${count(height)}: ${count(transactions)}`, tabindex: "-1" });
    bar.style.height = `${(100 * transactions) / most}%`;
    return bar;
  });
  return element("div", { class: "bars", "aria-hidden": "true" }, ...bars);
}

/** @type {(name: string, value: string, isProved: boolean) => HTMLElement} */
const tile = (name, value, isProved) =>
  element("section", { class: "card" }, element("span", { class: "faint" }, name), element("strong", {}, value), mark(isProved));

/** @type {import("../common/router.js").Page} */
export async function overview() {
  const { head, proved } = await source();
  const { height, slots, supply } = await head();
  await catchUp(height);
  const tiles = [
    tile("Height", count(height), proved),
    tile("Keys", count(slots - 1), proved),
    tile("Supply", `${BigInt(supply.split(".")[0] ?? 0).toLocaleString("en", { notation: "compact" })} TAM`, proved),
    tile("Per second", count(perSecond()), false),
  ];
  const latest = table(
    ["Height", "Time", "Transactions"],
    blocks.slice(0, LISTED).map((block) => [block.height, blockLink(block.height), moment(block.time_ms), count(block.transactions)]),
    "There are no blocks yet.",
  );
  return {
    refreshMs: 1000,
    content: [
      title(text((await config()).chain.id)),
      element("div", { class: "tiles" }, ...tiles),
      card(`Transactions in the last ${blocks.length} blocks`, false, chart()),
      card("Latest blocks", false, latest),
    ],
  };
}
