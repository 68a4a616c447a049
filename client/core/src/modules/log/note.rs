//! A checkpoint as a signed note, with witnesses' cosignatures: C2SP's signed-note, tlog-checkpoint and
//! tlog-cosignature, for Ed25519.

use std::{fmt, str::FromStr};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use tamandua_primitives::rfc6962::Checkpoint;
use tamandua_primitives::{Hash, PublicKey, Signature, SigningKey};

/// Room for the 16 post-quantum signatures that a reader must accept.
pub const MAX_NOTE_BYTES: usize = 128 << 10;
const MAX_NAME_BYTES: usize = 255;
/// The signature types.
const LOG: u8 = 1;
const WITNESS: u8 = 4;

/// Why some text is not a note, or a key for notes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidNote(&'static str);

/// A log's or a witness's public key. As text it is `NAME+ID+KEY`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifierKey {
    name: String,
    kind: u8,
    key: PublicKey,
}

impl VerifierKey {
    /// The key of the log with this origin.
    pub fn of_log(origin: &str, key: PublicKey) -> Result<Self, InvalidNote> {
        let is_unfit = |c: char| c.is_whitespace() || c.is_control() || c == '+';
        if !(1..=MAX_NAME_BYTES).contains(&origin.len()) || origin.contains(is_unfit) {
            return Err(InvalidNote("a key's name or an origin has 1 to 255 bytes, and no space or plus"));
        }
        Ok(Self { name: origin.into(), kind: LOG, key })
    }

    /// Its name, which for a log is its origin.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is a witness's.
    pub fn is_witness(&self) -> bool {
        self.kind == WITNESS
    }

    fn material(&self) -> Vec<u8> {
        [&[self.kind][..], &self.key.0].concat()
    }

    fn id(&self) -> [u8; 4] {
        let hash =
            Sha256::new_with_prefix(&self.name).chain_update("\n").chain_update(self.material()).finalize();
        std::array::from_fn(|place| hash[place])
    }

    /// `signature` is what follows the id.
    fn has_signed(&self, body: &str, signature: &[u8]) -> bool {
        let Some((time, signature)) = signature.split_last_chunk() else { return false };
        let message = match (self.kind, <[u8; 8]>::try_from(time)) {
            (LOG, _) if time.is_empty() => body.into(),
            (WITNESS, Ok(time)) if time[0] < 0x80 => {
                format!("cosignature/v1\ntime {}\n{body}", u64::from_be_bytes(time))
            }
            _ => return false,
        };
        self.key.verify_for_all(message.as_bytes(), &Signature(*signature))
    }
}

impl FromStr for VerifierKey {
    type Err = InvalidNote;

    fn from_str(text: &str) -> Result<Self, InvalidNote> {
        let malformed = InvalidNote("a verifier key is NAME+ID+KEY, with the key in base64");
        let [name, id, material] = text.trim().splitn(3, '+').collect::<Vec<_>>()[..] else {
            return Err(malformed);
        };
        let material = BASE64_STANDARD.decode(material).map_err(|_| malformed)?;
        let Some((&kind @ (LOG | WITNESS), key)) = material.split_first() else {
            return Err(InvalidNote("only Ed25519 keys are supported, a log's or a witness's"));
        };
        let key = Self { kind, ..Self::of_log(name, PublicKey(key.try_into().map_err(|_| malformed)?))? };
        let wrong = InvalidNote("the verifier key's id does not fit its name and key; copy it again");
        hex::encode(key.id()).eq_ignore_ascii_case(id).then_some(key).ok_or(wrong)
    }
}

impl fmt::Display for VerifierKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}+{}", self.name, hex::encode(self.id()), BASE64_STANDARD.encode(self.material()))
    }
}

/// A checkpoint with signatures. Nothing in it counts until [`is_signed_by`](Self::is_signed_by) says so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// What is signed, with any extension lines.
    body: String,
    tree: Checkpoint,
    /// Each a name, and a key's id with its signature.
    signatures: Vec<(String, Vec<u8>)>,
}

