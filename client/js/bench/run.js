// The package's three targets. docs/reference/performance.md has the method.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpus } from "node:os";

import { launch } from "../test/support/browser.js";
import { Network } from "../test/support/network.js";

const COLD_LOADS = 9;
const ROUNDS = 5;
const READS = 40;

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

const network = await Network.start("testnet", "up", "--validators", "1", "--archives", "1", "--no-services");
const [archive] = network.archives;

/** Accounts from all over the state. */
async function addresses(count) {
  const found = [];
  while (found.length < count) {
    const { records = [] } = await (await fetch(`${archive}/v1/records/accounts?limit=1&start=01${randomBytes(8).toString("hex")}`)).json();
    found.push(...records.map(({ fields }) => fields.address));
  }
  return found;
}

/** A new browser, with nothing cached or compiled, from the start of its navigation to its first verified balance. */
async function coldLoad(address) {
  const browser = await launch();
  const page = await browser.newPage();
  await page.route(`${archive}/cold.html`, (route) => route.fulfill({
    contentType: "text/html",
    body: `<script type="module">
      import { connect } from "/lib/dist/tamandua.js";
      globalThis.client = await connect({ ...(await (await fetch("/config.json")).json()), trust: ${JSON.stringify(genesisTrust)} });
      await client.balance("${address}");
      globalThis.tookMs = performance.now();
    </script>`,
  }));
  await page.goto(`${archive}/cold.html`);
  const ms = await (await page.waitForFunction(() => globalThis.tookMs)).jsonValue();
  const files = await page.evaluate(() => performance.getEntriesByType("resource").filter(({ name }) => name.includes("/lib/")).map((file) => file.encodedBodySize));
  return { browser, page, ms, bytes: files.reduce((sum, size) => sum + size) };
}

const native = (asked) =>
  [...execFileSync(process.env.NATIVE_READER, [network.home, ...asked], { encoding: "utf8" }).matchAll(/(\d+) µs/g)].map(([, us]) => us / 1000);

const inBrowser = (page, asked) =>
  page.evaluate(async (asked) => {
    const [{ height }, times] = [await client.head(), []];
    for (const address of asked) {
      const start = performance.now();
      await client.balance(address, { height });
      times.push(performance.now() - start);
    }
    return times;
  }, asked);

await network.run("web", "export", `${network.home}/site`, "--genesis", network.genesisPath, "--archive", archive);
const { trust: genesisTrust } = (await import(`${network.home}/site/config.json`, { with: { type: "json" } })).default;

let last;
try {
  native(await addresses(READS));
  const loads = [];
  for (const address of await addresses(COLD_LOADS)) {
    await last?.browser.close();
    loads.push((last = await coldLoad(address)).ms);
  }
  const [ours, theirs] = [[], []];
  for (let round = 0; round < ROUNDS; round += 1) {
    theirs.push(...native(await addresses(READS)));
    ours.push(...(await inBrowser(last.page, await addresses(READS))));
  }
  const rows = [
    ["gzipped, for balances and payments", last.bytes / 1000, 500, "KB", "as the archive sent it"],
    ["the first verified balance", median(loads), 500, "ms", `from ${Math.min(...loads).toFixed(0)} to ${Math.max(...loads).toFixed(0)}`],
    ["a verified read, over the native one", median(ours) / median(theirs), 5, "times", `${median(ours).toFixed(1)} ms against ${median(theirs).toFixed(1)}`],
  ];
  console.log(`${cpus()[0].model}, Chromium ${last.browser.version()}`);
  for (const [what, figure, target, unit, more] of rows) {
    console.log(`${what}: ${figure.toFixed(1)} ${unit} (${more}); the target of ${target} is ${figure <= target ? "met" : "MISSED"}`);
    if (figure > target) process.exitCode = 1;
  }
} finally {
  await last?.browser.close();
  await network.stop();
}
