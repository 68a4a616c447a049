//! A leaf's proof as a file, which verifies with no network.
//!
//! It is JSON, or with a published checkpoint C2SP's tlog-proof. Either has the tie to the chain in base64, the
//! latter on its `extra` line:
//!
//! ```text
//! tie = 01 ‖ log ‖ headers ‖ summary ‖ proof of the log's record ‖ consistency proof from the file's tree to that record's
//! ```

use std::{fmt, str::FromStr};

use base64::prelude::{BASE64_STANDARD, Engine};
use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use tamandua_ledger::modules::{Label, log, read_record};
use tamandua_ledger::{Chain, Height};
use tamandua_primitives::rfc6962::{Checkpoint, Tree};
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::light::Trust;

use super::note::{self, Note};
use super::{Log, LogError};
use crate::Host;
use crate::client::Evidence;

/// The longest file: room for the most headers, of the most validators.
pub const MAX_PROOF_BYTES: usize = 8 << 20;
const FORMAT: u8 = 1;
const KIND: &str = "proof of a leaf";
const TLOG_PROOF: &str = "c2sp.org/tlog-proof@v1";

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
struct Tie {
    log: Label,
    record: Evidence,
    #[borsh(deserialize_with = "codec::bounded::<_, _, 64>")]
    consistency: Vec<Hash>,
}

#[derive(Serialize, Deserialize)]
struct File {
    kind: String,
    format: u8,
    index: u64,
    path: Vec<Hash>,
    size: u64,
    root: Hash,
    chain: String,
}

/// That a leaf is in a tree, and that the tree is a log's. As text it is its file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeafProof {
    index: u64,
    path: Vec<Hash>,
    tree: Checkpoint,
    /// Another program's proof may have anything here.
    extra: Vec<u8>,
    note: Option<Note>,
}

/// What the validators vouch for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Logged {
    /// The log that has the leaf. Anyone can make a log, so check this.
    pub log: Label,
    /// A height at which it had it.
    pub height: Height,
    /// That block's time, in milliseconds since 1970.
    pub time_ms: u64,
}

impl<H: Host> Log<'_, H> {
    /// A file's worth of proof that the leaf at `index` is among the first `size`. It moves to the newest head.
    pub async fn leaf_proof(&mut self, index: u64, size: u64) -> Result<LeafProof, LogError> {
        self.head = self.client.head().await?;
        let whole = self.checkpoint().await?;
        let (tree, consistency) = self.earlier(whole, size).await?;
        let path = self.prove(tree, &[index]).await?.pop().map(|found| found.path).unwrap_or_default();
        let record = self.client.evidence(&self.head, &log::tree_key(&self.name)).await?;
        let extra = codec::encode(&(FORMAT, Tie { log: self.name.clone(), record, consistency }));
        Ok(LeafProof { index, path, tree, extra, note: None })
    }
}

impl LeafProof {
    /// The same as a tlog-proof, if `note` is of its tree.
    pub fn with_note(self, note: Note) -> Result<Self, LogError> {
        let Checkpoint { size, root } = self.tree;
        let forked = LogError::Forked { size, root, seen: note.tree().root };
        (note.tree() == self.tree).then_some(Self { note: Some(note), ..self }).ok_or(forked)
    }

    /// The leaf's place.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// The tree that it leads to.
    pub fn tree(&self) -> Checkpoint {
        self.tree
    }

    /// The published checkpoint, if it has one.
    pub fn note(&self) -> Option<&Note> {
        self.note.as_ref()
    }

    fn check_leaf(&self, leaf_hash: Hash) -> Result<(), LogError> {
        let other =
            || LogError::Unproved("it is not of that leaf, which must be the same byte for byte".into());
        self.tree.includes(self.index, leaf_hash, &self.path).then_some(()).ok_or_else(other)
    }

