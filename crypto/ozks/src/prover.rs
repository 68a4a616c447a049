//! The side that holds a set's secret: it makes leaves, and proves what a tree has.

use rayon::prelude::*;
use tamandua_primitives::Hash;
use zeroize::Zeroizing;

use crate::cache::Cache;
use crate::leaf::{commit, input};
use crate::path::Paths;
use crate::proof::{Absent, Content, Member, Presence};
use crate::{
    Entry, Error, Leaf, MAX_VERSIONS, Position, PresenceProof, Reveal, Store, Tree, VersionsProof, VrfKey,
    VrfProof, VrfPublicKey,
};

/// How many VRF outputs share a field inversion, and a thread.
const BATCH: usize = 64;

/// A set's keys, with a cache of VRF proofs. It serves any of that set's trees, from any number of threads.
pub struct Prover {
    vrf: VrfKey,
    salt_key: Zeroizing<[u8; 32]>,
    cache: Cache<(Position, VrfProof)>,
}

impl Prover {
    /// The prover for `secret`, which no other set may use. It keeps about `cached_proofs` VRF proofs.
    pub fn new(secret: &[u8; 32], cached_proofs: usize) -> Self {
        let derive = |domain| Zeroizing::new(Hash::of(domain, secret).0);
        Self {
            vrf: VrfKey::from_seed(&derive("tamandua/ozks/vrf-key")),
            salt_key: derive("tamandua/ozks/salt-key"),
            cache: Cache::new(cached_proofs),
        }
    }

    /// The key that verifiers hold.
    pub fn public_key(&self) -> VrfPublicKey {
        self.vrf.public_key()
    }

    /// How many VRF proofs are in the cache.
    #[doc(hidden)]
    pub fn cached_proofs(&self) -> usize {
        self.cache.len()
    }

    /// The entry of `epoch` for each (label, version, value), computed on all cores.
    pub fn entries(&self, epoch: u64, versions: &[(&[u8], u32, &[u8])]) -> Vec<Entry> {
        let batches = versions.par_chunks(BATCH).flat_map_iter(|batch| {
            let outputs = self.vrf.outputs(batch.iter().map(|&(label, version, _)| input(label, version).0));
            batch.iter().zip(outputs).map(|(&(_, _, value), output)| {
                let position = Position::of_output(&output);
                let commitment = commit(&self.salt(&position, value), value);
                Entry { leaf: Leaf { position, commitment, epoch }, value: value.to_vec() }
            })
        });
        batches.collect()
    }

    /// Proves the first version of `label` in `tree`, or that it has none.
    pub fn presence(&self, tree: &Tree, store: &impl Store, label: &[u8]) -> Result<PresenceProof, Error> {
        self.presence_in(tree, store, label)
    }

    pub(crate) fn presence_in(
        &self,
        tree: &impl Paths,
        store: &impl Store,
        label: &[u8],
    ) -> Result<PresenceProof, Error> {
        let mut presence = self.find(tree, label, 1)?;
        if let Presence::Member(member) = &mut presence {
            self.open(member, store.get(label, 1)?)?;
        }
        Ok(PresenceProof(presence))
    }

    /// Proves the versions of `label` in `tree` after the first `known`, and that it has no more.
    pub fn versions(
        &self,
        tree: &Tree,
        store: &impl Store,
        label: &[u8],
        known: u32,
        reveal: Reveal,
    ) -> Result<VersionsProof, Error> {
        self.versions_in(tree, store, label, known, reveal)
    }

    pub(crate) fn versions_in(
        &self,
        tree: &impl Paths,
        store: &impl Store,
        label: &[u8],
        known: u32,
        reveal: Reveal,
    ) -> Result<VersionsProof, Error> {
        let mut members = Vec::new();
        let next = loop {
            let last = known.checked_add(members.len() as u32).filter(|&last| last <= MAX_VERSIONS);
            match self.find(tree, label, last.ok_or(Error::TooManyVersions)? + 1)? {
                Presence::Member(member) => members.push(member),
                Presence::Absent(absent) => break absent,
            }
        };
        let count = members.len();
        for (place, member) in members.iter_mut().enumerate().filter(|(place, _)| reveal.opens(*place, count))
        {
            self.open(member, store.get(label, known + 1 + place as u32)?)?;
        }
        Ok(VersionsProof { members, next })
    }

    fn find(&self, tree: &impl Paths, label: &[u8], version: u32) -> Result<Presence, Error> {
        let input = input(label, version);
        let (position, vrf) = self.cache.get(input, || {
            let (output, proof) = self.vrf.prove(&input.0);
            Ok((Position::of_output(&output), proof))
        })?;
        Ok(match tree.path(&position)? {
            (path, Some(leaf)) if leaf.position == position => Presence::Member(Member {
                vrf,
                path,
                epoch: leaf.epoch,
                content: Content::Hidden(leaf.commitment),
            }),
            (path, neighbour) => Presence::Absent(Absent { vrf, path, neighbour }),
        })
    }

    fn open(&self, member: &mut Member, entry: Option<Entry>) -> Result<(), Error> {
        let entry = entry.filter(|entry| member.content == Content::Hidden(entry.leaf.commitment));
        let Entry { leaf, value } = entry.ok_or(Error::Missing)?;
        member.content = Content::Opened { salt: self.salt(&leaf.position, &value), value };
        Ok(())
    }

    /// Salts are derived, so none is stored, and all are forgotten with the secret.
    fn salt(&self, position: &Position, value: &[u8]) -> Hash {
        Hash::of("tamandua/ozks/salt", &(&*self.salt_key, position, value))
    }
}
