//! A secret under proof, and what verifying it yields.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

use crate::choice::protocol_of;
use crate::curve::Timing;
use crate::protocol::{Committer, Run};
use crate::xof::{Digest, Xof};
use crate::{Backup, Binding, Claim, Error, PublicKey, Scheme, Secret};

/// A secret encrypted to a receiver, with the proof of it. Nothing in it is known to be true before
/// [`verify`](Self::verify).
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Sealed {
    /// What it says of itself.
    pub claim: Claim,
    /// A salt, then the protocol's transcript.
    #[borsh(deserialize_with = "codec::bounded_bytes::<_, { Sealed::MAX_PROOF_BYTES }>")]
    pub proof: Vec<u8>,
}

impl Sealed {
    /// No scheme's proof is longer, for any receiver.
    pub const MAX_PROOF_BYTES: usize = 256 << 10;

    /// Encrypts `secret` to `receiver`, and proves it. `entropy` must be fresh and secret.
    pub fn new(
        secret: &Secret,
        receiver: PublicKey,
        scheme: Scheme,
        binding: Binding,
        entropy: &[u8; 32],
    ) -> Result<Self, Error> {
        let statement = secret.statement(&binding, &receiver)?;
        Self::prove(Claim { scheme, binding, statement, receiver }, secret, entropy, &[])
    }

    /// [`new`](Self::new) for a claim whose statement is one of `secret`'s, such as its [whole](Secret::whole_statement) one.
    pub fn of_claim(claim: Claim, secret: &Secret, entropy: &[u8; 32]) -> Result<Self, Error> {
        if claim.statement.proved() != secret.statement(&claim.binding, &claim.receiver)? {
            return Err(Error::InvalidKey("the claim is of another secret"));
        }
        Self::prove(claim, secret, entropy, &[])
    }

    pub(crate) fn prove(
        claim: Claim,
        secret: &Secret,
        entropy: &[u8; 32],
        spoiled: &[(usize, usize)],
    ) -> Result<Self, Error> {
        let protocol = protocol_of(&claim, Timing::Constant)?;
        let kem = claim.receiver.kem(Timing::Constant, claim.scheme.opened())?;
        // Two proofs that share a seed give the secret away. With the claim and the secret hashed in, even
        // entropy that repeats can only repeat a whole proof.
        let coins = Xof::new("coins").put(entropy).put(claim.digest()).put(secret.material());
        let salt = Xof::new("salt").put(entropy).put(claim.digest()).digest();
        let committer = Committer { run: Run::new(&claim, &salt), kem, spoiled };
        let transcript = protocol.prove(&committer, secret, coins);
        let transcript = transcript.ok_or(Error::WrongScheme(claim.scheme, secret.kind()))?;
        Ok(Self { proof: [salt.as_slice(), &transcript].concat(), claim })
    }

    /// Checks the proof. It is up to the caller that [`claim`](Self::claim) is the one that it wants.
    pub fn verify(&self) -> Result<Verified, Error> {
        let claim = &self.claim;
        let protocol = protocol_of(claim, Timing::Variable)?;
        let (salt, transcript) = self.proof.split_first_chunk().ok_or(Error::InvalidProof)?;
        let run = Run::new(claim, salt);
        if transcript.len() != protocol.transcript_len(&run) {
            return Err(Error::InvalidProof);
        }
        let kem = claim.receiver.kem(Timing::Variable, claim.scheme.opened())?;
        let committer = Committer { run, kem, spoiled: &[] };
        let entries = protocol.verify(&committer, transcript).ok_or(Error::InvalidProof)?;
        Ok(Verified { claim: claim.clone(), salt: *salt, entries })
    }
}

/// A claim whose proof holds, with an encryption of the secret for each hidden party.
#[derive(Clone, Debug)]
pub struct Verified {
    claim: Claim,
    salt: Digest,
    entries: Vec<Vec<u8>>,
}

impl Verified {
    /// The backup with every entry. It follows from the proof alone, so a chain can agree on it.
    pub fn keep_all(&self) -> Backup {
        self.keep(&vec![true; self.entries.len()])
    }

    /// The backup with a random [`Scheme::kept`] of the entries (§4.1). `entropy` must be the verifier's own,
    /// and drawn once: a prover who can have it drawn again faces as little as 76 bits.
    pub fn keep_subset(&self, entropy: &[u8; 32]) -> Backup {
        let mut coins = Xof::new("subset").put(entropy).stream();
        self.keep(&coins.subset(self.entries.len(), self.claim.scheme.kept()))
    }

    fn keep(&self, chosen: &[bool]) -> Backup {
        let kept =
            self.entries.iter().zip(chosen).filter(|(_, chosen)| **chosen).flat_map(|(entry, _)| entry);
        Backup { claim: self.claim.clone(), ciphertext: self.salt.iter().chain(kept).copied().collect() }
    }
}
