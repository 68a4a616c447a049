// The pages of one block, one account, one transaction, and the validators.

import { get } from "./api.js";
import {
  abbreviated, accountLink, blockLink, card, code, count, element, facts, link, moment, remark, table, tam,
  transactionLink, verify,
} from "./dom.js";

/** @import { Account, Block, Receipt, Validator } from "./api.js" */

/** @type {(receipt: Receipt) => string} */
const outcome = ({ status, failure }) => (failure ? `${status}: ${failure.code.replaceAll("_", " ")}` : status);

/** @type {(height?: string, first?: string) => Promise<Node[]>} */
export async function block(height = "", first = "0") {
  /** @type {Block & {receipts: Receipt[]}} */
  const found = await get(["blocks", height], { first });
  const rows = found.receipts.map((receipt) => [
    transactionLink(receipt.id), accountLink(receipt.signer), outcome(receipt), tam(receipt.fee),
  ]);
  const shown = Number(first) + rows.length;
  const more = shown < found.transactions ? [element("p", {}, link(["block", height, shown], "Next page"))] : [];
  return [
    element("h1", {}, `Block ${count(found.height)}`),
    card("Summary", facts([
      ["Time", moment(found.time_ms)],
      ["Transactions", count(found.transactions)],
      ["Supply", tam(found.supply)],
      ["Commitments", code(found.commitments_root)],
      ["Receipts", code(found.receipts_root)],
    ])),
    card("Transactions", table(["Id", "Signer", "Outcome", "Fee"], rows), ...more),
    verify(`wallet tx ${found.receipts[0]?.id ?? "ID"}`),
  ];
}

/** @type {(address?: string) => Promise<Node[]>} */
export async function account(address = "") {
  /** @type {Account} */
  const found = await get(["accounts", address]);
  const rows = found.transactions.map(({ id, height }) => [transactionLink(id), blockLink(height)]);
  return [
    element("h1", {}, "Account"),
    card("Summary", facts([["Address", code(found.address)], ["Balance", tam(found.balance)], ["At block", blockLink(found.height)]])),
    card("Latest transactions", table(["Id", "Block"], rows)),
    verify(`wallet balance ${found.address} --height ${found.height}`),
  ];
}

/** @type {(id?: string) => Promise<Node[]>} */
export async function transaction(id = "") {
  /** @type {Receipt} */
  const found = await get(["receipts", id]);
  return [
    element("h1", {}, "Transaction"),
    card("Receipt", facts([
      ["Id", code(found.id)],
      ["Outcome", outcome(found)],
      ["Block", blockLink(found.height)],
      ["Signer", accountLink(found.signer)],
      ["Fee", tam(found.fee)],
    ])),
    card("Payments", table(["To", "Amount"], found.payments.map(({ to, amount }) => [accountLink(to), tam(amount)]))),
    verify(`wallet tx ${found.id}`),
  ];
}

/** @returns {Promise<Node[]>} */
export async function validators() {
  /** @type {{validators: Validator[], upgrade: {version: number, height: number} | null}} */
  const { validators, upgrade } = await get(["validators"]);
  const total = validators.reduce((sum, { power }) => sum + power, 0);
  const rows = validators.map(({ consensus_key, voter, power }) => [
    abbreviated(consensus_key), accountLink(voter), count(power), `${((100 * power) / total).toFixed(1)}%`,
  ]);
  const plan = upgrade ? [remark(`Protocol version ${upgrade.version} begins at block ${count(upgrade.height)}.`)] : [];
  return [
    element("h1", {}, "Validators"),
    card("The set", table(["Consensus key", "Voter", "Power", "Share"], rows), ...plan),
    verify("validator vote list"),
  ];
}
