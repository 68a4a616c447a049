//! What is kept once a proof has been checked, and recovery from it.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

use crate::choice::protocol_of;
use crate::curve::Timing;
use crate::encryption::Shared;
use crate::protocol::Run;
use crate::xof::Digest;
use crate::{Claim, Error, Sealed, Secret};

/// A compressed ciphertext. It holds no proof: trust it as far as the place that it comes from.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Backup {
    /// What was proved of it.
    pub claim: Claim,
    /// The salt, then entries of one length: a capsule, and a body that the capsule's secret unmasks.
    #[borsh(deserialize_with = "codec::bounded_bytes::<_, { Sealed::MAX_PROOF_BYTES }>")]
    pub ciphertext: Vec<u8>,
}

impl Backup {
    /// The secret of the statement, or an error: never another secret.
    pub fn recover(&self, receiver: &Secret) -> Result<Secret, Error> {
        if receiver.public_key().ok().as_ref() != Some(&self.claim.receiver) {
            return Err(Error::WrongReceiver);
        }
        self.open(|capsule| receiver.decapsulate(capsule))
    }

    /// Each entry's capsule and body.
    pub(crate) fn entries(&self) -> Result<impl Iterator<Item = (&[u8], &[u8])>, Error> {
        let (capsule_len, protocol) =
            (self.claim.receiver.capsule_len(), protocol_of(&self.claim, Timing::Constant)?);
        let entries = self
            .ciphertext
            .get(size_of::<Digest>()..)
            .unwrap_or_default()
            .chunks_exact(capsule_len + protocol.body_len());
        Ok(entries.take(self.claim.scheme.entries()).map(move |entry| entry.split_at(capsule_len)))
    }

    pub(crate) fn open(&self, decapsulate: impl Fn(&[u8]) -> Option<Shared>) -> Result<Secret, Error> {
        let Claim { binding, statement, receiver, .. } = &self.claim;
        let protocol = protocol_of(&self.claim, Timing::Constant)?;
        let run = Run::new(&self.claim, self.ciphertext.first_chunk().ok_or(Error::Unrecoverable)?);
        let open =
            |(capsule, body): (&[u8], &[u8])| protocol.open(&run, body, run.pad(&*decapsulate(capsule)?));
        let fits = |secret: &Secret| secret.statement(binding, receiver) == Ok(statement.proved());
        // A prover can cheaply spoil a few entries, and a decryption does not tell that it failed. So each
        // result is tested, and a bad one does not end the search.
        let found = self.entries()?.filter_map(open).find(|found| found.as_ref().ok().is_none_or(fits));
        found.unwrap_or(Err(Error::Unrecoverable)).map(|secret| secret.with_seed_of(&self.claim))
    }
}
