// The pieces that pages are made of.

import { element, icon, present } from "./dom.js";

/** @import { Child, Icon } from "./dom.js" */

/** @type {(...parts: (string | number)[]) => string} */
export const route = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

/** @type {(href: string, ...children: Child[]) => HTMLElement} */
export const link = (href, ...children) => element("a", { href }, ...children);

/** @type {(href: string, ...children: Child[]) => HTMLElement} */
export const linkButton = (href, ...children) => element("a", { href, class: "button" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const remark = (...children) => element("p", { class: "faint" }, ...children);

/** @type {(...children: Child[]) => HTMLElement | false} */
export const row = (...children) => present(children).length > 0 && element("div", { class: "row" }, ...children);

/** Whether the browser has verified something. @type {(isProved: boolean) => HTMLElement} */
export function mark(isProved) {
  const title = isProved ? "Your browser proved this against a header that the validators signed" : "An archive says so, and your browser has no proof";
  const words = element("span", {}, isProved ? "Verified" : "Archive's word");
  return element("span", { class: `mark ${isProved ? "proved" : "word"}`, title }, icon(isProved ? "check" : "quote"), words);
}

/** With `isProved`, its mark stands for all that is in it. @type {(title: string, isProved: boolean | null, ...children: Child[]) => HTMLElement} */
export const card = (title, isProved, ...children) =>
  element("section", { class: "card" }, element("div", { class: "heading" }, element("h2", {}, title), isProved !== null && mark(isProved)), ...children);

/** A name, a value, and whether that was verified. @typedef {[string, Child, boolean?]} Fact */
/** @type {(rows: (Fact | false | null | undefined)[]) => HTMLElement} */
export function facts(rows) {
  /** @type {(fact: Fact) => HTMLElement} */
  const fact = ([name, value, isProved]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, element("div", {}, value), isProved !== undefined && mark(isProved)));
  return element("dl", {}, ...rows.map((one) => one && fact(one)));
}

/** @type {(words: string) => HTMLElement} */
export const empty = (words) => element("p", { class: "empty" }, words);

/**
 * On a narrow screen each row stands by itself, with the headings beside its cells.
 * @param {string[]} headings
 * @param {[string | number, ...Child[]][]} rows Each starts with a key that tells it from the others.
 * @param {string} ifEmpty
 * @returns {HTMLElement}
 */
export function table(headings, rows, ifEmpty) {
  if (rows.length === 0) return empty(ifEmpty);
  const body = rows.map(([key, ...cells]) =>
    element("tr", { "data-key": String(key) }, ...cells.map((cell, place) => element("td", { "data-label": headings[place] }, element("div", {}, cell)))),
  );
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
}

/** @type {(label: string, items: [string, Child][], current: string) => HTMLElement} */
export const tabs = (label, items, current) =>
  element("nav", { class: "tabs", "aria-label": label }, ...items.map(([href, name]) => element("a", { href, "aria-current": href === current && "page" }, name)));

/** @type {(...children: Child[]) => HTMLElement} */
export const title = (...children) => element("h1", { tabindex: "-1" }, ...children);

/** A page that is all about one state of affairs. @type {(look: "good" | "bad" | "plain" | "waiting", heading: string, ...children: Child[]) => HTMLElement} */
export function state(look, heading, ...children) {
  /** @type {Icon} */
  const symbol = look === "good" ? "check" : look === "bad" ? "cross" : "alert";
  const badge = look === "waiting" ? element("span", { class: "spinner" }) : element("span", { class: "badge" }, icon(symbol));
  return element("section", { class: `card state ${look}`, "data-key": look, role: look === "bad" ? "alert" : "status" }, badge, title(heading), ...children);
}
