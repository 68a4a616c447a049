// The balance, and the ways on from it.

import { config, library } from "../common/chain.js";
import { element, icon } from "../common/dom.js";
import { grouped, short, text } from "../common/format.js";
import { card, empty, link, linkButton, mark, remark, route } from "../common/parts.js";
import { explain, isLie, Problem } from "../common/problems.js";
import { assetName, figure, holdings, LISTED } from "./assets.js";
import { actions } from "./forms.js";
import { entries, isWhole, statement, USUAL_DAYS } from "./history.js";
import { address, client, pending } from "./saved.js";

const TEST_MONEY = "100";
const RECENT = 5;

/** It is read again only when the balance changes, and never holds the balance up. @type {{of: string, history?: import("tamandua").History, error?: unknown}} */
let recent = { of: "" };
/** @type {{isWorking?: boolean, error?: unknown}} */
let faucet = {};

/** @type {(of: string) => HTMLElement} */
function activity(of) {
  if (recent.error && isLie(recent.error)) throw recent.error;
  const { history, error } = recent;
  if (recent.of !== of || error) {
    const mine = (recent = { of, history });
    statement(USUAL_DAYS).then((history) => Object.assign(mine, { history }), (/** @type {unknown} */ error) => Object.assign(mine, { error }));
  }
  if (!history) return card("Recent payments", null, empty(error ? explain(error) : "Proving your history…"));
  return card("Recent payments", isWhole(history), entries(history, "TAM", RECENT), history.entries.length > RECENT && link("#/history", "See all"));
}

/** @type {(seed: string) => HTMLElement} */
function faucetButton(seed) {
  /** @param {Event} event */
  const click = async ({ currentTarget }) => {
    faucet = { isWorking: true };
    Object.assign(currentTarget ?? {}, { disabled: true });
    try {
      const { Key, fromHex } = await library();
      const { status } = await (await client()).send(await Key.fromSeed(fromHex(seed)), { to: await address(), amount: TEST_MONEY, reference: "test money" });
      if (status !== "committed") throw new Problem(status, `the test money has not come (${status}); try again`);
      faucet = {};
    } catch (error) {
      faucet = { error };
    }
  };
  return element("button", { class: "button", click, disabled: faucet.isWorking }, icon("plus"), faucet.isWorking ? "On its way…" : "Get test money");
}

/** @type {import("../common/router.js").Page} */
export async function home() {
  const [own, { chain, faucet: seed }, open] = await Promise.all([address(), config(), pending()]);
  const { balance, height } = await (await client()).balance(own);
  const assets = (await holdings(own, height)).map(({ asset, symbol, balance, frozen }) =>
    element("li", { "data-key": asset }, element("span", { class: "badge" }, symbol.charAt(0)), link(route("history", asset), assetName(asset, symbol)),
      element("div", { class: "sum" }, grouped(balance), frozen && element("div", { class: "faint" }, "frozen"))),
  );
  const hero = element(
    "section",
    { class: "card hero" },
    element("h1", { class: "faint", tabindex: "-1" }, "Balance"),
    figure(balance, "TAM"),
    element("div", { class: "row" }, short(own), mark(true)),
    actions(element("a", { class: "button primary", href: "#/send" }, icon("out"), "Send"), linkButton("#/receive", icon("in"), "Receive"), seed && faucetButton(seed)),
    remark(text(chain.id), seed && " is a test network. Its money has no value."),
  );
  const notes = [
    open && element("p", { class: "banner warning" }, "A payment is on its way. ", link(route("payment", open.id), "See how it stands")),
    Boolean(faucet.error) && element("p", { class: "banner danger", role: "alert" }, text(explain(faucet.error))),
  ];
  const recentCard = activity(`${own} ${balance}`);
  return {
    refreshMs: faucet.isWorking || !recent.history ? 400 : 1500,
    content: [
      hero,
      ...notes,
      assets.length > 0 && card("Assets", true, element("ul", { class: "entries" }, ...assets), assets.length === LISTED && link(`index.html${route("records", "holdings", "holder", own)}`, "See all")),
      recentCard,
    ],
  };
}
