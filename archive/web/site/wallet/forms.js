// Fields, and forms that show that they are working and why they failed.

import { element } from "../common/dom.js";
import { text } from "../common/format.js";
import { explain } from "../common/problems.js";

/** @import { Attributes, Child } from "../common/dom.js" */

const EXACT = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** @type {(name: string, label: string, control: HTMLElement, hint?: string) => HTMLElement} */
export function labelled(name, label, control, hint) {
  Object.assign(control, { id: name, name });
  if (hint) control.setAttribute("aria-describedby", `${name}-hint`);
  return element("div", { class: "field" }, element("label", { for: name }, label), control, hint && element("p", { class: "faint", id: `${name}-hint` }, hint));
}

/** @type {(name: string, label: string, attributes?: Attributes, hint?: string) => HTMLElement} */
export const field = (name, label, attributes = {}, hint) => labelled(name, label, element("input", { ...EXACT, ...attributes }), hint);

/** @type {(name: string, label: string, attributes?: Attributes, hint?: string) => HTMLElement} */
export const area = (name, label, attributes = {}, hint) => labelled(name, label, element("textarea", { rows: "4", ...EXACT, ...attributes }), hint);

/** @type {(label: string) => HTMLElement} */
export const promise = (label) => element("label", { class: "check" }, element("input", { type: "checkbox", required: true }), label);

export const passphraseField = () => field("passphrase", "Passphrase", { type: "password", required: true, autocomplete: "current-password" });

/** @type {(...children: Child[]) => HTMLElement} */
export const actions = (...children) => element("div", { class: "row actions" }, ...children);

/**
 * @param {Child[]} fields
 * @param {[string, string]} labels The button's, at rest and at work.
 * @param {(value: (name: string) => string) => Promise<unknown>} submit
 * @param {Child} [other] A button beside it.
 * @returns {HTMLFormElement}
 */
export function form(fields, [resting, working], submit, other) {
  const button = element("button", { class: "button primary" }, resting);
  const problem = element("p", { class: "banner danger", role: "alert", hidden: true });
  const node = element("form", {}, ...fields, problem, actions(other, button));
  node.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.disabled) return;
    const values = new FormData(node);
    Object.assign(button, { disabled: true, textContent: working });
    problem.hidden = true;
    try {
      await submit((name) => String(values.get(name) ?? ""));
    } catch (error) {
      problem.replaceChildren(text(explain(error)));
      problem.hidden = false;
    }
    Object.assign(button, { disabled: false, textContent: resting });
  });
  return node;
}

/** Shows `next` in place of `node`, and takes the keyboard there. @type {(node: HTMLElement, next: HTMLElement) => void} */
export function swap(node, next) {
  node.replaceWith(next);
  next.tabIndex = -1;
  next.style.outline = "none";
  next.focus();
}
