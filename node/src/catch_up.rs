//! Getting a node that is far behind back to fetching blocks in bulk.
//!
//! CometBFT stops that for good once no peer that has answered has its next block, as when pruned validators answer
//! before an archive. It then gets one block after another by gossip, hardly faster than they are made. So the node
//! starts again with only the peers that have been giving it blocks, and once more when it has caught up.

use std::time::{Duration, Instant};
use std::{fs, path::PathBuf};

use tamandua_cometbft::rpc::{Rpc, Status};
use tamandua_os::files;

use crate::{Home, now_ms};

const FAR_BLOCKS: u32 = 100;
/// So long a crawl is worth a restart.
const PATIENCE: Duration = Duration::from_secs(5);
/// Peers that for so long give blocks no faster than they are made are given up.
const TRIAL: Duration = Duration::from_secs(30);

fn file(home: &Home) -> PathBuf {
    home.cometbft().join("suppliers")
}

/// The only peers to dial in this run, if the last one left any.
pub(crate) fn take_suppliers(home: &Home) -> Option<Vec<String>> {
    let text = files::read_text(file(home), 1 << 16).ok()?;
    fs::remove_file(file(home)).ok()?;
    Some(text.lines().map(str::to_owned).collect())
}

pub(crate) struct CatchUp {
    has_suppliers: bool,
    block_time: Duration,
    /// When the spell that is being judged began, and the height then.
    spell: Option<(Instant, u64)>,
}

impl CatchUp {
    pub(crate) fn new(has_suppliers: bool, block_time: Duration) -> Self {
        Self { has_suppliers, block_time, spell: None }
    }

    /// A reason to start again. It rests on blocks that the node has executed, and not on a peer's word alone.
    pub(crate) fn check(&mut self, home: &Home, rpc: &Rpc, status: &Status) -> Option<String> {
        if self.has_suppliers {
            let is_slow = |blocks| self.block_time.saturating_mul(blocks) <= TRIAL;
            let is_over =
                !status.catching_up || blocks_in(&mut self.spell, TRIAL, status).is_some_and(is_slow);
            return is_over.then(|| "to dial all of its peers again".into());
        }
        let age = Duration::from_millis(now_ms().saturating_sub(status.block_time_ms));
        if status.catching_up || age <= self.block_time * FAR_BLOCKS {
            self.spell = None;
            return None;
        }
        // The first block after a halt has an old time too.
        blocks_in(&mut self.spell, PATIENCE, status).filter(|&blocks| blocks > 2)?;
        let suppliers = rpc.suppliers_past(status.latest_height + u64::from(FAR_BLOCKS)).ok();
        files::write_atomic(file(home), suppliers.filter(|peers| !peers.is_empty())?.join("\n")).ok()?;
        Some(format!("to fetch the blocks after {} in bulk", status.latest_height))
    }
}

/// Ends a `spell` that has lasted `length`, and gives the blocks that came in it.
fn blocks_in(spell: &mut Option<(Instant, u64)>, length: Duration, status: &Status) -> Option<u32> {
    spell.get_or_insert((Instant::now(), status.latest_height));
    let (_, first) = spell.take_if(|(start, _)| start.elapsed() >= length)?;
    status.latest_height.saturating_sub(first).try_into().ok()
}
