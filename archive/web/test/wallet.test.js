// The web wallet in Chromium, on a real testnet: as an archive serves it, and as static files on another host.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";

import jsQR from "jsqr";

import { altered, fits, HOSTILE, launch, Network, newPage, proxy, sees as seesOn, serve, SMALL, u64, until } from "./support.js";

const PASSPHRASE = "correct horse battery";
let network, browser, archive, page, own, words, bob;
const [faults, origins] = [[], []];

before(async () => {
  network = await Network.start("testnet", "up", ...SMALL, "--validators", "1", "--tau", "60", "--no-services");
  browser = await launch();
  [archive, bob] = [await proxy(network.archives[0]), await network.address("bob")];
  origins.push(archive.url);
  page = await newPage(browser, origins, faults);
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

const sees = (text, on = page) => seesOn(on, text);
const press = (name, on = page) => on.getByRole("button", { name }).or(on.getByRole("link", { name, exact: true })).first().click();
const open = (route = "") => page.goto("about:blank").then(() => page.goto(`${archive.url}/wallet.html#/${route}`));
const newPayee = async (name) => (await network.run("wallet", "new", name, "--no-passphrase")).address;
const balance = async (who) => (await network.run("wallet", "balance", who)).balance;

async function fill(values, on = page) {
  for (const [label, value] of Object.entries(values)) await on.getByLabel(label, { exact: true }).fill(value);
}

async function confirm(to, amount) {
  await open("send");
  await fill({ To: to, Amount: amount });
  await press("Review");
  await fill({ Passphrase: PASSPHRASE });
  await press("Pay now");
}

test("a new key has the command line's words, and is stored only under its passphrase", async () => {
  await open();
  await sees("Whoever serves this page could change it");
  await fits(page, "wallet-welcome");
  await press("Create a wallet");
  await sees("Your recovery words");
  words = (await page.getByRole("listitem").allTextContents()).join(" ");
  await page.getByRole("checkbox").check();
  await fill({ Passphrase: PASSPHRASE, "Repeat it": "something else" });
  await press("Create the wallet");
  await sees("The two passphrases differ");
  await fits(page, "wallet-create");
  await fill({ "Repeat it": PASSPHRASE });
  await press("Create the wallet");
  await sees("No payments in this time");
  await fits(page, "wallet-empty");
  own = (await network.run("wallet", "import", "web", "--mnemonic-file", network.file("words", words), "--no-passphrase")).address;
  assert.equal(await page.locator(".hero .clipped").textContent(), own);
  const stored = await page.evaluate(async () => new TextDecoder().decode(await (await import("/lib/dist/tamandua.js")).browserStorage().get("wallet/key")));
  assert.ok(stored.includes("ciphertext") && !stored.includes(network.seed("web")) && !stored.includes(words));
});

test("a testnet gives test money", async () => {
  await press("Get test money");
  await sees("+100 TAM");
  assert.equal(await balance(own), "100");
});

test("a payment is made with the keyboard alone, after a confirmation and the right passphrase", async () => {
  const payee = await newPayee("dave");
  await open("send");
  await page.getByLabel("To", { exact: true }).focus();
  await fits(page, "wallet-send");
  for (const typed of [payee, "1.5"]) await page.keyboard.type(typed).then(() => page.keyboard.press("Tab"));
  await page.keyboard.type(`${HOSTILE}\n`);
  await sees("It cannot be undone");
  await Promise.all([payee, "1.5 TAM", HOSTILE, "Fee"].map((text) => sees(text)));
  await page.keyboard.press("Tab").then(() => page.keyboard.press("Tab"));
  await page.keyboard.type("wrong\n");
  await sees("The passphrase is wrong");
  await fits(page, "wallet-confirm");
  await page.keyboard.press("Control+A").then(() => page.keyboard.type(`${PASSPHRASE}\n`));
  await sees("Paid 1.5 TAM");
  await fits(page, "wallet-paid");
  assert.equal(await balance(payee), "1.5");
});

test("a payment that cannot be made says why, before any passphrase", async () => {
  await open("send");
  for (const [to, amount, why] of [[bob.slice(0, -1), "1", /address/], [bob, "1,5", /comma|point|dot/], [bob, "1000", /nothing was sent/], [`tamandua:${bob}?amonut=1`, "1", /amonut/]]) {
    await fill({ To: to, Amount: amount });
    await press("Review");
    await page.getByRole("alert").filter({ hasText: why }).waitFor();
  }
});

test("a link is paid as it asks, in an asset", async () => {
  const { asset } = await network.run("asset", "create", "EUR", "--decimals", "2", "--from", "alice");
  await network.run("asset", "mint", asset, "--to", own, "--amount", "1250", "--from", "alice");
  await open(`send/${encodeURIComponent(`tamandua:${bob}?amount=9.99&asset=${asset}&reference=order%2017`)}`);
  await press("Review");
  await Promise.all(["9.99 EUR", asset, "order 17"].map((text) => sees(text)));
  await fill({ Passphrase: PASSPHRASE });
  await press("Pay now");
  await sees("Paid 9.99 EUR");
  await press("Done");
  await Promise.all(["1,240.01", "−1.5 TAM"].map((text) => sees(text)));
  await fits(page, "wallet-home");
  await press("History");
  await sees("The last 30 days");
  await fits(page, "wallet-history");
  await page.getByRole("link", { name: "EUR" }).click();
  await Promise.all(["+1,250 EUR", "−9.99 EUR"].map((text) => sees(text)));
});

test("the QR code holds the address, or a link that the command line pays", async () => {
  async function scan() {
    const picture = (await page.getByRole("img", { name: "QR code" }).screenshot()).toString("base64");
    const [pixels, width, height] = await page.evaluate(async (picture) => {
      const image = await createImageBitmap(new Blob([Uint8Array.from(atob(picture), (byte) => byte.charCodeAt(0))]));
      const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
      canvas.drawImage(image, 0, 0);
      return [Array.from(canvas.getImageData(0, 0, image.width, image.height).data).join(), image.width, image.height];
    }, picture);
    return jsQR(Uint8ClampedArray.from(pixels.split(",")), width, height)?.data;
  }
  await open("receive");
  assert.equal(await scan(), own);
  await fill({ Amount: "2.5", Reference: "rent & more" });
  await sees("reference=rent");
  await fits(page, "wallet-receive");
  const paid = await network.run("wallet", "send", "--from", "alice", "--to", await scan(), "--yes");
  assert.deepEqual([paid.to, paid.amount, paid.reference], [own, "2.5", "rent & more"]);
});

test("a reload at any point of a payment pays once", async () => {
  const never = () => new Promise(() => {});
  const points = {
    "before it leaves": (reached) => ({ kind }) => (kind === "Submit" ? reached() ?? never() : undefined),
    "after it has left": (reached) => async ({ kind, forward }) => (kind === "Submit" ? forward().then(reached).then(never) : undefined),
    "before the receipt is seen": (reached) => async ({ kind, forward }) => (kind === "Receipts" && (await forward()).length > 50 ? reached() ?? never() : undefined),
  };
  for (const [point, meddler] of Object.entries(points)) {
    const payee = await newPayee(point.replaceAll(" ", "-"));
    const reached = new Promise((resolve) => (archive.meddle = meddler(resolve)));
    await confirm(payee, "2");
    await reached;
    await fits(page, "wallet-waiting");
    // The form for another payment gives way to this one.
    await open(`send/${payee}`);
    await sees("it will not be paid twice");
    archive.meddle = undefined;
    await page.reload();
    await sees("Paid 2 TAM");
    await page.reload();
    await sees("Paid 2 TAM");
    const { height } = await network.run("wallet", "balance", payee);
    await until(async () => (await network.run("wallet", "balance", payee)).height > height + 3);
    assert.equal(await balance(payee), "2", point);
  }
});

test("a payment that no block takes is proved expired, and frees the wallet", async () => {
  archive.meddle = ({ kind }) => (kind === "Submit" ? Buffer.from([1, 6, 1, 0, 0, 0, 0]) : undefined);
  await confirm(bob, "3");
  await sees("The payment expired");
  await fits(page, "wallet-expired");
  await press("Pay again");
  await sees("An address, or a payment link");
});

test("a lie during a payment leaves it pending, and a stranger's transaction is not shown as one's own", async () => {
  const payee = await newPayee("lied-about");
  archive.meddle = async ({ kind, forward }) => (kind === "Receipts" ? altered(await forward(), u64(4_000_000)) : undefined);
  await confirm(payee, "4");
  await sees(`The archive ${archive.url} was refused`);
  archive.meddle = undefined;
  await open("send");
  await sees("Paid 4 TAM");
  await open(`payment/${(await network.run("wallet", "send", "--from", "alice", "--to", own, "--amount", "1")).id}`);
  await sees("This wallet made no such payment");
});

test("a vault's proposal is shown, approved, passed on and run", async () => {
  const { address: vault } = await network.run("vault", "create", "--member", own, "bob", "--threshold", "2", "--from", "alice");
  await network.run("wallet", "send", "--from", "alice", "--to", vault, "--amount", "10");
  const path = join(network.home, "proposal.json");
  await network.run("vault", "propose", vault, "--to", "bob", "--amount", "4", "--out", path);
  // As Notepad may save it.
  const saved = network.file("utf16.json", Buffer.from(`\ufeff${readFileSync(path, "utf8").replaceAll("\n", "\r\n")}`, "utf16le"));
  await open("vault");
  await page.getByLabel("The proposal's file").setInputFiles(saved);
  await fits(page, "wallet-vault");
  await press("Show what it does");
  await Promise.all([`pay 4 TAM to ${bob}`, "0 of the 2 needed"].map((text) => sees(text)));
  await fits(page, "wallet-proposal");
  await fill({ Passphrase: PASSPHRASE });
  await press("Approve");
  const [download] = await Promise.all([page.waitForEvent("download"), press("Save the file")]);
  await download.saveAs(path);
  await network.run("vault", "approve", path, "--from", "bob", "--yes");
  await open("vault");
  await fill({ "Or its text": readFileSync(path, "utf8") });
  await press("Show what it does");
  await sees(/you pay a fee of 0\.\d+ TAM/);
  await fill({ Passphrase: PASSPHRASE });
  await press("Run it");
  await sees("Paid 4 TAM");
  assert.equal(await balance(vault), "6");
});

test("a false balance is never shown", async () => {
  const units = BigInt(await page.evaluate(async (amount) => String(await (await import("/lib/dist/tamandua.js")).toUnits(amount)), await balance(own)));
  archive.meddle = async ({ kind, forward }) => (kind === "SharedValue" ? altered(await forward(), u64(units)) : undefined);
  await open();
  await sees("A false proof was refused");
  assert.equal(await page.locator(".figure").count(), 0);
});

test("exported files work from another host, keep to their genesis and their policy, and offer no test money", async (t) => {
  const folder = join(network.home, "site");
  const host = await serve(folder);
  t.after(host.close);
  origins.push(host.url);
  const exported = (genesis) => network.run("web", "export", folder, "--genesis", genesis, "--archive", `${archive.url}/`);
  await exported(network.genesisPath);
  const hosted = await newPage(browser, origins, faults);
  await hosted.goto(`${host.url}/wallet.html#/restore`);
  await fill({ "Recovery words": `${words} zoo`, Passphrase: PASSPHRASE, "Repeat it": PASSPHRASE }, hosted);
  await press("Restore the wallet", hosted);
  await sees("this has 25", hosted);
  await fits(hosted, "wallet-restore");
  await fill({ "Recovery words": words.toUpperCase() }, hosted);
  await press("Restore the wallet", hosted);
  await sees(`${await balance(own)} TAM`, hosted);
  assert.equal(await hosted.getByText("test money", { exact: false }).and(hosted.getByRole("button")).count(), 0);
  await hosted.goto(`${host.url}/#/account/${own}`);
  await sees("1,240.01 EUR", hosted);

  // The testnet's own archive is up, and is not among those that the policy names.
  const breaches = [];
  const probed = await newPage(browser, [host.url, archive.url], breaches);
  for (const url of [host.url, archive.url]) {
    await probed.goto(`${url}/wallet.html`);
    const tried = await probed.evaluate(async (outside) => {
      const fails = (work) => (async () => work())().then(() => false, () => true);
      return Promise.all([fails(() => fetch(`${outside}/v1/status`)), fails(() => (document.body.innerHTML = "<b>"))]);
    }, network.archives[0]);
    assert.deepEqual(tried, [true, true], url);
  }

  await exported(network.file("other.json", JSON.stringify({ ...JSON.parse(network.genesis), fee_price: 7 })));
  await hosted.goto(`${host.url}/wallet.html`);
  await sees("it serves another chain", hosted);
  await assert.rejects(network.run("web", "export", folder, "--genesis", network.genesisPath, "--archive", "https://a;script-src"), /expected http/);
});

test("the key can be removed", async () => {
  await open("settings");
  await page.getByRole("checkbox").check();
  await fits(page, "wallet-settings");
  await press("Remove the key");
  await sees("Create a wallet");
});
