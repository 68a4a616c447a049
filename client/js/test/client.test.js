// The package in Chromium, against an honest chain. The command line is the judge of what it says.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";

import { launch, loadPackage, newPage } from "./support/browser.js";
import { Network } from "./support/network.js";
import { serve } from "./support/servers.js";

let network, browser, site, page, names, seeds;
const faults = [];

before(async () => {
  network = await Network.start("dev", "--services");
  browser = await launch();
  site = await serve(join(import.meta.dirname, ".."));
  const services = (await network.run("testnet", "status")).services.map(({ url }) => url);
  names = { alice: await network.address("alice"), bob: await network.address("bob"), carol: await network.address("carol") };
  seeds = { alice: network.seed("alice"), bob: network.seed("bob"), carol: network.seed("carol") };
  page = await newPage(browser, [site.url, ...network.archives, ...services], faults);
  await loadPackage(page, site.url);
  await page.evaluate(async (options) => void (globalThis.client = await tamandua.connect(options)), { genesis: network.genesis, archives: network.archives });
});

afterEach(() => assert.deepEqual(faults, []));

after(async () => {
  await browser?.close();
  site?.close();
  await network?.stop();
});

/** Runs `work` in the page, with the test keys' addresses and seeds. */
const inPage = (work, more = {}) => page.evaluate(work, { ...names, seeds, ...more });

test("balances and payments need only the smaller module", async () => {
  const fetched = [];
  page.on("request", (request) => fetched.push(request.url()));
  const [sent, balance] = await inPage(async ({ seeds, carol }) => [
    await client.send(await keyOf(seeds.alice), { to: carol, amount: "1.000001", reference: "é" }),
    await client.balance(carol),
  ]);
  assert.deepEqual(fetched.filter((url) => url.includes("modules")), []);
  assert.equal(sent.status, "committed");
  assert.deepEqual(sent.movements, [{ from: names.alice, to: names.carol, amount: "1.000001", asset: null, tag: null, reference: "é" }]);
  assert.equal(balance.balance, "1000001.000001");
  const shown = await network.run("wallet", "tx", sent.id);
  assert.deepEqual([shown.height, shown.fee, shown.amount], [sent.height, sent.fee, "1.000001"]);
  assert.equal((await inPage(({ carol, height }) => client.balance(carol, { height }), { height: sent.height - 1 })).balance, "1000000");
});

test("recovery words give the command line's key, both ways", async () => {
  const made = await inPage(async () => tamandua.Key.generate().then(({ key, words }) => ({ address: key.address, words })));
  assert.equal((await network.run("wallet", "import", "from-page", "--mnemonic-file", network.file("words", made.words), "--no-passphrase")).address, made.address);
  const { address, mnemonic } = await network.run("wallet", "new", "from-cli", "--no-passphrase");
  const card = mnemonic.split(" ").map((word, place) => `${place + 1}. ${word.toUpperCase()}`).join("\r\n");
  assert.equal(await inPage(async ({ card }) => (await tamandua.Key.fromWords(card)).address, { card }), address);
  assert.match((await inPage(() => refusal(tamandua.Key.fromWords("abandon ".repeat(12))))).message, /checksum/);
});

test("a locked key opens only with its passphrase, and only as its own address", async () => {
  const [locked, again, wrong, swapped, shown] = await inPage(async ({ seeds, bob }) => {
    const key = await keyOf(seeds.alice);
    const locked = await key.lock("caf\u00e9");
    const unlock = (locked, passphrase) => refusal(tamandua.Key.unlock(locked, passphrase).then(({ address }) => address));
    return [locked, await unlock(locked, "cafe\u0301"), await unlock(locked, "cafe"), await unlock({ ...locked, address: bob }, "caf\u00e9"), JSON.stringify(key)];
  });
  assert.deepEqual([again.value, wrong.code, swapped.code], [names.alice, "wrong_passphrase", "wrong_passphrase"]);
  assert.ok(!(JSON.stringify(locked) + shown).includes(seeds.alice));
});

test("the key that release 2 locked still opens", async () => {
  const locked = JSON.parse(readFileSync(join(import.meta.dirname, "../../../cli/tests/format2/locked-key.json"), "utf8"));
  assert.equal(await page.evaluate(async (locked) => (await tamandua.Key.unlock(locked, "format two")).address, locked), locked.address);
});

