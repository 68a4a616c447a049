// The archives' JSON API. All that comes from here is an archive's word.

import { config } from "../common/chain.js";
import { Problem } from "../common/problems.js";

const TIMEOUT_MS = 10_000;

/** The place of the archive that answered last. */
let current = 0;

/** @type {(archive: string, path: string) => Promise<any>} */
async function ask(archive, path) {
  const response = await fetch(`${archive}/v1/${path}`, { signal: AbortSignal.timeout(TIMEOUT_MS), credentials: "omit" });
  if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
  return response.json();
}

/** @type {(path: (string | number)[], query?: Record<string, string | number | undefined>) => Promise<any>} */
export async function get(path, query = {}) {
  const { archives } = await config();
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  const rest = `${path.map(encodeURIComponent).join("/")}?${new URLSearchParams(given)}`;
  for (const place of archives.map((_, step) => (current + step) % archives.length)) {
    const answer = await ask(archives[place] ?? "", rest).catch(() => undefined);
    if (!answer) continue;
    current = place;
    if (answer.error) throw new Problem(String(answer.error.code), String(answer.error.message));
    return answer;
  }
  throw new Problem("unreachable", "no archive answered");
}

/** The same, or null where the archive has no such thing. @type {typeof get} */
export const find = (path, query) =>
  get(path, query).catch((/** @type {Problem} */ error) => (error.code === "not_found" ? null : Promise.reject(error)));
