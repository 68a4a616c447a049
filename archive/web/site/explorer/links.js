// The ways from one page to another, and to the command line.

import { element } from "../common/dom.js";
import { count, short, whole } from "../common/format.js";
import { card, link, remark, route } from "../common/parts.js";
import { codeOf, Problem } from "../common/problems.js";

/** @type {(address: string) => HTMLElement} */
export const accountLink = (address) => short(address, route("account", address));

/** @type {(id: string) => HTMLElement} */
export const transactionLink = (id) => short(id, route("tx", id));

/** @type {(height: number) => HTMLElement} */
export const blockLink = (height) => link(route("block", height), count(height));

/** @type {(...lines: import("../common/dom.js").Child[]) => HTMLElement} */
export const lines = (...lines) => element("div", { class: "lines" }, ...lines.map((line) => element("div", {}, line)));

/**
 * The command that proves the same without this page. Its words are addresses, ids and names, none of which means
 * anything to a shell. If an archive gives one that does, there is no command.
 * @type {(...words: (string | number)[]) => HTMLElement | false}
 */
export const command = (...words) =>
  words.every((word) => /^[\w.-]+$/.test(String(word))) &&
  card("Check it yourself", null, remark("With a wallet that is connected to this chain:"), element("p", { class: "command" }, whole(`tamandua ${words.join(" ")}`)));

/**
 * A record's fields, or nothing if it is absent. One that is there and cannot be read must not pass for absent.
 * @template T
 * @param {{fields: T | null} | null} record
 * @returns {T | undefined}
 */
export function fieldsOf(record) {
  if (record && !record.fields) throw new Problem("failed", "a later version of Tamandua wrote this record, so these pages need an upgrade");
  return record?.fields ?? undefined;
}

/** Puts plain words in place of a complaint about the reader's input. @type {(message: string) => (error: unknown) => never} */
export const ifMalformed = (message) => (error) => {
  throw ["bad_input", "bad_request"].includes(codeOf(error)) ? new Problem("not_found", message) : error;
};
