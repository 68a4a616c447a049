//! What is kept once a proof has been checked, and recovery from it.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

use crate::choice::protocol_of;
use crate::curve::Timing;
use crate::protocol::Run;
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
        let Claim { scheme, binding, statement, receiver: key } = &self.claim;
        if receiver.public_key().ok().as_ref() != Some(key) {
            return Err(Error::WrongReceiver);
        }
        let protocol = protocol_of(&self.claim, Timing::Constant)?;
        let (salt, entries) = self.ciphertext.split_first_chunk().ok_or(Error::Unrecoverable)?;
        let run = Run::new(&self.claim, salt);
        let open = |entry: &[u8]| {
            let (capsule, body) = entry.split_at(run.capsule_len);
            protocol.open(&run, body, run.pad(&*receiver.decapsulate(capsule)?))
        };
        let fits = |secret: &Secret| secret.statement(binding, key).as_ref() == Ok(statement);
        // A prover can cheaply spoil a few entries, and a decryption does not tell that it failed. So each
        // result is tested, and a bad one does not end the search.
        (entries.chunks_exact(run.capsule_len + protocol.body_len()).take(scheme.entries()))
            .filter_map(open)
            .find(|found| found.as_ref().ok().is_none_or(fits))
            .unwrap_or(Err(Error::Unrecoverable))
    }
}
