// The picture of the buckets: what a validator stores of each, beside what an archive does.

import { config } from "../common/chain.js";
import { element } from "../common/dom.js";
import { count } from "../common/format.js";
import { card, facts, mark, remark, title } from "../common/parts.js";
import { source } from "./source.js";
import { get } from "./word.js";

const MOST_DRAWN = 2048;
const COMMITMENT_BYTES = 48;

/**
 * @param {{bucket: number, written: number}[]} buckets
 * @param {number} firstWhole The first bucket whose slots this kind of node has.
 * @param {number} recent The last height that no longer counts as recent.
 * @returns {HTMLElement}
 */
function picture(buckets, firstWhole, recent) {
  const cells = buckets.map(({ bucket, written }) =>
    element("i", { class: `${bucket >= firstWhole ? "slots" : "commitment"}${written > recent ? " changed" : ""}` }),
  );
  const label = `${count(buckets.filter(({ bucket }) => bucket >= firstWhole).length)} of ${count(buckets.length)} buckets are stored whole`;
  const grid = element("div", { class: "buckets", role: "img", "aria-label": label }, ...cells);
  grid.style.setProperty("--cell", `${Math.max(6, Math.min(28, Math.floor(300 / Math.sqrt(buckets.length))))}px`);
  return grid;
}

/** @type {(look: string, meaning: string) => HTMLElement} */
const key = (look, meaning) => element("span", {}, element("i", { class: look }), meaning);

/** @type {import("../common/router.js").Page} */
export async function buckets() {
  const [{ head, proved }, { chain }] = await Promise.all([source(), config()]);
  const { bucket_size: size, tau } = chain.params;
  const { height, slots, tail_start: tail } = await head();
  const total = Math.ceil(slots / size);
  const first = Math.max(0, total - MOST_DRAWN);
  const [{ buckets: drawn }, { earliest_height: earliest }] = await Promise.all([get(["buckets"], { first, limit: MOST_DRAWN }), get(["status"])]);
  const recent = Math.max(earliest, height - tau);
  /** @type {import("../common/parts.js").Fact} */
  const commitments = ["Commitments", `${count(total)}, in ${count(total * COMMITMENT_BYTES)} bytes`, proved];
  const validator = facts([commitments, ["Slots", `the last ${count(Math.max(0, slots - tail * size))}`, proved], ["History", `the changes of ${count(tau)} blocks`, proved]]);
  const archive = facts([commitments, ["Slots", `all ${count(slots)}`, proved], ["History", `every block from ${count(earliest)} on`, false]]);
  const why =
    `This compares what two kinds of node keep of the same state. An archive keeps every key. For each bucket of ${count(size)} keys, ` +
    `a validator keeps only a commitment of ${COMMITMENT_BYTES} bytes, and checks the archives' proofs against it. So a validator stays ` +
    "small and quick to start however large the state grows, and nobody has to trust the archives.";
  const legend = [key("commitment", "only its commitment"), key("slots", "every slot"), key("slots changed", `changed in the last ${count(tau)} blocks`), mark(false)];
  return {
    refreshMs: 2000,
    content: [
      title("Who stores what"),
      element("p", {}, why),
      remark(`Each square is a bucket.${first > 0 ? ` These are the last ${count(MOST_DRAWN)}.` : ""} Validators keep the newest whole, since new keys go there.`),
      element("div", { class: "legend row faint" }, ...legend),
      element("div", { class: "pair" }, card("A validator", null, picture(drawn, tail, recent), validator), card("An archive", null, picture(drawn, 0, recent), archive)),
    ],
  };
}
