// The archive's HTTP API, as far as this page uses it. openapi.json describes the rest.

/**
 * @typedef {object} Status
 * @property {string} chain_id
 * @property {number} height
 * @property {number} earliest_height
 * @property {number} time_ms
 * @property {string} supply
 * @property {number} tau
 * @property {number} bucket_size
 * @property {number} slots
 * @property {number} buckets
 * @property {number} tail_start
 * @property {number} tail_slots
 */

/**
 * @typedef {object} Block
 * @property {number} height
 * @property {number} time_ms
 * @property {number} transactions
 * @property {number} slots
 * @property {string} supply
 * @property {string} commitments_root
 * @property {string} receipts_root
 */

/**
 * @typedef {object} Receipt
 * @property {string} id
 * @property {number} height
 * @property {string} signer
 * @property {string} fee
 * @property {string} status
 * @property {{action: number, code: string} | null} failure
 * @property {{to: string, amount: string}[]} payments
 */

/** @typedef {{address: string, height: number, balance: string, transactions: {height: number, id: string}[]}} Account */
/** @typedef {{bucket: number, commitment: string, written: number}} Bucket */
/** @typedef {{consensus_key: string, voter: string, power: number}} Validator */
/** @typedef {{records: {key: string, fields: Record<string, unknown> | null}[], next: string | null}} Records */

const TIMEOUT_MS = 10_000;

/** The archive answered, and said no. */
export class Refusal extends Error {}

/**
 * @template T
 * @param {string[]} path
 * @param {Record<string, string | number>} [query]
 * @returns {Promise<T>}
 */
export async function get(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  const url = `v1/${path.map(encodeURIComponent).join("/")}?${search}`;
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const body = await response.json();
  if (response.ok) return body;
  throw response.status === 400 || response.status === 404 ? new Refusal(body.error.message) : new Error(body.error.message);
}
