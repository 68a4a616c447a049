//! Oblivious HTTP (RFC 9458): a client seals a request to a gateway's key, and a relay carries it there. The relay
//! learns who sends and the gateway what is sent, and neither learns both.
//!
//! A gateway has no choice of key id or algorithms, since each choice would be a way to tell clients apart.
//!
//! ```
//! use tamandua_oblivious::{Gateway, seal};
//!
//! let gateway = Gateway::from_seed(&[7; 32]);
//! let (sealed, pending) = seal(&gateway.public_key(), "/reports", b"{}")?;
//! let (request, reply) = gateway.open(&sealed)?;
//! assert_eq!(request.post_to("/reports"), Some(&b"{}"[..]));
//! assert_eq!(pending.open(&reply.seal(200, b"true"))?, (200, b"true".to_vec()));
//! # Ok::<(), tamandua_oblivious::Error>(())
//! ```
//!
//! This crate is internal to Tamandua: its items may change in any release.

use std::io::Cursor;

use bhttp::{Message, Mode, StatusCode};
use ohttp::hpke::{Aead, Kdf, Kem};
use ohttp::{ClientRequest, ClientResponse, KeyConfig, Server, ServerResponse, SymmetricSuite};

/// The media type of a sealed request.
pub const REQUEST_TYPE: &str = "message/ohttp-req";
/// The media type of a sealed answer.
pub const ANSWER_TYPE: &str = "message/ohttp-res";
/// The longest sealed answer that a client or a relay takes.
pub const MAX_ANSWER_BYTES: usize = 8 << 10;

const KEY_ID: u8 = 1;
/// A message is padded to a multiple of this, so that a relay learns little from its length.
const PADDING_BYTES: usize = 1024;
/// The gateway is its own target, so no real host is named.
const AUTHORITY: &str = "gateway.invalid";

/// Why a message was not sealed or opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum Error {
    #[error("the gateway's key cannot be used")]
    Key,
    #[error("the message was sealed to another key, or was altered")]
    Seal,
    #[error("the sealed message is not binary HTTP")]
    Format,
}

/// The key configuration (§3.1) of an X25519 key, with HKDF-SHA256 and AES-128-GCM.
pub fn key_config(key: &[u8; 32]) -> Vec<u8> {
    [&[KEY_ID, 0, 0x20], &key[..], &[0, 4, 0, 1, 0, 1]].concat()
}

/// Seals a post of the JSON `body` to `path`, for the gateway that has `key`.
pub fn seal(key: &[u8; 32], path: &str, body: &[u8]) -> Result<(Vec<u8>, Pending), Error> {
    let request = Message::request("POST".into(), "https".into(), AUTHORITY.into(), path.into());
    let sealed = ClientRequest::from_encoded_config(&key_config(key))
        .and_then(|client| client.encapsulate(&padded(request, body)));
    sealed.map(|(sealed, pending)| (sealed, Pending(pending))).map_err(|_| Error::Key)
}

/// What opens the answer to one request.
pub struct Pending(ClientResponse);

impl Pending {
    /// The answer's status and body.
    pub fn open(self, sealed: &[u8]) -> Result<(u16, Vec<u8>), Error> {
        let answer = parse(&self.0.decapsulate(sealed).map_err(|_| Error::Seal)?)?;
        Ok((answer.control().status().ok_or(Error::Format)?.code(), answer.content().into()))
    }
}

/// A gateway's secret key.
pub struct Gateway(Server);

impl Gateway {
    /// The one that follows from a secret `seed`.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let suites = vec![SymmetricSuite::new(Kdf::HkdfSha256, Aead::Aes128Gcm)];
        let server = KeyConfig::derive(KEY_ID, Kem::X25519Sha256, suites, seed).and_then(Server::new);
        Self(server.expect("every seed gives an X25519 key"))
    }

    /// What clients seal to.
    pub fn public_key(&self) -> [u8; 32] {
        let config = self.0.config().encode().expect("it has one suite");
        std::array::from_fn(|place| config[3 + place])
    }

    /// The request, and what seals its answer.
    pub fn open(&self, sealed: &[u8]) -> Result<(Request, Reply), Error> {
        let (request, reply) = self.0.decapsulate(sealed).map_err(|_| Error::Seal)?;
        Ok((Request(parse(&request).ok()), Reply(reply)))
    }
}

/// What a client sealed. If that is no request, the refusal must be sealed too (§5.2).
pub struct Request(Option<Message>);

impl Request {
    /// Its body, if it is a post to `path`. No header can be read.
    pub fn post_to(&self, path: &str) -> Option<&[u8]> {
        let message = self.0.as_ref()?;
        let control = message.control();
        (control.method()? == b"POST" && control.path()? == path.as_bytes()).then(|| message.content())
    }
}

/// What seals the answer to one request.
pub struct Reply(ServerResponse);

impl Reply {
    /// Seals the JSON `body`. A `status` that HTTP does not have becomes 500.
    pub fn seal(self, status: u16, body: &[u8]) -> Vec<u8> {
        let status = StatusCode::try_from(if (200..600).contains(&status) { status } else { 500 });
        let answer = Message::response(status.expect("it is in range"));
        self.0.encapsulate(&padded(answer, body)).expect("a first message can be sealed")
    }
}

fn padded(mut message: Message, json: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.put_header("content-type", "application/json");
    message.write_content(json);
    message.write_bhttp(Mode::KnownLength, &mut bytes).expect("writing to memory cannot fail");
    bytes.resize(bytes.len().next_multiple_of(PADDING_BYTES), 0);
    bytes
}

fn parse(bytes: &[u8]) -> Result<Message, Error> {
    Message::read_bhttp(&mut Cursor::new(bytes)).map_err(|_| Error::Format)
}
