// What a reader of these pages relies on, and who has been caught lying.

import { config } from "./chain.js";
import { element, find, morph } from "./dom.js";
import { sentence, text, whole } from "./format.js";
import { card, facts, title } from "./parts.js";

/** @import { Client } from "tamandua" */

/** @type {(...words: (string | Node)[]) => HTMLElement} */
const paragraph = (...words) => element("p", {}, ...words);

/** Names each archive that has lied, even if another has answered in its place. @type {(client: Client) => Promise<void>} */
export async function nameLiars(client) {
  const banners = (await client.liars()).map(({ archive, lie }) =>
    element("p", { class: "banner danger", role: "alert" }, element("strong", {}, `The archive ${archive} was refused. `), text(sentence(lie))),
  );
  morph(find("#standing"), banners);
}

/** @type {(client: Client | undefined) => Promise<import("./router.js").View>} */
export async function trustPage(client) {
  const { chain, archives } = await config();
  const head = await client?.head();
  const checks = client
    ? "Your browser checks the validators' signatures on a header, and proves each fact marked Verified against it. An archive can refuse to answer, but cannot make such a fact up."
    : "This copy was built without the light client, so your browser checks nothing. All that you see is an archive's word.";
  return {
    content: [
      title("What you are trusting"),
      card("The archives", null, paragraph(checks)),
      card(
        "Whoever serves this page",
        null,
        paragraph("They chose the code that does the checking, and the chain that it starts from. A dishonest server could show you anything, and could take your key when you type your passphrase."),
        paragraph("For real funds, host the pages yourself, or use a host that you trust as you would a bank. ", element("code", {}, "tamandua web export"), " writes them as static files, pinned to a genesis of your choice."),
      ),
      card(
        "This site's chain",
        null,
        paragraph("Compare the genesis hash and a header with those of someone you trust."),
        facts([
          ["Name", text(chain.id)],
          ["Genesis hash", whole(chain.hash)],
          head && ["Newest header", whole(head.trust), true],
          ["Archives", text(archives.map((archive) => new URL(archive, location.href).href).join("\n"))],
        ]),
      ),
    ],
  };
}
