//! `tamandua genesis`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;
use tamandua_client::{Clock, SystemClock};
use tamandua_ledger::{Address, Amount, ChainParams, FeePrice, Genesis, GenesisSpec, Rules};
use tamandua_os::files::{self, FileError};

use super::validator::DEFAULT_POWER;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::card::{self, Card};
use crate::input::flags::{ChainFlags, fund};
use crate::input::{accounts::Accounts, time};
use crate::output;

const ACCOUNTS: &str = "accounts.bin";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a chain's genesis.json and accounts.bin, and print the hash for its founders to compare
    New(Box<New>),
}

#[derive(clap::Args)]
pub(crate) struct New {
    /// The chain's name
    #[arg(long, value_name = "ID")]
    chain_id: String,

    /// The first validators' cards, each with a power of 10 unless it is given as CARD=POWER
    #[arg(long = "validator", value_name = "CARD", required = true, num_args = 1.., value_parser = seat)]
    validators: Vec<(PathBuf, u64)>,

    /// The first balances: a CSV file with the columns `address` and `amount` (or `balance`), in TAM
    #[arg(long, value_name = "FILE", required_unless_present_any = ["fund", "fund_voters"])]
    accounts: Option<PathBuf>,

    /// Start an account with this balance
    #[arg(long, value_name = "ADDRESS=AMOUNT", num_args = 1.., value_parser = fund)]
    fund: Vec<(Address, Amount)>,

    /// Give this much to each validator's voter that has no account, to pay for votes with
    #[arg(long, value_name = "AMOUNT")]
    fund_voters: Option<Amount>,

    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// When the chain starts, in UTC, such as 2030-01-31T12:00:00Z. The hash depends on it [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse_ms)]
    time: Option<u64>,

    #[command(flatten)]
    chain: ChainFlags,

    /// Millionths of a TAM for 1,000 units of weight. At the default a transfer costs about 0.001 TAM
    #[arg(long, value_name = "N", default_value_t = FeePrice::default().0)]
    fee_price: u64,
}

fn seat(text: &str) -> Result<(PathBuf, u64)> {
    let powered = text.rsplit_once('=').and_then(|(path, power)| Some((path.into(), power.parse().ok()?)));
    Ok(powered.unwrap_or((text.into(), DEFAULT_POWER)))
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let Self::New(new) = self;
        new.run(context)
    }
}

impl New {
    fn run(&self, context: &Context) -> Result<()> {
        let cards: Vec<_> =
            self.validators.iter().map(|(path, _)| Card::read(path)).collect::<Result<_>>()?;
        let (spec, peers) = (self.spec(&cards)?, peers(&cards)?);
        // With no accounts first, so that a bad flag is refused before millions of rows are read.
        Genesis::new(spec.clone(), []).map_err(Failure::usage)?;
        // On the disk that they are to stay on, but apart until they have made a genesis.
        let out = path::absolute(&self.out)?;
        let folder = out.ancestors().find(|folder| folder.is_dir()).unwrap_or(&out);
        let staging =
            tempfile::tempdir_in(folder).map_err(|cause| FileError::new("write to", folder, cause))?;
        let staged = staging.path().join(ACCOUNTS);
        self.write_accounts(&cards, &staged)?;
        let genesis =
            tamandua_archive::accounts::commit(&staged, spec)?.with_peers(peers).map_err(Failure::usage)?;

        let (path, text) = (self.out.join("genesis.json"), genesis.to_json());
        if path.exists() && files::read_text(&path, Genesis::MAX_BYTES)? != text {
            let message = format!("{} is another genesis: delete it, or give another --out", path.display());
            return Err(Failure::new(Exit::Refused, "file_exists", message));
        }
        let moved = fs::create_dir_all(&self.out).and_then(|()| fs::rename(&staged, self.out.join(ACCOUNTS)));
        moved.map_err(|cause| FileError::new("write", self.out.join(ACCOUNTS), cause))?;
        // Only this program can work the hash out, and whoever signs in another language needs it.
        files::write_atomic(self.out.join("genesis.hash"), format!("{}\n", genesis.chain().hash))?;
        files::write_atomic(&path, text)?;
        report(context, &genesis, path)
    }

    fn spec(&self, cards: &[Card]) -> Result<GenesisSpec, Failure> {
        let base = ChainParams::default();
        let params = ChainParams::new(
            self.chain.bucket_size.unwrap_or(base.bucket_size() as u32),
            self.chain.tau.unwrap_or(base.tau()),
            base.dictionary().tail_buckets(),
            self.chain.block_time.unwrap_or(base.block_time()),
        );
        let validators = cards.iter().zip(&self.validators).map(|(card, (_, power))| card.validator(*power));
        Ok(GenesisSpec {
            chain_id: self.chain_id.clone(),
            time_ms: self.time.unwrap_or_else(|| SystemClock.now_ms()),
            params: params.map_err(Failure::usage)?,
            rules: Rules::new(validators.collect(), FeePrice(self.fee_price)).map_err(Failure::usage)?,
        })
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

/// The cards' peer addresses, in an order that does not depend on the command line's.
fn peers(cards: &[Card]) -> Result<Vec<String>, Failure> {
    let address = |card: &Card| card.peer.split_once('@').map(|(_, address)| address.to_ascii_lowercase());
    let is_local = |card: &&Card| card::ip_of(&card.peer).is_some_and(|ip| ip.is_loopback());
    for (place, card) in cards.iter().enumerate() {
        if let Some(other) = cards[..place].iter().find(|other| address(other) == address(card)) {
            let (first, second, address) = (&other.name, &card.name, address(card).unwrap_or_default());
            return Err(Failure::usage(format!(
                "the cards of {first} and {second} both have the address {address}: correct `peer` in one"
            )));
        }
    }
    if !cards.iter().all(|card| is_local(&card)) {
        for Card { name, peer, .. } in cards.iter().filter(is_local) {
            output::note(&format!("warning: other hosts cannot dial {name} at {peer}"));
        }
    }
    Ok(Vec::from_iter(cards.iter().map(|card| card.peer.clone()).collect::<BTreeSet<_>>()))
}

fn report(context: &Context, genesis: &Genesis, path: PathBuf) -> Result<()> {
    let (chain, summary) = (genesis.chain(), genesis.summary());
    let time =
        humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(summary.time_ms)).to_string();
    let fields = json!({
        "chain_id": chain.id,
        "time": time,
        "accounts": genesis.accounts(),
        "supply": summary.supply,
        "hash": chain.hash,
        "genesis": path,
    });
    context.print(&fields, || {
        let rows = [
            ("chain", chain.id.clone()),
            ("time", time),
            ("accounts", genesis.accounts().to_string()),
            ("supply", format!("{} TAM", summary.supply)),
            ("hash", chain.hash.to_string()),
        ];
        let facts = output::facts(rows);
        format!("{facts}\n\nEvery node and wallet needs {}; archives also need accounts.bin.", path.display())
    })
}
