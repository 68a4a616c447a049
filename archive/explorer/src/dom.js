// The parts that pages are made of. A string only ever becomes a text node, so nothing from the chain is markup.

/** @typedef {Node | string} Content */

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {Content[]} children
 * @returns {HTMLElement}
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @type {(title: string, ...children: Content[]) => HTMLElement} */
export const card = (title, ...children) => element("section", {}, element("h2", {}, title), ...children);

/** @type {(text: string) => HTMLElement} */
export const code = (text) => element("code", {}, text);

/** @type {(text: string) => HTMLElement} */
export const remark = (text) => element("p", { class: "faint" }, text);

/** @type {(route: (string | number)[], content: Content) => HTMLElement} */
export const link = (route, content) => element("a", { href: `#/${route.map(encodeURIComponent).join("/")}` }, content);

/** @type {(text: string) => HTMLElement} */
export const abbreviated = (text) => element("code", { title: text }, `${text.slice(0, 10)}…${text.slice(-6)}`);

/** @type {(address: string) => HTMLElement} */
export const accountLink = (address) => link(["account", address], abbreviated(address));

/** @type {(id: string) => HTMLElement} */
export const transactionLink = (id) => link(["tx", id], abbreviated(id));

/** @type {(height: number) => HTMLElement} */
export const blockLink = (height) => link(["block", height], count(height));

/** @type {(value: number) => string} */
export const count = (value) => value.toLocaleString("en");

/** Amounts stay text, since they can have more digits than a number keeps. @type {(amount: string) => string} */
export const tam = (amount) => `${amount.replace(/^\d+/, (whole) => BigInt(whole).toLocaleString("en"))} TAM`;

/** @type {(timeMs: number) => string} */
export const moment = (timeMs) => `${new Date(timeMs).toISOString().slice(0, 19).replace("T", " ")} UTC`;

/** @type {(rows: [string, Content][]) => HTMLElement} */
export const facts = (rows) =>
  element("dl", {}, ...rows.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));

/** The card with the command that checks a page. @type {(command: string) => HTMLElement} */
export const verify = (command) => card("Verify it with a wallet", code(`tamandua ${command}`));

/**
 * @param {string[]} columns
 * @param {Content[][]} rows
 * @returns {HTMLElement}
 */
export function table(columns, rows) {
  if (rows.length === 0) return remark("There are none.");
  /** @type {(tag: string, cells: Content[]) => HTMLElement} */
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return element("div", { class: "scroll" }, element("table", {}, element("thead", {}, row("th", columns)), body));
}
