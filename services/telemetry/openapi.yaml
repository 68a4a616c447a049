openapi: 3.1.0
info:
  title: Tamandua telemetry
  version: "1"
  description: |
    An issuer serves `tokens`, `roster` and `redemptions`. A collector serves `reports`. Their addresses, the
    tenant's fields and its master public key are on chain: `tamandua telemetry show NAME` prints them.

    A token is RFC 9497's VOPRF (ristretto255-SHA512, verifiable mode) of the input
    `tenant ‖ 0x00 ‖ epoch (4 bytes, big-endian) ‖ nonce (32 random bytes)`. Its 64-byte output is the token's
    key. `MAC(domain, message)` is HMAC-SHA256 under that key of `domain ‖ 0x00 ‖ message`.

    `H(domain, parts)` is BLAKE2b-256 of `domain ‖ 0x00 ‖ parts`. There, integers are little-endian, the tenant
    follows its length in one byte, and a list or a string follows its length in four.

    `tokens` and `reports` answer once the count is in a block, which takes two or three block times. Sending
    the same body again is always safe, at any of the tenant's sites, and counts once.
paths:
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
                  key_proof: { type: string, pattern: "^([0-9a-f]{2})+$" }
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
  schemas:
    Hex16: { type: string, pattern: "^[0-9a-f]{32}$" }
    Hex32: { type: string, pattern: "^[0-9a-f]{64}$" }
    Hex64: { type: string, pattern: "^[0-9a-f]{128}$" }
    Epoch: { type: integer, minimum: 1, maximum: 4294967295, description: "The current epoch, or the one before." }
    Client: { type: string, description: "An address (`tam1…`), or `user:` and an id of up to 200 bytes." }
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
    Refusal:
      description: |
        After `undecided`, `internal` or no answer, the request may have been counted: send the same one again.
        After any other refusal, this try counted nothing.

        | status | codes |
        |---|---|
        | 400 | `bad_request` |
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
