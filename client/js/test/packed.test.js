// What `npm pack` gives, installed outside the checkout: in Node.js, under TypeScript, and in a Vite app.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { promisify } from "node:util";

import { build, createServer } from "vite";

import { launch, newPage } from "./support/browser.js";
import { Network } from "./support/network.js";
import { serve } from "./support/servers.js";

const PACKAGE = join(import.meta.dirname, "..");
let network, browser, app, alice;

const run = async (cwd, program, words, env = {}) => (await promisify(execFile)(program, words, { cwd, env: { ...process.env, ...env } })).stdout;

before(async () => {
  network = await Network.start("dev");
  browser = await launch();
  [app, alice] = [join(network.home, "app"), await network.address("alice")];
  mkdirSync(app);
  const file = (await run(PACKAGE, "npm", ["pack", "--silent", "--pack-destination", app])).trim();
  writeFileSync(join(app, "package.json"), '{"type": "module"}');
  await run(app, "npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", `./${file}`]);
  writeFileSync(join(app, "genesis.json"), network.genesis);
});

after(async () => {
  await browser?.close();
  await network?.stop();
});

test("the README's program pays in Node.js, and saves its trust", async () => {
  const [, program] = /```js\n(.*?)```/s.exec(readFileSync(join(PACKAGE, "README.md"), "utf8"));
  const { address, mnemonic } = await network.run("wallet", "new", "payer", "--no-passphrase");
  await network.run("wallet", "send", "--from", "alice", "--to", address, "--amount", "5");
  writeFileSync(join(app, "pay.js"), program);
  const env = { TAMANDUA_HOME: join(app, "home"), ARCHIVE: network.archives[0], WORDS: mnemonic, PAYEE: alice };
  // Two at once share one storage.
  const printed = await Promise.all([0, 1].map(() => run(app, "node", ["pay.js"], env)));
  printed.forEach((lines) => assert.match(lines, /^committed$/m));
  assert.match((await network.run("wallet", "balance", address)).balance, /^1\.99/);
  const [chain] = readdirSync(join(app, "home", "js"));
  assert.match(readFileSync(join(app, "home", "js", chain, "trust.json"), "utf8"), /"verified"/);
});

test("its types check, and refuse a number for an amount", async () => {
  writeFileSync(join(app, "types.ts"), `import { connect, Key } from "tamandua";
    const client = await connect({ archives: [], genesis: "" });
    // @ts-expect-error
    await client.send(await Key.fromWords(""), { to: "", amount: 1.5 });
    export const balance: string = (await client.balance("")).balance;`);
  const compiler = join(PACKAGE, "../../node_modules/.bin/tsc");
  assert.equal(await run(app, compiler, ["--noEmit", "--strict", "--target", "es2022", "--module", "nodenext", "types.ts"]), "");
});

test("a Vite app shows a balance and a record, both in development and built", async (t) => {
  writeFileSync(join(app, "index.html"), '<!doctype html><script type="module" src="/main.js"></script>');
  writeFileSync(join(app, "main.js"), `import { connect } from "tamandua";
    import genesis from "./genesis.json?raw";
    const client = await connect({ genesis, archives: ${JSON.stringify(network.archives)} });
    document.title = [(await client.balance("${alice}")).balance, (await client.record("accounts", "${alice}")).fields.balance].join(" ");`);
  const settings = { root: app, configFile: false, logLevel: "error" };
  await build(settings);
  const [built, development] = [await serve(join(app, "dist")), await createServer({ ...settings, server: { host: "127.0.0.1", port: 0 } })];
  t.after(() => Promise.all([built.close(), development.close()]));
  await development.listen();
  const { balance } = await network.run("wallet", "balance", "alice");
  for (const url of [built.url, development.resolvedUrls.local[0]]) {
    const page = await newPage(browser, [], []);
    await page.goto(url);
    await page.waitForFunction(() => document.title);
    assert.equal(await page.title(), `${balance} ${balance}`);
  }
});
