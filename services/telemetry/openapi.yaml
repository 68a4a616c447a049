openapi: 3.1.0
info:
  title: Tamandua telemetry
  version: "1"
  description: |
    An issuer serves a tenant's description, `tokens`, `roster` and `redemptions`. A collector serves `reports` and
    `gateway`. A relay serves `/v1/relay`. Send nothing to any of them over plain HTTP, except on loopback.

    A client reads the description, fetches tokens, and later seals each report to the gateway and posts it to a relay.
    The description is the issuer's word, and a tenant could give each client another. So build `master_key` and
    `gateway.key_config` into the app, from `tamandua telemetry show NAME`, and refuse any others.

    A token is RFC 9497's VOPRF (ristretto255-SHA512, verifiable mode) of the input
    `tenant ‖ 0x00 ‖ epoch (4 bytes, big-endian) ‖ nonce (32 random bytes)`. Its 64-byte output is the token's
    key. `MAC(domain, message)` is HMAC-SHA256 under that key of `domain ‖ 0x00 ‖ message`.

    `H(domain, parts)` is BLAKE2b-256 of `domain ‖ 0x00 ‖ parts`. There, integers are little-endian, the tenant
    follows its length in one byte, and a list or a string follows its length in four.

    `tokens` and `reports` answer once the count is in a block, which takes two or three block times. Sending
    the same body again is always safe, at any of the tenant's sites, and counts once.

    `key_proof` shows that an epoch has just one key. Elements and scalars are ristretto255's, in 32 bytes each.
    `X(name, message)` is RFC 9380's `expand_message_xmd` with SHA-512, to 64 bytes, under the tag
    `tamandua/credentials/key/` ‖ name. `E` is the epoch in 4 bytes, big-endian.

    1. `master_key` is `0x01 ‖ hashed u8 ‖ n/8 u8 ‖ P ‖ H ‖ H[0] … H[n-1]`. No element may be the identity.
    2. The epoch's n bits, most significant first, are `E`, or if `hashed` is 1 the start of `X("attribute", E)`.
    3. `key_proof` is a scalar `c`, and then an element `Q` and a scalar `s` for each set bit `i`, in order.
    4. For each of those, add `Q ‖ s·H + c·H[i] ‖ s·P + c·Q` to a transcript, and then let `P` be `Q`.
    5. The last `P` must be `key`, and `c` must be `X("challenge", X("statement", master_key ‖ E) ‖ transcript)`,
       read as a little-endian number modulo the group's order.
  # Hex, in which spaces do not count.
  x-vectors:
    key_proof:
      epoch: 5
      master_key: >-
        010004588994e054d66853b825cf332ac97acbbdb25cc3c899f71a5dc609f2a8e1c45296baa048905a9bd96e131fe7864f22298bff57d4aa
        c4ae6762cd1089358e823d6cd28f6c1df1958f6322620cf29d15c37b3b2373c8a7bab1572acd624d6a176f7201b7eb95b1f2866d1e6cbc26
        4a0950961b78077ddd6771df530680cbf1ff23f65e604c6c64c72b12f09f87bca05567769f659d3a9d4f64eaf3013c2281ad62a60b844310
        256a47268ee5d5f42ccbd6c14d65b84e9c497c7fa727bd10cc7324725a6962a323678678fcb0736d2c70e7d9ab07f3b5801dddf357635ae4
        c070063e85f27d23f794873fc93eee371fe922ec8aada92d3cbeb7aefac1d3ce19106cd2da9855ec1c9c11e2eadc8ef1208a1f6db47cd495
        9adff13ac110f663866008fc86c5ee751d6d37910469c744aa07e133c689c6e316127169023abdc0d3a16878fad977166348b6f0116c137d
        1f7b64d74d66605c815aa7fe000ac73d46d476d415bf69e28efe36dc08b5a735ba2704cb9dea4ce2a50e20b32ac611d8441f6ba681c78666
        a4470283162295df882fa50dabc2c24337cd68db642dfb7d7dd91bdc76b84f50ae1a12890be8a292e665d8d174352d730b812c0a05c7bf49
        ff2d4508f6467021a423ff1fe684788f8ec4df0690b31379d9a5e3a281c85725c4fa1b7856a14f40d498acf443913e628d437fc2e71ce521
        308045a77e622b63db6a1b8e9c04559cb4fc294c45edd5dc8cf2c0caa989e1e663b1c8cf98239e2b4c677774bb9e4a46255050e1cbe9a908
        d34dd7db2e24ef6a95ca2ffd8b3f8805787637e63fdc9c04f04fc5819a50ded5d19d7d247973754c5acf657576b6db92e2ec1fc49296db26
        03962ffa359989e68baf6e3de1b2490cd25cb44a04535de2cbf5315e985b493807736ad53cbec4ce6f535dbebf31081be174dc6d0e87b8d3
        84670c505277232bbcdc1cde5bc786695866a76604712bc8515c0c5ffb21857af8bd1568d6d74d2a7300c782a38953dde3a24f199d8d5d44
        510101c8f81ff35336d12c96fc1e9cadcd1d5fdea1118e2c5e03b22cb30c0ae1f3a26ad33ff33f26e6f15018a9d09db8f1571157a8cffa54
        16c8a15b60a888922681ff0510ffaf0a87e356b6b383769a1a2e1ce798696d9eb1b50ac26a27fd2622e00005a235c77880f81b08247c3c8a
        850561fc35163c0bb3e8c3db40d26222150358a70f73696ab7bb09e069991524c91183ab5c97356cb390fbba26758e0efdda72f649cecc97
        6a6a0070665b0f28138574ee4ac8155aad00dad17a95ff21055088c90b78df0637fb17f6afc80da699b8e0a8e13d93c47c40be596cd33196
        8718a508a8ff8dba91aa58500c9087d818317fef48b854f6ee6481ead88b7113acbce9442b62a7fc74ba7812e366058f03f2735c41983986
        6890e8a56ea50ecafc56de56c7bb4c73184632aac2339fe6ceca909a01865d8e6f7554560a4beb9079ae5c614691e159cf7f4c503169200e
        6c9fbc713a7f4b1586b8df7fe13ba4d6d9f7d8e11569616d727869
      key: >-
        d2a318c2276bd400af513f314581d87e137244c310ef785b821e6f2a5cf59961
      key_proof: >-
        c2f3cd231780fcbc0133f611937b439668717c22c5b627c40200e7ad9280e8067848d71d0b69aa14b614563dd42499945b24dee4b93c837d
        198e65eaa201cc10759201f50147df3d9b20ac86a9de84c491ce32277e3f04d6280d6987ed78da03d2a318c2276bd400af513f314581d87e
        137244c310ef785b821e6f2a5cf59961f240a7fdeb3a72a2cfff28d259005d4390298ab42c9fd78812950f77a64ba004
