//! What an archive is opened with, beside its store.

use std::{str::FromStr, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tamandua_ledger::ChainParams;

use crate::{ArchiveError, FlatFile, MemoryFile};

/// How an archive keeps its history.
#[derive(Clone)]
pub struct Options {
    /// Where its scalars lie.
    pub scalars: Arc<dyn FlatFile>,
    /// Memory for the trees of past heights' commitments and receipts.
    pub cache_bytes: usize,
    /// Which blocks it keeps.
    pub retention: Retention,
}

impl Options {
    /// All blocks, with the scalars in memory.
    pub fn in_memory(cache_bytes: usize) -> Self {
        Self { scalars: Arc::new(MemoryFile::default()), cache_bytes, retention: Retention::All }
    }
}

/// Which blocks an archive keeps: `"all"`, or a number of the latest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Retention {
    /// Every one that it has ever held.
    #[default]
    All,
    /// This many of the latest.
    Blocks(u64),
}

impl Retention {
    /// Refuses too few blocks. A proof of expiry spans τ, and its wallet needs time to ask for it.
    pub fn check(self, params: &ChainParams) -> Result<(), ArchiveError> {
        match self {
            Self::Blocks(blocks) if blocks < 2 * params.tau() => {
                Err(ArchiveError::ShortHistory { blocks, least: 2 * params.tau() })
            }
            _ => Ok(()),
        }
    }

    /// What its operator must know, if it drops blocks.
    pub fn warning(self) -> Option<String> {
        let Self::Blocks(blocks) = self else { return None };
        Some(format!(
            "this archive keeps only the last {blocks} blocks. Validators that prune rely on archives for the rest, and \
             without them a late archive can only join from a snapshot: keep one archive with `history = \"all\"`"
        ))
    }
}

impl FromStr for Retention {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim() {
            text if text.eq_ignore_ascii_case("all") => Ok(Self::All),
            text => {
                text.parse().map(Self::Blocks).map_err(|_| "it is `all`, or a whole number of blocks".into())
            }
        }
    }
}

impl Serialize for Retention {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::All => serializer.serialize_str("all"),
            Self::Blocks(blocks) => serializer.serialize_u64(*blocks),
        }
    }
}

impl<'de> Deserialize<'de> for Retention {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "it is `all`, or a whole number of blocks")]
        enum Written {
            Number(u64),
            Text(String),
        }
        match Written::deserialize(deserializer)? {
            Written::Number(blocks) => Ok(Self::Blocks(blocks)),
            Written::Text(text) => text.parse().map_err(de::Error::custom),
        }
    }
}
