// The wallet's address, or a request for a payment, as a QR code.

import { fileUrl, library } from "../common/chain.js";
import { drawing, element } from "../common/dom.js";
import { copyButton, text } from "../common/format.js";
import { card, title } from "../common/parts.js";
import { explain } from "../common/problems.js";
import { currencies, holdings } from "./assets.js";
import { actions, field, labelled } from "./forms.js";
import { address } from "./saved.js";

/** The margin that the standard asks for, in modules. */
const QUIET_ZONE = 4;

/** @type {(content: string) => Promise<SVGElement>} */
async function qr(content) {
  /** @type {typeof import("uqr")} */
  const { encode } = await import(fileUrl("lib/qr.js"));
  const { data, size } = encode(content, { ecc: "M", border: QUIET_ZONE });
  const squares = data.flatMap((line, y) => line.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  return drawing(squares.join(""), size, { class: "qr", role: "img", "aria-label": "QR code" });
}

/** @type {import("../common/router.js").Page} */
export async function receive() {
  const [to, { paymentLink }] = await Promise.all([address(), library()]);
  const held = await holdings(to);
  const shown = element("section", { class: "card hero" });
  const problem = element("p", { class: "banner danger", role: "alert", hidden: true });
  const request = element(
    "form",
    { input: draw, submit: (event) => event.preventDefault() },
    field("amount", "Amount", { inputmode: "decimal", placeholder: "0.00" }),
    held.length > 0 && labelled("asset", "Currency", currencies(held)),
    field("reference", "Reference"),
    problem,
  );

  async function draw() {
    const values = new FormData(request);
    const [amount, asset, reference] = ["amount", "asset", "reference"].map((name) => String(values.get(name) ?? "") || undefined);
    try {
      const isPlain = !amount && !reference && (asset ?? "TAM") === "TAM";
      const content = isPlain ? to : await paymentLink({ to, amount, asset, reference });
      shown.replaceChildren(await qr(content), element("p", {}, element("code", {}, content)), actions(copyButton(content, isPlain ? "Copy the address" : "Copy the link")));
      [problem.hidden, shown.style.visibility] = [true, ""];
    } catch (error) {
      // A code for the last good request must not pass for this one's.
      problem.replaceChildren(text(explain(error)));
      [problem.hidden, shown.style.visibility] = [false, "hidden"];
    }
  }

  await draw();
  return { content: [title("Receive"), shown, card("Ask for an amount", null, request)] };
}
