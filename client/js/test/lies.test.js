// The package in Chromium, on a real testnet, behind a proxy that alters each kind of reply.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { launch, loadPackage, newPage } from "./support/browser.js";
import { Network, SMALL, until } from "./support/network.js";
import { altered, flipped, proxy, serve, u64 } from "./support/servers.js";

const UNITS = 1_234_567;
let network, browser, site, page, liar, given;

before(async () => {
  const flags = [...SMALL, "--validators", "1", "--tau", "20"];
  network = await Network.start("testnet", "up", ...flags);
  browser = await launch();
  site = await serve(join(import.meta.dirname, ".."));
  liar = await proxy(network.archives[0]);
  const { address: payee } = await network.run("wallet", "new", "payee", "--no-passphrase");
  const { id, height } = await network.run("wallet", "send", "--from", "alice", "--to", payee, "--amount", "1.234567");
  await network.run("kv", "put", "key", "a true value", "--from", "alice");
  await network.run("log", "create", "releases", "--from", "alice");
  await network.run("log", "append", "releases", "--leaf", "a true leaf", "another", "--from", "alice");
  await network.run("directory", "set", "demo", "erin", "--device", "phone=0123456789abcdef");
  const { asset } = await network.run("asset", "create", "EUR", "--decimals", "2", "--from", "alice");
  await network.run("asset", "mint", asset, "--to", "bob", "--amount", "12345.67", "--from", "alice");
  given = { payee, id, height, asset, alice: await network.address("alice"), bob: await network.address("bob"), seed: network.seed("bob") };
  page = await newPage(browser, [], []);
  await loadPackage(page, site.url);
});

after(async () => {
  await browser?.close();
  [site, liar].forEach((server) => server?.close());
  await network?.stop();
});

/** Makes a client that has verified nothing yet. */
const connect = (archives, more = {}) =>
  page.evaluate(async (options) => void (globalThis.client = await tamandua.connect({ ...options, storage: tamandua.memoryStorage() })), { genesis: network.genesis, archives, ...more });

const ask = (call) => page.evaluate(`refusal((${call})(${JSON.stringify(given)}))`);
const liars = async () => (await page.evaluate(() => client.liars())).map(({ archive }) => archive);

/** Has the proxy pass the replies of one kind through `change`, and gives a count of those that it changed. */
function meddle(kind, change) {
  const seen = { changed: 0 };
  liar.meddle = async (exchange) => {
    if (exchange.kind !== kind) return undefined;
    const honest = await exchange.forward();
    const reply = await change(honest, exchange);
    seen.changed += Number(!reply.equals(honest));
    return reply;
  };
  return seen;
}

const replace = (part) => (reply) => altered(reply, Buffer.from(part));
const balance = async ({ payee }) => (await client.balance(payee)).balance;

/** What is altered, in which kind of reply, how, and a call that gets such a reply. */
const LIES = [
  ["a header's chain", "Head", (reply) => flipped(reply, 200), balance],
  ["the newest summary", "Head", (reply) => flipped(reply, -1), balance],
  ["a balance", "SharedValue", replace(u64(UNITS)), balance],
  ["a commitment's path", "SharedValue", (reply) => flipped(reply, -1), balance],
  ["the key that was asked for", "SharedValue", (_, { body, forward }) => forward(Buffer.concat([body.subarray(0, -32), Buffer.alloc(32, 255)])), balance],
  ["the height that was asked for", "SharedValue", (_, { body, forward }) => forward(Buffer.from(body).fill(0, 41, 49)), balance],
  ["a value", "SharedValue", replace("a true value"), async ({ alice }) => tamandua.toHex(await client.kv.get(alice, "key"))],
  ["a tenant's record", "Value", (reply) => flipped(reply, -1), async ({ seed }) => client.telemetry("demo", { key: await keyOf(seed) }).fetch(1)],
  ["a holding before a payment", "Values", replace(u64(UNITS)), ({ bob, payee, asset }) => client.quote(bob, { to: payee, amount: "1", asset })],
  ["a listing", "Listing", replace(u64(UNITS)), async ({ bob }) => (await client.holdings(bob)).holdings],
  ["a receipt's amount", "Receipts", replace(u64(UNITS)), ({ id }) => client.receipts([id])],
  ["a past summary", "Summary", (reply) => flipped(reply, 40), ({ height }) => client.block(height)],
  ["a blob", "Blob", replace("event"), () => client.telemetry("demo").settings()],
  ["a log's leaf", "Module", replace("a true leaf"), () => client.log("releases").prove([0])],
  ["a log's earlier root", "Module", (reply) => flipped(reply, 10), () => client.log("releases").consistency(1)],
  ["the validators", "Module", (reply) => flipped(reply, 20), () => client.validators()],
];

