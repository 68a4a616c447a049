//! `validator vote list` and `validator vote sweep`.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::ClientError;
use tamandua_ledger::modules::validators::{Action, Ballot, MAX_SWEPT, Proposal};
use tamandua_ledger::{Rules, Upgrade, Validator};

use super::names::Names;
use crate::commands::send::Sender;
use crate::context::Context;
use crate::failure::Result;
use crate::output;

fn upgrade_fields(upgrade: Option<Upgrade>) -> Value {
    json!(upgrade.map(|upgrade| json!({ "version": upgrade.version, "height": upgrade.height.0 })))
}

fn fields(ballot: &Ballot, rules: &Rules) -> Value {
    let proposal = match &ballot.proposal {
        Proposal::Add(new) => json!({ "kind": "add", "new": new }),
        Proposal::Remove(key) => json!({ "kind": "remove", "consensus_key": key }),
        Proposal::Reweigh(key, power) => json!({ "kind": "power", "consensus_key": key, "power": power }),
        Proposal::Replace(key, new) => json!({ "kind": "replace", "consensus_key": key, "new": new }),
        Proposal::FeePrice(price) => json!({ "kind": "fee", "fee_price": price }),
        Proposal::Upgrade(upgrade) => json!({ "kind": "upgrade", "upgrade": upgrade_fields(*upgrade) }),
        other => json!({ "kind": "other", "text": other.to_string() }),
    };
    let (tally, voters) = (ballot.tally(rules), Vec::from_iter(ballot.voters(rules).iter().map(|v| v.voter)));
    json!({ "proposal": proposal, "voters": voters, "power": tally.power, "needed": tally.needed })
}

pub(super) fn list(context: &Context, cards: &[PathBuf]) -> Result<()> {
    let (names, mut wallet) = (Names::gather(context, cards)?, context.wallet()?);
    let head = wallet.head()?;
    let rules = wallet.client().rules(&head)?;
    // Under protocol 1 a voter can open any number, and the set must still show whom to remove.
    let (ballots, unlisted) = match wallet.client().ballots(&head, &rules) {
        Err(ClientError::TooManyEntries(limit)) => (Vec::new(), Some(limit)),
        ballots => (ballots?, None),
    };
    let member = |member: &Validator| {
        let Validator { consensus_key, voter, power } = member;
        json!({ "name": names.of(member), "consensus_key": consensus_key, "voter": voter, "power": power })
    };
    let result = json!({
        "height": head.height().0,
        "protocol_version": head.summary().version,
        "set_version": rules.set_version,
        "validators": Vec::from_iter(rules.validators.iter().map(member)),
        "fee_price": rules.fee_price,
        "upgrade": upgrade_fields(rules.upgrade),
        "proposals": Vec::from_iter(ballots.iter().map(|ballot| fields(ballot, &rules))),
        "too_many_proposals": unlisted.is_some(),
    });
    context.print(&result, || {
        let members = rules.validators.iter();
        let rows = members.map(|v| {
            [
                names.of(v).unwrap_or("-").into(),
                v.consensus_key.to_string(),
                v.voter.to_string(),
                v.power.to_string(),
            ]
        });
        let mut lines = vec![
            format!("At height {}, verified: version {} of the set.\n", head.height(), rules.set_version),
            output::table(
                [["NAME", "CONSENSUS KEY", "VOTER", "POWER"].map(String::from)].into_iter().chain(rows),
            ),
            format!(
                "\nThe fee price is {}, and the protocol version {}.",
                rules.fee_price.0,
                head.summary().version
            ),
        ];
        lines.extend(rules.upgrade.map(|upgrade| format!("Passed: {}.", Proposal::Upgrade(Some(upgrade)))));
        lines.extend(ballots.iter().map(|ballot| {
            let (tally, voters) = (ballot.tally(&rules), ballot.voters(&rules));
            let has_voted = |member: &&Validator| voters.iter().any(|voter| voter.voter == member.voter);
            let (voted, awaited): (Vec<_>, Vec<_>) = rules.validators.iter().partition(has_voted);
            format!(
                "Open, with {} of the {} needed: {}.\n  Voted: {}. Not yet: {}.",
                tally.power,
                tally.needed,
                ballot.proposal,
                names.list(voted),
                names.list(awaited)
            )
        }));
        lines.extend(ballots.is_empty().then(|| match unlisted {
            Some(limit) => format!("Over {limit} proposals are open, too many to list. Voting still works."),
            None => "No proposal is open.".into(),
        }));
        lines.join("\n")
    })
}

pub(super) fn sweep(context: &Context, sender: &Sender) -> Result<()> {
    let mut wallet = context.wallet()?;
    let head = wallet.head()?;
    let rules = wallet.client().rules(&head)?;
    let mut closed = wallet.client().closed_ballots(&head, &rules, MAX_SWEPT + 1)?;
    if closed.is_empty() {
        return context.print(&json!({ "swept": 0, "more": false }), || "No closed ballot is left.".into());
    }
    let has_more = closed.len() > MAX_SWEPT;
    closed.truncate(MAX_SWEPT);
    let count = closed.len();
    sender.send(context, vec![Action::Sweep(closed).into()], |_| {
        let rest = if has_more { " There are more: run this again." } else { "" };
        (json!({ "swept": count, "more": has_more }), format!("Closed ballots deleted: {count}.{rest}"))
    })
}
