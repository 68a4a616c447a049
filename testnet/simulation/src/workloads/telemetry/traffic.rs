//! What owners, issuers, collectors and sweepers send.

use tamandua_ledger::Address;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::{
    Action, Count, Counts, Field, FieldType, Opening, Settings, Site, Sweep, Tally,
};

use super::epoch::REMEMBERED_REQUESTS;
use super::keys::{self, NARROW};
use super::rules::Tenant;
use crate::cast::{self, CROWD, SENDER};
use crate::dice::Dice;

/// An action that mostly fits `tenant` at `time_ms`.
pub(super) fn action(
    dice: &mut Dice,
    signer: &Address,
    name: Label,
    tenant: Option<&Tenant>,
    time_ms: u64,
) -> Action {
    let Some(tenant) = tenant.filter(|_| dice.chance(98)) else {
        return if dice.chance(95) {
            create(dice, signer, name)
        } else {
            Action::Open(name, keys::opening(0, 1))
        };
    };
    let now = tenant.turn_at(time_ms).0;
    let (expired, live): (Vec<u32>, Vec<u32>) =
        tenant.epochs.keys().partition(|&&epoch| tenant.has_expired(epoch, time_ms));
    let stray = dice.chance(12).then(|| (now + 1).saturating_sub(dice.within(0..=3) as u32));
    let is_owner = tenant.settings.owner == *signer;
    if dice.chance(if is_owner { 20 } else { 2 }) {
        Action::Update(name, tenant.version + u64::from(dice.chance(10)), settings(dice, signer))
    } else if dice.chance(if expired.is_empty() { 2 } else { 40 }) {
        let epoch = stray.or(dice.pick(&expired)).unwrap_or(now - 1);
        Action::Sweep(name, sweep(dice, tenant, epoch))
    } else if live.is_empty() || dice.chance(if live.contains(&now) { 8 } else { 30 }) {
        Action::Open(name, opening(dice, tenant, stray.unwrap_or(now)))
    } else {
        let epoch = stray.or(dice.pick(&live)).unwrap_or(now);
        Action::Count(name, counts(dice, epoch))
    }
}

/// Limits are low and epochs short, so that a run reaches their ends.
fn settings(dice: &mut Dice, signer: &Address) -> Settings {
    let mut sites = || -> Vec<_> {
        let others =
            CROWD.chain([SENDER]).map(cast::address).filter(|other| other != signer && dice.chance(75));
        let site = |account| Site { account, url: "https://site.example".into() };
        [*signer].into_iter().chain(others).take(4).map(site).collect()
    };
    let (issuers, collectors) = (sites(), sites());
    let mut settings = Settings {
        owner: if dice.chance(85) { *signer } else { cast::address(cast::one_of_crowd(dice)) },
        quota: dice.one_of([2, 3, 4, 1_000_000]),
        reuse: dice.one_of([1, 1, 2, 2, 32]),
        epoch_seconds: dice.one_of([1, 1, 1, 2, 3]),
        pseudonym_epochs: 0,
        fields: vec![Field { name: "ms".into(), kind: FieldType::Int }],
        issuers,
        collectors,
    };
    match dice.within(1..=70) {
        1 => settings.quota = dice.one_of([0, 1_000_001]),
        2 => settings.reuse = dice.one_of([0, 33]),
        3 => settings.epoch_seconds = 0,
        4 => settings.fields = vec![settings.fields[0].clone(); dice.one_of([0, 2])],
        5 => settings.issuers.clear(),
        6 => settings.collectors[0].url = "ftp://site.example".into(),
        _ => {}
    }
    settings
}

fn create(dice: &mut Dice, signer: &Address, name: Label) -> Action {
    let master = if dice.chance(3) { NARROW } else { dice.place(NARROW) };
    let mut founding = keys::founding(&name, master, settings(dice, signer));
    if dice.chance(4) {
        // A copy of another's founding, with a new owner.
        founding.settings.owner = cast::address(cast::ATTACKER);
    }
    Action::Create(name, founding)
}

fn opening(dice: &mut Dice, tenant: &Tenant, epoch: u32) -> Opening {
    // The traffic runs ahead of the screening, so the tenant may be one that will be refused.
    let master = keys::master_of(&tenant.master_key).unwrap_or(0);
    match dice.within(1..=30) {
        1 => keys::opening(1 - master, epoch),
        2 => Opening { epoch, ..keys::opening(master, epoch + 1) },
        _ => keys::opening(master, epoch),
    }
}

/// There are few tags and requests, so that they meet again.
fn counts(dice: &mut Dice, epoch: u32) -> Counts {
    let tally = dice.one_of([Tally::Issued, Tally::Used]);
    let (length, most) = (dice.within(1..=4), if tally == Tally::Issued { 3 } else { 1 });
    let count = |_| {
        let (tag, request) = ([dice.within(0..=1) as u8; 16], [dice.within(0..=3) as u8; 16]);
        Count { tag, request, amount: dice.within(1..=most) as u16 }
    };
    let mut counts: Vec<_> = (0..length).map(count).collect();
    if dice.chance(10) {
        // One more than a counter remembers.
        let requests = 0..=REMEMBERED_REQUESTS as u8;
        counts = requests.map(|request| Count { tag: [0; 16], request: [request; 16], amount: 1 }).collect();
    }
    counts.sort();
    match dice.within(1..=40) {
        1 => counts.reverse(),
        2 => counts[0].amount = dice.one_of([0, 2]),
        _ => {}
    }
    Counts { epoch, tally, counts }
}

/// Mostly all of an epoch's counters, and sometimes one that is absent or is named twice.
fn sweep(dice: &mut Dice, tenant: &Tenant, epoch: u32) -> Sweep {
    let mut counters = tenant.epochs.get(&epoch).map(|epoch| epoch.counters.clone()).unwrap_or_default();
    counters.retain(|_| dice.chance(85));
    counters.extend(dice.chance(30).then(|| (Tally::Used, [dice.within(0..=2) as u8; 16])));
    Sweep { epoch, counters }
}
