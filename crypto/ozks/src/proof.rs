//! What a client checks: that versions are in the tree, and that the next one is not.

use std::ops::RangeInclusive;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::{Hash, codec};

use crate::leaf::{EMPTY, commit, input};
use crate::path::Path;
use crate::{Error, Leaf, Position, VrfProof, VrfPublicKey};

/// The most versions of a label in one tree. A first look-up proves them all.
pub const MAX_VERSIONS: u32 = 256;
/// The longest value.
pub const MAX_VALUE_BYTES: usize = 4096;

/// All that a verifier holds of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Anchor {
    /// The key that places its leaves.
    pub key: VrfPublicKey,
    /// Its tree's root.
    pub root: Hash,
}

/// Which values a proof opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reveal {
    /// Only the newest: a look-up (§5).
    Latest,
    /// Each one: a history.
    All,
}

impl Reveal {
    pub(crate) fn opens(self, place: usize, count: usize) -> bool {
        self == Self::All || place + 1 == count
    }
}

/// A verified version of a label.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Version {
    /// From 1 up.
    pub number: u32,
    /// The epoch that added it.
    pub epoch: u64,
    /// Its value.
    #[borsh(deserialize_with = "codec::bounded_bytes::<_, MAX_VALUE_BYTES>")]
    pub value: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) enum Content {
    Hidden(Hash),
    Opened {
        salt: Hash,
        #[borsh(deserialize_with = "codec::bounded_bytes::<_, MAX_VALUE_BYTES>")]
        value: Vec<u8>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Member {
    pub(crate) vrf: VrfProof,
    pub(crate) path: Path,
    pub(crate) epoch: u64,
    pub(crate) content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Absent {
    pub(crate) vrf: VrfProof,
    pub(crate) path: Path,
    /// The one leaf where the path ends, if there is any.
    pub(crate) neighbour: Option<Leaf>,
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) enum Presence {
    Absent(Absent),
    Member(Member),
}

/// The value of a label that has only ever one, or its absence (§3).
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct PresenceProof(pub(crate) Presence);

/// A label's versions past those that the client knows, and the absence of the next (§4).
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct VersionsProof {
    #[borsh(deserialize_with = "codec::bounded::<_, _, { MAX_VERSIONS as usize }>")]
    pub(crate) members: Vec<Member>,
    pub(crate) next: Absent,
}

impl PresenceProof {
    /// The first version of `label`, which must be of one of `epochs`, or `None` if it is proved absent.
    pub fn verify(
        &self,
        anchor: &Anchor,
        label: &[u8],
        epochs: RangeInclusive<u64>,
    ) -> Result<Option<Version>, Error> {
        match &self.0 {
            Presence::Absent(absent) => absent.verify(anchor, label, 1).map(|()| None),
            Presence::Member(member) if !epochs.contains(&member.epoch) => Err(Error::Epoch),
            Presence::Member(member) => member.verify(anchor, label, 1)?.ok_or(Error::Opening).map(Some),
        }
    }
}

impl VersionsProof {
    /// How many versions it claims past those that were known.
    pub fn new_versions(&self) -> u32 {
        self.members.len() as u32
    }

    /// The versions of `label` after the first `known` that `reveal` opens. None means that there is no newer one.
    ///
    /// Their epochs must rise within `epochs`, which should start after that of the last known version.
    pub fn verify(
        &self,
        anchor: &Anchor,
        label: &[u8],
        known: u32,
        reveal: Reveal,
        epochs: RangeInclusive<u64>,
    ) -> Result<Vec<Version>, Error> {
        let last = known.checked_add(self.new_versions()).filter(|&last| last <= MAX_VERSIONS);
        self.next.verify(anchor, label, last.ok_or(Error::TooManyVersions)? + 1)?;
        if !self.members.is_sorted_by(|a, b| a.epoch < b.epoch)
            || self.members.iter().any(|member| !epochs.contains(&member.epoch))
        {
            return Err(Error::Epoch);
        }
        let mut versions = Vec::new();
        for (place, member) in self.members.iter().enumerate() {
            let version = member.verify(anchor, label, known + 1 + place as u32)?;
            if version.is_some() != reveal.opens(place, self.members.len()) {
                return Err(Error::Opening);
            }
            versions.extend(version);
        }
        Ok(versions)
    }
}

impl Anchor {
    fn position(&self, label: &[u8], version: u32, proof: &VrfProof) -> Result<Position, Error> {
        self.key.verify(&input(label, version).0, proof).as_ref().map(Position::of_output).ok_or(Error::Vrf)
    }
}

impl Member {
    /// The version, if it is opened.
    fn verify(&self, anchor: &Anchor, label: &[u8], number: u32) -> Result<Option<Version>, Error> {
        let (position, epoch) = (anchor.position(label, number, &self.vrf)?, self.epoch);
        let (commitment, value) = match &self.content {
            Content::Hidden(commitment) => (*commitment, None),
            Content::Opened { salt, value } => (commit(salt, value), Some(value.clone())),
        };
        if self.path.root(&position, Leaf { position, commitment, epoch }.hash()) != anchor.root {
            return Err(Error::Path);
        }
        Ok(value.map(|value| Version { number, epoch, value }))
    }
}

impl Absent {
    fn verify(&self, anchor: &Anchor, label: &[u8], number: u32) -> Result<(), Error> {
        let position = anchor.position(label, number, &self.vrf)?;
        let is_neighbour = |leaf: Leaf| {
            leaf.position != position && leaf.position.shared_bits(&position) >= self.path.depth()
        };
        let end = self.neighbour.map_or(EMPTY, |leaf| leaf.hash());
        (self.neighbour.is_none_or(is_neighbour) && self.path.root(&position, end) == anchor.root)
            .then_some(())
            .ok_or(Error::Path)
    }
}
