// Making a key, or bringing one back.

import { library } from "../common/chain.js";
import { element } from "../common/dom.js";
import { card, link, linkButton, remark, title } from "../common/parts.js";
import { Problem } from "../common/problems.js";
import { go } from "../common/router.js";
import { actions, area, field, form, promise } from "./forms.js";
import { keep } from "./saved.js";

/** @import { Page } from "../common/router.js" */

const MIN_PASSPHRASE = 10;

const newPassphrase = () => [
  field("passphrase", "Passphrase", { type: "password", required: true, minlength: String(MIN_PASSPHRASE), autocomplete: "new-password" },
    `At least ${MIN_PASSPHRASE} characters. It locks the key in this browser, and you type it for each payment.`),
  field("again", "Repeat it", { type: "password", required: true, autocomplete: "new-password" }),
];

/** @type {(key: import("tamandua").Key, value: (name: string) => string) => Promise<void>} */
async function finish(key, value) {
  if (value("passphrase") !== value("again")) throw new Problem("bad_input", "the two passphrases differ");
  await keep(key, value("passphrase"));
  go("#/", true);
}

/** @type {Page} */
export async function welcome() {
  const start = element(
    "section",
    { class: "card hero" },
    element("img", { src: "icon.svg", alt: "", width: "56", height: "56" }),
    title("A wallet that checks for itself"),
    element("p", {}, "Your key stays in this browser. Every balance and receipt is proved here, against the validators' signatures."),
    actions(element("a", { class: "button primary", href: "#/create" }, "Create a wallet"), linkButton("#/restore", "Restore from words")),
  );
  const caution = "Whoever serves this page could change it, and take your key. For real funds, use a copy that you host yourself. ";
  return { content: [start, element("p", { class: "banner warning" }, caution, link("#/trust", "Learn how"))] };
}

/** @type {Page} */
export async function create() {
  const { key, words } = await (await library()).Key.generate();
  const list = element("ol", { class: "words", "aria-label": "Recovery words" }, ...words.split(" ").map((word) => element("li", {}, word)));
  const fields = [promise("I have written them down, in order"), ...newPassphrase()];
  return {
    content: [
      title("Create a wallet"),
      card("Your recovery words", null, remark("They are shown only now. Anyone who has them has your money, and nothing else brings it back if this browser's data is lost."), list),
      card("Lock it", null, form(fields, ["Create the wallet", "Locking the key…"], (value) => finish(key, value), linkButton("#/", "Back"))),
    ],
  };
}

/** @type {Page} */
export async function restore() {
  const { Key } = await library();
  const fields = [area("words", "Recovery words", { required: true }, "From this wallet or from the command line's. Numbers and line breaks may stay."), ...newPassphrase()];
  const submit = form(fields, ["Restore the wallet", "Locking the key…"], async (value) => finish(await Key.fromWords(value("words")), value), linkButton("#/", "Back"));
  return { content: [title("Restore a wallet"), element("section", { class: "card" }, submit)] };
}
