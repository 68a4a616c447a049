//! What every genesis is given: a name, a time and the first validators.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tamandua_client::{Clock, SystemClock};
use tamandua_ledger::{ChainParams, FeePrice, Genesis, GenesisSpec, Rules};
use tamandua_os::files;

use crate::commands::validator::DEFAULT_POWER;
use crate::failure::{Exit, Failure, Result};
use crate::input::card::{self, Card};
use crate::input::time;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Founders {
    /// The chain's name
    #[arg(long, value_name = "ID")]
    pub(super) chain_id: String,

    /// The first validators' cards, each with a power of 10 unless it is given as CARD=POWER
    #[arg(long = "validator", value_name = "CARD", required = true, num_args = 1.., value_parser = seat)]
    validators: Vec<(PathBuf, u64)>,

    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    pub(super) out: PathBuf,

    /// When the chain starts, in UTC, such as 2030-01-31T12:00:00Z. The hash depends on it [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse_ms)]
    time: Option<u64>,
}

fn seat(text: &str) -> Result<(PathBuf, u64)> {
    let powered = text.rsplit_once('=').and_then(|(path, power)| Some((path.into(), power.parse().ok()?)));
    Ok(powered.unwrap_or((text.into(), DEFAULT_POWER)))
}

impl Founders {
    pub(super) fn cards(&self) -> Result<Vec<Card>> {
        self.validators.iter().map(|(path, _)| Card::read(path)).collect()
    }

    pub(super) fn spec(
        &self,
        cards: &[Card],
        params: ChainParams,
        fee_price: FeePrice,
    ) -> Result<GenesisSpec> {
        let validators = cards.iter().zip(&self.validators).map(|(card, (_, power))| card.validator(*power));
        let rules = Rules::new(validators.collect(), fee_price).map_err(Failure::usage)?;
        warn_of_quorum(cards, &rules);
        let time_ms = self.time.unwrap_or_else(|| SystemClock.now_ms());
        Ok(GenesisSpec { chain_id: self.chain_id.clone(), time_ms, params, rules })
    }

    /// Writes `genesis.json`, once `before` has put in place what goes with it.
    pub(super) fn write(
        &self,
        genesis: &Genesis,
        before: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let (path, text) = (self.out.join("genesis.json"), genesis.to_json());
        if path.exists() && files::read_text(&path, Genesis::MAX_BYTES)? != text {
            let message = format!("{} is another genesis: delete it, or give another --out", path.display());
            return Err(Failure::new(Exit::Refused, "file_exists", message));
        }
        before(&self.out)?;
        // Only this program can work the hash out, and whoever signs in another language needs it.
        files::write_atomic(self.out.join("genesis.hash"), format!("{}\n", genesis.chain().hash))?;
        files::write_atomic(&path, text)?;
        Ok(path)
    }
}

/// Blocks need over two thirds of the power.
fn warn_of_quorum(cards: &[Card], rules: &Rules) {
    let total: u64 = rules.validators.iter().map(|member| member.power).sum();
    let is_needed = |card: &&Card| {
        rules
            .validators
            .iter()
            .any(|member| member.consensus_key == card.consensus_key && 3 * member.power >= total)
    };
    let needed = Vec::from_iter(cards.iter().filter(is_needed).map(|card| card.name.as_str()));
    if !needed.is_empty() {
        output::note(&format!(
            "warning: this set tolerates no fault of {}: each has a third of the power or more, and the chain halts \
             without it. Four equal validators tolerate one",
            needed.join(", ")
        ));
    }
}

/// The cards' peer addresses, in an order that does not depend on the command line's.
pub(super) fn peers(cards: &[Card]) -> Result<Vec<String>, Failure> {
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
