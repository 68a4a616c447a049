// A payment on its way, and what became of it.

import { element } from "../common/dom.js";
import { count, grouped, moment, short, tam, text, whole } from "../common/format.js";
import { facts, link, linkButton, remark, route, row, state } from "../common/parts.js";
import { explain, Problem } from "../common/problems.js";
import { go } from "../common/router.js";
import { symbolOf } from "./assets.js";
import { address, client, end, hasBegun, pending } from "./saved.js";

/** @import { Outcome } from "tamandua" */

/** Each delivery goes on when the reader leaves its page. @type {Map<string, {isRunning: boolean, outcome?: Outcome, error?: unknown}>} */
const deliveries = new Map();

/** Sends the pending payment, unless this tab is doing so. To send it again is safe. */
export async function resume() {
  const [chain, open] = await Promise.all([client(), pending()]);
  const before = open && deliveries.get(open.id);
  if (!open || before?.isRunning) return;
  const delivery = { ...before, isRunning: true };
  deliveries.set(open.id, delivery);
  chain
    .deliver(open.id)
    .then(async (outcome) => {
      Object.assign(delivery, { outcome, error: undefined });
      await end(open.id);
    })
    .catch((/** @type {unknown} */ error) => Object.assign(delivery, { error }))
    .finally(() => Object.assign(delivery, { isRunning: false }));
}

/** @type {(outcome: Outcome) => Promise<HTMLElement>} */
async function result(outcome) {
  const home = row(element("a", { class: "button primary", href: "#/" }, "Done"));
  const id = short(outcome.id, `index.html${route("tx", outcome.id)}`);
  if (outcome.status === "expired") {
    const words = "It is proved that no block took it in time, and that none can now. Nothing was paid, so you can safely pay again.";
    return state("plain", "The payment expired", remark(words), row(linkButton("#/send", "Pay again"), linkButton("#/", "Done")));
  }
  if (!("movements" in outcome)) {
    const words = "No archive shows a receipt. If it was a vault's proposal, anyone who has its approvals may still run it. Look at the history before you try again.";
    return state("plain", "Its outcome is not known", remark(words), facts([["Id", id]]), home);
  }
  const [[first], isOwn] = [outcome.movements, outcome.signer === (await address())];
  const details = facts([
    !isOwn && ["From", whole(outcome.signer), true],
    first?.to ? ["To", whole(first.to), true] : false,
    first?.asset ? ["Asset", whole(first.asset), true] : false,
    ["Time", moment(outcome.time_ms), true],
    ["Block", count(outcome.height), true],
    isOwn && ["Fee", tam(outcome.fee), true],
    ["Id", id],
  ]);
  if (outcome.failure) return state("bad", "The payment failed", remark("The chain's reason: ", text(outcome.failure.code.replaceAll("_", " ")), ". Only the fee was paid."), details, home);
  const heading = first && outcome.movements.length === 1 ? `Paid ${grouped(first.amount)} ${await symbolOf(first.asset)}` : "Done";
  return state("good", heading, details, home);
}

/** @type {import("../common/router.js").Page} */
export async function payment(id = "") {
  const open = await pending();
  if (open?.id !== id) {
    // A link must not make a stranger's transaction look like this wallet's.
    if (!(await hasBegun(id))) throw new Problem("not_found", "this wallet made no such payment; look for the id in the explorer");
    return { content: [await result(deliveries.get(id)?.outcome ?? (await (await client()).status(id)))] };
  }
  const error = deliveries.get(id)?.error;
  await resume();
  const giveUp = async () => {
    if (!confirm("The payment may still land, or may have landed. If you pay again, you may pay twice. Stop waiting?")) return;
    await end(id);
    go("#/");
  };
  const trouble = Boolean(error) && [
    element("p", { class: "banner warning" }, text(explain(error)), " It may still land, so do not pay again. Trying again…"),
    element("p", {}, "Its id is ", whole(id)),
    row(element("button", { class: "button", click: giveUp }, "Stop waiting")),
  ];
  const calm = remark("Waiting for the receipt. You can reload or leave: it will not be paid twice. ", link("#/", "Home"));
  return { refreshMs: 300, content: [state("waiting", "Sending", element("p", {}, text(open.what)), calm, ...(trouble || []))] };
}
