//! What each step does to a log's records.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::rfc6962::{Tree, leaf_hash};
use tamandua_primitives::{Hash, codec};

use super::keys::member_key;
use super::records::chain;
use super::*;
use crate::modules::{Effects, Failure, Label, View};
use crate::{Address, Event, Outcome, Receipt};

/// Where a step's leaves went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Appended {
    /// The index of the first.
    pub first_index: u64,
    /// The log's size after the last.
    pub size: u64,
}

impl Appended {
    /// The output of a transaction's action number `action`, which was a log's.
    pub fn of(receipt: &Receipt, action: usize) -> Option<Self> {
        let Outcome::Applied { outputs, .. } = &receipt.outcome else { return None };
        codec::decode(outputs.get(action)?, size_of::<Self>()).ok()
    }
}

/// A step's leaves, on their way to the archives.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Note {
    /// The index of the first.
    pub first_index: u64,
    /// The leaves.
    pub leaves: Vec<Vec<u8>>,
}

pub(crate) struct Checked {
    pub(super) signer: Address,
    pub(super) action: Action,
    /// Of an append's leaves. Those of a binding depend on the state.
    pub(super) hashes: Vec<Hash>,
}

impl Checked {
    pub(super) fn execute(&self, view: &mut View<'_>) -> Result<Effects, Failure> {
        let Action { log, step } = &self.action;
        self.authorise(view.record(&settings_key(log))?)?;
        match step {
            Step::Create { writers } => {
                view.put_record(&tree_key(log), &Tree::default())?;
                permit(view, log, self.signer, writers)
            }
            Step::Permit { owner, writers } | Step::Amend { owner, writers, .. } => {
                permit(view, log, *owner, writers)
            }
            Step::Append { leaves } => append(view, log, leaves.clone(), &self.hashes),
            Step::Bind { ring, key, devices } => bind(view, log, *ring, key, devices),
            Step::Rotate { ring, old, key, devices } => rotate(view, log, (*ring, *old), key, devices),
        }
    }

    fn authorise(&self, settings: Option<Settings>) -> Result<(), Failure> {
        match (&self.action.step, settings) {
            (Step::Create { .. }, settings) => settings.map_or(Ok(()), |_| Err(LOG_EXISTS)),
            (_, None) => Err(NO_SUCH_LOG),
            (Step::Amend { before, .. }, Some(settings)) if settings.owner == self.signer => {
                (settings.hash() == *before).then_some(()).ok_or(SETTINGS_CHANGED)
            }
            (_, Some(settings)) if settings.owner == self.signer => Ok(()),
            (Step::Append { .. }, Some(settings)) => {
                settings.writers.contains(&self.signer).then_some(()).ok_or(NOT_A_WRITER)
            }
            _ => Err(NOT_THE_OWNER),
        }
    }
}

fn permit(view: &mut View<'_>, log: &Label, owner: Address, writers: &[Address]) -> Result<Effects, Failure> {
    view.put_record(&settings_key(log), &Settings { owner, writers: writers.to_vec() })?;
    Ok(Effects::default())
}

fn tree(view: &View<'_>, log: &Label) -> Result<Tree, Failure> {
    view.record(&tree_key(log))?.ok_or(NO_SUCH_LOG)
}

fn append(
    view: &mut View<'_>,
    log: &Label,
    leaves: Vec<Vec<u8>>,
    hashes: &[Hash],
) -> Result<Effects, Failure> {
    let mut tree = tree(view, log)?;
    let first_index = tree.size();
    hashes.iter().for_each(|&hash| tree.push(hash, |_, _| ()));
    if tree.size() > MAX_SIZE {
        return Err(LOG_FULL);
    }
    view.put_record(&tree_key(log), &tree)?;
    Ok(Effects {
        output: codec::encode(&Appended { first_index, size: tree.size() }),
        notes: vec![Event { subject: tree_key(log), data: codec::encode(&Note { first_index, leaves }) }],
        ..Effects::default()
    })
}

/// Appends a leaf for each of `devices`. `previous` is given its place among them.
fn append_bindings(
    view: &mut View<'_>,
    log: &Label,
    (key, devices): (&[u8], &[Device]),
    previous: impl Fn(u16) -> Option<u64>,
) -> Result<Effects, Failure> {
    let binding = |(device, place): (&Device, u16)| Binding {
        device: device.clone(),
        key: key.to_vec(),
        previous: previous(place),
    };
    let leaves: Vec<_> = devices.iter().zip(0..).map(|device| binding(device).to_leaf()).collect();
    let hashes: Vec<_> = leaves.iter().map(|leaf| leaf_hash(leaf)).collect();
    append(view, log, leaves, &hashes)
}

fn bind(
    view: &mut View<'_>,
    log: &Label,
    name: Hash,
    key: &[u8],
    devices: &[Device],
) -> Result<Effects, Failure> {
    let id = key_id(key);
    let mut ring = match view.record::<Ring>(&ring_key(log, name))? {
        Some(ring) if ring.key == id => ring,
        None if name == id => claim(view, log, id, name).map(|()| Ring::new(id))?,
        _ => return Err(KEY_NOT_CURRENT),
    };
    if usize::from(ring.size) + devices.len() > MAX_DEVICES {
        return Err(TOO_MANY_DEVICES);
    }
    for (device, first_leaf) in devices.iter().zip(tree(view, log)?.size()..) {
        if view.get(&seat_key(log, device))?.is_some() {
            return Err(ALREADY_BOUND);
        }
        let seat = Seat {
            device: device.clone(),
            ring: name,
            position: ring.size,
            first_leaf,
            missed: ring.rotations,
        };
        view.put_record(&seat_key(log, device), &seat)?;
        view.put_record(&member_key(log, name, device), &seat)?;
        (ring.size, ring.devices) = (ring.size + 1, chain(ring.devices, device));
    }
    view.put_record(&ring_key(log, name), &ring)?;
    append_bindings(view, log, (key, devices), |_| None)
}

fn rotate(
    view: &mut View<'_>,
    log: &Label,
    (name, old): (Hash, Hash),
    key: &[u8],
    devices: &[Device],
) -> Result<Effects, Failure> {
    let before =
        view.record::<Ring>(&ring_key(log, name))?.filter(|ring| ring.key == old).ok_or(KEY_NOT_CURRENT)?;
    if devices.iter().fold(Hash::default(), chain) != before.devices {
        return Err(WRONG_DEVICES);
    }
    // Each rotation adds a leaf, so the count stays within `MAX_SIZE`.
    let (rotations, latest) = (before.rotations + 1, (tree(view, log)?.size(), before.size));
    let after = Ring { key: key_id(key), rotations, latest, ..before };
    claim(view, log, after.key, name)?;
    view.put_record(&ring_key(log, name), &after)?;
    append_bindings(view, log, (key, devices), |position| before.rotated(position))
}

/// Gives a key that this log has never seen to a ring.
fn claim(view: &mut View<'_>, log: &Label, key: Hash, ring: Hash) -> Result<(), Failure> {
    match view.get(&ring_of_key(log, key))? {
        Some(_) => Err(KEY_ALREADY_USED),
        None => view.put_record(&ring_of_key(log, key), &ring),
    }
}
