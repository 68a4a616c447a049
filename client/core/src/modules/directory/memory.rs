//! What a client keeps between answers: for each user the newest verified versions (§5).
//!
//! In a wallet's folder that is one file a user, `directories/<hash of chain, directory and username>.<purpose>`,
//! which only its owner can read. It is `01 ‖ seen`, or `02 ‖ seen ‖ the name's version` for a name that has changed hands.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::modules::Label;
use tamandua_ozks::{Username, Version};
use tamandua_primitives::{Hash, codec};

use super::Known;
use crate::Files;
use tamandua_error::FileError;

const MAX_FILE_BYTES: usize = 1 << 18;
/// Without a folder, the most users whose look-ups are kept.
const MAX_CACHED: usize = 100_000;

/// An account as it was last verified.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(super) struct Seen {
    pub(super) account: [u8; 16],
    pub(super) epoch: u64,
    pub(super) period: u64,
    pub(super) list: Option<Version>,
    pub(super) keys: BTreeMap<String, Version>,
    /// The username's newest version, unless that is its first.
    #[borsh(skip)]
    pub(super) later_name: Option<Version>,
}

impl Seen {
    pub(super) fn name(&self) -> Version {
        self.later_name.clone().unwrap_or_else(|| Version { number: 1, epoch: 0, value: self.account.into() })
    }

    fn encode(&self) -> Vec<u8> {
        self.later_name
            .as_ref()
            .map_or_else(|| codec::encode(&(1u8, self)), |name| codec::encode(&(2u8, self, name)))
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        match bytes.split_first()? {
            (1, rest) => codec::decode(rest, MAX_FILE_BYTES).ok(),
            (2, rest) => codec::decode(rest, MAX_FILE_BYTES)
                .ok()
                .map(|(seen, name)| Self { later_name: Some(name), ..seen }),
            _ => None,
        }
    }

    pub(super) fn known(&self) -> Known {
        let keys = self.keys.iter().filter_map(|(device, key)| Some((device.parse().ok()?, key.number)));
        Known {
            period: self.period,
            devices: self.list.as_ref().map_or(0, |list| list.number),
            keys: keys.collect(),
        }
    }
}

/// A look-up moves past versions without judging them, so monitoring keeps a place of its own.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Lookup,
    Monitor,
}

pub(super) struct Memory {
    scope: Hash,
    folder: Option<PathBuf>,
    held: [HashMap<Username, Seen>; 2],
}

impl Memory {
    pub(super) fn new(chain: Hash, name: &Label) -> Self {
        Self {
            scope: Hash::of("tamandua/directory/scope", &(chain, name)),
            folder: None,
            held: Default::default(),
        }
    }

    pub(super) fn keep_in(&mut self, wallet_dir: &Path) {
        self.folder = Some(wallet_dir.join("directories"));
    }

    pub(super) async fn get(
        &self,
        files: &impl Files,
        purpose: Purpose,
        user: &Username,
    ) -> Result<Option<Seen>, FileError> {
        let Some(path) = self.path(purpose, user) else {
            return Ok(self.held[purpose as usize].get(user).cloned());
        };
        let bytes = match files.read(&path, MAX_FILE_BYTES).await {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes?,
        };
        match (Seen::decode(&bytes), purpose) {
            (Some(seen), _) => Ok(Some(seen)),
            (_, Purpose::Lookup) => Ok(None),
            (_, Purpose::Monitor) => {
                let cause = "it is damaged, or of a newer Tamandua; delete it to start monitoring afresh";
                Err(FileError::new("read", path, io::Error::new(ErrorKind::InvalidData, cause)))
            }
        }
    }

    pub(super) async fn put(
        &mut self,
        files: &impl Files,
        purpose: Purpose,
        user: &Username,
        seen: Seen,
    ) -> Result<(), FileError> {
        if let Some(path) = self.path(purpose, user) {
            return files.write_secret(&path, &seen.encode()).await;
        }
        if self.held[Purpose::Lookup as usize].len() >= MAX_CACHED {
            self.held[Purpose::Lookup as usize].clear();
        }
        self.held[purpose as usize].insert(user.clone(), seen);
        Ok(())
    }

    fn path(&self, purpose: Purpose, user: &Username) -> Option<PathBuf> {
        let name = Hash::of("tamandua/directory/seen", &(self.scope, user.as_str()));
        Some(self.folder.as_ref()?.join(format!("{name}.{}", ["lookup", "monitor"][purpose as usize])))
    }
}
