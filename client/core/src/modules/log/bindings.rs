//! Virtual leaves: a device's present key and its history, and the actions that change them.

use std::collections::BTreeSet;

use borsh::BorshDeserialize;
use tamandua_dictionary::{Key, Value};
use tamandua_ledger::modules::log::{self, Action, Binding, Device, Ring, Seat, Step};
use tamandua_ledger::modules::read_record;
use tamandua_primitives::Hash;
use tamandua_primitives::rfc6962::{Checkpoint, Tree};

use tamandua_protocol::modules::log::Included;

use super::{Log, LogError};
use crate::{ClientError, Host};

const MAX_DEVICES_OF_A_USER: usize = 10_000;

/// One of the keys that a device has had.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Version {
    /// 1 for its first key.
    pub number: u64,
    /// The index of the leaf.
    pub index: u64,
    /// What the leaf says.
    pub binding: Binding,
    /// The leaf, with its path.
    pub proof: Included,
}

fn decode<T: BorshDeserialize>(value: Option<&Value>) -> Result<T, ClientError> {
    value.and_then(read_record).ok_or(ClientError::UnknownRecord)
}

impl<H: Host> Log<'_, H> {
    /// Every device of `user`, by name. A seat never changes, so it may be kept.
    pub async fn seats(&mut self, user: &str) -> Result<Vec<Seat>, LogError> {
        let mut seats = self.list(&log::user_prefix(&self.name, user)).await?;
        seats.sort_by(|a, b| a.device.cmp(&b.device));
        Ok(seats)
    }

    /// The present key of each of `seats`, and the checkpoint that their proofs lead to.
    pub async fn current(&mut self, seats: &[Seat]) -> Result<(Checkpoint, Vec<Version>), LogError> {
        let rings = Vec::from_iter(BTreeSet::from_iter(seats.iter().map(|seat| seat.ring)));
        let keys = rings.iter().map(|&ring| log::ring_key(&self.name, ring));
        let mut values =
            self.client.values(&self.head, &Vec::from_iter(keys.chain([log::tree_key(&self.name)]))).await?;
        let tree = decode::<Tree>(Some(&values.pop().flatten().ok_or_else(|| self.missing())?))?.checkpoint();
        let place = |seat: &Seat| {
            let value = rings.binary_search(&seat.ring).ok().and_then(|place| values[place].as_ref());
            Ok(decode::<Ring>(value)?.current(seat))
        };
        let places = seats.iter().map(place).collect::<Result<Vec<_>, ClientError>>()?;
        Ok((tree, self.versions(tree, &places).await?))
    }

    /// The keys that `seat` had before `version`, the latest first, and at most `limit` of them. Each leaf names
    /// the one before it, so none can be left out.
    pub async fn history(
        &mut self,
        tree: Checkpoint,
        seat: &Seat,
        version: &Version,
        limit: usize,
    ) -> Result<Vec<Version>, LogError> {
        let mut earlier: Vec<Version> = Vec::new();
        for number in (1..version.number).rev().take(limit) {
            let index = earlier.last().unwrap_or(version).binding.previous.unwrap_or(seat.first_leaf);
            earlier.extend(self.versions(tree, &[(index, number)]).await?);
        }
        Ok(earlier)
    }

    /// The action that gives `devices` their first key, which others may have already.
    pub async fn bind(&mut self, key: &[u8], devices: Vec<Device>) -> Result<Action, LogError> {
        let ring = self.ring_with(key).await?.unwrap_or(log::key_id(key));
        Ok(Action { log: self.name.clone(), step: Step::Bind { ring, key: key.to_vec(), devices } })
    }

    /// The action that gives `new` to every device that has `old`.
    pub async fn rotate(&mut self, old: &[u8], new: &[u8]) -> Result<Action, LogError> {
        let ring = self.ring_with(old).await?.ok_or(LogError::KeyNotBound)?;
        let mut seats = self.list(&log::members_prefix(&self.name, ring)).await?;
        seats.sort_by_key(|seat| seat.position);
        let devices = seats.into_iter().map(|seat| seat.device).collect();
        Ok(Action {
            log: self.name.clone(),
            step: Step::Rotate { ring, old: log::key_id(old), key: new.to_vec(), devices },
        })
    }

    /// The ring whose present key is `key`, or none if the log has never seen it.
    async fn ring_with(&mut self, key: &[u8]) -> Result<Option<Hash>, LogError> {
        let id = log::key_id(key);
        let Some(name) = self.client.record(&self.head, &log::ring_of_key(&self.name, id)).await? else {
            return self.checkpoint().await.map(|_| None);
        };
        let ring: Option<Ring> = self.client.record(&self.head, &log::ring_key(&self.name, name)).await?;
        ring.filter(|ring| ring.key == id).map(|_| Some(name)).ok_or(LogError::KeyRetired)
    }

    async fn list(&mut self, prefix: &Key) -> Result<Vec<Seat>, ClientError> {
        let entries = self.client.list(&self.head, self.head.height(), prefix, MAX_DEVICES_OF_A_USER).await?;
        entries.iter().map(|(_, value)| decode(Some(value))).collect()
    }

    /// The leaves at `places`: each an index, with the number of its version.
    async fn versions(&mut self, tree: Checkpoint, places: &[(u64, u64)]) -> Result<Vec<Version>, LogError> {
        let proofs = self.prove(tree, &Vec::from_iter(places.iter().map(|&(index, _)| index))).await?;
        let version = |(proof, &(index, number)): (Included, _)| {
            let binding = Binding::of_leaf(&proof.leaf).ok_or(ClientError::UnknownRecord)?;
            Ok(Version { number, index, binding, proof })
        };
        proofs.into_iter().zip(places).map(version).collect()
    }
}
