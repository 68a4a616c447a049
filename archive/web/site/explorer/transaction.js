// One transaction, or the wait for it.

import { element } from "../common/dom.js";
import { moment, tam, whole } from "../common/format.js";
import { card, facts, remark, state, title } from "../common/parts.js";
import { Problem } from "../common/problems.js";
import { accountLink, blockLink, command } from "./links.js";
import { failure, inWords, learnSymbols } from "./receipts.js";
import { source } from "./source.js";

/** @type {import("../common/router.js").Page} */
export async function transaction(asked = "") {
  const id = asked.toLowerCase();
  if (!/^[0-9a-f]{64}$/.test(id)) throw new Problem("not_found", "that is not a transaction's id. One has 64 hex digits: check that you have copied all of it");
  const { receipts, proved } = await source();
  const [receipt] = await receipts([id]);
  if (!receipt) {
    const advice = "If it was just sent, its receipt will appear here in a few seconds. If it does not, it has expired, or is of another chain: the wallet that sent it can prove which.";
    return { refreshMs: 1000, content: [state("waiting", "Waiting for this transaction", element("p", {}, whole(id)), remark(advice))] };
  }
  await learnSymbols(receipt.movements.map(({ asset }) => asset), receipt.height);
  const sentences = receipt.movements.map((movement) => element("p", { class: "lead" }, inWords(receipt.signer, movement)));
  const otherwise = receipt.failure ? " sent a transaction that failed. Only its fee was paid." : " sent a transaction that moved no money. It acted on a module's records.";
  return {
    content: [
      title("Transaction"),
      card("What it did", proved, ...(sentences.length > 0 ? sentences : [element("p", { class: "lead" }, accountLink(receipt.signer), otherwise)])),
      card("Receipt", null, facts([
        ["Id", whole(id)],
        ["Outcome", failure(receipt) ?? "Committed", proved],
        ["Time", moment(receipt.time_ms), proved],
        ["Block", blockLink(receipt.height), proved],
        ["Signer", accountLink(receipt.signer), proved],
        ["Fee", tam(receipt.fee), proved],
      ])),
      command("wallet", "tx", id),
    ],
  };
}