for (const [what, kind, change, call] of LIES) {
  test(`${what}, if altered, is refused; the liar is named, and another archive gives the truth`, async () => {
    await connect(network.archives);
    const truth = await ask(call);
    assert.ok("value" in truth, truth.message);
    const seen = meddle(kind, change);
    await connect([liar.url]);
    const refused = await ask(call);
    assert.ok(seen.changed > 0, "the proxy changed nothing");
    assert.equal(refused.code, "bad_proof", JSON.stringify(refused));
    assert.ok(refused.message.includes(liar.url));
    await connect([liar.url, ...network.archives]);
    assert.deepEqual([await ask(call), await liars()], [truth, [liar.url]]);
  });
}

test("a header that is not the trusted one is refused", async () => {
  await connect(network.archives);
  const { trust, height } = await page.evaluate(() => client.head());
  await until(async () => (await page.evaluate(() => client.head())).height > height);
  const seen = meddle("Header", (reply) => flipped(reply, 200));
  await connect([liar.url], { trust });
  assert.ok("code" in (await ask(balance)) && seen.changed > 0);
  await connect([liar.url, ...network.archives], { trust });
  assert.deepEqual(await ask(balance), { value: "1.234567" });
});

test("a history with a payment left out does not pass for complete", async () => {
  // The variant, and then a list of nothing.
  meddle("Activity", (reply) => Buffer.concat([reply.subarray(0, 2), Buffer.alloc(4)]));
  const both = async ({ payee }) => [await client.history(payee), await client.payments(payee)].map(({ complete, entries, payments }) => [complete, (entries ?? payments).length]);
  await connect([liar.url]);
  assert.deepEqual((await ask(both)).value, [[false, 0], [false, 0]]);
  await connect([liar.url, ...network.archives]);
  assert.deepEqual((await ask(both)).value, [[true, 1], [true, 1]]);
});

test("a history that an archive claims to have dropped is marked, and found at another", async () => {
  meddle("Earliest", (reply) => Buffer.concat([reply.subarray(0, 2), u64(given.height + 1)]));
  const history = async ({ payee }) => client.history(payee).then(({ cut_short: isShort, entries }) => [isShort, entries.length]);
  await connect([liar.url]);
  assert.deepEqual((await ask(history)).value, [true, 0]);
  await connect([liar.url, ...network.archives]);
  assert.deepEqual((await ask(history)).value, [false, 1]);
});

const pay = async ({ seed, alice }) => (await client.send(await keyOf(seed), { to: alice, amount: "1" })).status;
/** `Ok(Submitted([Accepted]))`, with nothing passed on. */
const swallow = ({ kind }) => (kind === "Submit" ? Buffer.from([1, 6, 1, 0, 0, 0, 0]) : undefined);

test("a payment that is swallowed ends in a proved expiry, or lands by way of another archive", async () => {
  liar.meddle = swallow;
  await connect([liar.url]);
  assert.deepEqual(await ask(pay), { value: "expired" });
  await connect([liar.url, ...network.archives]);
  assert.deepEqual(await ask(pay), { value: "committed" });
});

test("a payment that landed cannot be passed off as expired", async () => {
  liar.meddle = undefined;
  await connect([liar.url]);
  const { value: sent } = await ask(async ({ seed, alice }) => client.send(await keyOf(seed), { to: alice, amount: "1" }));
  await until(async () => (await page.evaluate(() => client.head())).height > sent.height + 20);
  // It answers with the true absence of another id.
  const seen = meddle("Fate", (_, { body, forward }) => forward(flipped(body, 41)));
  assert.equal((await ask(`() => client.status("${sent.id}")`)).code, "bad_proof");
  assert.ok(seen.changed > 0);
});

test("a directory's altered key and an issuer's altered tokens are refused", async (t) => {
  const { services } = await network.run("testnet", "status");
  const [directory, issuer] = ["directory", "issuer"].map((name) => services.find((service) => service.name === name).url);
  const operator = await proxy(directory);
  t.after(operator.close);
  operator.meddle = async ({ forward }) => {
    const proof = altered(Buffer.from(JSON.parse(await forward()).proof, "base64"), Buffer.from("0123456789abcdef", "hex"));
    return Buffer.from(JSON.stringify({ proof: proof.toString("base64") }));
  };
  await connect(network.archives);
  assert.equal((await ask(`() => client.directory("demo", { url: "${operator.url}" }).lookup("erin")`)).code, "bad_proof");
  await page.route(`${issuer}/**`, async (route) => {
    const response = await route.fetch();
    const issued = await response.json();
    await route.fulfill({ response, json: { ...issued, evaluated: issued.evaluated.toReversed() } });
  });
  assert.equal((await ask(async ({ seed }) => client.telemetry("demo", { key: await keyOf(seed) }).fetch(2))).code, "bad_proof");
});

test("an archive that is silent, babbles or never ends is passed over, and is no liar", async () => {
  for (const meddler of [() => new Promise(() => {}), () => Buffer.from("<html>"), () => Buffer.alloc(9 << 20)]) {
    liar.meddle = meddler;
    await connect([liar.url, ...network.archives], { timeoutMs: 2000 });
    assert.deepEqual([await ask(balance), await liars()], [{ value: "1.234567" }, []]);
  }
});
