//! What is said to an operator, and what it answers. Both sides work out which proofs a query needs with the
//! methods here.

use std::collections::{BTreeMap, BTreeSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use tamandua_ledger::modules::directory::{Period, State};
use tamandua_ozks::{Device, PresenceProof, Reveal, Username, VersionsProof};
use tamandua_primitives::codec;

use super::{DeviceKey, DeviceList, DirectoryError};

/// The most updates in one request.
pub const MAX_UPDATES: usize = 1000;
/// Room for two periods of the longest history.
pub const MAX_ANSWER_BYTES: usize = 24 << 20;
const MAX_PROVED_DEVICES: usize = 1024;

/// A look-up, or a request for a history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Query {
    /// Whose keys.
    pub username: Username,
    /// Only this device's. A history is always of all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    /// Whether every version is wanted, in this period and the one before.
    #[serde(default)]
    pub history: bool,
    /// What the client has verified before. It then knows the username's account as well.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub known: Option<Known>,
    /// How many versions of the username the client has verified. Release 1 leaves it out, and knows only the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub name_versions: Option<u32>,
}

/// The versions that need no proof again (§5).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Known {
    /// The period that they are of.
    pub period: u64,
    /// The version of the list of devices.
    pub devices: u32,
    /// The version of each device's key.
    pub keys: BTreeMap<Device, u32>,
}

impl Query {
    /// A look-up of all of a user's devices, by a client that knows nothing.
    pub fn new(username: Username) -> Self {
        Self { username, device: None, history: false, known: None, name_versions: None }
    }

    /// Which values are opened.
    #[doc(hidden)]
    pub fn reveal(&self) -> Reveal {
        if self.history { Reveal::All } else { Reveal::Latest }
    }

    /// What is known of `period`.
    #[doc(hidden)]
    pub fn known_in(&self, period: &Period) -> Option<&Known> {
        self.known.as_ref().filter(|known| known.period == period.number)
    }

    /// The periods that the answer covers for an account, oldest first.
    #[doc(hidden)]
    pub fn periods(&self, state: &State, is_decommissioned: bool) -> Vec<Period> {
        let current = state.current();
        let previous = state.previous.filter(|_| self.history && self.known_in(&current).is_none());
        previous.into_iter().chain(Some(current).filter(|_| self.history || !is_decommissioned)).collect()
    }

    /// The devices whose keys are proved, given the last known version of their list and the opened ones after it.
    #[doc(hidden)]
    pub fn devices<'a>(
        &self,
        lists: impl DoubleEndedIterator<Item = &'a DeviceList>,
    ) -> BTreeSet<&'a Device> {
        let lists = lists.rev().take(if self.history { usize::MAX } else { 1 });
        let is_wanted =
            |device: &&Device| self.history || self.device.as_ref().is_none_or(|only| only == *device);
        lists.flat_map(|list| &list.0).filter(is_wanted).collect()
    }
}

/// The proofs for a [`Query`], all of one epoch. An `Operator` makes one from its text.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Answer {
    /// That epoch.
    pub epoch: u64,
    /// The username's account.
    #[doc(hidden)]
    pub username: NameProof,
    /// Whether that account is decommissioned, if there is one.
    #[doc(hidden)]
    pub decommissioned: Option<PresenceProof>,
    /// One for each of [`Query::periods`].
    #[borsh(deserialize_with = "codec::bounded::<_, _, 2>")]
    #[doc(hidden)]
    pub periods: Vec<PeriodProof>,
}

/// Whose a username is. Release 1 has the first two kinds.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[allow(clippy::large_enum_variant, reason = "an answer has one")]
pub enum NameProof {
    /// The client knows its first version.
    Known,
    /// Its first version.
    First(PresenceProof),
    /// Every version past [`Query::name_versions`]. If there are any, what was [known](Query::known) no longer counts.
    Versions {
        /// Those.
        proof: VersionsProof,
        /// That of the [notice](super::notice), if the second is among them.
        notice: Option<PresenceProof>,
    },
}

/// An account in one period.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct PeriodProof {
    /// Its list of devices.
    pub devices: VersionsProof,
    /// One for each of [`Query::devices`].
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_PROVED_DEVICES>")]
    pub keys: Vec<VersionsProof>,
}

impl Answer {
    /// Its form in JSON: a format byte and its encoding, in base64.
    pub fn to_text(&self) -> String {
        BASE64_STANDARD.encode(codec::encode(&(self.format(), self)))
    }

    fn format(&self) -> u8 {
        if matches!(self.username, NameProof::Versions { .. }) { 2 } else { 1 }
    }

    /// Reads the body of an operator's reply to a look-up.
    #[doc(hidden)]
    pub fn from_reply(body: &[u8]) -> Result<Self, DirectoryError> {
        #[derive(Deserialize)]
        struct Reply {
            proof: String,
        }
        let unreadable =
            |error: serde_json::Error| DirectoryError::Unreadable(format!("{:.200}", error.to_string()));
        Self::from_text(&serde_json::from_slice::<Reply>(body).map_err(unreadable)?.proof)
    }

    /// Reads [`to_text`](Self::to_text).
    pub fn from_text(text: &str) -> Result<Self, DirectoryError> {
        let answer = match BASE64_STANDARD.decode(text).as_deref() {
            Ok([format @ (1 | 2), rest @ ..]) => match codec::decode::<Self>(rest, MAX_ANSWER_BYTES) {
                Ok(answer) if answer.format() != *format => Err("the proof is not of its format".into()),
                answer => answer.map_err(|error| error.to_string()),
            },
            _ => Err("the proof is of an unknown format".into()),
        };
        answer.map_err(DirectoryError::Unreadable)
    }
}

/// A change to one account. It lands in one epoch or not at all, and sending it again changes nothing more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant describes its fields")]
#[non_exhaustive]
pub enum Update {
    /// Sets the keys of `devices` and leaves the others. A new `username` gets a new account.
    Set { username: Username, devices: BTreeMap<Device, DeviceKey> },
    /// Takes `devices` off the account's list.
    RemoveDevices { username: Username, devices: BTreeSet<Device> },
    /// Makes `alias` one more name of the account.
    Alias { username: Username, alias: Username },
    /// Closes the account for good, under all its names.
    Decommission { username: Username },
    /// `Set` for a `username` that never had an account. It is refused as `differs` if it would change another.
    Register { username: Username, devices: BTreeMap<Device, DeviceKey> },
    /// Takes the name from its account, open or closed, so that another can have it. The account's other names stay.
    Release { username: Username },
}

impl Update {
    /// A name of the account that it changes.
    pub fn username(&self) -> &Username {
        let (Self::Set { username, .. }
        | Self::RemoveDevices { username, .. }
        | Self::Alias { username, .. }
        | Self::Decommission { username }
        | Self::Register { username, .. }
        | Self::Release { username }) = self;
        username
    }
}

/// What became of an [`Update`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UpdateResult {
    /// It is on the operator's disk, and holds from this epoch on.
    Epoch(u64),
    /// It changed nothing.
    Error {
        /// A word for programs.
        code: String,
        /// Why.
        message: String,
    },
}
