// What needs no chain.

import { compute } from "./engine.js";
import { type Key, secretOf } from "./key.js";
import type { Address, Amount, AssetId, Order, Payment, Proposal } from "./types.js";

/** The base units in an amount of TAM, or of `asset`. */
export async function toUnits(amount: Amount, asset?: AssetId | null): Promise<bigint> {
  return BigInt(await compute<string>("core", "units", { amount, asset }));
}

export function fromUnits(units: bigint, asset?: AssetId | null): Promise<Amount> {
  return compute("core", "amount", { units: String(units), asset });
}

/** An address whose payments all carry `tag`, so that one key can give each customer an address of their own. */
export function taggedAddress(address: Address, tag: bigint): Promise<string> {
  return compute("core", "tagged", { address, tag: String(tag) });
}

/** A `tamandua:` link that asks for a payment. */
export function paymentLink(payment: Omit<Payment, "all">): Promise<string> {
  return compute("core", "link", payment);
}

/** Checks an address or a link, and gives what it asks for. */
export function readPayment(to: string): Promise<Order> {
  return compute("core", "payment", { to });
}

/** What the text of a vault's proposal file would do. Show it to a member before `approveProposal`. */
export function readProposal(proposal: string): Promise<Proposal> {
  return compute("modules", "proposal", { proposal: proposal.trim() });
}

/** The same file with the approval of `key`. */
export async function approveProposal(proposal: string, key: Key): Promise<string> {
  return compute("modules", "approve", { proposal: proposal.trim() }, secretOf(key));
}
