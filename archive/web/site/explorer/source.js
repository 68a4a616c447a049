// Where the facts that can be proved come from: the light client, or without one the archive's word.
// There is no falling back from the first to the second.

import { config, once, open } from "../common/chain.js";
import { find, get } from "./word.js";

/** @import * as t from "tamandua" */
/**
 * The part of a client that the explorer uses.
 * @typedef {Pick<t.Client, "block" | "validators" | "receipts" | "record" | "records"> & Rest} Source
 * @typedef {object} Rest
 * @property {boolean} proved
 * @property {t.Client} [client]
 * @property {() => Promise<Pick<t.Head, "height" | "time_ms" | "supply" | "slots" | "tail_start">>} head
 * @property {(name: string, first: number, limit: number) => Promise<{index: number, leaf: string}[]>} leaves
 * @property {(name: string) => Promise<t.TenantSettings | null>} tenantSettings
 */

/** @type {Source} */
const word = {
  proved: false,
  head: () => get(["status"]),
  block: (height) => get(["blocks", height], { limit: 1 }),
  validators: () => get(["validators"]),
  receipts: async (ids) => (await Promise.all(ids.map((id) => find(["receipts", id])))).filter(Boolean),
  record: (kind, id, at) => find(["records", kind, id], { ...at }),
  records: (kind, options) => get(["records", kind], { ...options }),
  leaves: async (name, first, limit) => (await get(["logs", name, "leaves"], { first, limit })).leaves,
  tenantSettings: (name) => find(["tenants", name, "settings"]),
};

/** @type {(client: t.Client) => Source} */
const proving = (client) => ({
  proved: true,
  client,
  head: () => client.head(),
  block: (height) => client.block(height),
  validators: () => client.validators(),
  receipts: (ids) => client.receipts(ids),
  record: (kind, id, at) => client.record(kind, id, at),
  records: (kind, options) => client.records(kind, options),
  leaves: async (name, first, limit) => (await client.log(name).prove(Array.from({ length: limit }, (_, step) => first + step))).leaves,
  tenantSettings: (name) => client.telemetry(name).settings(),
});

export const source = once(async () => ((await config()).verifies ? proving(await open()) : word));
