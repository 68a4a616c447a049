//! A token, and the blinded order that it comes from.

use std::io::{self, Read, Write};

use borsh::{BorshDeserialize, BorshSerialize};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha20Rng;
use tamandua_credentials::Element;
use tamandua_credentials::voprf::{Blinded, Output, Proof};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::Opening;
use zeroize::Zeroize;

use super::TelemetryError;
use super::wire::{Fetch, Hex, Issued, MAX_BATCH, Shown, Upload, token_input};

/// The right to upload a few reports in one epoch and the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub(super) epoch: u32,
    pub(super) nonce: [u8; 32],
    key: Output,
}

impl Token {
    /// The token that some RFC 9497 client got as `key`, for the input `tenant ‖ 0x00 ‖ epoch ‖ nonce`.
    pub fn new(epoch: u32, nonce: [u8; 32], key: Output) -> Self {
        Self { epoch, nonce, key }
    }

    /// `report` under this token. Each report needs a random `id` of its own.
    pub fn upload(
        &self,
        tenant: &Label,
        id: [u8; 16],
        pseudonym: Option<[u8; 16]>,
        report: String,
    ) -> Upload {
        let token = Shown::new(tenant, self.epoch, self.nonce, &self.key);
        Upload { token, id: Hex(id), pseudonym: pseudonym.map(Hex), report, mac: Hex([0; 32]) }
            .signed(&self.key)
    }
}

impl BorshSerialize for Token {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        (self.epoch, self.nonce, self.key.as_bytes()).serialize(writer)
    }
}

impl BorshDeserialize for Token {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let (epoch, nonce, key) = BorshDeserialize::deserialize_reader(reader)?;
        Ok(Self::new(epoch, nonce, Output::from_bytes(key)))
    }
}

/// One batch of tokens to be fetched. All its randomness comes from one seed, so it can be saved, and asked
/// for again after a crash without costing more of the quota.
#[derive(Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Order {
    pub(super) epoch: u32,
    pub(super) count: u16,
    seed: [u8; 32],
}

impl Order {
    /// An order for `count` tokens, or for as many as one fetch takes. `seed` must be secret and random.
    pub fn new(epoch: u32, count: usize, seed: [u8; 32]) -> Self {
        Self { epoch, count: count.clamp(1, MAX_BATCH) as u16, seed }
    }

    /// The request for it, with no client yet.
    pub fn request(&self, tenant: &Label) -> Fetch {
        let blinded =
            self.blind(tenant).1.elements().iter().map(|element| Hex(*element.as_bytes())).collect();
        Fetch { epoch: self.epoch, blinded, client: None, signature: None }
    }

    /// The tokens, if they are under the epoch's one key. That is `on_chain`, which validators have checked.
    /// Without it, the issuer's own proof is checked against the master key.
    pub fn finalize(
        &self,
        tenant: &Label,
        master_key: &[u8],
        on_chain: Option<[u8; 32]>,
        issued: &Issued,
    ) -> Result<Vec<Token>, TelemetryError> {
        let (epoch, key) = (self.epoch, issued.key.0);
        let key = match on_chain {
            Some(published) => Element::from_bytes(&published).ok().filter(|_| published == key),
            None => Opening { epoch, master_key: master_key.to_vec(), key, proof: issued.key_proof.clone() }
                .verify(),
        };
        let key = key.ok_or(TelemetryError::UnderivedKey(epoch))?;
        let (nonces, blinded) = self.blind(tenant);
        let evaluated: Result<Vec<_>, _> =
            issued.evaluated.iter().map(|bytes| Element::from_bytes(&bytes.0)).collect();
        let keys = evaluated.and_then(|evaluated| blinded.finalize(&key, &evaluated, &Proof(issued.proof.0)));
        let keys = keys.map_err(|_| TelemetryError::UnprovedEvaluation)?;
        Ok(nonces.into_iter().zip(keys).map(|(nonce, key)| Token::new(epoch, nonce, key)).collect())
    }

    fn blind(&self, tenant: &Label) -> (Vec<[u8; 32]>, Blinded) {
        let rng = &mut ChaCha20Rng::from_seed(self.seed);
        let nonces: Vec<[u8; 32]> = (0..self.count.max(1)).map(|_| rng.random()).collect();
        let blinded = Blinded::new(nonces.iter().map(|nonce| token_input(tenant, self.epoch, nonce)), rng);
        (nonces, blinded.expect("the batch and its inputs are within the limits"))
    }
}

impl Drop for Order {
    fn drop(&mut self) {
        self.seed.zeroize();
    }
}
