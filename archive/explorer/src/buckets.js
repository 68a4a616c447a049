// The picture of the buckets: what a validator stores of each, beside what an archive does.

import { get } from "./api.js";
import { card, count, element, facts, remark } from "./dom.js";

/** @import { Bucket, Status } from "./api.js" */

const MOST_DRAWN = 2048;
const COMMITMENT_BYTES = 48;

/**
 * @param {Status} status
 * @param {Bucket[]} buckets
 * @param {number} firstWhole The first bucket whose slots this kind of node has.
 * @returns {HTMLElement}
 */
function picture(status, buckets, firstWhole) {
  const cells = buckets.map(({ bucket, written }) => {
    const cell = element("i", { title: `Bucket ${count(bucket)}, as of block ${count(written)}` });
    cell.classList.add(bucket >= firstWhole ? "whole" : "commitment");
    cell.classList.toggle("changed", written > Math.max(status.earliest_height, status.height - status.tau));
    return cell;
  });
  const label = `${count(Math.max(0, status.buckets - firstWhole))} of ${count(status.buckets)} buckets are stored whole`;
  const grid = element("div", { class: "buckets", role: "img", "aria-label": label }, ...cells);
  grid.style.setProperty("--cell", `${Math.max(6, Math.min(28, Math.floor(300 / Math.sqrt(buckets.length))))}px`);
  return grid;
}

/** @returns {Promise<Node[]>} */
export async function state() {
  /** @type {Status} */
  const status = await get(["status"]);
  const first = Math.max(0, status.buckets - MOST_DRAWN);
  /** @type {{buckets: Bucket[]}} */
  const { buckets } = await get(["buckets"], { first, limit: MOST_DRAWN });
  /** @type {(look: string, meaning: string) => HTMLElement} */
  const key = (look, meaning) => element("span", {}, element("i", { class: look }), meaning);
  const commitments = `${count(status.buckets)}, in ${count(status.buckets * COMMITMENT_BYTES)} bytes`;
  const validator = facts([
    ["Commitments", commitments],
    ["Slots", `the last ${count(status.tail_slots)}`],
    ["History", `the changes of ${count(status.tau)} blocks`],
  ]);
  const archive = facts([
    ["Commitments", commitments],
    ["Slots", `all ${count(status.slots)}`],
    ["History", `every block from ${count(status.earliest_height)} on`],
  ]);
  return [
    element("h1", {}, "Who stores what"),
    remark(`Each square is a bucket of ${count(status.bucket_size)} slots.${first > 0 ? ` These are the last ${count(MOST_DRAWN)}.` : ""}`),
    element(
      "p",
      { class: "legend" },
      key("commitment", "only its commitment"),
      key("whole", "every slot"),
      key("changed", `changed in the last ${count(status.tau)} blocks`),
    ),
    element(
      "div",
      { class: "pair" },
      card("A validator", picture(status, buckets, status.tail_start), validator),
      card("This archive", picture(status, buckets, 0), archive),
    ),
  ];
}
