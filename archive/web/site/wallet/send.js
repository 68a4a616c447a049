// From an address or a link to a signed payment.

import { library } from "../common/chain.js";
import { element } from "../common/dom.js";
import { grouped, tam, text, whole } from "../common/format.js";
import { card, facts, linkButton, route, title } from "../common/parts.js";
import { go, redirect } from "../common/router.js";
import { currencies, figure, holdings, symbolOf } from "./assets.js";
import { field, form, labelled, passphraseField, swap } from "./forms.js";
import { address, begin, client, pending, withKey } from "./saved.js";

/** @import { Payment } from "tamandua" */

/** All that is shown comes from the light client's reading of the payment, not from the form. @type {(payment: Payment, back: () => void) => Promise<HTMLElement>} */
async function confirmation(payment, back) {
  const [chain, from] = await Promise.all([client(), address()]);
  const { to, amount, asset, tag, reference, fee } = await chain.quote(from, payment);
  const symbol = await symbolOf(asset);
  const pay = form([passphraseField()], ["Pay now", "Signing…"], async (value) => {
    const what = `${grouped(amount ?? "")} ${symbol} to ${to}`;
    const id = await withKey(value("passphrase"), (key) => begin(what, () => chain.sign(key, { ...payment, maxFee: fee })));
    go(route("payment", id), true);
  }, element("button", { type: "button", class: "button", click: back }, "Back"));
  return card(
    "Check this payment. It cannot be undone.",
    null,
    figure(amount ?? "", symbol),
    facts([
      ["To", whole(to)],
      tag !== null && ["Tag", tag],
      asset !== null && ["Asset", whole(asset)],
      reference !== null && ["Reference", text(reference)],
      ["Fee", tam(fee)],
    ]),
    to === from && element("p", { class: "banner warning" }, "That is your own address."),
    pay,
  );
}

/** The route may hold an address or a link. @type {import("../common/router.js").Page} */
export async function send(given = "") {
  const open = await pending();
  if (open) return redirect(route("payment", open.id));
  const [held, { readPayment }] = await Promise.all([holdings(await address()), library()]);
  const choice = currencies(held);
  const amount = field("amount", "Amount", { inputmode: "decimal", required: true, placeholder: "0.00" });
  const currency = labelled("asset", "Currency", choice);
  const note = field("reference", "Reference (optional)", {}, "Everyone can read it on the chain.");

  /** What a link settles is not asked for. @param {string} to */
  async function adapt(to) {
    const asked = await readPayment(to).catch(() => undefined);
    /** @type {[HTMLElement, boolean][]} */
    const settled = [[amount, Boolean(asked?.amount)], [currency, Boolean(asked?.amount ?? asked?.asset) || held.length === 0], [note, Boolean(asked?.reference)]];
    for (const [part, isSettled] of settled) {
      part.hidden = isSettled;
      part.querySelector("input, select")?.toggleAttribute("disabled", isSettled);
    }
  }

  /** @type {(event: Event) => Promise<void>} */
  const input = ({ target }) => adapt(/** @type {HTMLInputElement} */ (target).value);
  const payee = field("to", "To", { required: true, value: given, placeholder: "tam1… or tamandua:…", input }, "An address, or a payment link.");
  const details = form([payee, amount, currency, note], ["Review", "Checking…"], async (value) => {
    const to = value("to");
    const asked = await readPayment(to);
    const payment = {
      to,
      ...(asked.amount === null && { amount: value("amount"), asset: asked.asset ?? (value("asset") || undefined) }),
      ...(asked.reference === null && { reference: value("reference") }),
    };
    const review = await confirmation(payment, () => swap(review, step));
    swap(step, review);
  }, linkButton("#/", "Cancel"));
  const step = element("section", { class: "card" }, details);
  await adapt(given);
  return { content: [title("Send"), step] };
}
