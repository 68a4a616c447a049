//! Proofs of values, absences and listings for a reader who has only a [`Digest`].

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;
use tamandua_primitives::merkle::MerklePath;
use tamandua_primitives::vector::{Commitment, Evidence, Point, VectorCommitment};

use crate::digest::commitment_leaf;
use crate::witness::by_bucket;
use crate::{Digest, Error, Key, KeySet, Placed, Value, Witness};

/// The most entries in one page of a listing.
pub const MAX_LISTING: usize = 1000;
/// A page's entries, and the slot before them.
const MAX_SLOTS: usize = MAX_LISTING + 1;

/// A witness, with the paths of its buckets' commitments.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct ReadProof {
    /// The slots.
    #[borsh(serialize_with = "write_witness", deserialize_with = "read_witness")]
    pub witness: Witness,
    /// The commitment of each bucket that holds one of them, in order of bucket.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_SLOTS>")]
    pub commitments: Vec<(Point, MerklePath)>,
}

fn write_witness<W: std::io::Write>(witness: &Witness, writer: &mut W) -> std::io::Result<()> {
    witness.encode(&KeySet::default()).serialize(writer)
}

fn read_witness<R: std::io::Read>(reader: &mut R) -> std::io::Result<Witness> {
    let bytes = codec::bounded_bytes::<_, { 2 << 20 }>(reader)?;
    Witness::decode(&bytes, &KeySet::default(), MAX_SLOTS).map_err(|error| codec::invalid(error.to_string()))
}

impl ReadProof {
    /// Checks the proof against a digest that the caller trusts.
    pub fn verify(&self, scheme: &impl VectorCommitment, digest: &Digest) -> Result<VerifiedRead, Error> {
        self.accept(scheme, &self.evidence(scheme, digest)?)
    }

    /// What must hold for the slots to be true, once the commitments are found under `digest`.
    pub(crate) fn evidence(
        &self,
        scheme: &impl VectorCommitment,
        digest: &Digest,
    ) -> Result<Vec<Evidence>, Error> {
        let buckets = by_bucket(self.witness.slots(), scheme.size());
        if self.witness.height() != digest.height || buckets.len() != self.commitments.len() {
            return Err(Error::BadProof);
        }
        let mut commitments = BTreeMap::new();
        for ((bucket, _), (point, path)) in buckets.iter().zip(&self.commitments) {
            if path.root(commitment_leaf(point), *bucket, digest.buckets(scheme.size()))
                != Some(digest.commitments)
            {
                return Err(Error::BadProof);
            }
            commitments.insert(*bucket, Commitment::from_trusted_point(point)?);
        }
        let commitment_of = |bucket| commitments.get(&bucket).copied().ok_or(Error::BadProof);
        self.witness.evidence(scheme.size(), commitment_of)
    }

    pub(crate) fn accept(
        &self,
        scheme: &impl VectorCommitment,
        evidence: &[Evidence],
    ) -> Result<VerifiedRead, Error> {
        let holds = scheme.verify_openings(&evidence.iter().collect::<Vec<_>>());
        holds.then(|| VerifiedRead(self.witness.clone())).ok_or(Error::BadProof)
    }
}

/// Slots that are known to be in the dictionary at a digest's height.
#[derive(Clone, Debug)]
pub struct VerifiedRead(Witness);

impl VerifiedRead {
    /// The value of `key`, or `None` if it is proved absent.
    pub fn get(&self, key: &Key) -> Result<Option<&Value>, Error> {
        Ok(self.covering(key)?.slot.value_of(key))
    }

    /// The first `limit` entries under `prefix` from `start` on, with none left out.
    pub fn list(&self, prefix: &Key, start: &Key, limit: usize) -> Result<Listing, Error> {
        let run = walk(prefix, start, limit, |key| self.covering(key).cloned())?;
        Ok(Listing::of(&run, prefix, start))
    }

    fn covering(&self, key: &Key) -> Result<&Placed, Error> {
        self.0.covering(key).ok_or_else(|| Error::MissingSlot(key.clone()))
    }
}

/// Consecutive entries under a prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// The entries, in order of key.
    pub entries: Vec<(Key, Value)>,
    /// The key that the next page starts at, or `None` if the listing is complete.
    pub resume: Option<Key>,
}

impl Listing {
    pub(crate) fn of(run: &[Placed], prefix: &Key, start: &Key) -> Self {
        let listed = run.iter().filter(|placed| is_listed(&placed.slot.key, prefix, start));
        Self {
            entries: listed.map(|placed| (placed.slot.key.clone(), placed.slot.value.clone())).collect(),
            resume: run
                .last()
                .and_then(|last| last.slot.next.clone())
                .filter(|next| next.starts_with(prefix)),
        }
    }
}

fn is_listed(key: &Key, prefix: &Key, start: &Key) -> bool {
    key >= start && key.starts_with(prefix) && !key.is_empty()
}

/// The run of slots that proves a listing: the one that covers its start, then its successors.
pub(crate) fn walk<E>(
    prefix: &Key,
    start: &Key,
    limit: usize,
    mut covering: impl FnMut(&Key) -> Result<Placed, E>,
) -> Result<Vec<Placed>, E> {
    let first = covering(start.max(prefix))?;
    let room = limit.saturating_add(usize::from(!is_listed(&first.slot.key, prefix, start)));
    let mut next = first.slot.next.clone();
    let mut run = vec![first];
    while let Some(key) = next.filter(|key| key.starts_with(prefix) && run.len() < room) {
        let placed = covering(&key)?;
        next = placed.slot.next.clone();
        run.push(placed);
    }
    Ok(run)
}
