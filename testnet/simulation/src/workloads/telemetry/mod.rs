//! Tenants whose sites open epochs and count against low limits, while settings change and epochs are swept.

mod epoch;
mod keys;
mod rules;
mod screen;
mod traffic;

use anyhow::{Context, Result, ensure};
use tamandua_client::modules::telemetry::Profile;
use tamandua_client::{Client, Head};
use tamandua_ledger::modules::telemetry::Action::{Count, Create, Open, Sweep, Update};
use tamandua_ledger::modules::telemetry::{self, Verdict, verdicts};
use tamandua_ledger::{Action, Address, Failure, Height, Receipt, Summary, Transaction};
use tamandua_primitives::codec;

use self::rules::Tenants;
use super::model::{compare, label, replay};
use super::{Moment, Scene, State, Workload};
use crate::dice::Dice;

#[derive(Default)]
pub(super) struct Telemetry(Tenants);

impl Workload for Telemetry {
    fn insiders(&self) -> Vec<Address> {
        self.0.values().flat_map(|tenant| &tenant.settings.issuers).map(|site| site.account).collect()
    }

    /// Each action goes by what those before it would do, so one transaction can create, open and count.
    fn actions(&mut self, dice: &mut Dice, signer: &Address, scene: Scene<'_>) -> Vec<Action> {
        let (mut tenants, mut actions, time_ms) = (self.0.clone(), Vec::new(), scene.next.time_ms);
        let name = label(if dice.chance(93) { "app" } else { "other" });
        loop {
            let action = traffic::action(dice, signer, name.clone(), tenants.get(&name), time_ms);
            let applies = screen::screen(&action).is_ok()
                && rules::apply(&mut tenants, signer, &action, time_ms).is_ok();
            let goes_on = if matches!(action, Create(..) | Open(..)) { 75 } else { 40 };
            actions.push(action.into());
            if !applies || !dice.chance(goes_on) {
                return actions;
            }
        }
    }

    fn screen(&self, _: &Address, action: &Action) -> Result<(), Failure> {
        if let Action::Telemetry(action) = action { screen::screen(action) } else { Ok(()) }
    }

    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, now: Moment) -> Result<()> {
        replay(&mut self.0, transaction, receipt, |tenants, action| match action {
            Action::Telemetry(action) => Some(rules::apply(tenants, &receipt.signer, action, now.time_ms)),
            _ => None,
        })
    }

    fn excuse_leftovers(&mut self, state: &State) {
        for (name, tenant) in &mut self.0 {
            tenant.epochs.iter_mut().for_each(|(number, epoch)| epoch.excuse_leftovers(state, name, *number));
        }
    }

    fn check(&mut self, state: &State, _: &Summary) -> Result<()> {
        self.0.values_mut().for_each(|tenant| tenant.epochs.retain(|_, epoch| epoch.end_block()));
        let entries = self.0.iter().flat_map(|(name, tenant)| tenant.entries(name));
        compare(state, telemetry::PREFIX, entries).context("among the tenants, epochs and counters")
    }

    fn kinds(&self, action: &Action, output: &[u8]) -> Vec<&'static str> {
        let Action::Telemetry(action) = action else { return Vec::new() };
        let of_verdict = |verdict| match verdict {
            Verdict::Counted => "telemetry count, counted",
            Verdict::Repeated => "telemetry count, repeated",
            Verdict::OverLimit => "telemetry count, over the limit",
            Verdict::OverTotal => "telemetry count, over the total",
        };
        match action {
            Create(..) => vec!["telemetry create"],
            Update(..) => vec!["telemetry update"],
            Open(..) => vec!["telemetry open"],
            Count(..) => verdicts(output).into_iter().flatten().map(of_verdict).collect(),
            Sweep(_, sweep) if !sweep.counters.is_empty() => vec!["telemetry sweep of counters"],
            _ => vec!["telemetry sweep of no counter"],
        }
    }

    fn audit(&self, client: &mut Client, head: &Head, _: Height) -> Result<()> {
        for (name, tenant) in &self.0 {
            let profile = Profile::read(client, head, name, None)?;
            let found = (codec::encode(&profile.tenant), &profile.settings, &profile.master_key);
            ensure!(
                found == (tenant.encode(), &tenant.settings, &tenant.master_key),
                "it has another {name}"
            );
            ensure!(profile.epoch() == tenant.turn_at(profile.time_ms).0, "it has {name} in another epoch");
        }
        Ok(())
    }
}
