// Real chains for tests, each in a home of its own. TAMANDUA names the binary.

import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

const PATIENCE_MS = 60_000;

/** The flags of a testnet that is quick to make and to wait for. */
export const SMALL = ["--archives", "1", "--accounts", "100", "--bucket-size", "16", "--block-time", "200ms"];

export class Network {
  home = mkdtempSync(join(tmpdir(), "tamandua-web-"));
  /** The archives' HTTP addresses. @type {string[]} */
  archives = [];
  genesisPath = join(this.home, "testnet", "genesis.json");

  /** @param {...string} words `dev` or `testnet up`, with its flags. */
  static async start(...words) {
    const network = new Network();
    const start = () => network.run(...words, "--detach");
    // Two chains that start at once can pick one port. A second start sees that it is taken, and picks others.
    const { nodes } = await start().catch((error) => (error.message.includes("already in use") ? start() : Promise.reject(error)));
    network.archives = nodes.flatMap((node) => node.http ?? []);
    return network;
  }

  get genesis() {
    return readFileSync(this.genesisPath, "utf8");
  }

  /** Runs a command, and gives its JSON. @type {(...words: string[]) => Promise<any>} */
  run = async (...words) => {
    const running = promisify(execFile)(process.env.TAMANDUA ?? "tamandua", [...words, "--home", this.home, "--json"]);
    return JSON.parse((await running.catch((error) => Promise.reject(new Error(`${error.message}${error.stdout}`)))).stdout);
  };

  /** Writes a file into the home, and gives its path. @type {(name: string, content: string | Buffer) => string} */
  file = (name, content) => {
    writeFileSync(join(this.home, name), content);
    return join(this.home, name);
  };

  /** The address of a key in the home's wallet. @type {(name: string) => Promise<string>} */
  address = async (name) => (await this.run("wallet", "balance", name)).address;

  /** The seed of such a key, in hex. @type {(name: string) => string} */
  seed = (name) => JSON.parse(readFileSync(join(this.home, "wallet", "keys", `${name}.json`), "utf8")).secret.seed;

  async stop() {
    await this.run("testnet", "down");
    rmSync(this.home, { recursive: true });
  }
}

/** Waits until `probe` gives something. @template T @param {() => Promise<T> | T} probe @returns {Promise<T>} */
export async function until(probe) {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await setTimeout(50)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`this never came true: ${probe}`);
}
