//! What every protocol is given and must give.

use crate::encryption::{Coins, Kem};
use crate::xof::{Digest, Stream, Xof};
use crate::{Claim, Error, Scheme, Secret};

/// What an entry gives: `None` if it is spoiled, and an error if no other entry could do better.
pub(crate) type Candidate = Option<Result<Secret, Error>>;

/// A way to prove one statement.
pub(crate) trait Protocol {
    /// The exact length of a transcript.
    fn transcript_len(&self, run: &Run) -> usize;

    /// The length of an entry after its capsule.
    fn body_len(&self) -> usize;

    /// The transcript, unless the secret is of another kind. All secret randomness comes from `coins`.
    fn prove(&self, committer: &Committer<'_>, secret: &Secret, coins: Xof) -> Option<Vec<u8>>;

    /// The entries, if the transcript holds. It has the right length.
    fn verify(&self, committer: &Committer<'_>, transcript: &[u8]) -> Option<Vec<Vec<u8>>>;

    /// What a body of the right length holds under `pad`. The caller tests it against the statement.
    fn open(&self, run: &Run, body: &[u8], pad: Stream) -> Candidate;
}

/// One proof's hash functions: each is keyed by the claim and the salt.
pub(crate) struct Run {
    key: Digest,
    pub(crate) scheme: Scheme,
    pub(crate) capsule_len: usize,
}

impl Run {
    pub(crate) fn new(claim: &Claim, salt: &Digest) -> Self {
        let key = Xof::new("run").put(claim.digest()).put(salt).digest();
        Self { key, scheme: claim.scheme, capsule_len: claim.receiver.capsule_len() }
    }

    pub(crate) fn hash(&self, tag: &str) -> Xof {
        Xof::new(tag).put(self.key)
    }

    /// A party's random tape.
    pub(crate) fn tape(&self, repetition: usize, party: usize, seed: &[u8]) -> Stream {
        self.hash("tape").index(repetition).index(party).put(seed).stream()
    }

    /// What masks a plaintext, given a capsule's secret.
    pub(crate) fn pad(&self, shared: &[u8; 32]) -> Stream {
        self.hash("pad").put(shared).stream()
    }
}

/// Commits to parties by encrypting to the receiver. A party's seed opens the commitment, since it fixes the
/// randomness; and so does the receiver's key.
pub(crate) struct Committer<'a> {
    pub(crate) run: Run,
    pub(crate) kem: Box<dyn Kem>,
    /// The (repetition, party) pairs whose ciphertexts a cheating prover damages.
    pub(crate) spoiled: &'a [(usize, usize)],
}

impl Committer<'_> {
    /// The ciphertext of each (party, seed): a capsule, then what `mask` makes of its place in `seeds` and its pad.
    pub(crate) fn commit<const SEED: usize>(
        &self,
        repetition: usize,
        seeds: &[(usize, [u8; SEED])],
        mask: impl Fn(usize, Stream) -> Vec<u8>,
    ) -> Vec<Vec<u8>> {
        // Without the seed in them, anyone could compute the hidden party's pad.
        let coins = |(party, seed): &(usize, [u8; SEED])| {
            Coins::new(self.run.hash("kem").index(repetition).index(*party).put(seed).stream().array())
        };
        let capsules = self.kem.encapsulate(&seeds.iter().map(coins).collect::<Vec<_>>());
        let ciphertexts = capsules.into_iter().zip(seeds).enumerate();
        ciphertexts
            .map(|(place, ((mut ciphertext, shared), (party, _)))| {
                ciphertext.extend(mask(place, self.run.pad(&shared)));
                if self.spoiled.contains(&(repetition, *party)) {
                    // In the middle of a scalar, where it stays reduced.
                    ciphertext[self.run.capsule_len + 8] ^= 1;
                }
                ciphertext
            })
            .collect()
    }
}
