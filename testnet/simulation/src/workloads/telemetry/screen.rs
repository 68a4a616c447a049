//! The rules that need no state, restated.

use std::collections::BTreeSet;

use tamandua_ledger::Failure;
use tamandua_ledger::modules::telemetry::{Action, Counts, Settings, Tally};

use super::keys;
use crate::workloads::model::require;

pub(super) fn screen(action: &Action) -> Result<(), Failure> {
    match action {
        Action::Create(name, founding) => {
            check_settings(&founding.settings)?;
            let signed = |master| keys::founding(name, master, founding.settings.clone());
            let master = keys::master_of(&founding.master_key);
            require(master.map(signed).as_ref() == Some(founding), "invalid_master_key")
        }
        Action::Update(_, _, settings) => check_settings(settings),
        Action::Open(_, opening) => {
            let derived =
                keys::master_of(&opening.master_key).map(|master| keys::opening(master, opening.epoch));
            require(derived.as_ref() == Some(opening), "underived_key")
        }
        Action::Count(_, Counts { tally, counts, .. }) => {
            let order = counts.iter().map(|count| (count.tag, count.request, count.amount));
            let fits = |amount| amount == 1 || amount > 1 && *tally == Tally::Issued;
            require(order.is_sorted() && counts.iter().all(|count| fits(count.amount)), "invalid_counts")
        }
        _ => Ok(()),
    }
}

/// Only the rules that the traffic breaks.
fn check_settings(settings: &Settings) -> Result<(), Failure> {
    let Settings { quota, reuse, epoch_seconds, fields, issuers, collectors, .. } = settings;
    let names: BTreeSet<_> = fields.iter().map(|field| &field.name).collect();
    let rules = [
        (1..=1_000_000).contains(quota),
        (1..=32).contains(reuse),
        *epoch_seconds > 0,
        !fields.is_empty() && names.len() == fields.len(),
        !issuers.is_empty() && !collectors.is_empty(),
        issuers.iter().chain(collectors).all(|site| site.url.starts_with("https://")),
    ];
    require(!rules.contains(&false), "invalid_settings")
}
