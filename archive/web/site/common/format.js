// Numbers, times and other people's text, as a reader sees them.

import { element, icon } from "./dom.js";

/** Characters that show nothing, or that reorder their neighbours. */
const UNSEEN = /((?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff])/u;
const TAIL = 6;

/** @type {(number: number) => string} */
export const count = (number) => number.toLocaleString("en");

/** Groups the digits of a decimal, without making a float of it. @type {(amount: string) => string} */
export const grouped = (amount) => amount.replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en")).replace("-", "−");

/** @type {(amount: string) => string} */
export const tam = (amount) => `${grouped(amount)} TAM`;

/** @type {(timeMs: number) => string} */
export function moment(timeMs) {
  const date = new Date(timeMs);
  return Number.isNaN(date.getTime()) ? "never" : date.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
}

/** @type {(text: string) => string} */
export const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}`.replace(/(?<![.?!])$/, ".");

/** Text from the chain, with its line breaks, and with its unseen characters spelled out. @type {(value: string) => HTMLElement} */
export function text(value) {
  /** @type {(character: string) => HTMLElement} */
  const spelled = (character) => element("span", { class: "unseen" }, `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`);
  return element("bdi", { class: "text" }, ...value.split(UNSEEN).map((part, place) => (place % 2 ? spelled(part) : part)));
}

/** Bytes as text if they are that, and otherwise in hex. @type {(hex: string) => HTMLElement} */
export function bytes(hex) {
  const raw = Uint8Array.from(hex.match(/../g) ?? [], (digits) => parseInt(digits, 16));
  try {
    return text(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(raw));
  } catch {
    return element("span", {}, element("span", { class: "unseen" }, "hex"), " ", element("code", {}, hex));
  }
}

/** @type {(value: string, label?: string) => HTMLElement | undefined} */
export const copyButton = (value, label) =>
  navigator.clipboard && element("button", { type: "button", class: label ? "button" : "copy", "data-copy": value, "aria-label": label ?? "Copy" }, icon("copy"), label);

document.addEventListener("click", async ({ target }) => {
  const button = target instanceof Element ? target.closest("[data-copy]") : null;
  if (!button) return;
  await navigator.clipboard.writeText(button.getAttribute("data-copy") ?? "");
  button.firstChild?.replaceWith(icon("check"));
  setTimeout(() => button.firstChild?.replaceWith(icon("copy")), 1200);
});

/** An id or an address in full. @type {(value: string) => HTMLElement} */
export const whole = (value) => element("span", { class: "whole" }, element("code", {}, value), copyButton(value));

/** One that only looks shortened: a selection has all of it. @type {(value: string) => HTMLElement} */
export const clipped = (value) =>
  element("code", { class: "clipped", title: value }, element("span", {}, value.slice(0, -TAIL)), value.slice(-TAIL));

/** The same with a button that copies it, and perhaps a link. @type {(value: string, href?: string) => HTMLElement} */
export const short = (value, href) =>
  element("span", { class: "short" }, href ? element("a", { href }, clipped(value)) : clipped(value), copyButton(value));
