// The currencies that the wallet has, and their names.

import { element } from "../common/dom.js";
import { clipped, grouped, text } from "../common/format.js";
import { client } from "./saved.js";

/** Anyone can send an address any number of assets, and each name costs a proof. */
export const LISTED = 100;
const NAMED = 30;

/** An asset's symbol never changes. @type {Map<string, string>} */
const symbols = new Map();

/** @type {(asset: string | null) => Promise<string>} */
export async function symbolOf(asset) {
  if (!asset) return "TAM";
  const symbol = symbols.get(asset) ?? (await (await client()).asset(asset))?.symbol;
  if (symbol) symbols.set(asset, symbol);
  return symbol ?? "units";
}

/** @type {(address: string, height?: number) => Promise<{asset: string, balance: string, frozen: boolean, symbol: string}[]>} */
export async function holdings(address, height) {
  const { records } = await (await client()).records("holdings", { holder: address, height, limit: LISTED });
  const holdings = records.flatMap(({ fields }) => fields ?? []);
  return Promise.all(holdings.map(async (holding, place) => ({ ...holding, symbol: place < NAMED ? await symbolOf(holding.asset) : "units" })));
}

/** A choice of TAM or one of `held`. An id always shows, since anyone can choose any symbol. @type {(held: {asset: string, symbol: string}[]) => HTMLSelectElement} */
export const currencies = (held) =>
  element("select", {}, element("option", { value: "TAM" }, "TAM"), ...held.map(({ asset, symbol }) => element("option", { value: asset }, `${symbol} (${asset.slice(0, 9)}…${asset.slice(-6)})`)));

/** @type {(amount: string, symbol: string) => HTMLElement} */
export const figure = (amount, symbol) => element("p", { class: "figure" }, `${grouped(amount)} `, element("small", {}, text(symbol)));

/** @type {(asset: string, symbol: string) => HTMLElement} */
export const assetName = (asset, symbol) => element("span", {}, text(symbol), " ", element("span", { class: "faint" }, clipped(asset)));
