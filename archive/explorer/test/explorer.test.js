// The page in headless Chromium, against `tamandua dev`. TAMANDUA names the binary, and CHROMIUM the browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";

import { chromium } from "playwright-core";

const HOSTILE = `<img src=x onerror="document.title='run'"><script>document.title='run'</script>`;
const home = mkdtempSync(join(tmpdir(), "tamandua-explorer-"));

/** @type {(...words: string[]) => any} */
const tamandua = (...words) =>
  JSON.parse(execFileSync(process.env.TAMANDUA ?? "tamandua", [...words, "--home", home, "--json"], { encoding: "utf8", stdio: "pipe" }));

/** @type {import("playwright-core").Browser} */
let browser;
/** @type {import("playwright-core").Page} */
let page;
/** @type {{url: string, payee: string, id: string, height: number}} */
let chain;
/** Script errors, and requests to anyone but the archive. @type {string[]} */
const faults = [];

before(async () => {
  const url = tamandua("dev", "--detach", "--services").nodes[0].http;
  const payee = tamandua("wallet", "new", "dave", "--no-passphrase").address;
  chain = { url, payee, ...tamandua("wallet", "send", "--from", "alice", "--to", payee, "--amount", "1234.5") };
  tamandua("kv", "put", "<b>key</b>", HOSTILE, "--from", "alice");
  tamandua("log", "create", "releases", "--from", "alice");
  tamandua("escrow", "keygen", "vault", "--no-passphrase");
  tamandua("escrow", "register", "vault", "--from", "alice");
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  page = await browser.newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(`${url}/`) || faults.push(request.url()));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
});

afterEach(() => assert.deepEqual(faults, []));

after(async () => {
  await browser?.close();
  tamandua("testnet", "down");
  rmSync(home, { recursive: true });
});

/** @type {(text: string) => Promise<void>} */
const sees = (text) => page.getByText(text).first().waitFor();

/** @param {string} query */
async function search(query) {
  await page.getByRole("searchbox").fill(query);
  await page.keyboard.press("Enter");
}

test("blocks arrive by themselves, as the archive's word", async () => {
  await page.goto(chain.url);
  await sees("one archive's word");
  const height = await page.locator(".tiles strong").first().textContent();
  await page.waitForFunction((seen) => document.querySelector(".tiles strong")?.textContent !== seen, height);
  assert.equal(await page.locator("tbody tr").count(), 10);
});

test("search finds an address, an id and a height, each with the command that verifies it", async () => {
  await search(` ${chain.payee} `);
  await sees("1,234.5 TAM");
  const command = ((await page.getByText("tamandua wallet balance").textContent()) ?? "").split(" ").slice(1);
  // Only the next header vouches for the height that the page shows.
  while (tamandua("wallet", "balance", chain.payee).height < Number(command.at(-1)));
  assert.equal(tamandua(...command).balance, "1234.5");
  await search(chain.id.toUpperCase());
  await sees(`tamandua wallet tx ${chain.id}`);
  await search(String(chain.height));
  await page.getByRole("heading", { name: `Block ${chain.height}` }).waitFor();
  assert.equal(await page.locator("tbody tr").count(), 1);
  await search("999999999");
  await sees("This archive holds heights 0 to");
  await search(chain.payee.slice(0, -1));
  await sees("`address` is not valid");
});

test("text from the chain stays text", async () => {
  await page.goto(`${chain.url}/#/records/values`);
  await sees(HOSTILE);
  await sees("<b>key</b>");
  assert.equal(await page.locator("main :is(img, script, b)").count(), 0);
});

test("every page fits a phone and a desktop", async () => {
  const pages = {
    "": "Latest blocks", state: "A validator", validators: "100.0%", "records/logs": "releases", "records/values": HOSTILE,
    "records/directories": "http://127.0.0.1", "records/tenants": "Master key", "records/receivers": "vault",
    [`block/${chain.height}`]: "Commitments", [`account/${chain.payee}`]: "Balance", [`tx/${chain.id}`]: "Payments",
  };
  for (const width of [360, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    for (const [route, text] of Object.entries(pages)) {
      await page.goto(`${chain.url}/#/${route}`);
      await sees(text);
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width, `/${route} at ${width}`);
    }
  }
});

test("an archive that goes away is reported, until it is back", async () => {
  await page.goto(chain.url);
  tamandua("testnet", "stop", "archive0");
  await sees("The archive is not answering");
  tamandua("testnet", "start", "archive0");
  await page.getByRole("alert").waitFor({ state: "hidden" });
  await sees("Latest blocks");
});
