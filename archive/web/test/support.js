// What the pages' tests share. With SCREENSHOTS set to a folder, they leave a picture of each page there.

import assert from "node:assert/strict";
import { join } from "node:path";

export * from "../../../client/js/test/support/browser.js";
export * from "../../../client/js/test/support/network.js";
export * from "../../../client/js/test/support/servers.js";

export const HOSTILE = `<img src=x onerror="document.title='run'"><b>`;

/** @typedef {import("playwright-core").Page} Page */

/** @type {(page: Page, text: string | RegExp) => Promise<void>} */
export const sees = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();

/** Checks that what `page` shows fits a phone and a desktop, and has no markup from the chain. @type {(page: Page, name: string) => Promise<void>} */
export async function fits(page, name) {
  for (const [width, colorScheme] of [[360, "dark"], [1280, "light"]]) {
    await page.setViewportSize({ width, height: 720 });
    await page.emulateMedia({ colorScheme });
    const spills = () => [...document.querySelectorAll("html, .card")].some((box) => box.scrollWidth > box.clientWidth);
    assert.ok(!(await page.evaluate(spills)), `${name} spills at ${width}`);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}.png`), fullPage: true });
  }
  assert.equal(await page.locator("main :is(img[onerror], script, b)").count(), 0);
}
