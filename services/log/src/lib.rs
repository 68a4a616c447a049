//! Publishes a log of the chain as static files that the transparency ecosystem reads: C2SP's tlog-tiles.
//!
//! A round goes in this order, so that a crash at any point leaves the last checkpoint with all its tiles, and so
//! that the key never signs two roots for one size:
//!
//! 1. Prove that the chain's tree extends the last one that was signed, and the one in the folder.
//! 2. Write the new tiles.
//! 3. Save the new tree as the last one signed, and only then let its signature out.
//! 4. Gather the witnesses' cosignatures.
//! 5. Replace `checkpoint`.
//!
//! This crate is internal to the `tamandua` binary: its items may change in any release.

mod error;
mod signer;
mod tiles;
mod witness;

use std::path::{Path, PathBuf};

use tamandua_client::modules::log::{Log, Note};
use tamandua_os::{files, progress};

pub use self::error::PublishError;
pub use self::signer::{Signer, read_note};
use self::tiles::Tiles;
pub use self::witness::Witness;

const CHECKPOINT: &str = "checkpoint";

/// Keeps one folder up with one log.
pub struct Publisher {
    signer: Signer,
    out: PathBuf,
    witnesses: Vec<Witness>,
    quorum: usize,
    /// The size whose tiles it last wrote. That is ahead of the checkpoint while witnesses are away.
    written: u64,
}

impl Publisher {
    /// One that publishes a checkpoint only once `quorum` of `witnesses` have cosigned it.
    pub fn new(signer: Signer, out: &Path, witnesses: Vec<Witness>, quorum: usize) -> Self {
        Self { signer, out: out.to_owned(), witnesses, quorum, written: 0 }
    }

    /// Its key.
    pub fn signer(&self) -> &Signer {
        &self.signer
    }

    /// The checkpoint in the folder, which must be this key's.
    pub fn published(&self) -> Result<Option<Note>, PublishError> {
        let path = self.out.join(CHECKPOINT);
        match read_note(&path)? {
            Some(note) if !note.is_signed_by(self.signer.verifier_key()) => Err(PublishError::Foreign(path)),
            found => Ok(found),
        }
    }

    /// One round. Gives the checkpoint that is then in the folder.
    pub fn publish(&mut self, log: &mut Log<'_>) -> Result<Note, PublishError> {
        let published = self.published()?;
        let mut tree = log.checkpoint()?;
        for seen in [&published, &self.signer.last()?].into_iter().flatten() {
            tree = log.extending(seen.tree())?;
        }
        let is_cosigned = |note: &Note| self.witnesses.iter().all(|witness| note.is_signed_by(witness.key()));
        if let Some(note) = published.as_ref().filter(|note| note.tree() == tree && is_cosigned(note)) {
            return Ok(note.clone());
        }
        let written = published.map_or(0, |note| note.tree().size).max(self.written);
        let (start, _) = log.earlier(tree, Tiles::whole(written))?;
        let mut tiles = Tiles::resume(&self.out, start);
        while tiles.size() < tree.size {
            log.leaves(tree, tiles.size())?.iter().try_for_each(|leaf| tiles.push(leaf))?;
            progress::report("writing the tiles", tiles.size(), tree.size);
        }
        tiles.write_partial()?;
        self.written = tree.size;
        let mut note = self.signer.sign(tree)?;
        self.gather(log, &mut note)?;
        files::write_atomic(self.out.join(CHECKPOINT), note.to_string())?;
        tiles.remove_outgrown();
        Ok(note)
    }

    /// A witness's refusal is unsigned, so one that claims another tree counts only against the quorum.
    fn gather(&mut self, log: &mut Log<'_>, note: &mut Note) -> Result<(), PublishError> {
        let (mut faults, mut fork) = (Vec::new(), None);
        for witness in &mut self.witnesses {
            if let Err(error) = witness.cosign(log, note) {
                faults.push(format!("{}: {error}", witness.key().name()));
                fork =
                    fork.or(Some(error).filter(|error| matches!(error, PublishError::Contradicted { .. })));
            }
        }
        let cosigned = self.witnesses.len() - faults.len();
        if cosigned < self.quorum {
            return Err(fork.unwrap_or(PublishError::NoQuorum { cosigned, quorum: self.quorum, faults }));
        }
        faults.iter().for_each(|fault| tracing::warn!("no cosignature from {fault}"));
        Ok(())
    }
}
