//! `genesis new`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};

use tamandua_ledger::{Address, Amount, ChainParams, FeePrice, Genesis};
use tamandua_os::files::FileError;

use super::founders::{Founders, peers};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::accounts::Accounts;
use crate::input::card::Card;
use crate::input::flags::{ChainFlags, fund};
use crate::output;

const ACCOUNTS: &str = "accounts.bin";

#[derive(clap::Args)]
pub(crate) struct New {
    #[command(flatten)]
    founders: Founders,

    /// The first balances: a CSV file with the columns `address` and `amount` (or `balance`), in TAM
    #[arg(long, value_name = "FILE", required_unless_present_any = ["fund", "fund_voters"])]
    accounts: Option<PathBuf>,

    /// Start an account with this balance
    #[arg(long, value_name = "ADDRESS=AMOUNT", num_args = 1.., value_parser = fund)]
    fund: Vec<(Address, Amount)>,

    /// Give this much to each validator's voter that has no account, to pay for votes with
    #[arg(long, value_name = "AMOUNT")]
    fund_voters: Option<Amount>,

    #[command(flatten)]
    chain: ChainFlags,

    /// Millionths of a TAM for 1,000 units of weight. At the default a transfer costs about 0.001 TAM
    #[arg(long, value_name = "N", default_value_t = FeePrice::default().0)]
    fee_price: u64,
}

impl New {
    pub(super) fn run(&self, context: &Context) -> Result<()> {
        let cards = self.founders.cards()?;
        let (spec, peers) =
            (self.founders.spec(&cards, self.params()?, FeePrice(self.fee_price))?, peers(&cards)?);
        // With no accounts first, so that a bad flag is refused before millions of rows are read.
        Genesis::new(spec.clone(), []).map_err(Failure::usage)?;
        // On the disk that they are to stay on, but apart until they have made a genesis.
        let out = path::absolute(&self.founders.out)?;
        let folder = out.ancestors().find(|folder| folder.is_dir()).unwrap_or(&out);
        let staging =
            tempfile::tempdir_in(folder).map_err(|cause| FileError::new("write to", folder, cause))?;
        let staged = staging.path().join(ACCOUNTS);
        self.write_accounts(&cards, &staged)?;
        let genesis =
            tamandua_archive::accounts::commit(&staged, spec)?.with_peers(peers).map_err(Failure::usage)?;

        let path = self.founders.write(&genesis, |out| {
            let moved = fs::create_dir_all(out).and_then(|()| fs::rename(&staged, out.join(ACCOUNTS)));
            Ok(moved.map_err(|cause| FileError::new("write", out.join(ACCOUNTS), cause))?)
        })?;
        super::report(context, &genesis, &path)
    }

    fn params(&self) -> Result<ChainParams> {
        let base = ChainParams::default();
        ChainParams::new(
            self.chain.bucket_size.unwrap_or(base.bucket_size() as u32),
            self.chain.tau.unwrap_or(base.tau()),
            base.dictionary().tail_buckets(),
            self.chain.block_time.unwrap_or(base.block_time()),
        )
        .map_err(Failure::usage)
    }

    fn write_accounts(&self, cards: &[Card], path: &Path) -> Result<()> {
        let mut accounts = Accounts::new(self.accounts.as_deref(), path);
        let mut unfunded: BTreeSet<_> = cards.iter().map(|card| card.voter).collect();
        accounts.read(&self.fund, |address| _ = unfunded.remove(address))?;
        if let Some(amount) = self.fund_voters {
            unfunded.into_iter().try_for_each(|voter| accounts.add(voter, amount))?;
        } else {
            for Card { name, voter, .. } in cards.iter().filter(|card| unfunded.contains(&card.voter)) {
                output::note(&format!(
                    "warning: {name}'s voter {voter} has no funds, and a vote costs a fee: see --fund-voters"
                ));
            }
        }
        accounts.write()
    }
}
