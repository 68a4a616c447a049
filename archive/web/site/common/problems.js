// What went wrong, in plain words and with a next step.

import { element } from "./dom.js";
import { sentence, text } from "./format.js";
import { linkButton, remark, row, state } from "./parts.js";

/** An error with a `code`, as the light client's have. */
export class Problem extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @type {(error: unknown) => string} */
export const codeOf = (error) => (error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : "failed");

/** The first line says what happened, and the others what each archive did. @type {(error: unknown) => string[]} */
const lines = (error) => (error instanceof Error ? error.message : String(error)).split("\n").map((line) => line.trim());

/** @type {(error: unknown) => boolean} */
export const isSilence = (error) => ["unreachable", "busy", "unavailable", "rate_limited", "refused"].includes(codeOf(error));

/** @type {(error: unknown) => boolean} */
export const isLie = (error) => ["bad_proof", "conflict"].includes(codeOf(error));

/** One sentence. @type {(error: unknown) => string} */
export function explain(error) {
  const [first = "", ...archives] = lines(error);
  if (codeOf(error) === "bad_proof") return `An archive sent a false proof, and it was refused. ${archives.map(sentence).join(" ")}`;
  if (codeOf(error) === "unreachable") return "The archive is not answering.";
  return sentence([first.replace(/^`\w+` is not valid: /, ""), ...archives].join(": "));
}

/** What stands in place of a page. @type {(error: unknown) => HTMLElement} */
export function problemPage(error) {
  const details = element("p", {}, text(explain(error)));
  if (isLie(error)) {
    const advice = "Nothing that it said is shown. It may be damaged or dishonest: use a site that asks other archives.";
    return state("bad", codeOf(error) === "conflict" ? "The chain has forked" : "A false proof was refused", details, remark(advice));
  }
  if (isSilence(error)) return state("waiting", "Waiting for an archive", details, remark("This page will load by itself once one answers."));
  if (codeOf(error) === "untrusted") {
    const advice = "Check this device's clock. If that is right, whoever hosts this site must give it a newer header to trust.";
    return state("bad", "The chain cannot be verified", details, remark(advice));
  }
  const heading = codeOf(error) === "failed" ? "Something went wrong" : "Not found";
  return state("plain", heading, details, row(linkButton("#/", "Go to the start")));
}
