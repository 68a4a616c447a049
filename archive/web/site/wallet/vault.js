// Approving a vault's proposal, and running one that has enough approvals.

import { library } from "../common/chain.js";
import { element } from "../common/dom.js";
import { clipped, copyButton, count, moment, tam, text, whole } from "../common/format.js";
import { card, facts, remark, route, title } from "../common/parts.js";
import { explain, Problem } from "../common/problems.js";
import { go, show } from "../common/router.js";
import { actions, area, field, form, passphraseField, swap } from "./forms.js";
import { address, begin, client, withKey } from "./saved.js";

/** Above any proposal's file, also in UTF-16. */
const MAX_FILE_BYTES = 8 << 20;

/** @type {(file: File) => Promise<string>} */
const textOf = (file) =>
  new Promise((resolve, reject) => {
    if (file.size > MAX_FILE_BYTES) throw new Problem("bad_input", "that file is too large to be a proposal");
    const reader = Object.assign(new FileReader(), { onload: () => resolve(String(reader.result)), onerror: () => reject(reader.error) });
    reader.readAsText(file);
  });

/** @type {(file: string) => Promise<HTMLElement>} */
async function review(file) {
  const [{ readProposal, approveProposal }, chain, own] = await Promise.all([library(), client(), address()]);
  const proposal = await readProposal(file);
  if (proposal.chain !== chain.chain.hash) throw new Problem("wrong_chain", "that proposal is for another chain than this wallet's");
  const terms = (await chain.record("vaults", proposal.vault))?.fields;
  if (!terms) throw new Problem("no_such_vault", "this chain has no vault at the proposal's address");
  const approvers = proposal.approvals.filter((member) => terms.members.includes(member));
  const [isMember, hasApproved] = [terms.members.includes(own), approvers.includes(own)];
  const obstacle =
    (terms.sequence > proposal.sequence && "It has run, or another proposal took its place.") ||
    (proposal.expires_ms < (await chain.head()).time_ms && "It has expired. Ask for a new one.") ||
    (!isMember && approvers.length < terms.threshold && "You are not a member of this vault, so your approval would not count.");
  const other = () => element("button", { type: "button", class: "button", click: show }, "Open another");
  const approve = () =>
    form([passphraseField()], ["Approve", "Signing…"], async (value) => {
      swap(node, await review(await withKey(value("passphrase"), (key) => approveProposal(file, key))));
    }, other());
  /** @type {(quote: {fee: string}) => HTMLElement} */
  const run = ({ fee }) =>
    form([element("p", {}, `It has enough approvals. To run it, you pay a fee of ${tam(fee)}.`), passphraseField()], ["Run it", "Signing…"], async (value) => {
      const id = await withKey(value("passphrase"), (key) => begin(`The proposal of ${proposal.vault}`, () => chain.signProposal(key, file, { maxFee: fee })));
      go(route("payment", id), true);
    }, other());
  const passOn = () => [
    remark("Your approval is in this file. Pass it on to the next member."),
    actions(element("a", { class: "button", href: URL.createObjectURL(new Blob([file])), download: "proposal.json" }, "Save the file"), copyButton(file, "Copy its text")),
  ];
  /** @type {(error: unknown) => HTMLElement} */
  const cannot = (error) => element("p", { class: "banner warning" }, "It has enough approvals, but cannot be run from here now. ", text(explain(error)));
  const next = !obstacle && (approvers.length >= terms.threshold ? await chain.quoteProposal(own, file).then(run, cannot) : !hasApproved && approve());
  const steps = proposal.actions.length > 0 ? proposal.actions : ["do nothing, which cancels the other proposals of its number"];
  const node = card(
    "The vault would",
    null,
    element("ol", { class: "steps" }, ...steps.map((step) => element("li", {}, text(step)))),
    facts([
      ["Vault", whole(proposal.vault)],
      ["Number", `${count(proposal.sequence)}${terms.sequence < proposal.sequence ? `, and the vault is at ${count(terms.sequence)}` : ""}`],
      ["Expires", moment(proposal.expires_ms)],
      ["Approvals", element("div", {}, `${approvers.length} of the ${terms.threshold} needed`, ...approvers.map((member) => element("div", {}, member === own ? "You" : clipped(member)))), true],
    ]),
    ...(obstacle ? [element("p", { class: "banner warning" }, obstacle), actions(other())] : []),
    ...(!obstacle && hasApproved ? passOn() : []),
    next,
  );
  return node;
}

/** @type {import("../common/router.js").Page} */
export async function vault() {
  const chosen = field("file", "The proposal's file", { type: "file" });
  const open = form([chosen, area("text", "Or its text")], ["Show what it does", "Checking…"], async (value) => {
    const file = chosen.querySelector("input")?.files?.[0];
    if (!file === !value("text").trim()) throw new Problem("bad_input", "choose a file, or paste its text, but not both");
    swap(step, await review(file ? await textOf(file) : value("text")));
  });
  const step = card("Approve a proposal", null, remark("A vault pays only when enough of its members approve. A proposal is a file that goes from one to the next."), open);
  return { content: [title("Vaults"), step] };
}
