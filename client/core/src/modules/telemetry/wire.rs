//! The JSON that clients, issuers and collectors exchange. `docs/guides/telemetry.md` names the OpenAPI file for it.

use std::{fmt, str::FromStr};

use borsh::BorshSerialize;
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use tamandua_credentials::voprf::Output;
use tamandua_ledger::Address;
use tamandua_ledger::modules::Label;
use tamandua_primitives::Hash;

/// The most tokens in one fetch, and the most clients in one change of the roster.
pub const MAX_BATCH: usize = 1000;

pub(super) const JSON: &str = "application/json";
const MAX_USER_BYTES: usize = 200;
const PROOF_DOMAIN: &str = "tamandua/telemetry/token";
const REPORT_DOMAIN: &str = "tamandua/telemetry/report";

/// Bytes that travel as hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize)]
pub struct Hex<const N: usize>(pub [u8; N]);

impl<const N: usize> Serialize for Hex<N> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&hex::encode(self.0))
    }
}

impl<'de, const N: usize> Deserialize<'de> for Hex<N> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (text, mut bytes) = (String::deserialize(deserializer)?, [0; N]);
        hex::decode_to_slice(text, &mut bytes)
            .map_err(|_| serde::de::Error::custom(format!("expected {N} bytes in hex")))?;
        Ok(Self(bytes))
    }
}

/// Whom an issuer counts tokens against. As text it is an address, or `user:` and an id.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum ClientId {
    /// The holder of an enrolled ledger key.
    Key(Address),
    /// Someone whom the tenant's backend vouches for.
    User(String),
}

impl FromStr for ClientId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix("user:") {
            Some(id) if (1..=MAX_USER_BYTES).contains(&id.len()) && !id.contains(char::is_control) => {
                Ok(Self::User(id.to_owned()))
            }
            Some(_) => Err(format!("a user's id has 1 to {MAX_USER_BYTES} bytes, and no control characters")),
            None => text
                .parse()
                .map(Self::Key)
                .map_err(|error| format!("a client is an address or user:ID, and {error}")),
        }
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(address) => address.fmt(f),
            Self::User(id) => write!(f, "user:{id}"),
        }
    }
}

impl TryFrom<String> for ClientId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<ClientId> for String {
    fn from(client: ClientId) -> Self {
        client.to_string()
    }
}

/// The path of a tenant's `tokens`, `roster`, `redemptions` or `reports`.
pub fn path(name: &Label, resource: &str) -> String {
    format!("/v1/tenants/{name}/{resource}")
}

pub(super) fn json(message: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(message).expect("it has a JSON form")
}

/// A client's request for tokens. An app sends its JSON form to the tenant's backend.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fetch {
    /// The current epoch, or the one before.
    #[doc(hidden)]
    pub epoch: u32,
    /// RFC 9497's blinded elements.
    #[doc(hidden)]
    pub blinded: Vec<Hex<32>>,
    /// Who asks. A tenant's backend fills this in.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub client: Option<ClientId>,
    /// A ledger key's signature of the [`digest`](Self::digest).
    #[serde(skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub signature: Option<Hex<64>>,
}

impl Fetch {
    /// For a tenant's backend: this request in the name of its user `id`. The issuer sees only a hash of the id and the
    /// epoch, under a `secret` that it must not have. So it counts a user's quota, and can neither name nor follow one.
    pub fn for_user(self, secret: &[u8; 32], id: &str) -> Self {
        let mac = Hmac::<sha2::Sha256>::new_from_slice(secret).expect("HMAC takes any key");
        let hash = mac.chain_update(self.epoch.to_be_bytes()).chain_update(id).finalize().into_bytes();
        Self { client: Some(ClientId::User(hex::encode(hash))), signature: None, ..self }
    }

    /// What a client signs.
    #[doc(hidden)]
    pub fn digest(&self, chain: Hash, tenant: &Label) -> Hash {
        Hash::of("tamandua/telemetry/fetch", &(chain, tenant, self.epoch, &self.blinded))
    }
}

/// An issuer's answer to a [`Fetch`]. An app reads it from the JSON that the backend hands back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Issued {
    /// RFC 9497's evaluated elements.
    #[doc(hidden)]
    pub evaluated: Vec<Hex<32>>,
    /// Its proof for them all.
    #[doc(hidden)]
    pub proof: Hex<64>,
    /// The epoch's public key.
    #[doc(hidden)]
    pub key: Hex<32>,
    /// The proof that the key is derived from the master key.
    #[serde(with = "hex")]
    #[doc(hidden)]
    pub key_proof: Vec<u8>,
}

/// An owner's change to who may fetch tokens.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RosterChange {
    /// When it was made. A client's latest change wins, so an old one cannot be replayed.
    pub time_ms: u64,
    /// Whether the clients are enrolled or revoked.
    pub enrolled: bool,
    /// The clients.
    pub clients: Vec<ClientId>,
    /// The owner's signature of the [`digest`](Self::digest).
    pub signature: Hex<64>,
}

impl RosterChange {
    /// What the owner signs.
    pub fn digest(&self, chain: Hash, tenant: &Label) -> Hash {
        let change = (self.time_ms, self.enrolled, &self.clients);
        Hash::of("tamandua/telemetry/roster", &(chain, tenant, change))
    }
}

/// What is shown of a token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shown {
    /// Whose it is.
    pub tenant: Label,
    /// Its epoch.
    pub epoch: u32,
    /// The client's random choice.
    pub nonce: Hex<32>,
    /// A MAC of nothing under the token's key. It tells a forged token from an altered report, and lets the
    /// issuer give that key only for a token that someone already holds.
    pub proof: Hex<32>,
}

impl Shown {
    pub(super) fn new(tenant: &Label, epoch: u32, nonce: [u8; 32], key: &Output) -> Self {
        Self { tenant: tenant.clone(), epoch, nonce: Hex(nonce), proof: Hex(key.mac(PROOF_DOMAIN, &[])) }
    }

    /// The VOPRF's input.
    pub fn input(&self) -> Vec<u8> {
        token_input(&self.tenant, self.epoch, &self.nonce.0)
    }

    /// Whether whoever showed it holds `key`.
    pub fn is_proved(&self, key: &Output) -> bool {
        key.has_signed(PROOF_DOMAIN, &[], &self.proof.0)
    }
}

pub(super) fn token_input(tenant: &Label, epoch: u32, nonce: &[u8; 32]) -> Vec<u8> {
    [tenant.as_str().as_bytes(), &[0], &epoch.to_be_bytes(), nonce].concat()
}

/// One report on its way to a collector. A retry sends the same one again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    /// The token.
    pub token: Shown,
    /// Tells apart two equal reports under one token.
    pub id: Hex<16>,
    /// The client's pseudonym, if the tenant has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pseudonym: Option<Hex<16>>,
    /// A JSON object, as text, so that the MAC needs no canonical form.
    pub report: String,
    /// The MAC of the three fields above under the token's key.
    pub mac: Hex<32>,
}

impl Upload {
    pub(super) fn signed(mut self, key: &Output) -> Self {
        self.mac = Hex(key.mac(REPORT_DOMAIN, &self.message()));
        self
    }

    /// Whether the MAC is right under `key`.
    pub fn is_signed(&self, key: &Output) -> bool {
        key.has_signed(REPORT_DOMAIN, &self.message(), &self.mac.0)
    }

    fn message(&self) -> Vec<u8> {
        let pseudonym = self.pseudonym.as_ref().map_or(&[][..], |pseudonym| &pseudonym.0);
        [&self.id.0[..], &[pseudonym.len() as u8], pseudonym, self.report.as_bytes()].concat()
    }
}
