//! Casting a vote, after the checks that save a fee or the chain.

use serde_json::json;
use tamandua_client::{Client, Head};
use tamandua_ledger::modules::validators::{self, Action, InvalidProposal, Proposal};
use tamandua_ledger::modules::{bank, vault};
use tamandua_ledger::{Address, FeePrice, Rules};

use super::quorum;
use crate::commands::send::Sender;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::card::Card;
use crate::output;

/// Who casts a vote on the set.
#[derive(clap::Args)]
pub(crate) struct Caster {
    /// Vote even if the validators that answer would hold two thirds of the power or less
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    sender: Sender,
}

impl From<Sender> for Caster {
    fn from(sender: Sender) -> Self {
        Self { force: false, sender }
    }
}

pub(super) fn refused(code: &'static str, reason: impl std::fmt::Display) -> Failure {
    Failure::new(Exit::Refused, code, format!("{reason}; nothing was sent"))
}

impl Caster {
    /// Makes the chain's own checks on verified state first, so that a mistake costs no fee.
    pub(super) fn vote(
        self,
        context: &Context,
        newcomer: Option<&Card>,
        propose: impl FnOnce(&Rules) -> Result<Proposal>,
    ) -> Result<()> {
        let Self { force, sender } = self;
        let (mut wallet, voter) = (context.wallet()?, context.who(&sender.from)?);
        let head = wallet.head()?;
        let rules = wallet.client().rules(&head)?;
        if !rules.validators.iter().any(|member| member.voter == voter) {
            return Err(refused("not_a_validator", format!("{voter} is not the voter of any validator")));
        }
        let proposal = propose(&rules)?;
        let next = proposal.outcome(&rules, head.summary().version, head.height().next());
        let next = next.map_err(|error| {
            let code = if let InvalidProposal::PriceTooHigh(_) = error {
                "price_too_high"
            } else {
                "invalid_proposal"
            };
            refused(code, format!("the proposal cannot pass: {error}"))
        })?;
        let key = validators::ballot_key(rules.set_version, &proposal);
        let open: Option<validators::Ballot> = wallet.client().record(&head, &key)?;
        if open.is_some_and(|ballot| ballot.voters(&rules).iter().any(|member| member.voter == voter)) {
            return Err(refused("already_voted", format!("{voter} has already voted for this")));
        }
        if next.powers() != rules.powers() && !force {
            quorum::check(wallet.client(), &head, &next, newcomer)?;
        }
        warn_of_unfunded(wallet.client(), &head, &rules, &next)?;
        let others = wallet.client().ballots(&head, &rules).unwrap_or_default();
        let others = Vec::from_iter(
            others.iter().filter(|other| other.proposal != proposal).map(|other| other.proposal.to_string()),
        );
        let action = Action::Vote { set_version: rules.set_version, proposal: proposal.clone() };
        // A vault pays no fees, so its balance does not matter.
        if next.fee_price.0 > rules.fee_price.0 && sender.propose.is_none() {
            check_price(wallet.client(), &head, voter, &action, next.fee_price)?;
        }

        sender.send(context, vec![action.into()], |receipt| {
        let Some(tally) = validators::tally(receipt) else { return (json!({}), String::new()) };
        let (state, closed) = if tally.has_passed() { ("It has passed", others) } else { ("It is still open", Vec::new()) };
        let mut lines = vec![
            format!("Voted to {proposal}."),
            format!("{state}, with a power of {} where {} is needed.", tally.power, tally.needed),
        ];
        lines.extend(closed.iter().map(|other| format!("That closes the proposal to {other}, which needs new votes.")));
        let fields = json!({ "passed": tally.has_passed(), "power": tally.power, "needed": tally.needed, "closed": closed });
        (fields, lines.join("\n"))
    })
    }
}

/// A vault is no such case, since others pay its fees.
fn warn_of_unfunded(client: &mut Client, head: &Head, rules: &Rules, next: &Rules) -> Result<()> {
    let is_new = |voter: &Address| rules.validators.iter().all(|old| old.voter != *voter);
    for voter in next.validators.iter().map(|member| member.voter).filter(is_new) {
        let found = client.values(head, &[bank::account_key(&voter), vault::record_key(&voter)])?;
        if found.iter().all(Option::is_none) {
            output::note(&format!(
                "warning: the voter {voter} has no funds, and cannot vote until it is sent some"
            ));
        }
    }
    Ok(())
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
