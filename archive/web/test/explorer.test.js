// The explorer in Chromium, as an archive serves it.

import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";

import { altered, fits, HOSTILE, launch, Network, newPage, proxy, sees as seesOn, u64, until } from "./support.js";

const REORDERING = "first line\nsecond \u202egnp.exe";
let network, browser, archive, page, made;
const faults = [];

before(async () => {
  network = await Network.start("dev", "--services");
  browser = await launch();
  const { run } = network;
  const as = (...words) => run(...words, "--from", "alice");
  const [alice, bob, { address: payee }] = [await network.address("alice"), await network.address("bob"), await run("wallet", "new", "dave", "--no-passphrase")];
  const sent = await as("wallet", "send", "--to", payee, "--amount", "1234.5", "--reference", HOSTILE);
  await Promise.all(Array.from({ length: 24 }, (_, place) => as("wallet", "send", "--to", "bob", "--amount", `${place + 1}.25`)));
  await Promise.all([as("kv", "put", "<b>key</b>", HOSTILE), as("kv", "put", "lines", REORDERING), as("log", "create", "releases"), as("log", "create", "demo")]);
  await as("log", "append", "releases", "--leaf", ...Array.from({ length: 25 }, (_, place) => `release ${place}`), HOSTILE);
  await run("escrow", "keygen", "safe", "--no-passphrase");
  await as("escrow", "register", "safe");
  const { id: deposit } = await as("escrow", "deposit", "--receiver", "safe", "--wallet", "dave", "--label", "<b>laptop</b>", "--yes");
  const { asset } = await as("asset", "create", "EUR", "--decimals", "2");
  const { address: vault } = await as("vault", "create", "--member", "bob", "carol", "--threshold", "2");
  const minted = await as("asset", "mint", asset, "--to", vault, "--amount", "70.5");
  made = { alice, bob, payee, sent, deposit, asset, vault, minted };
  archive = await proxy(network.archives[0]);
  page = await newPage(browser, [archive.url], faults);
});

afterEach(() => {
  archive.meddle = undefined;
  assert.deepEqual(faults, []);
});

after(async () => {
  await browser?.close();
  archive?.close();
  await network?.stop();
});

const sees = (text) => seesOn(page, text);
const main = () => page.locator("main").innerText();
const heading = (name) => page.getByRole("heading", { level: 1, name }).waitFor();

async function open(route) {
  await page.goto("about:blank");
  await page.goto(`${archive.url}/#/${route}`);
}

async function search(query) {
  await page.getByRole("searchbox").fill(query);
  await page.keyboard.press("Enter");
}

/** Each page's name, its route, and something that it must show. */
const pages = () => [
  ["blocks", "", "Latest blocks"], ["state", "state", "nobody has to trust the archives"], ["validators", "validators", "100.0%"],
  ["block", `block/${made.sent.height}`, "1,234.5 TAM"], ["account", `account/${made.bob}`, "Older"], ["vault", `account/${made.vault}`, "any 2 of 2"],
  ["transaction", `tx/${made.sent.id}`, HOSTILE], ["minting", `tx/${made.minted.id}`, "70.5 EUR"],
  ["accounts", "records/accounts", "1,234.5 TAM"], ["vaults", "records/vaults", "2 of 2"], ["assets", "records/assets", "EUR"],
  ["holdings", `records/holdings/holder/${made.vault}`, "70.5"], ["values", "records/values", HOSTILE], ["logs", "records/logs", "releases"],
  ["directories", "records/directories", "demo"], ["tenants", "records/tenants", "demo"], ["receivers", "records/receivers", "safe"],
  ["deposits", "records/deposits/receiver/safe", "<b>laptop</b>"], ["ballots", "records/ballots", "There are none"],
  ["log", "record/logs/releases", HOSTILE], ["directory", "record/directories/demo", "http://127.0.0.1"], ["tenant", "record/tenants/demo", "1,000 tokens"],
  ["receiver", "record/receivers/safe", "Fingerprint"], ["deposit", `record/deposits/${made.deposit}`, "<b>laptop</b>"],
  ["asset", `record/assets/${made.asset}`, "Nobody can freeze"],
];

