//! One proof for readers who ask at the same time.
//!
//! An aggregate proof shows each of its claims against that claim's own commitment, whatever the other commitments
//! are. So a reader finds only its own under the digest, and builds only its own claim. The others' claims are
//! just what it needs to compute the challenges, and it takes them as anyone's points.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;
use tamandua_primitives::vector::{Claim, Commitment, Evidence, Point, Scalar, VectorCommitment};

use crate::{Digest, Error, ReadProof, VerifiedRead};

/// The most readers that share a proof.
pub const MAX_SHARED: usize = 32;

/// One reader's slot, under a proof that has other readers' too.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct SharedProof {
    /// The reader's slot and commitment, with the points of the whole proof.
    pub(crate) own: ReadProof,
    /// How many of the other claims come before the reader's.
    pub(crate) place: u8,
    /// Each with its commitment, position and scalar.
    #[borsh(deserialize_with = "codec::bounded::<_, _, { MAX_SHARED - 1 }>")]
    pub(crate) others: Vec<(Point, u16, Scalar)>,
}

impl SharedProof {
    /// Checks the proof against a digest that the caller trusts.
    pub fn verify(&self, scheme: &impl VectorCommitment, digest: &Digest) -> Result<VerifiedRead, Error> {
        let place = usize::from(self.place);
        if self.own.witness.slots().len() != 1 || place > self.others.len() {
            return Err(Error::BadProof);
        }
        let mut evidence = self.own.evidence(scheme, digest)?;
        let [Evidence::Aggregate { claims, .. }] = &mut evidence[..] else { return Err(Error::BadProof) };
        let points: Vec<_> = self.others.iter().map(|(point, ..)| *point).collect();
        for (commitment, (_, position, scalar)) in
            Commitment::from_points(&points)?.into_iter().zip(&self.others)
        {
            claims.push(Claim { commitment, entries: vec![(usize::from(*position), *scalar)] });
        }
        claims[..=place].rotate_left(1);
        self.own.accept(scheme, &evidence)
    }
}