test("amounts are never floats, and bad input names its cause", async () => {
  const [units, amount, ...refused] = await inPage(async ({ seeds, alice, bob }) => {
    const key = await keyOf(seeds.alice);
    const payments = [{ amount: 1.5 }, { amount: 15n }, { amount: "1,5" }, { amount: "0.0000001" }, { amount: "1", to: bob.slice(0, -1) }, { amount: "9999999" }, { amount: "1", maxFee: "0" }];
    return [
      String(await tamandua.toUnits("18446744073709.551615")),
      await tamandua.fromUnits(2n ** 53n + 1n),
      ...(await Promise.all(payments.map((payment) => refusal(client.send(key, { to: bob, ...payment }))))),
      await refusal(client.send(undefined, { to: bob, amount: "1", sponsor: key })),
      await refusal(client.kv.sign(key, "digest", new ArrayBuffer(32))),
      await refusal(client.balance(alice, { height: NaN })),
      await refusal(client.balance(alice, { height: 1e9 })),
      await refusal(tamandua.connect({ genesis: "{}", archives: ["http://127.0.0.1:1"] })),
    ];
  });
  assert.deepEqual([units, amount], ["18446744073709551615", "9007199254.740993"]);
  const codes = ["bad_input", "bad_input", "bad_input", "bad_input", "bad_input", "insufficient_funds", "fee_too_high", "bad_input", "bad_input", "bad_input", "future_height", "bad_input"];
  assert.deepEqual(refused.map(({ code }) => code), codes);
  assert.match(refused[0].message, /`amount`.*string/);
});

test("a payment under one id is made once, also by the command line", async () => {
  const pay = () => inPage(async ({ seeds, bob }) => client.send(await keyOf(seeds.carol), { to: bob, amount: "3", once: "order-1" }));
  const first = await pay();
  assert.equal(first.status, "committed");
  assert.deepEqual(await pay(), first);
  const repeated = await network.run("wallet", "send", "--from", "carol", "--to", "bob", "--amount", "3", "--once", "order-1");
  assert.deepEqual([repeated.repeated, repeated.id], [true, first.id]);
});

test("assets, links, a sponsor, history and the feed", async () => {
  const { asset } = await network.run("asset", "create", "EUR", "--decimals", "2", "--from", "alice");
  await network.run("asset", "mint", asset, "--to", "alice", "--amount", "50", "--from", "alice");
  const got = await inPage(async ({ seeds, alice, asset }) => {
    const { key } = await tamandua.Key.generate();
    const to = await tamandua.paymentLink({ to: await tamandua.taggedAddress(key.address, 2n ** 63n), amount: "12.5", asset, reference: "a&b" });
    await client.send(await keyOf(seeds.alice), { to });
    const sponsored = await client.send(key, { to: alice, amount: "2", asset, sponsor: await keyOf(seeds.bob) });
    const page = await client.payments(key.address);
    const following = client.follow(key.address, { cursor: page.cursor }).next();
    await client.send(await keyOf(seeds.bob), { to: key.address, amount: "7" });
    const [record, holdings, history] = [await client.asset(asset), await client.holdings(key.address), await client.history(key.address, { asset })];
    return { record, holdings, history, page, sponsored, followed: (await following).value };
  }, { asset });
  assert.deepEqual([got.record.symbol, got.record.supply, got.sponsored.status], ["EUR", "50", "committed"]);
  assert.deepEqual(got.holdings.holdings, [{ asset, balance: "10.5", frozen: false }]);
  assert.deepEqual([got.history.complete, got.history.entries.map(({ amount }) => amount)], [true, ["12.5", "-2"]]);
  assert.deepEqual(got.page.payments.map(({ from, tag, reference }) => [from, tag, reference]), [[names.alice, "9223372036854775808", "a&b"]]);
  assert.deepEqual([got.followed.from, got.followed.amount], [names.bob, "7"]);
});

test("values, present and absent", async () => {
  await network.run("kv", "put", "a/1", "one", "--from", "bob");
  const got = await inPage(async ({ seeds, bob }) => {
    await client.deliver((await client.kv.sign(await keyOf(seeds.bob), "a/2", new Uint8Array([255, 0]))).id);
    const listed = (await client.kv.list(bob, "a/")).map(({ key, value }) => [new TextDecoder().decode(key), tamandua.toHex(value)]);
    return [new TextDecoder().decode(await client.kv.get(bob, "a/1")), await client.kv.get(bob, "b"), listed];
  });
  assert.deepEqual(got, ["one", null, [["a/1", "6f6e65"], ["a/2", "ff00"]]]);
});

