//! A signed header with the validators needed to check it.
//!
//! In Borsh it is a version byte, the signed header's protobuf as a byte string, the validators as a list
//! of (key, power), and the next validators as an option that is empty when they are the same. In serde it
//! is those bytes in base64.

use std::{
    fmt,
    io::{self, Read, Write},
    sync::Arc,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use borsh::{BorshDeserialize, BorshSerialize};
use prost::Message;
use tamandua_ledger::limits::MAX_VALIDATORS;
use tamandua_primitives::{Hash, codec};
use tendermint::block::signed_header::SignedHeader;
use tendermint_proto::v0_38::types::SignedHeader as RawSignedHeader;

use super::{Validators, time_to_ms};

const VERSION: u8 = 1;

/// A header takes under 1 KiB, and a signature 111 bytes.
const MAX_SIGNED_HEADER_BYTES: usize = 20 << 10;

/// Why some parts cannot form a light block or a validator set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct MalformedBlock(String);

impl MalformedBlock {
    pub(super) fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

impl From<MalformedBlock> for io::Error {
    fn from(error: MalformedBlock) -> Self {
        codec::invalid(error.0)
    }
}

/// A well-formed but **unverified** header: all that it says is its source's claim. Clones are cheap.
#[derive(Clone, PartialEq, Eq)]
pub struct LightBlock(Arc<Parts>);

#[derive(PartialEq, Eq)]
struct Parts {
    signed_header: SignedHeader,
    validators: Validators,
    changed_validators: Option<Validators>,
    time_ms: u64,
    app_hash: Hash,
}

impl LightBlock {
    /// No encoding of a light block is longer.
    pub const MAX_BYTES: usize = MAX_SIGNED_HEADER_BYTES + 2 * 40 * MAX_VALIDATORS + 16;

    /// Puts a block together, checking its shape but no hash or signature.
    #[doc(hidden)]
    pub fn new(
        signed_header: SignedHeader,
        validators: Validators,
        next_validators: Validators,
    ) -> Result<Self, MalformedBlock> {
        let SignedHeader { header, commit, .. } = &signed_header;
        if header.height.value() == 0 || header.height != commit.height {
            return Err(MalformedBlock::new("the header's height is zero, or not its commit's"));
        }
        if commit.signatures.len() > MAX_VALIDATORS {
            return Err(MalformedBlock::new("the commit has too many signatures"));
        }
        let time_ms =
            time_to_ms(header.time).ok_or_else(|| MalformedBlock::new("the time is before 1970"))?;
        let app_hash = header.app_hash.as_bytes().try_into().map(Hash);
        let app_hash = app_hash.map_err(|_| MalformedBlock::new("the app hash is not 32 bytes"))?;
        let changed_validators = Some(next_validators).filter(|next| *next != validators);
        Ok(Self(Arc::new(Parts { signed_header, validators, changed_validators, time_ms, app_hash })))
    }

    /// The claimed height, at least 1.
    pub fn height(&self) -> u64 {
        self.signed_header().header.height.value()
    }

    /// The claimed time, in milliseconds since 1970.
    pub fn time_ms(&self) -> u64 {
        self.0.time_ms
    }

    /// The claimed chain.
    pub fn chain_id(&self) -> &str {
        self.signed_header().header.chain_id.as_str()
    }

    /// The claimed app hash after the block before this one.
    pub fn app_hash(&self) -> Hash {
        self.0.app_hash
    }

    /// The header's hash, as CometBFT computes it.
    pub fn hash(&self) -> Hash {
        Hash(self.signed_header().header.hash().as_bytes().try_into().expect("SHA-256 gives 32 bytes"))
    }

    /// The header and its commit.
    #[doc(hidden)]
    pub fn signed_header(&self) -> &SignedHeader {
        &self.0.signed_header
    }

    /// The validators of this height.
    #[doc(hidden)]
    pub fn validators(&self) -> &Validators {
        &self.0.validators
    }

    /// Those of them that have a vote in the commit. It does not check the signatures.
    #[doc(hidden)]
    pub fn signers(&self) -> Vec<tamandua_primitives::PublicKey> {
        let votes = self.0.signed_header.commit.signatures.iter();
        let members = self.0.validators.members().into_iter().zip(votes);
        members.filter(|(_, vote)| !vote.is_absent()).map(|((key, _), _)| key).collect()
    }

    /// The validators of the next height.
    #[doc(hidden)]
    pub fn next_validators(&self) -> &Validators {
        self.0.changed_validators.as_ref().unwrap_or(&self.0.validators)
    }
}

impl fmt::Debug for LightBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LightBlock({}:{})", self.height(), self.hash())
    }
}

fn to_protobuf(signed_header: &SignedHeader) -> Vec<u8> {
    RawSignedHeader::from(signed_header.clone()).encode_to_vec()
}

fn from_protobuf(bytes: &[u8]) -> io::Result<SignedHeader> {
    let raw = RawSignedHeader::decode(bytes).map_err(|error| codec::invalid(error.to_string()))?;
    let signed_header =
        SignedHeader::try_from(raw).map_err(|error| codec::invalid(error.detail().to_string()))?;
    if to_protobuf(&signed_header) != bytes {
        return Err(codec::invalid("the signed header's protobuf is not canonical"));
    }
    Ok(signed_header)
}

impl BorshSerialize for LightBlock {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        (VERSION, to_protobuf(self.signed_header()), self.validators(), &self.0.changed_validators)
            .serialize(writer)
    }
}

impl BorshDeserialize for LightBlock {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        if u8::deserialize_reader(reader)? != VERSION {
            return Err(codec::invalid("the light block has an unknown version"));
        }
        let signed_header = from_protobuf(&codec::bounded_bytes::<_, MAX_SIGNED_HEADER_BYTES>(reader)?)?;
        let (validators, changed) = <(Validators, Option<Validators>)>::deserialize_reader(reader)?;
        if changed.as_ref() == Some(&validators) {
            return Err(codec::invalid("unchanged validators are repeated"));
        }
        let next_validators = changed.unwrap_or_else(|| validators.clone());
        Ok(Self::new(signed_header, validators, next_validators)?)
    }
}

impl serde::Serialize for LightBlock {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(codec::encode(self)))
    }
}

impl<'de> serde::Deserialize<'de> for LightBlock {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <String as serde::Deserialize>::deserialize(deserializer)?;
        let bytes = BASE64_STANDARD.decode(text).map_err(serde::de::Error::custom)?;
        codec::decode(&bytes, Self::MAX_BYTES).map_err(serde::de::Error::custom)
    }
}