paths:
  /v1/tenants/{tenant}:
    parameters: [{ $ref: "#/components/parameters/tenant" }]
    get:
      operationId: describeTenant
      tags: [issuer]
      summary: A tenant's schedule, fields and keys
      responses:
        "200":
          description: The tenant as the issuer last read it from the chain.
          content:
            application/json:
              schema:
                type: object
                required: [name, chain, settings, master_key, gateway, epoch, epoch_ends_ms, keys]
                properties:
                  name: { type: string }
                  chain: { $ref: "#/components/schemas/Hex32", description: The genesis hash. }
                  settings:
                    type: object
                    properties:
                      owner: { type: string }
                      quota: { type: integer, description: The most tokens for one client in an epoch. }
                      reuse: { type: integer, description: The most reports for one token. }
                      epoch_seconds: { type: integer }
                      pseudonym_epochs: { type: integer }
                      fields:
                        type: array
                        items:
                          type: object
                          properties: { name: { type: string }, type: { enum: [text, int, float, bool, dropped] } }
                      issuers: { $ref: "#/components/schemas/Sites" }
                      collectors: { $ref: "#/components/schemas/Sites" }
                  master_key: { $ref: "#/components/schemas/Hex" }
                  gateway:
                    type: [object, "null"]
                    properties:
                      key_config: { $ref: "#/components/schemas/Hex", description: One key configuration of RFC 9458 §3.1. }
                      relays: { type: array, items: { type: string }, description: Where to post sealed uploads. }
                  epoch: { $ref: "#/components/schemas/Epoch" }
                  epoch_ends_ms: { type: integer, description: Since 1970. A token lasts through the next epoch too. }
                  keys:
                    type: array
                    description: Those of this epoch and the one before.
                    items:
                      type: object
                      properties:
                        epoch: { $ref: "#/components/schemas/Epoch" }
                        key: { $ref: "#/components/schemas/Hex32" }
                        key_proof: { $ref: "#/components/schemas/Hex" }
        default: { $ref: "#/components/responses/Refusal" }
  /v1/tenants/{tenant}/tokens:
    parameters: [{ $ref: "#/components/parameters/tenant" }]
    post:
      operationId: fetchTokens
      tags: [issuer]
      summary: Evaluate a client's blinded batch
      security: [{}, { backend: [] }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [epoch, blinded, client]
              properties:
                epoch: { $ref: "#/components/schemas/Epoch" }
                blinded: { type: array, minItems: 1, maxItems: 1000, items: { $ref: "#/components/schemas/Hex32" } }
                client: { $ref: "#/components/schemas/Client" }
                signature:
                  $ref: "#/components/schemas/Hex64"
                  description: >-
                    With an address: its Ed25519 signature of
                    `H("tamandua/telemetry/fetch", genesis hash ‖ tenant ‖ epoch u32 ‖ blinded)`.
                    With a user: none, and the backend's token instead.
      responses:
        "200":
          description: The batch, with one proof for all of it.
          content:
            application/json:
              schema:
                type: object
                required: [evaluated, proof, key, key_proof]
                properties:
                  evaluated: { type: array, items: { $ref: "#/components/schemas/Hex32" } }
                  proof: { $ref: "#/components/schemas/Hex64" }
                  key:
                    $ref: "#/components/schemas/Hex32"
                    description: The epoch's public key. Check it against the chain's, or else check `key_proof`.
                  key_proof: { $ref: "#/components/schemas/Hex" }
        default: { $ref: "#/components/responses/Refusal" }
  /v1/tenants/{tenant}/roster:
    parameters: [{ $ref: "#/components/parameters/tenant" }]
    post:
      operationId: changeRoster
      tags: [issuer]
      summary: Enrol or revoke clients
      description: An address must be enrolled. A backend's user is served unless revoked.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [time_ms, enrolled, clients, signature]
              properties:
                time_ms: { type: integer, minimum: 0, description: A client's latest change wins. }
                enrolled: { type: boolean }
                clients: { type: array, maxItems: 1000, items: { $ref: "#/components/schemas/Client" } }
                signature:
                  $ref: "#/components/schemas/Hex64"
                  description: >-
                    The owner's signature of
                    `H("tamandua/telemetry/roster", genesis hash ‖ tenant ‖ time_ms u64 ‖ enrolled u8 ‖ clients)`,
                    where a client is `0x00 ‖ public key` or `0x01 ‖ the id as a string`.
      responses:
        "200":
          description: The change is stored.
          content:
            application/json:
              schema: { type: object, required: [clients], properties: { clients: { type: integer } } }
        default: { $ref: "#/components/responses/Refusal" }
  /v1/tenants/{tenant}/redemptions:
    parameters: [{ $ref: "#/components/parameters/tenant" }]
    post:
      operationId: redeemTokens
      tags: [issuer]
      summary: Give a collector the keys of real tokens
      security: [{ collector: [] }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tokens]
              properties:
                tokens: { type: array, maxItems: 1000, items: { $ref: "#/components/schemas/Token" } }
      responses:
        "200":
          description: One entry for each token, and null for a forged one.
          content:
            application/json:
              schema:
                type: object
                required: [tokens]
                properties:
                  tokens:
                    type: array
                    items:
                      type: [object, "null"]
                      required: [key, tag]
                      properties:
                        key: { $ref: "#/components/schemas/Hex64" }
                        tag: { $ref: "#/components/schemas/Hex16" }
        default: { $ref: "#/components/responses/Refusal" }
  /v1/tenants/{tenant}/reports:
    parameters: [{ $ref: "#/components/parameters/tenant" }]
    post:
      operationId: uploadReport
      tags: [collector]
      summary: Upload one report, over a connection of its own
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [token, id, report, mac]
              properties:
                token: { $ref: "#/components/schemas/Token" }
                id: { $ref: "#/components/schemas/Hex16", description: "Random, and the same in every retry." }
                pseudonym: { $ref: "#/components/schemas/Hex16", description: Kept only if the tenant allows them. }
                report:
                  type: string
                  contentMediaType: application/json
                  description: A JSON object of the tenant's fields, in at most 4,096 bytes.
                mac:
                  $ref: "#/components/schemas/Hex32"
                  description: >-
                    `MAC("tamandua/telemetry/report", id ‖ the pseudonym's length in one byte ‖ pseudonym ‖ report)`.
      responses:
        "200":
          description: The use is on chain, and the report is on one collector's disk.
          content:
            application/json:
              schema: { type: object, required: [accepted], properties: { accepted: { const: true } } }
        default: { $ref: "#/components/responses/Refusal" }
  /v1/tenants/{tenant}/gateway:
    parameters: [{ $ref: "#/components/parameters/tenant" }]
    get:
      operationId: gatewayKeys
      tags: [collector]
      responses:
        "200": { description: The gateway's one key., content: { application/ohttp-keys: {} } }
        default: { $ref: "#/components/responses/Refusal" }
    post:
      operationId: uploadSealed
      tags: [collector]
      summary: Take an upload from a relay
      requestBody: { $ref: "#/components/requestBodies/Sealed" }
      responses:
        "200": { $ref: "#/components/responses/Sealed" }
        default: { $ref: "#/components/responses/Refusal" }
  /v1/relay/{tenant}:
    parameters: [{ $ref: "#/components/parameters/tenant" }]
    post:
      operationId: relayUpload
      tags: [relay]
      summary: Pass an upload on to one of the tenant's collectors
      requestBody: { $ref: "#/components/requestBodies/Sealed" }
      responses:
        "200": { $ref: "#/components/responses/Sealed" }
        default: { $ref: "#/components/responses/Refusal" }
  /health:
    get:
      operationId: health
      responses:
        "200": { description: The service reaches the chain. }
        default: { $ref: "#/components/responses/Refusal" }
  /metrics:
    get:
      operationId: metrics
      responses:
        "200": { description: "Prometheus's text format, for the networks in `metrics_from`." }
        default: { $ref: "#/components/responses/Refusal" }
components:
  securitySchemes:
    backend: { type: http, scheme: bearer, description: The line in the tenant's `backend.token`. }
    collector: { type: http, scheme: bearer, description: The line in the tenant's `collector.token`. }
  parameters:
    tenant: { name: tenant, in: path, required: true, schema: { type: string, pattern: "^[a-z0-9][a-z0-9._-]{0,31}$" } }
  requestBodies:
    Sealed:
      description: >-
        `POST /v1/tenants/{tenant}/reports` in Oblivious HTTP (RFC 9458), of at most 32 KiB. Its authority and headers are
        ignored. Our clients pad the binary HTTP to a multiple of 1,024 bytes.
      required: true
      content: { message/ohttp-req: {} }
  schemas:
    Hex: { type: string, pattern: "^([0-9a-f]{2})+$" }
    Sites: { type: array, items: { type: object, properties: { account: { type: string }, url: { type: string } } } }
    Hex16: { type: string, pattern: "^[0-9a-f]{32}$" }
    Hex32: { type: string, pattern: "^[0-9a-f]{64}$" }
    Hex64: { type: string, pattern: "^[0-9a-f]{128}$" }
    Epoch: { type: integer, minimum: 1, maximum: 4294967295, description: "The current epoch, or the one before." }
    Client:
      type: string
      description: >-
        An address (`tam1…`), or `user:` and an id of up to 200 bytes. To keep its users from the issuer, a backend gives
        as the id HMAC-SHA256 of `E ‖ its own id for the user`, in hex, under a key that the issuer does not have.
    Token:
      type: object
      additionalProperties: false
      required: [tenant, epoch, nonce, proof]
      properties:
        tenant: { type: string }
        epoch: { $ref: "#/components/schemas/Epoch" }
        nonce: { $ref: "#/components/schemas/Hex32" }
        proof: { $ref: "#/components/schemas/Hex32", description: '`MAC("tamandua/telemetry/token", nothing)`.' }
  responses:
    Sealed:
      description: The answer of `reports`, sealed. Believe what is said of a token only if it comes from in here.
      content: { message/ohttp-res: {} }
    Refusal:
      description: |
        After `undecided`, `internal` or no answer, the request may have been counted: send the same one again.
        After any other refusal, this try counted nothing.

        | status | codes |
        |---|---|
        | 400 | `bad_request`, `wrong_key` |
        | 401 | `unauthorized` |
        | 403 | `not_enrolled`, `revoked`, `over_quota`, `wrong_tenant`, `forged_token`, `altered_report` |
        | 404 | `unknown_tenant`, `not_found` |
        | 405, 408 | `wrong_method`, `too_slow` |
        | 409 | `token_spent`, `over_total`, `future_epoch`, `stale_change` |
        | 410 | `expired_epoch` |
        | 413 | `report_too_large`, `too_large` |
        | 422 | `malformed_report`, `unknown_field`, `wrong_type` |
        | 429 | `rate_limited` |
        | 500 | `internal` |
        | 503 | `busy`, `unavailable` |
        | 504 | `undecided` |
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [code, message]
                properties: { code: { type: string }, message: { type: string } }
