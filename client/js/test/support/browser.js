// Headless Chromium, which CHROMIUM names.

import { chromium } from "playwright-core";

export const launch = () => chromium.launch({ executablePath: process.env.CHROMIUM });

/**
 * A page with a storage of its own. `faults` gathers script errors, breaches of the content policy, and requests to
 * any but `origins`.
 * @param {import("playwright-core").Browser} browser
 * @param {string[]} origins
 * @param {string[]} faults
 */
export async function newPage(browser, origins, faults) {
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
  context.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 60_000));
  context.on("weberror", (error) => faults.push(error.error().stack ?? ""));
  context.on("request", (request) => origins.includes(new URL(request.url()).origin) || faults.push(request.url()));
  context.on("console", (message) => /Content Security Policy|TrustedHTML/.test(message.text()) && faults.push(message.text()));
  return context.newPage();
}

/**
 * Loads the package into `page` as `tamandua`, with helpers. The page is on the origin of `site`, so that calls to
 * archives cross origins.
 * @type {(page: import("playwright-core").Page, site: string) => Promise<void>}
 */
export async function loadPackage(page, site) {
  await page.goto(`${site}/test/support/blank.html`);
  await page.evaluate(async () => {
    globalThis.tamandua = await import("/dist/browser.js");
    globalThis.keyOf = (seed) => tamandua.Key.fromSeed(tamandua.fromHex(seed));
    globalThis.refusal = (call) => call.then((value) => ({ value }), ({ code, message }) => ({ code, message }));
  });
}
