// The package in Chromium, on a testnet whose validators are all replaced while its page is closed.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createPrivateKey } from "node:crypto";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { launch, loadPackage, newPage } from "./support/browser.js";
import { Network, SMALL, until } from "./support/network.js";
import { proxy, serve } from "./support/servers.js";

let network, browser, site, archive, page;

before(async () => {
  const flags = [...SMALL, "--validators", "2", "--no-services"];
  network = await Network.start("testnet", "up", ...flags);
  browser = await launch();
  site = await serve(join(import.meta.dirname, ".."));
  archive = await proxy(network.archives[0]);
  page = await newPage(browser, [], []);
});

after(async () => {
  await browser?.close();
  [site, archive].forEach((server) => server?.close());
  await network?.stop();
});

/** Puts a testnet's voting key into the wallet, and gives its address. */
async function importVoter(name) {
  const hashed = Buffer.concat([Buffer.from("tamandua/testnet/key\0"), Buffer.from([name.length, 0, 0, 0]), Buffer.from(name)]);
  const seed = execFileSync("b2sum", ["-l", "256"], { input: hashed, encoding: "utf8" }).slice(0, 64);
  const key = createPrivateKey({ key: Buffer.from(`302e020100300506032b657004220420${seed}`, "hex"), format: "der", type: "pkcs8" });
  const path = network.file(`${name}.pem`, key.export({ format: "pem", type: "pkcs8" }));
  return (await network.run("wallet", "import", name, "--key-file", path, "--no-passphrase")).address;
}

/** Loads the page afresh. Unless the client is `isNew`, it has what the browser saved. */
async function visit(options, isNew = false) {
  await loadPackage(page, site.url);
  return page.evaluate(async ([options, isNew]) => {
    globalThis.client = await tamandua.connect({ ...options, storage: isNew ? tamandua.memoryStorage() : undefined });
    return refusal(client.validators().then(({ validators }) => validators.map(({ consensus_key: key }) => key)));
  }, [{ archives: [archive.url], ...options }, isNew]);
}

test("saved trust, a genesis and a header each lead to a wholly new set", async () => {
  const { genesis } = network;
  const { value: old } = await visit({ genesis });
  const [chain, { trust }] = await page.evaluate(async () => [client.chain, await client.head()]);
  await page.goto("about:blank");

  await network.run("testnet", "add", "validator");
  await network.run("testnet", "add", "validator");
  const voters = await Promise.all([0, 1, 2, 3].map((number) => importVoter(`validator${number}`)));
  for (const leaving of [0, 1]) {
    for (const number of [1, 2, 3]) await network.run("validator", "vote", "remove", voters[leaving], "--from", `validator${number}`, "--force");
  }
  for (const name of ["validator0", "validator1"]) await network.run("testnet", "stop", name);
  const { height } = await network.run("wallet", "send", "--from", "alice", "--to", "bob", "--amount", "1");
  await until(async () => (await network.run("wallet", "balance", "bob")).height > height + 2);

  // Without the headers between, the new set's signatures mean nothing.
  const withhold = ({ kind }) => (kind === "Header" ? Promise.reject(new Error("withheld")) : undefined);
  archive.meddle = withhold;
  assert.equal((await visit({ genesis })).code, "refused");
  archive.meddle = undefined;
  for (const [options, isNew] of [[{ genesis }, false], [{ genesis }, true], [{ chain, trust }, true]]) {
    const { value: now } = await visit(options, isNew);
    assert.deepEqual([now.length, now.filter((key) => old.includes(key))], [2, []]);
  }
  // The browser has saved where it got to, and needs them no more.
  archive.meddle = withhold;
  assert.equal((await visit({ genesis })).value.length, 2);
  assert.equal((await visit({ genesis }, true)).code, "refused");
  archive.meddle = undefined;
  // Another header to trust comes before what was saved.
  assert.equal((await visit({ chain, trust: `1:${"0".repeat(64)}` })).code, "bad_proof");
  assert.equal((await visit({ genesis, trustingPeriodMs: 1 }, true)).code, "untrusted");
});
