//! `log follow`, and the loop that it shares with `log publish`.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::thread;

use serde::{Deserialize, Serialize};
use tamandua_client::modules::log::{Checkpoint, Log};
use tamandua_error::Code;
use tamandua_ledger::modules::Label;
use tamandua_os::{files, lock};
use tamandua_primitives::{Hash, rfc6962::Tree};

use super::read::{leaf_fields, leaf_text};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};
use crate::output;

const FORMAT: u32 = 1;
const BLOCKS_AFTER_FAILURE: u32 = 10;

#[derive(clap::Args)]
pub(crate) struct Follow {
    /// The log
    name: Label,
    /// Where it keeps the last tree that it printed. Without that file it starts at the first leaf
    #[arg(long, value_name = "FILE")]
    state: PathBuf,
    /// Stop at the end of the log, instead of waiting for more
    #[arg(long)]
    once: bool,
}

#[derive(Serialize, Deserialize)]
struct State {
    format: u32,
    log: Label,
    size: u64,
    root: Hash,
}

/// Runs `round` on the log at each new block, until it says no. A signal may end it anywhere. Once a round has gone
/// well, it waits out archives and witnesses that fail.
pub(super) fn each_block(
    context: &Context,
    name: &Label,
    mut round: impl FnMut(&mut Log<'_>) -> Result<bool>,
) -> Result<()> {
    let mut wallet = context.wallet()?;
    let (block_time, mut has_begun, mut is_told) =
        (wallet.client().chain().params.block_time(), false, false);
    let may_pass =
        |code: Code| [Code::UNREACHABLE, Code::REFUSED].contains(&code) || code.word == "no_quorum";
    loop {
        let head = wallet.head().map_err(Failure::from);
        match head.and_then(|head| round(&mut Log::new(wallet.client(), head, name.clone()))) {
            Ok(false) => return Ok(()),
            Ok(true) => (has_begun, is_told) = (true, false),
            Err(failure) if has_begun && may_pass(failure.code()) => {
                if !std::mem::replace(&mut is_told, true) {
                    output::note(&format!("warning: {failure}\nIt keeps trying."));
                }
            }
            Err(failure) => return Err(failure),
        }
        thread::sleep(block_time * if is_told { BLOCKS_AFTER_FAILURE } else { 1 });
    }
}

impl Follow {
    fn load(&self) -> Result<Checkpoint> {
        let text = match files::read_text(&self.state, 4096) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Tree::default().checkpoint()),
            text => text?,
        };
        let wrong = |reason: String| {
            Failure::usage(format!("{} is not this log's state: {reason}", self.state.display()))
        };
        let State { format, log, size, root } =
            serde_json::from_str(&text).map_err(|error| wrong(error.to_string()))?;
        ensure!(format == FORMAT, wrong(format!("it has format {format}; upgrade Tamandua")));
        ensure!(log == self.name, wrong(format!("it is of the log `{log}`")));
        Ok(Checkpoint { size, root })
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let lock = lock::attempt(PathBuf::from(format!("{}.lock", self.state.display())).as_path())?;
        let _lock = lock.ok_or_else(|| {
            Failure::new(Exit::Refused, "in_use", "another process is following with that --state")
        })?;
        let mut seen = self.load()?;
        output::keep_json_on_one_line();
        let line = |(index, leaf): (u64, &Vec<u8>)| match context.json {
            true => output::escape_json(&leaf_fields(index, leaf).to_string()),
            false => output::one_line(&format!("{index}  {}", leaf_text(leaf))),
        };
        each_block(context, &self.name, |log| {
            let tree = log.extending(seen)?;
            while seen.size < tree.size {
                let leaves = log.leaves(tree, seen.size)?;
                let (next, _) = log.earlier(tree, seen.size + leaves.len() as u64)?;
                // Printed before it is saved, so that a crash repeats leaves and never skips one.
                for leaf in (seen.size..).zip(&leaves) {
                    if !output::line(&line(leaf))? {
                        return Ok(false);
                    }
                }
                let state =
                    State { format: FORMAT, log: self.name.clone(), size: next.size, root: next.root };
                files::write_atomic(&self.state, format!("{:#}\n", serde_json::json!(state)))?;
                seen = next;
            }
            Ok(!self.once)
        })
    }
}
