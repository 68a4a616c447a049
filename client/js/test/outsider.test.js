// A telemetry client that has none of our code. It knows only what the issuer serves: its OpenAPI file, and its tenant.
// RFC 9497 is that of @noble/curves, and RFC 9458 that of ohttp-ts.

import assert from "node:assert/strict";
import { createHmac, randomBytes } from "node:crypto";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { expand_message_xmd } from "@noble/curves/abstract/hash-to-curve.js";
import { ristretto255, ristretto255_oprf } from "@noble/curves/ed25519.js";
import { bytesToNumberLE } from "@noble/curves/utils.js";
import { sha512 } from "@noble/hashes/sha2.js";
import { AEAD_AES_128_GCM, CipherSuite, KDF_HKDF_SHA256, KEM_DHKEM_X25519_HKDF_SHA256 } from "hpke";
import { KeyConfig, OHTTPClient } from "ohttp-ts";

import { Network } from "./support/network.js";

const { Point } = ristretto255;
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const bytes = (text) => Buffer.from(text, "hex");
const u32 = (number) => bytes(number.toString(16).padStart(8, "0"));
const mac = (key, ...parts) => parts.reduce((hmac, part) => hmac.update(part), createHmac("sha256", key)).digest("hex");
const expand = (domain, ...parts) => expand_message_xmd(Buffer.concat(parts), Buffer.from(`tamandua/credentials/key/${domain}`), 64, sha512);

/** Whether `key` is the one key of `epoch` under `master`. */
function isDerived(master, epoch, key, proof) {
  const point = (from, at) => Point.fromBytes(from.subarray(at, at + 32));
  const scalar = (at) => bytesToNumberLE(proof.subarray(at, at + 32));
  const attribute = master[1] ? expand("attribute", u32(epoch)) : u32(epoch);
  const bits = [...Array(8 * master[2]).keys()].filter((bit) => attribute[bit >> 3] & (0x80 >> bit % 8));
  const [challenge, base, transcript] = [scalar(0), point(master, 35), []];
  let before = point(master, 3);
  bits.forEach((bit, step) => {
    const [next, response] = [point(proof, 32 + 64 * step), scalar(64 + 64 * step)];
    const commitment = (from, to) => from.multiplyUnsafe(response).add(to.multiplyUnsafe(challenge)).toBytes();
    transcript.push(next.toBytes(), commitment(base, point(master, 67 + 32 * bit)), commitment(before, next));
    before = next;
  });
  const expected = bytesToNumberLE(expand("challenge", expand("statement", master, u32(epoch)), ...transcript)) % Point.Fn.ORDER;
  return proof.length === 32 + 64 * bits.length && expected === challenge && hex(before.toBytes()) === key;
}

let network, issuer;

before(async () => {
  network = await Network.start("dev", "--services");
  issuer = (await network.run("testnet", "status")).services.find(({ name }) => name === "issuer").url;
});

after(() => network?.stop());

test("the served vector of a key's proof holds, for its epoch alone", async () => {
  const document = await (await fetch(`${issuer}/openapi.yaml`)).text();
  const field = (name) => new RegExp(`^ {6}${name}: >-\\n((?: {8}[0-9a-f]+\\n)+)`, "m").exec(document)[1].replace(/\s/g, "");
  const holds = (epoch) => isDerived(bytes(field("master_key")), epoch, field("key"), bytes(field("key_proof")));
  assert.deepEqual([holds(5), holds(6)], [true, false]);
});

for (const flags of [[], ["--hashed"]]) {
  test(`another's libraries get a token and report through the relay ${flags}`, async () => {
    const name = `outside${flags.length}`;
    await network.run("telemetry", "create", name, "--from", "alice", "--fields", "ms:int", ...flags);
    const { epoch, keys, master_key, gateway, settings } = await (await fetch(`${issuer}/v1/tenants/${name}`)).json();
    const { key, key_proof } = keys.find((entry) => entry.epoch === epoch);
    assert.ok(isDerived(bytes(master_key), epoch, key, bytes(key_proof)));

    const nonce = randomBytes(32);
    const input = Buffer.concat([Buffer.from(`${name}\0`), u32(epoch), nonce]);
    const { blind, blinded } = ristretto255_oprf.voprf.blind(input);
    const folder = join(network.home, "telemetry");
    const token = readFileSync(join(folder, readdirSync(folder)[0], "tenants", name, "backend.token"), "utf8").trim();
    const fetched = await fetch(`${settings.issuers[0].url}/v1/tenants/${name}/tokens`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify({ epoch, blinded: [hex(blinded)], client: `user:${mac(randomBytes(32), u32(epoch), "ann")}` }),
    });
    const { evaluated, proof } = await fetched.json();
    const secret = ristretto255_oprf.voprf.finalize(input, blind, bytes(evaluated[0]), blinded, bytes(key), bytes(proof));

    const suite = new CipherSuite(KEM_DHKEM_X25519_HKDF_SHA256, KDF_HKDF_SHA256, AEAD_AES_128_GCM);
    const served = await fetch(`${settings.collectors[0].url}/v1/tenants/${name}/gateway`);
    const config = KeyConfig.select(suite, KeyConfig.parseMultiple(new Uint8Array(await served.arrayBuffer())));
    assert.equal(hex(KeyConfig.serialize(config)), gateway.key_config);
    const upload = async (report) => {
      const id = randomBytes(16);
      const body = JSON.stringify({
        token: { tenant: name, epoch, nonce: hex(nonce), proof: mac(secret, "tamandua/telemetry/token\0") },
        id: hex(id),
        report,
        mac: mac(secret, "tamandua/telemetry/report\0", id, "\0", report),
      });
      const request = new Request(`https://gateway.invalid/v1/tenants/${name}/reports`, { method: "POST", body });
      const { init, context } = await new OHTTPClient(suite, config).encapsulateRequest(request);
      const answer = await context.decapsulateResponse(await fetch(gateway.relays[0], init));
      return [answer.status, await answer.json()];
    };
    assert.deepEqual(await upload('{"ms": 412.0}'), [200, { accepted: true }]);
    const [status, { error }] = await upload('{"email": ""}');
    assert.deepEqual([status, error.code], [422, "unknown_field"]);
    assert.deepEqual((await network.run("telemetry", "export", name)).reports.map(({ ms }) => ms), [412]);
  });
}
