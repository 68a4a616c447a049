//! `validator vote`.

use std::path::{Path, PathBuf};

use serde_json::json;
use tamandua_client::{Client, Head};
use tamandua_ledger::modules::validators::{self, Action, InvalidProposal, Proposal};
use tamandua_ledger::{Address, FeePrice, Height, Rules, Upgrade, Validator};
use tamandua_primitives::PublicKey;

use super::ballots;
use crate::commands::send::Sender;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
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
        sender: Sender,
    },
    /// Vote to remove a validator
    Remove {
        /// Its card, consensus key or voter
        validator: String,
        #[command(flatten)]
        sender: Sender,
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
        sender: Sender,
    },
    /// Vote to give a validator another power
    Power {
        /// Its card, consensus key or voter
        validator: String,
        /// Its new power
        power: u64,
        #[command(flatten)]
        sender: Sender,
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
    List,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Add { card, power, sender } => {
                let new = Card::read(&card)?.validator(power);
                vote(context, &sender, |_| Ok(Proposal::Add(new)))
            }
            Self::Remove { validator, sender } => vote(context, &sender, |rules| {
                Ok(Proposal::Remove(find(context, rules, &validator)?.consensus_key))
            }),
            Self::Replace { validator, card, power, sender } => {
                let card = Card::read(&card)?;
                vote(context, &sender, |rules| {
                    let old = find(context, rules, &validator)?;
                    Ok(Proposal::Replace(old.consensus_key, card.validator(power.unwrap_or(old.power))))
                })
            }
            Self::Power { validator, power, sender } => vote(context, &sender, |rules| {
                Ok(Proposal::Reweigh(find(context, rules, &validator)?.consensus_key, power))
            }),
            Self::Voter { validator, who, sender } => vote(context, &sender, |rules| {
                let old = find(context, rules, &validator)?;
                Ok(Proposal::Replace(
                    old.consensus_key,
                    Validator { voter: context.who(&who)?, ..old.clone() },
                ))
            }),
            Self::Fee { price, sender } => {
                vote(context, &sender, |_| Ok(Proposal::FeePrice(FeePrice(price))))
            }
            Self::Upgrade { protocol, height, sender, .. } => {
                let upgrade =
                    protocol.zip(height).map(|(version, height)| Upgrade { version, height: Height(height) });
                vote(context, &sender, |_| Ok(Proposal::Upgrade(upgrade)))
            }
            Self::Sweep { sender } => ballots::sweep(context, &sender),
            Self::List => ballots::list(context),
        }
    }
}

fn refused(code: &'static str, reason: impl std::fmt::Display) -> Failure {
    Failure::new(Exit::Refused, code, format!("{reason}; nothing was sent"))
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

/// Makes the chain's own checks on verified state first, so that a mistake costs no fee.
fn vote(context: &Context, sender: &Sender, propose: impl FnOnce(&Rules) -> Result<Proposal>) -> Result<()> {
    let (mut wallet, voter) = (context.wallet()?, context.who(&sender.from)?);
    let head = wallet.head()?;
    let rules = wallet.client().rules(&head)?;
    if !rules.validators.iter().any(|member| member.voter == voter) {
        return Err(refused("not_a_validator", format!("{voter} is not the voter of any validator")));
    }
    let proposal = propose(&rules)?;
    let next = proposal.outcome(&rules, head.summary().version, head.height().next());
    let next = next.map_err(|error| {
        let code =
            if let InvalidProposal::PriceTooHigh(_) = error { "price_too_high" } else { "invalid_proposal" };
        refused(code, format!("the proposal cannot pass: {error}"))
    })?;
    let key = validators::ballot_key(rules.set_version, &proposal);
    let open: Option<validators::Ballot> = wallet.client().record(&head, &key)?;
    if open.is_some_and(|ballot| ballot.voters(&rules).iter().any(|member| member.voter == voter)) {
        return Err(refused("already_voted", format!("{voter} has already voted for this")));
    }
    let action = Action::Vote { set_version: rules.set_version, proposal: proposal.clone() };
    // A vault pays no fees, so its balance does not matter.
    if next.fee_price.0 > rules.fee_price.0 && sender.propose.is_none() {
        check_price(wallet.client(), &head, voter, &action, next.fee_price)?;
    }

    sender.send(context, vec![action.into()], |receipt| {
        let Some(tally) = validators::tally(receipt) else { return (json!({}), String::new()) };
        let state = if tally.has_passed() { "It has passed" } else { "It is still open" };
        (
            json!({ "passed": tally.has_passed(), "power": tally.power, "needed": tally.needed }),
            format!(
                "Voted to {}.\n{state}, with a power of {} where {} is needed.",
                proposal, tally.power, tally.needed
            ),
        )
    })
}

/// A price at which voters cannot pay for a vote could never be lowered again.
fn check_price(
    client: &mut Client,
    head: &Head,
    voter: Address,
    vote: &Action,
    price: FeePrice,
) -> Result<()> {
    let fee = price.fee(client.body(head, voter, vec![vote.clone().into()], [0; 16]).weight());
    let balance = client.get_balance(head, head.height(), &voter)?.unwrap_or_default();
    if fee.saturating_add(fee) > balance {
        let reason = format!(
            "at that price a vote costs {fee} TAM, and with {balance} TAM {voter} may be unable to undo it"
        );
        return Err(refused("price_too_high", reason));
    }
    Ok(())
}
