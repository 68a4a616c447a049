// The wallet's address and chain, and removing its key.

import { config } from "../common/chain.js";
import { text, whole } from "../common/format.js";
import { card, facts, link, remark, title } from "../common/parts.js";
import { go } from "../common/router.js";
import { form, promise } from "./forms.js";
import { address, removeKey } from "./saved.js";

/** @type {import("../common/router.js").Page} */
export async function settings() {
  const [own, { chain }] = await Promise.all([address(), config()]);
  const remove = form([promise("I have the recovery words")], ["Remove the key", "Removing…"], async () => {
    await removeKey();
    go("#/", true);
  });
  return {
    content: [
      title("Settings"),
      card("This wallet", null, facts([["Address", whole(own)], ["Chain", text(chain.id)], ["Genesis hash", whole(chain.hash)], ["Trust", link("#/trust", "What you are trusting")]])),
      card("Remove it from this browser", null, remark("Only the recovery words bring it back. To change a passphrase, or if you forgot it, remove the key and restore it."), remove),
    ],
  };
}
