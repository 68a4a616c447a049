// Receipts in words and in rows.

import { element } from "../common/dom.js";
import { clipped, grouped, moment, tam, text } from "../common/format.js";
import { link, mark, route } from "../common/parts.js";
import { accountLink, lines, transactionLink } from "./links.js";
import { source } from "./source.js";

/** @import { Movement, Receipt } from "tamandua" */
/** @import { Child } from "../common/dom.js" */

/** A receipt may have hundreds of movements, and each new asset costs a proof. */
const MOVEMENTS_IN_A_ROW = 3;
const LOOKUPS_A_PAGE = 20;

/** An asset's symbol never changes. @type {Map<string, string | undefined>} */
const symbols = new Map();

/** @type {(assets: (string | null)[], height: number) => Promise<void>} */
export async function learnSymbols(assets, height) {
  const unknown = [...new Set(assets)].flatMap((asset) => (asset && !symbols.has(asset) ? [asset] : []));
  for (const asset of unknown.slice(0, LOOKUPS_A_PAGE)) {
    symbols.set(asset, (await (await source()).record("assets", asset, { height }))?.fields?.symbol);
  }
}

/** An asset's id always shows, since anyone can choose any symbol. @type {(amount: string, asset: string | null) => HTMLElement} */
export function money(amount, asset) {
  if (!asset) return element("span", { class: "amount" }, tam(amount));
  const figure = element("span", { class: "amount" }, `${grouped(amount)} `, text(symbols.get(asset) ?? "of"));
  return element("span", {}, figure, " ", link(route("record", "assets", asset), clipped(asset)));
}

/** @type {(movement: Movement) => Child[]} */
const memo = ({ tag, reference }) => [tag !== null && `, tag ${tag}`, ...(reference === null ? [] : [", for “", text(reference), "”"])];

/** @type {(signer: string, movement: Movement) => HTMLElement} */
export function inWords(signer, movement) {
  const { from, to, amount, asset } = movement;
  const [verb, toward] = !to ? [" burned ", ""] : from ? [" paid ", " to "] : [" minted ", " for "];
  return element("span", {}, accountLink(signer), verb, money(amount, asset), toward, to && accountLink(to), ...memo(movement));
}

/** @type {(receipt: Receipt) => HTMLElement | undefined} */
export const failure = ({ failure }) =>
  failure ? element("span", { class: "failure" }, "Failed: ", text(failure.code.replaceAll("_", " "))) : undefined;

/** What a receipt did, or with `address` what it did to that account. @type {(receipt: Receipt, address?: string) => Child} */
function effect(receipt, address) {
  /** @type {(movement: Movement) => HTMLElement} */
  const own = (movement) => {
    const { from, to, amount, asset } = movement;
    if (from === to) return inWords(receipt.signer, movement);
    if (to !== address) return element("span", {}, money(`-${amount}`, asset), to ? " to " : " burned", to && accountLink(to));
    return element("span", {}, element("span", { class: "gain" }, money(`+${amount}`, asset)), " from ", accountLink(receipt.signer));
  };
  const moved = receipt.movements.filter(({ from, to }) => !address || from === address || to === address);
  const shown = moved.slice(0, MOVEMENTS_IN_A_ROW).map((movement) => (address ? own(movement) : inWords(receipt.signer, movement)));
  if (moved.length > shown.length) shown.push(link(route("tx", receipt.id), `and ${moved.length - shown.length} more`));
  if (shown.length > 0) return lines(...shown);
  return element("span", {}, accountLink(receipt.signer), " ", failure(receipt) ?? "moved no money");
}

/** @type {(words: string) => HTMLElement} */
const unbroken = (words) => element("span", { class: "unbroken" }, words);

export const HEADINGS = ["Transaction", "Time", "What it did", "Fee", "Proof"];

/**
 * A row for each of the ids that an archive listed. Only a receipt that `belongs` counts, since the list is not proved.
 * @param {string[]} ids
 * @param {(receipt: Receipt) => boolean} belongs
 * @param {string} [address]
 * @returns {Promise<[string, ...Child[]][]>}
 */
export async function rows(ids, belongs, address) {
  const { receipts, proved } = await source();
  const found = (await receipts(ids)).filter(belongs);
  await learnSymbols(found.flatMap(({ movements }) => movements.map(({ asset }) => asset)), Math.max(0, ...found.map(({ height }) => height)));
  return [...new Set(ids)].map((id) => {
    const receipt = found.find((receipt) => receipt.id === id);
    if (!receipt) return [id, transactionLink(id), "", "The archive lists this, and shows no receipt that fits.", "", mark(false)];
    return [id, transactionLink(id), unbroken(moment(receipt.time_ms)), effect(receipt, address), unbroken(tam(receipt.fee)), mark(proved)];
  });
}