test("a log's leaves and its growth", async () => {
  await network.run("log", "create", "releases", "--from", "alice");
  await network.run("log", "append", "releases", "--leaf", "v1", "v2", "--from", "alice");
  const early = await network.run("log", "checkpoint", "releases");
  await network.run("log", "append", "releases", "--leaf", "v3", "--from", "alice");
  const [proved, grown, beyond] = await inPage(async () => {
    const log = client.log("releases");
    return [await log.prove([2]), await log.consistency(2), await refusal(log.prove([3]))];
  });
  assert.deepEqual([proved.size, proved.leaves[0].leaf, proved.leaves[0].path], [3, "7633", [early.root]]);
  assert.deepEqual([grown.old_root, beyond.code], [early.root, "out_of_range"]);
});

test("a directory's keys, and the proof that a name is free", async () => {
  await network.run("directory", "set", "demo", "erin", "--device", "phone=abcd");
  const [erin, nobody] = await inPage(async () => [await client.directory("demo").lookup("Erin"), await client.directory("demo").lookup("nobody")]);
  assert.deepEqual([erin.devices.map(({ device, key }) => [device, key]), nobody.found], [[["phone", "abcd"]], false]);
});

test("a proposal goes between the page and the command line", async () => {
  const { address: vault } = await network.run("vault", "create", "--member", "bob", "--member", "carol", "--threshold", "2", "--from", "alice");
  await network.run("wallet", "send", "--from", "alice", "--to", vault, "--amount", "10");
  const [text, early] = await inPage(async ({ seeds, vault, alice }) => {
    const text = await tamandua.approveProposal(await client.propose(vault, { to: alice, amount: "4" }), await keyOf(seeds.bob));
    return [text, await refusal(client.signProposal(await keyOf(seeds.bob), text))];
  }, { vault });
  assert.equal(early.code, "too_few_approvals");
  const path = network.file("proposal.json", text);
  await network.run("vault", "approve", path, "--from", "carol", "--yes");
  const [shown, outcome, balance] = await inPage(async ({ seeds, text, vault }) => {
    const { id } = await client.signProposal(await keyOf(seeds.alice), text);
    return [await tamandua.readProposal(text), await client.deliver(id), await client.balance(vault)];
  }, { text: readFileSync(path, "utf8"), vault });
  assert.deepEqual([shown.actions, new Set(shown.approvals)], [[`pay 4 TAM to ${names.alice}`], new Set([names.bob, names.carol])]);
  assert.deepEqual([outcome.id, outcome.status, outcome.signer, balance.balance], [shown.id, "committed", vault, "6"]);
});

test("telemetry gets tokens and reports, across origins", async () => {
  const got = await inPage(async ({ seeds }) => {
    const telemetry = client.telemetry("demo", { key: await keyOf(seeds.bob) });
    const fetched = await telemetry.fetch(3);
    await telemetry.report({ app: "page", ms: 12 });
    const refused = await refusal(telemetry.report({ email: "x" }));
    const backend = (request) => Promise.reject(new Error(`asked for ${JSON.parse(request).blinded.length}`));
    const flushed = await telemetry.flush();
    return [fetched, refused.message, flushed.accepted, await telemetry.stock(), (await refusal(client.telemetry("demo", { backend }).fetch(2))).message];
  });
  assert.deepEqual(got, [3, 'the tenant has no field "email"', 1, { tokens: 2, queued: 0 }, "asked for 2"]);
  const path = join(network.home, "reports.jsonl");
  await network.run("telemetry", "export", "demo", "--out", path);
  assert.match(readFileSync(path, "utf8"), /"app":"page"/);
});

test("the services' private routes are closed to pages", async () => {
  const { services } = await network.run("testnet", "status");
  const url = (name) => services.find((service) => service.name === name).url;
  const reach = (urls) => inPage(({ urls }) => Promise.all(urls.map((url) => fetch(url).then(({ ok }) => ok, () => "closed"))), { urls });
  assert.deepEqual(await reach([`${url("directory")}/v1/status`, `${url("issuer")}/openapi.yaml`, `${url("collector")}/health`]), [true, true, true]);
  assert.deepEqual(await reach(["directory", "issuer", "collector"].map((name) => `${url(name)}/metrics`)), ["closed", "closed", "closed"]);
});
