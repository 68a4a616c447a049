//! A log's actions, and all that can be said of them without the state.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key};
use tamandua_primitives::rfc6962::leaf_hash;
use tamandua_primitives::{Hash, codec};

use super::apply::Checked;
use super::keys::member_key;
use super::leaf::RESERVED;
use super::*;
use crate::modules::{Context, Effects, Failure, Handler, Label, View};
use crate::{Address, Chain, Weight};

/// A leaf's two hashes, its memory until its block is committed, and its three rows in an archive.
const LEAF: u64 = 150;

/// One step on one log.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Action {
    /// The log's name.
    pub log: Label,
    /// What is done to it.
    pub step: Step,
}

/// What can be done to a log. A step that appends has an [`Appended`] as its output.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Step {
    /// Starts an empty log that the signer owns, and that `writers` may append to as well.
    Create {
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_WRITERS>")]
        writers: Vec<Address>,
    },
    /// Replaces the owner and the writers, whatever they are by then. [`Amend`](Self::Amend) is safer.
    Permit {
        owner: Address,
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_WRITERS>")]
        writers: Vec<Address>,
    },
    /// Appends plain leaves.
    Append {
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_LEAVES>")]
        leaves: Vec<Vec<u8>>,
    },
    /// Gives `devices` their first key. `ring` is the one that has `key` now, or its [`key_id`] if it is new.
    Bind {
        ring: Hash,
        #[borsh(deserialize_with = "codec::bounded_bytes::<_, MAX_KEY_BYTES>")]
        key: Vec<u8>,
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_DEVICES>")]
        devices: Vec<Device>,
    },
    /// Gives `key` to every device of `ring`, whose key has the id `old`. `devices` lists them by position.
    Rotate {
        ring: Hash,
        old: Hash,
        #[borsh(deserialize_with = "codec::bounded_bytes::<_, MAX_KEY_BYTES>")]
        key: Vec<u8>,
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_DEVICES>")]
        devices: Vec<Device>,
    },
    /// Replaces the owner and the writers, if the settings still have the [hash](Settings::hash) `before`. So of two
    /// changes that were made at once, the later cannot undo the earlier. It needs protocol 2.
    Amend {
        before: Hash,
        owner: Address,
        #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_WRITERS>")]
        writers: Vec<Address>,
    },
}

impl Handler for Action {
    type Checked = Checked;

    fn keys(&self, _: &Address) -> Vec<(Key, Access)> {
        let log = &self.log;
        let mut written = match &self.step {
            Step::Create { .. } => vec![settings_key(log), tree_key(log)],
            Step::Permit { .. } | Step::Amend { .. } => vec![settings_key(log)],
            Step::Append { .. } => vec![tree_key(log)],
            Step::Bind { ring, key, .. } | Step::Rotate { ring, key, .. } => {
                vec![tree_key(log), ring_key(log, *ring), ring_of_key(log, key_id(key))]
            }
        };
        if let Step::Bind { ring, devices, .. } = &self.step {
            written.extend(
                devices.iter().flat_map(|device| [seat_key(log, device), member_key(log, *ring, device)]),
            );
        }
        written
            .into_iter()
            .map(|key| (key, Access::Write))
            .chain([(settings_key(log), Access::Read)])
            .collect()
    }

    fn since(&self) -> u32 {
        if matches!(self.step, Step::Amend { .. }) { 2 } else { 1 }
    }

    fn weight(&self) -> Weight {
        Weight(match &self.step {
            Step::Create { .. } | Step::Permit { .. } | Step::Amend { .. } => 0,
            Step::Append { leaves } => LEAF * leaves.len() as u64,
            // The action has the key once, and every leaf has it again.
            Step::Bind { key, devices, .. } | Step::Rotate { key, devices, .. } => {
                (LEAF + key.len() as u64) * devices.len() as u64
            }
        })
    }

    fn check(&self, _: &Chain, signer: &Address) -> Result<Checked, Failure> {
        let mut hashes = Vec::new();
        match &self.step {
            Step::Append { leaves } if leaves.is_empty() => return Err(NOTHING_TO_APPEND),
            Step::Append { leaves } if leaves.iter().any(|leaf| leaf.len() > MAX_LEAF_BYTES) => {
                return Err(LEAF_TOO_LONG);
            }
            Step::Append { leaves } if leaves.iter().any(|leaf| leaf.starts_with(RESERVED)) => {
                return Err(RESERVED_LEAF);
            }
            Step::Append { leaves } => hashes.extend(leaves.iter().map(|leaf| leaf_hash(leaf))),
            Step::Bind { key, devices, .. } | Step::Rotate { key, devices, .. }
                if key.is_empty() || devices.is_empty() =>
            {
                return Err(NOTHING_TO_APPEND);
            }
            _ => {}
        }
        Ok(Checked { signer: *signer, action: self.clone(), hashes })
    }

    fn apply(checked: &Checked, view: &mut View<'_>, context: &Context<'_>) -> Result<Effects, Failure> {
        if let Step::Append { leaves } = &checked.action.step
            && leaves.iter().any(|leaf| leaf.len() > context.protocol.leaf_bytes)
        {
            return Err(LEAF_TOO_LONG);
        }
        checked.execute(view)
    }
}
