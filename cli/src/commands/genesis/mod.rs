//! `tamandua genesis`.

mod founders;
mod new;

use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;
use tamandua_archive::export::Preamble;
use tamandua_ledger::{Genesis, Ledger};
use tamandua_node::read_genesis;

use self::founders::{Founders, peers};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a chain's genesis.json and accounts.bin, and print the hash for its founders to compare
    New(Box<new::New>),
    /// Make the genesis of a chain that goes on with the state of one that cannot
    Successor {
        /// The file from `archive export`
        #[arg(long, value_name = "FILE")]
        state: PathBuf,
        #[command(flatten)]
        founders: Founders,
    },
    /// Check a genesis and show its hash; for a successor, also the old app hash that vouches for its state
    Show {
        /// Its genesis.json
        file: PathBuf,
    },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::New(new) => new.run(context),
            Self::Successor { state, founders } => successor(context, &state, &founders),
            Self::Show { file } => {
                let genesis = read_genesis(&file)?;
                Ledger::genesis(&genesis).map_err(Failure::usage)?;
                report(context, &genesis, &file)
            }
        }
    }
}

fn successor(context: &Context, state: &Path, founders: &Founders) -> Result<()> {
    let (cards, Preamble { chain, predecessor, commitments, tail }) =
        (founders.cards()?, Preamble::read(state)?);
    if founders.chain_id == chain.id {
        return Err(Failure::usage(format!(
            "give a --chain-id other than {}: validators' votes name only that",
            chain.id
        )));
    }
    let fee_price = predecessor.verify().map_err(Failure::usage)?.0.fee_price;
    let genesis =
        Genesis::successor(founders.spec(&cards, chain.params, fee_price)?, predecessor, commitments, tail);
    let genesis = genesis.map_err(Failure::usage)?.with_peers(peers(&cards)?).map_err(Failure::usage)?;
    Ledger::genesis(&genesis).map_err(Failure::usage)?;
    report(context, &genesis, &founders.write(&genesis, |_| Ok(()))?)
}

fn report(context: &Context, genesis: &Genesis, path: &Path) -> Result<()> {
    let (chain, summary, old) = (genesis.chain(), genesis.summary(), genesis.predecessor());
    let time =
        humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(summary.time_ms)).to_string();
    let fields = json!({
        "chain_id": chain.id,
        "time": time,
        "accounts": genesis.accounts(),
        "supply": summary.supply,
        "hash": chain.hash,
        "genesis": path,
        "predecessor": old.map(|old| json!({ "height": old.height.0, "app_hash": old.app_hash })),
    });
    context.print(&fields, || {
        let (counted, state) =
            if old.is_some() { ("keys", "the exported state") } else { ("accounts", "accounts.bin") };
        let mut rows = vec![
            ("chain", chain.id.clone()),
            ("time", time),
            (counted, genesis.accounts().to_string()),
            ("supply", format!("{} TAM", summary.supply)),
            ("hash", chain.hash.to_string()),
        ];
        rows.extend(
            old.map(|old| ("succeeds", format!("height {}, with the app hash {}", old.height, old.app_hash))),
        );
        format!(
            "{}\n\nEvery node and wallet needs {}; archives also need {state}.",
            output::facts(rows),
            path.display()
        )
    })
}
