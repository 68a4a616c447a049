// Which page the address bar names, and keeping it fresh.

import { Refusal } from "./api.js";
import { state } from "./buckets.js";
import { account, block, transaction, validators } from "./details.js";
import { element, remark } from "./dom.js";
import { overview } from "./overview.js";
import { records } from "./records.js";

const REFRESH_MS = 1000;

/** @type {Map<string, (...parts: string[]) => Promise<Node[]>>} */
const PAGES = new Map(Object.entries({ "": overview, state, validators, records, block, account, tx: transaction }));
const LIVE = new Set(["", "state"]);

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const problem = /** @type {HTMLElement} */ (document.querySelector(".problem"));
const search = /** @type {HTMLFormElement} */ (document.querySelector("form"));

/** Counts the visits, so that a slow answer to an earlier one is dropped. */
let visit = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @type {(name: string, parts: string[]) => Promise<Node[]>} */
async function build(name, parts) {
  try {
    const page = PAGES.get(name);
    if (!page) throw new Refusal("there is no such page");
    return await page(...parts.map(decodeURIComponent));
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof URIError)) throw error;
    return [element("h1", {}, "Not found"), remark(`${error.message.charAt(0).toUpperCase()}${error.message.slice(1)}.`)];
  }
}

/** A refresh would take the selection or the focus away from the reader. @returns {boolean} */
const isInUse = () => document.hidden || getSelection()?.isCollapsed === false || main.matches(":active, :has(:focus-visible)");

/** @param {boolean} isRefresh */
async function show(isRefresh) {
  const mine = ++visit;
  const [name = "", ...parts] = location.hash.slice(2).split("/");
  clearTimeout(timer);
  if (!(isRefresh && isInUse())) {
    const content = await build(name, parts).catch((/** @type {Error} */ error) => error);
    if (mine !== visit) return;
    problem.hidden = !(content instanceof Error);
    if (content instanceof Error) {
      problem.textContent = `The archive is not answering (${content.message}). Trying again…`;
      if (!isRefresh) main.replaceChildren();
    } else {
      main.replaceChildren(...content);
    }
  }
  if (LIVE.has(name) || !problem.hidden) timer = setTimeout(() => show(true), REFRESH_MS);
}

/** @param {string} query @returns {string} */
function routeOf(query) {
  if (/^[0-9a-f]{64}$/i.test(query)) return `tx/${query.toLowerCase()}`;
  if (/^\d[\d,]*$/.test(query)) return `block/${query.replaceAll(",", "")}`;
  return query ? `account/${encodeURIComponent(query)}` : "";
}

search.addEventListener("submit", (event) => {
  event.preventDefault();
  const hash = `#/${routeOf(String(new FormData(search).get("query")).trim())}`;
  if (hash === location.hash) void show(false);
  location.hash = hash;
});
addEventListener("hashchange", () => show(false).then(() => scrollTo(0, 0)));
void show(false);
