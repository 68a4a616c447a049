// What has come and gone.

import { element, icon } from "../common/dom.js";
import { clipped, grouped, moment, tam, text } from "../common/format.js";
import { card, empty, link, linkButton, remark, route, row, tabs, title } from "../common/parts.js";
import { assetName, holdings, symbolOf } from "./assets.js";
import { address, client } from "./saved.js";

/** @import { Entry } from "tamandua" */

const DAY_MS = 24 * 3600 * 1000;
const SHOWN = 200;
const TABS = 12;
export const USUAL_DAYS = 30;

/** @type {(days: number, asset?: string) => Promise<import("tamandua").History>} */
export const statement = async (days, asset) => (await client()).history(await address(), { asset, sinceMs: Math.max(0, Date.now() - days * DAY_MS) });

/** @type {(entry: Entry, symbol: string) => HTMLElement} */
function line({ id, amount, counterparty, time_ms: time, fee, failed, reference, tag }, symbol) {
  const [isOut, isNothing] = [amount.startsWith("-"), amount === "0"];
  const isGain = !isOut && !isNothing;
  const words = failed ? "Failed" : isNothing ? "A fee, and no other TAM" : isGain ? "From " : counterparty ? "To " : "Burned";
  return element(
    "li",
    {},
    element("span", { class: `badge ${failed ? "failure" : isGain ? "gain" : ""}` }, icon(failed ? "cross" : isGain ? "in" : "out")),
    element("div", {}, words, !isNothing && counterparty && clipped(counterparty)),
    element("div", { class: `sum ${isGain ? "gain" : ""}` }, !isNothing && `${isGain ? "+" : ""}${grouped(amount)} `, !isNothing && text(symbol)),
    reference !== null && element("div", { class: "more" }, text(reference)),
    element("div", { class: "more faint" }, link(`index.html${route("tx", id)}`, moment(time)), tag !== null && ` · tag ${tag}`, fee !== "0" && ` · fee ${tam(fee)}`),
  );
}

/** Whether it covers all the time asked for, and adds up to the change between two proved balances. @type {(history: import("tamandua").History) => boolean} */
export const isWhole = (history) => history.complete && !history.cut_short;

/** The newest `most` entries, the newest first. @type {(history: import("tamandua").History, symbol: string, most: number) => HTMLElement} */
export function entries({ entries, complete, cut_short: isCutShort }, symbol, most) {
  const warning = "These do not add up to the change in your balance, so the archives have left some out. Each that is here is proved.";
  const list = element("ul", { class: "entries" }, ...entries.slice(-most).toReversed().map((entry) => line(entry, symbol)));
  return element(
    "div",
    {},
    !complete && element("p", { class: "banner warning" }, warning),
    entries.length > 0 ? list : !isCutShort && empty("No payments in this time."),
    isCutShort && remark("The archives say that they have dropped earlier blocks, so there may be more."),
  );
}

/** @type {import("../common/router.js").Page} */
export async function history(currency = "TAM", span = "", shown = "") {
  const [days, most, asset] = [Number(span) || USUAL_DAYS, Number(shown) || SHOWN, currency === "TAM" ? undefined : currency];
  const [held, found, symbol] = await Promise.all([holdings(await address()), statement(days, asset), symbolOf(asset ?? null)]);
  /** @type {[string, import("../common/dom.js").Child][]} */
  const choices = held.slice(0, TABS).map(({ asset, symbol }) => [route("history", asset), assetName(asset, symbol)]);
  return {
    content: [
      title("History"),
      held.length > 0 && tabs("Currencies", [[route("history", "TAM"), "TAM"], ...choices], route("history", currency)),
      card(
        `The last ${days} days`,
        isWhole(found),
        entries(found, symbol, most),
        row(
          found.entries.length > most && linkButton(route("history", currency, days, 2 * most), "Show more"),
          !found.cut_short && found.opening.height > 0 && linkButton(route("history", currency, 4 * days), "Go further back"),
        ),
      ),
    ],
  };
}
