// The calls into the core for one chain.

import type { Connection } from "../wasm/core.js";
import { encode, type Engine, engine, type Part, rethrow } from "./engine.js";
import { type Key, secretOf } from "./key.js";

const IN_CORE = /^(chain|money|sending)\./;

export class Session {
  /** One for each module that has been needed. They share the storage, and so the trust. */
  readonly #connections = new Map<Engine, Promise<Connection>>();
  readonly #platform: object;
  readonly #settings: string;

  constructor(platform: object, settings: object) {
    this.#platform = platform;
    this.#settings = encode(settings);
  }

  async #connection(part: Part): Promise<Connection> {
    const glue = await engine(part);
    const opened = this.#connections.get(glue) ?? glue.open(this.#platform, this.#settings);
    this.#connections.set(glue, opened);
    return opened.catch((thrown: unknown) => {
      this.#connections.delete(glue);
      return rethrow(thrown);
    });
  }

  async call<T>(method: string, args: object, keys: Key[] = [], backend?: (request: string) => Promise<string>): Promise<T> {
    const connection = await this.#connection(IN_CORE.test(method) ? "core" : "modules");
    const secret = Uint8Array.from(keys.flatMap((key) => [...secretOf(key)]));
    const answer = connection.call(method, encode(args), secret, backend).catch(rethrow);
    secret.fill(0);
    return JSON.parse(await answer) as T;
  }

  /** What each connection gives for a method that takes nothing. */
  async each<T>(method: string): Promise<T[]> {
    const ask = async (opened: Promise<Connection>) => JSON.parse(await (await opened).call(method, "{}", new Uint8Array())) as T;
    return Promise.all([...this.#connections.values()].map(ask)).catch(rethrow);
  }
}