    /// Checks that the leaf with this hash is in a log of `chain`, on the word of the validators that `trust` names.
    pub fn verify(&self, leaf_hash: Hash, chain: &Chain, trust: &Trust) -> Result<Logged, LogError> {
        self.check_leaf(leaf_hash)?;
        let Ok((FORMAT, Tie { log, record, consistency })) = codec::decode(&self.extra, MAX_PROOF_BYTES)
        else {
            return Err(LogError::Unproved("it has no proof from a chain that this version can read".into()));
        };
        let (value, summary) =
            record.verify(chain, trust, &log::tree_key(&log)).map_err(LogError::Unproved)?;
        let whole = value.as_ref().and_then(read_record::<Tree>).map(|tree| tree.checkpoint());
        if !whole.is_some_and(|whole| whole.extends(&self.tree, &consistency)) {
            return Err(LogError::Unproved(format!("its tree is not that of the log `{log}` on the chain")));
        }
        Ok(Logged { log, height: summary.height(), time_ms: summary.time_ms })
    }

    /// Checks that the leaf with this hash is under a checkpoint that the log's key and each of `witnesses` signed.
    pub fn verify_signed(
        &self,
        leaf_hash: Hash,
        log: &note::VerifierKey,
        witnesses: &[note::VerifierKey],
    ) -> Result<(), LogError> {
        self.check_leaf(leaf_hash)?;
        if log.is_witness() {
            return Err(LogError::Unproved(format!(
                "{} is a witness, which signs for many logs",
                log.name()
            )));
        }
        if let Some(other) = witnesses.iter().find(|key| !key.is_witness()) {
            return Err(LogError::Unproved(format!("{} is a log's key, and not a witness's", other.name())));
        }
        let is_missing =
            |key: &&note::VerifierKey| !self.note.as_ref().is_some_and(|note| note.is_signed_by(key));
        let missing = [log].into_iter().chain(witnesses).find(is_missing);
        missing.map_or(Ok(()), |key| {
            Err(LogError::Unproved(format!("it has no true signature of {}", key.name())))
        })
    }

    fn of_tlog_proof(text: &str) -> Result<Self, String> {
        let (head, note) = text.split_once("\n\n").ok_or("it has no checkpoint")?;
        let (note, mut lines) =
            (note.parse::<Note>().map_err(|error| error.to_string())?, head.lines().skip(1).peekable());
        let extra =
            lines.next_if(|line| line.starts_with("extra ")).map_or("", |line| &line["extra ".len()..]);
        let index = lines.next().and_then(|line| note::read_number(line.strip_prefix("index ")?));
        Ok(Self {
            extra: BASE64_STANDARD.decode(extra).map_err(|_| "its `extra` is not base64")?,
            index: index.ok_or("it has no `index`")?,
            path: lines
                .map(note::read_hash)
                .collect::<Option<_>>()
                .ok_or("a line of its path is not a hash")?,
            tree: note.tree(),
            note: Some(note),
        })
    }

    fn of_json(text: &str) -> Result<Self, String> {
        let File { kind, format, index, path, size, root, chain } =
            serde_json::from_str(text).map_err(|error| error.to_string())?;
        if (kind.as_str(), format) != (KIND, FORMAT) {
            return Err("it is of another kind, or of a later Tamandua".into());
        }
        let extra = BASE64_STANDARD.decode(chain).map_err(|_| "its `chain` is not base64")?;
        Ok(Self { index, path, tree: Checkpoint { size, root }, extra, note: None })
    }
}

/// A file's lines as its signatures saw them, whatever an editor or a checkout has done to their ends.
pub fn plain_lines(text: &str) -> String {
    text.trim().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

impl FromStr for LeafProof {
    type Err = LogError;

    fn from_str(text: &str) -> Result<Self, LogError> {
        let text = plain_lines(text);
        let is_c2sp = text.lines().next() == Some(TLOG_PROOF);
        if is_c2sp { Self::of_tlog_proof(&text) } else { Self::of_json(&text) }.map_err(LogError::Malformed)
    }
}

impl fmt::Display for LeafProof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { index, path, tree, .. }, chain) = (self.clone(), BASE64_STANDARD.encode(&self.extra));
        let Some(note) = &self.note else {
            let file = File {
                kind: KIND.into(),
                format: FORMAT,
                index,
                path,
                size: tree.size,
                root: tree.root,
                chain,
            };
            return writeln!(f, "{}", serde_json::to_string_pretty(&file).map_err(|_| fmt::Error)?);
        };
        let extra = if chain.is_empty() { chain } else { format!("extra {chain}\n") };
        let path = String::from_iter(path.into_iter().map(|hash| note::hash_line(hash) + "\n"));
        write!(f, "{TLOG_PROOF}\n{extra}index {index}\n{path}\n{note}")
    }
}
