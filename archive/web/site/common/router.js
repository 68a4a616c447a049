// Which page the address bar names, and keeping it fresh.

import { element, find, morph, present } from "./dom.js";
import { explain, isLie, isSilence, Problem, problemPage } from "./problems.js";

/** @import { Child } from "./dom.js" */
/** With `refreshMs` it is made again after that time. @typedef {{content: Child[], refreshMs?: number}} View */
/** @typedef {(...parts: string[]) => Promise<View>} Page */

const RETRY_MS = 1000;
const HEARTBEAT_MS = 3000;

const main = find("main");
const notice = find("#notice");

/** @type {(name: string, parts: string[]) => Promise<View>} */
let build;
/** Fails if the chain is out of reach. @type {() => Promise<unknown>} */
let heartbeat;
/** Runs after each try at a page or a heartbeat. @type {() => Promise<void>} */
let afterwards;
/** Counts the visits, so that a slow answer to an earlier one is dropped. */
let visit = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @type {(content: Child[]) => Node[]} */
const nodes = (content) => [...element("div", {}, ...present(content)).childNodes];

/** @returns {Promise<View>} */
async function current() {
  const [name = "", ...parts] = location.hash.slice(2).split("/");
  let decoded;
  try {
    decoded = parts.map(decodeURIComponent);
  } catch {
    throw new Problem("not_found", "that address is cut short or mistyped");
  }
  return build(name, decoded);
}

/**
 * @param {number} mine
 * @param {View} [shown] What is on the screen, unless that is a problem or nothing.
 */
async function update(mine, shown) {
  /** @type {View | undefined} */
  let view = shown;
  let waitMs = RETRY_MS;
  try {
    if (shown && document.hidden) waitMs = shown.refreshMs ?? HEARTBEAT_MS;
    else {
      if (shown && !shown.refreshMs) await heartbeat();
      else view = await current();
      if (mine !== visit || !view) return;
      if (!shown) main.replaceChildren(...nodes(view.content));
      else if (view !== shown) morph(main, nodes(view.content));
      notice.hidden = true;
      waitMs = view.refreshMs ?? HEARTBEAT_MS;
    }
  } catch (error) {
    if (mine !== visit) return;
    if (shown && !isLie(error)) {
      notice.textContent = `${explain(error)} What you see may be out of date. Trying again…`;
      notice.hidden = false;
    } else {
      notice.hidden = true;
      morph(main, [problemPage(error)]);
      if (!isSilence(error)) waitMs = Infinity;
    }
  }
  // If that fails, so has the page, which says why.
  afterwards().catch(() => {});
  if (main.ariaBusy === "true") {
    main.ariaBusy = "false";
    if (visit > 1) main.querySelector("h1")?.focus({ preventScroll: true });
  }
  document.title = `${main.querySelector("h1")?.textContent ?? ""} · ${find(".brand").textContent}`;
  if (waitMs < Infinity) timer = setTimeout(() => update(mine, view), waitMs);
}

/** Shows the page that the address bar names, from nothing. */
export function show() {
  clearTimeout(timer);
  main.ariaBusy = "true";
  main.replaceChildren(element("div", { class: "skeleton", "data-key": "loading", role: "status", "aria-label": "Loading" }, element("i"), element("i"), element("i")));
  for (const tab of document.querySelectorAll("header nav a")) {
    tab.ariaCurrent = tab.getAttribute("href")?.split("/")[1] === (location.hash.split("/")[1] ?? "") ? "page" : null;
  }
  scrollTo(0, 0);
  void update(++visit);
}

/** Goes to a page. With `replaces`, the one before leaves the browser's history. @type {(hash: string, replaces?: boolean) => void} */
export function go(hash, replaces = false) {
  if (hash === (location.hash || "#/")) show();
  else if (replaces) location.replace(hash);
  else location.hash = hash;
}

/** What a page gives in order to have another shown in its place. @type {(hash: string) => View} */
export function redirect(hash) {
  go(hash, true);
  return { content: [] };
}

/** @type {(pageOf: (name: string) => Promise<Page | undefined>, check: typeof heartbeat, after: typeof afterwards) => void} */
export function start(pageOf, check, after) {
  [heartbeat, afterwards] = [check, after];
  build = async (name, parts) => {
    const page = await pageOf(name);
    if (!page) throw new Problem("not_found", "there is no such page");
    return page(...parts);
  };
  addEventListener("hashchange", show);
  show();
}