test("every page fits both widths, marks what it verified, and gives a command that runs", async () => {
  await open("");
  let commands = 0;
  for (const [name, route, text] of pages()) {
    await page.goto(`${archive.url}/#/${route}`);
    await sees(text);
    await fits(page, `explorer-${name}`);
    assert.ok((await page.locator("main .mark.proved").count()) > 0, name);
    for (const line of await page.locator(".command code").allTextContents()) {
      await network.run(...line.split(" ").slice(1));
      commands += 1;
    }
  }
  assert.equal(commands, pages().length - 3);
  await open("trust");
  await sees("A dishonest server could show you anything");
  await fits(page, "explorer-trust");
});

test("built without the light client, it shows the same pages as the archive's word, and says so", async () => {
  archive.meddle = async ({ kind, forward }) => {
    if (kind.startsWith("/lib/") || kind === "Head") faults.push(`it asked for ${kind}`);
    return kind === "/config.json" ? Buffer.from(JSON.stringify({ ...JSON.parse(await forward()), verifies: false })) : undefined;
  };
  await open("");
  for (const [name, route, text] of pages()) {
    await page.goto(`${archive.url}/#/${route}`);
    await sees(text);
    await sees("This explorer does not verify");
    assert.equal(await page.locator(".mark.proved").count(), 0, name);
  }
  await fits(page, "explorer-unverified");
  await page.goto(`${archive.url}/wallet.html`);
  await heading("This archive has no wallet");
});