impl Note {
    /// Signs `tree` for the log with this origin. Never sign two that are inconsistent.
    pub fn sign(origin: &str, tree: Checkpoint, key: &SigningKey) -> Result<Self, InvalidNote> {
        let body = format!("{origin}\n{}\n{}\n", tree.size, hash_line(tree.root));
        let signature =
            [&VerifierKey::of_log(origin, key.public_key())?.id()[..], &key.sign(body.as_bytes()).0].concat();
        Ok(Self { body, tree, signatures: vec![(origin.into(), signature)] })
    }

    /// The log that it claims to be of.
    pub fn origin(&self) -> &str {
        self.body.lines().next().unwrap_or_default()
    }

    /// The tree that it claims.
    pub fn tree(&self) -> Checkpoint {
        self.tree
    }

    fn signatures_of<'a>(&'a self, key: &'a VerifierKey) -> impl Iterator<Item = &'a (String, Vec<u8>)> {
        let id = key.id();
        self.signatures.iter().filter(move |(name, bytes)| *name == key.name && bytes.starts_with(&id))
    }

    /// Whether it has a signature under `key`, and no false one. A log's key signs only for its own origin.
    pub fn is_signed_by(&self, key: &VerifierKey) -> bool {
        (key.is_witness() || key.name == self.origin())
            && self.signatures_of(key).next().is_some()
            && self.signatures_of(key).all(|(_, bytes)| key.has_signed(&self.body, &bytes[4..]))
    }

    /// Takes the cosignature of `witness` from the lines that it answered with, if that is there and true.
    pub fn add_cosignature(&mut self, witness: &VerifierKey, answer: &str) -> bool {
        let offered = format!("{}\n{answer}", self.body).parse::<Self>().ok();
        let offered = offered.filter(|offered| offered.body == self.body && offered.is_signed_by(witness));
        offered
            .map(|offered| self.signatures.extend(offered.signatures_of(witness).next().cloned()))
            .is_some()
    }
}

/// A hash as C2SP writes it.
pub fn hash_line(hash: Hash) -> String {
    BASE64_STANDARD.encode(hash.0)
}

pub(super) fn read_hash(line: &str) -> Option<Hash> {
    BASE64_STANDARD.decode(line).ok()?.try_into().ok().map(Hash)
}

/// It has no sign and no leading zero.
pub fn read_number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|number: &u64| number.to_string() == text)
}

impl FromStr for Note {
    type Err = InvalidNote;

    fn from_str(text: &str) -> Result<Self, InvalidNote> {
        if text.len() > MAX_NOTE_BYTES || text.contains(|c: char| c < ' ' && c != '\n') {
            return Err(InvalidNote("the checkpoint is too long, or has a control character"));
        }
        let parts = text.strip_suffix('\n').and_then(|text| text.rsplit_once("\n\n"));
        let (body, signatures) =
            parts.ok_or(InvalidNote("the checkpoint is cut short, or has no signature"))?;
        let mut lines = body.split('\n').skip(1);
        let mut tree =
            || Some(Checkpoint { size: read_number(lines.next()?)?, root: read_hash(lines.next()?)? });
        let tree = tree().filter(|_| !body.split('\n').any(str::is_empty));
        let signature = |line: &str| {
            let (name, bytes) = line.strip_prefix("— ")?.split_once(' ')?;
            Some((name.into(), BASE64_STANDARD.decode(bytes).ok().filter(|bytes| bytes.len() > 4)?))
        };
        Ok(Self {
            tree: tree
                .ok_or(InvalidNote("a checkpoint's lines are an origin, a size, and a root in base64"))?,
            signatures: signatures
                .split('\n')
                .map(signature)
                .collect::<Option<_>>()
                .ok_or(InvalidNote("a signature's line is malformed"))?,
            body: format!("{body}\n"),
        })
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.body)?;
        self.signatures
            .iter()
            .try_for_each(|(name, bytes)| writeln!(f, "— {name} {}", BASE64_STANDARD.encode(bytes)))
    }
}
