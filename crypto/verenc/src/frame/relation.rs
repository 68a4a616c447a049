//! What a relation gives the frame.

use zeroize::{Zeroize, Zeroizing};

use super::tree::{SEED_LEN, Seed};
use crate::Secret;
use crate::protocol::{Candidate, Run};
use crate::xof::{Digest, Stream, xor_into};

/// The lengths of a repetition's parts.
pub(crate) struct Lengths {
    /// A ciphertext after its capsule.
    pub(crate) masked: usize,
    pub(crate) offsets: usize,
    /// What later rounds add to the proof. Zero if there are none.
    pub(crate) response: usize,
    /// An entry after its capsule.
    pub(crate) body: usize,
}

impl Lengths {
    /// For a relation that encrypts seeds, and keeps a remainder of this length beside each.
    pub(crate) fn seeded(offsets: usize, remainder: usize) -> Self {
        Self { masked: SEED_LEN, offsets, response: 0, body: 2 + SEED_LEN + remainder }
    }
}

/// One repetition, as the prover knows it after the first round.
pub(crate) struct Dealt<S: Zeroize> {
    pub(crate) shares: Zeroizing<Vec<S>>,
    pub(crate) offsets: Vec<u8>,
}

/// One repetition, as a verifier knows it.
pub(crate) struct Opened<'a, S> {
    pub(crate) hidden: usize,
    /// Of every other party, in order.
    pub(crate) shares: Vec<S>,
    pub(crate) offsets: &'a [u8],
    pub(crate) response: &'a [u8],
}

/// What follows for the hidden party, if the statement is true.
pub(crate) struct Inferred {
    /// What it must have broadcast in the first round.
    pub(crate) broadcast: Vec<u8>,
    /// The offset joined with the opened shares: all that its own share lacks of the secret.
    pub(crate) remainder: Vec<u8>,
}

/// A computation among N parties whose shares come from their tapes. Public offsets make the shares add up to
/// the witness, and any N − 1 parties learn nothing of it.
pub(crate) trait Relation: Sync {
    type Witness: Sync;
    type Share: Send + Sync + Zeroize;

    fn lengths(&self) -> Lengths;

    /// `None` if the secret is of another kind.
    fn witness(&self, secret: &Secret) -> Option<Self::Witness>;

    fn share(&self, tape: Stream) -> Self::Share;

    fn offsets(&self, witness: &Self::Witness, shares: &[Self::Share]) -> Option<Vec<u8>>;

    /// What these parties broadcast in the first round, end to end and of one length each.
    fn broadcasts(&self, shares: &[Self::Share]) -> Vec<u8>;

    /// `None` if the offsets are not canonical.
    fn infer(&self, opened: &Opened<'_, Self::Share>) -> Option<Inferred>;

    /// The prover's later rounds: their last challenge, and the response for each repetition and hidden party.
    fn respond(&self, _: &Run, first: Digest, _: &[Dealt<Self::Share>]) -> (Digest, Vec<Vec<Vec<u8>>>) {
        (first, Vec::new())
    }

    /// The last challenge, as a verifier recomputes it.
    fn replay(&self, _: &Run, first: Digest, _: &[Opened<'_, Self::Share>]) -> Digest {
        first
    }

    /// What is encrypted for a party: its seed, unless a verifier could add to its share under the pad.
    fn mask(&self, seed: &Seed, _: &Self::Share, mut pad: Stream) -> Vec<u8> {
        let mut masked = pad.array::<SEED_LEN>();
        xor_into(&mut masked, seed);
        masked.to_vec()
    }

    /// The body of the entry for a repetition and its hidden party. `None` if `masked` is not canonical.
    fn compress(&self, repetition: usize, hidden: usize, masked: &[u8], remainder: &[u8]) -> Option<Vec<u8>> {
        Some([&[repetition as u8, hidden as u8], masked, remainder].concat())
    }

    /// What a body holds under `pad`.
    fn open(&self, run: &Run, body: &[u8], pad: Stream) -> Candidate;

    /// The hidden share and the remainder, from a body that holds a seed.
    fn unmask<'a>(
        &self,
        run: &Run,
        body: &'a [u8],
        mut pad: Stream,
    ) -> Option<(Zeroizing<Self::Share>, &'a [u8])> {
        let ([repetition, hidden, masked @ ..], remainder) = body.split_first_chunk::<{ 2 + SEED_LEN }>()?;
        let mut seed = pad.bytes(SEED_LEN);
        xor_into(&mut seed, masked);
        let tape = run.tape((*repetition).into(), (*hidden).into(), &seed);
        Some((Zeroizing::new(self.share(tape)), remainder))
    }
}
