// The validators.

import { count, short } from "../common/format.js";
import { card, link, remark, route, table, title } from "../common/parts.js";
import { accountLink, command } from "./links.js";
import { source } from "./source.js";

/** @type {import("../common/router.js").Page} */
export async function validators() {
  const { validators: read, proved } = await source();
  const { validators, upgrade } = await read();
  const total = validators.reduce((sum, { power }) => sum + power, 0);
  const set = table(
    ["Signing key", "Voter", "Power", "Share"],
    validators.map(({ consensus_key: key, voter, power }) => [key, short(key), accountLink(voter), count(power), `${((100 * power) / total).toFixed(1)}%`]),
    "There are none.",
  );
  return {
    refreshMs: 5000,
    content: [
      title("Validators"),
      remark("A block counts once over two thirds of this power has signed it. They change the set by ", link(route("records", "ballots"), "vote"), "."),
      card("The set", proved, set, upgrade && remark(`Protocol version ${upgrade.version} begins at block ${count(upgrade.height)}.`)),
      command("validator", "vote", "list"),
    ],
  };
}
