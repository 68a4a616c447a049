//! `validator vote`.

use std::path::{Path, PathBuf};

use tamandua_ledger::modules::validators::Proposal;
use tamandua_ledger::{FeePrice, Height, Rules, Upgrade, Validator};
use tamandua_primitives::PublicKey;

use super::ballots;
use super::casting::{Caster, refused};
use crate::commands::send::Sender;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::card::Card;

/// What `genesis new` gives each validator, unless told otherwise.
pub(crate) const DEFAULT_POWER: u64 = 10;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Vote to add a validator. Start its node first
    Add {
        /// Its card
        card: PathBuf,
        /// Its voting power
        #[arg(long, value_name = "N", default_value_t = DEFAULT_POWER)]
        power: u64,
        #[command(flatten)]
        caster: Caster,
    },
    /// Vote to remove a validator
    Remove {
        /// Its card, consensus key or voter
        validator: String,
        #[command(flatten)]
        caster: Caster,
    },
    /// Vote to put a new card in a validator's place, in one step
    Replace {
        /// The old card, consensus key or voter
        validator: String,
        /// The new card
        card: PathBuf,
        /// The new power [default: the old one]
        #[arg(long, value_name = "N")]
        power: Option<u64>,
        #[command(flatten)]
        caster: Caster,
    },
    /// Vote to give a validator another power
    Power {
        /// Its card, consensus key or voter
        validator: String,
        /// Its new power
        power: u64,
        #[command(flatten)]
        caster: Caster,
    },
    /// Vote to have another account, such as a vault, speak for a validator
    Voter {
        /// Its card, consensus key or voter
        validator: String,
        /// Its new voter
        who: String,
        #[command(flatten)]
        sender: Sender,
    },
    /// Vote for a fee price
    Fee {
        /// Millionths of a TAM for 1,000 units of weight. At 622 a transfer costs about 0.001 TAM
        price: u64,
        #[command(flatten)]
        sender: Sender,
    },
    /// Vote to move to a later protocol version. Nodes that lack it stop before the height
    Upgrade {
        /// The protocol version
        #[arg(value_name = "VERSION", required_unless_present = "cancel", requires = "height")]
        protocol: Option<u32>,
        /// The first height that it executes
        #[arg(long, value_name = "H")]
        height: Option<u64>,
        /// Vote to call off the pending upgrade instead
        #[arg(long, conflicts_with_all = ["protocol", "height"])]
        cancel: bool,
        #[command(flatten)]
        sender: Sender,
    },
    /// Delete the ballots that have closed without passing. Any key may pay for it
    Sweep {
        #[command(flatten)]
        sender: Sender,
    },
    /// Show the validators, the price, the pending upgrade and the open proposals
    List {
        /// Cards to take names from, beside those in the home's folder `cards`
        #[arg(long = "card", value_name = "CARD", num_args = 1..)]
        cards: Vec<PathBuf>,
    },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Add { card, power, caster } => {
                let card = Card::read(&card)?;
                caster.vote(context, Some(&card), |_| Ok(Proposal::Add(card.validator(power))))
            }
            Self::Remove { validator, caster } => caster.vote(context, None, |rules| {
                Ok(Proposal::Remove(find(context, rules, &validator)?.consensus_key))
            }),
            Self::Replace { validator, card, power, caster } => {
                let card = Card::read(&card)?;
                caster.vote(context, Some(&card), |rules| {
                    let old = find(context, rules, &validator)?;
                    Ok(Proposal::Replace(old.consensus_key, card.validator(power.unwrap_or(old.power))))
                })
            }
            Self::Power { validator, power, caster } => caster.vote(context, None, |rules| {
                Ok(Proposal::Reweigh(find(context, rules, &validator)?.consensus_key, power))
            }),
            Self::Voter { validator, who, sender } => Caster::from(sender).vote(context, None, |rules| {
                let old = find(context, rules, &validator)?;
                Ok(Proposal::Replace(
                    old.consensus_key,
                    Validator { voter: context.who(&who)?, ..old.clone() },
                ))
            }),
            Self::Fee { price, sender } => {
                Caster::from(sender).vote(context, None, |_| Ok(Proposal::FeePrice(FeePrice(price))))
            }
            Self::Upgrade { protocol, height, sender, .. } => {
                let upgrade =
                    protocol.zip(height).map(|(version, height)| Upgrade { version, height: Height(height) });
                Caster::from(sender).vote(context, None, |_| Ok(Proposal::Upgrade(upgrade)))
            }
            Self::Sweep { sender } => ballots::sweep(context, &sender),
            Self::List { cards } => ballots::list(context, &cards),
        }
    }
}

/// The one member that `text` is the consensus key, the card or the voter of.
fn find<'a>(context: &Context, rules: &'a Rules, text: &str) -> Result<&'a Validator> {
    let key = match hex::decode(text.trim()).ok().and_then(|bytes| bytes.try_into().ok()) {
        Some(bytes) => Some(PublicKey(bytes)),
        None if Path::new(text).is_file() => Some(Card::read(Path::new(text))?.consensus_key),
        None => None,
    };
    let unknown =
        |_| Failure::usage(format!("`{text:.80}` is not a card's file, a consensus key or a voter"));
    let voter = key.is_none().then(|| context.who(text).map_err(unknown)).transpose()?;
    let is_named = |member: &&Validator| Some(member.consensus_key) == key || Some(member.voter) == voter;
    match rules.validators.iter().filter(is_named).collect::<Vec<_>>()[..] {
        [member] => Ok(member),
        [] => Err(refused(
            "unknown_validator",
            format!("`{text}` is not in the set (see `validator vote list`)"),
        )),
        _ => Err(Failure::usage(format!("`{text}` votes for several validators: give a consensus key"))),
    }
}
