// The wallet's pages, and what must hold before any is shown.

import { config } from "../common/chain.js";
import { element, find } from "../common/dom.js";
import { linkButton, remark, row, state } from "../common/parts.js";
import { start } from "../common/router.js";
import { nameLiars, trustPage } from "../common/trust.js";
import { history } from "./history.js";
import { home } from "./home.js";
import { payment, resume } from "./payment.js";
import { receive } from "./receive.js";
import { client, lockedKey } from "./saved.js";
import { send } from "./send.js";
import { settings } from "./settings.js";
import { vault } from "./vault.js";
import { create, restore, welcome } from "./welcome.js";

/** @import { Page } from "../common/router.js" */

/** @type {Page} */
const trust = async () => trustPage(await client());

const WITH_KEY = new Map(Object.entries({ "": home, send, payment, receive, history, vault, settings, trust }));
const WITHOUT = new Map(Object.entries({ create, restore, trust }));

/** @returns {Promise<HTMLElement | undefined>} */
async function obstacle() {
  const explorer = row(linkButton("index.html", "Go to the explorer"));
  if (!(await config()).verifies) {
    const advice = remark("It was built without the light client. One from ", element("code", {}, "make dist"), " or ", element("code", {}, "make run"), " has it.");
    return state("plain", "This archive has no wallet", advice, explorer);
  }
  if (!isSecureContext) return state("bad", "This connection is not private", remark("Anyone on the way could change this page and take your key. Open it over HTTPS."), explorer);
  // A host of static files may send no header against this, and a page's own policy cannot.
  if (window.top !== window) return state("bad", "The wallet does not run inside another page", remark("Open it in a tab of its own."));
}

/** @type {(name: string) => Promise<Page | undefined>} */
async function pageOf(name) {
  const refusal = await obstacle();
  if (refusal) return async () => ({ content: [refusal] });
  await client();
  const hasKey = Boolean(await lockedKey());
  find("header nav").hidden = !hasKey;
  return hasKey ? (WITH_KEY.get(name) ?? (WITHOUT.has(name) ? home : undefined)) : (WITHOUT.get(name) ?? welcome);
}

start(
  pageOf,
  async () => (await obstacle()) ?? (await client()).head(),
  async () => {
    if (!(await obstacle())) await Promise.all([resume(), nameLiars(await client())]);
  },
);
