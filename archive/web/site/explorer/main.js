// The explorer's pages, and its search box.

import { element, find, morph } from "../common/dom.js";
import { route } from "../common/parts.js";
import { go, start } from "../common/router.js";
import { nameLiars, trustPage } from "../common/trust.js";
import { account } from "./account.js";
import { block } from "./block.js";
import { buckets } from "./buckets.js";
import { overview } from "./overview.js";
import { record } from "./record.js";
import { records } from "./records.js";
import { search } from "./search.js";
import { source } from "./source.js";
import { transaction } from "./transaction.js";
import { validators } from "./validators.js";

/** @type {import("../common/router.js").Page} */
const trust = async () => trustPage((await source()).client);

const PAGES = new Map(Object.entries({ "": overview, state: buckets, validators, records, record, block, account, tx: transaction, search, trust }));

async function sayWhoIsBelieved() {
  const { client } = await source();
  if (client) return nameLiars(client);
  const words = " It was built without the light client, so all that it shows is one archive's word. A wallet can prove it.";
  morph(find("#standing"), [element("p", { class: "banner warning" }, element("strong", {}, "This explorer does not verify."), words)]);
}

find("header form").addEventListener("submit", (event) => {
  event.preventDefault();
  go(route("search", /** @type {HTMLInputElement} */ (find("header input")).value.toWellFormed()));
});

start(
  async (name) => PAGES.get(name),
  async () => (await source()).head(),
  sayWhoIsBelieved,
);