test("a transfer says who paid whom, how much and when, as its command does", async () => {
  await open(`tx/${made.sent.id.toUpperCase()}`);
  await sees("Committed");
  assert.ok((await page.locator(".lead").textContent()).startsWith(`${made.alice} paid 1,234.5 TAM to ${made.payee}`));
  const shown = await network.run(...(await page.locator(".command code").textContent()).split(" ").slice(1));
  assert.deepEqual([shown.from, shown.to, shown.amount], [made.alice, made.payee, "1234.5"]);
  await sees(await page.evaluate((time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" }), shown.time));
});

test("a transaction that has not landed is waited for", async () => {
  const [unsigned, signed] = ["unsigned.json", "signed.json"].map((name) => `${network.home}/${name}`);
  await network.run("wallet", "prepare", "--from", "carol", "--to", "alice", "--amount", "77", "--out", unsigned);
  const { id } = await network.run("wallet", "sign", unsigned, "--out", signed, "--yes");
  await open("");
  await search(id);
  await heading("Waiting for this transaction");
  await fits(page, "explorer-waiting");
  await network.run("wallet", "submit", signed);
  await sees("77 TAM");
});

test("all of an account's transactions can be reached, each with its amount", async () => {
  await open(`account/${made.bob}`);
  await sees("Older");
  const newer = await page.locator("tbody .amount").allTextContents();
  await page.getByRole("link", { name: "Older" }).click();
  await sees("Newest");
  const all = [...newer, ...(await page.locator("tbody .amount").allTextContents())];
  assert.deepEqual(all.toSorted(), Array.from({ length: 24 }, (_, place) => `+${place + 1}.25 TAM`).toSorted());
});

test("search finds every kind of thing, and says what to do about the rest", async () => {
  await open("");
  const found = [
    [` ${made.payee.toUpperCase()} `, "Account"], [made.vault, "Vault"], [made.sent.id, "Transaction"], [made.deposit, "Deposit"], [made.asset, "Asset EUR"],
    [String(made.sent.height), `Block ${made.sent.height}`], ["Releases", "Log releases"], ["safe", "Receiver safe"], ["demo", "Several have that name"],
  ];
  for (const [query, name] of found) await search(query).then(() => heading(name));
  const advised = [
    [made.payee.slice(0, -1), "has 62 characters"], [made.sent.id.slice(1), "this has 63"], ["999,999,999", "Go to the latest block"], [HOSTILE, "Browse the modules"],
  ];
  for (const [query, advice] of advised) await search(query).then(() => sees(advice));
  await fits(page, "explorer-nothing");
  for (const route of ["tx/xyz", "block/-1", "record/logs/none", "records/constructor", "%"]) await open(route).then(() => heading("Not found"));
});

test("links lead each way between blocks, accounts and modules", async () => {
  const follow = async (link, name) => link.first().click().then(() => heading(name));
  await open(`tx/${made.minted.id}`);
  await follow(page.locator(`a[href$="${made.asset}"]`), "Asset EUR");
  await follow(page.locator(`a[href$="${made.alice}"]`), "Account");
  await follow(page.getByRole("link", { name: "Deposits" }), "Modules");
  await follow(page.getByRole("link", { name: "safe" }), "Receiver safe");
  await follow(page.locator('a[href^="#/block/"]'), "Block");
  await open(`block/${made.sent.height + 1}`);
  await follow(page.getByRole("link", { name: "Previous" }), `Block ${made.sent.height}`);
  await follow(page.locator(`a[href$="${made.sent.id}"]`), "Transaction");
  await open("record/logs/releases");
  await page.getByRole("link", { name: "Older" }).click();
  await sees("release 0");
});

test("a selection stays, and the page goes on", async () => {
  await open("");
  await page.getByText("Supply").dblclick();
  const height = page.locator(".tiles strong").first();
  for (let turn = 0; turn < 2; turn += 1) {
    const seen = await height.textContent();
    await until(async () => (await height.textContent()) !== seen);
  }
  assert.equal(await page.evaluate(() => String(getSelection()).trim()), "Supply");
});

test("text keeps its line breaks, and marks of direction are spelled out", async () => {
  await open("records/values");
  await sees("first line");
  assert.ok((await main()).includes("first line\nsecond U+202Egnp.exe"));
});

test("a shortened id is copied whole, by its button and by selection", async () => {
  await open(`block/${made.sent.height}`);
  await page.locator("tbody .copy").first().click();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), made.sent.id);
  await page.locator("tbody .clipped").first().selectText();
  assert.equal(await page.evaluate(() => String(getSelection())), made.sent.id);
});

test("while the archive is slow, one account's data never stands under another's address", async () => {
  await open(`account/${made.payee}`);
  await sees("1,234.5 TAM");
  let release;
  const held = new Promise((resolve) => (release = resolve));
  archive.meddle = () => held;
  await search(made.bob);
  await page.getByRole("status", { name: "Loading" }).waitFor();
  assert.equal(await main(), "");
  release();
  await sees("Older");
});

test("a false proof is a loud refusal, also on a page that is open", async () => {
  await open(`account/${made.payee}`);
  await sees("1,234.5 TAM");
  archive.meddle = async ({ kind, forward }) => (kind === "SharedValue" ? altered(await forward(), u64(1_234_500_000)) : undefined);
  await heading("A false proof was refused");
  await sees(`The archive ${archive.url} was refused`);
  assert.ok(!(await main()).includes("TAM"));
  await fits(page, "explorer-refusal");
});

test("what the JSON API lies about is not marked as verified", async () => {
  archive.meddle = async ({ kind, forward }) => {
    if (!kind.startsWith("/v1/accounts/")) return undefined;
    return Buffer.from(JSON.stringify({ ...JSON.parse(await forward()), balance: "999", transactions: [{ id: made.minted.id }] }));
  };
  await open(`account/${made.payee}`);
  await sees("shows no receipt that fits");
  await sees("1,234.5 TAM");
  assert.equal(await page.locator("tbody .mark.proved").count(), 0);
});

test("an archive that stops is reported on any open page, until it is back", async () => {
  await open(`tx/${made.sent.id}`);
  await sees("Committed");
  await network.run("testnet", "stop", "archive0");
  await sees("The archive is not answering");
  await fits(page, "explorer-offline");
  await network.run("testnet", "start", "archive0");
  await page.locator("#notice").waitFor({ state: "hidden" });
  await sees("Committed");
});
