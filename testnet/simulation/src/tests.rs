//! The share of the simulation that every test run does.

use std::process::Command;

use crate::plan::{Fault, Plan};
use crate::run::{Outcome, run};
use crate::trace::Counts;
use crate::workloads;

const SEEDS: u64 = 60;
/// A proposer stuffs in a directory's action of protocol 2 too early; a recovery key is removed.
const RARE_SEEDS: [u64; 2] = [588, 749];
/// How many seeds are run with every fault at once, in each test that does so.
const WORST_SEEDS: u64 = 3;
/// Set in the process that [`seed_replays_exactly_in_another_process`] starts.
const IS_CHILD: &str = "TAMANDUA_SIMULATION_CHILD";

#[track_caller]
fn pass(plan: Plan) -> Outcome {
    let outcome = run(plan.clone(), false);
    assert!(outcome.violation.is_none(), "{outcome}\n{plan:?}");
    outcome
}

fn with_every_fault(seed: u64) -> Plan {
    Plan::with_faults(seed, Fault::ALL.map(|(fault, _)| fault).into())
}

#[test]
fn first_seeds_lose_nothing_and_reach_every_fault_and_outcome() {
    let mut counts = Counts::new();
    let plans = (0..SEEDS).chain(RARE_SEEDS).map(Plan::of).chain((0..WORST_SEEDS).map(with_every_fault));
    plans.for_each(|plan| counts.extend(pass(plan).counts));
    let outcomes = [
        "action: asset burn",
        "action: asset freeze",
        "action: asset handover",
        "action: asset mint",
        "action: asset transfer",
        "action: directory epoch",
        "action: directory handover",
        "action: directory move",
        "action: directory period",
        "action: directory recovery key",
        "action: escrow deposit",
        "action: escrow register",
        "action: log append",
        "action: log rotate",
        "action: payment with a memo",
        "action: sponsored",
        "action: telemetry count, counted",
        "action: telemetry count, over the limit",
        "action: telemetry count, over the total",
        "action: telemetry count, repeated",
        "action: telemetry sweep of counters",
        "action: telemetry update",
        "action: validators added one",
        "action: validators removed one",
        "action: validators replaced one",
        "action: validators reweighed one",
        "action: validators set the price",
        "action: validators vote, short of a majority",
        "action: vault proposal",
        "action: vault replace",
        "archive: dropped old blocks",
        "block: bad, but forced",
        "block: the first of protocol 2",
        "item: executed at the greatest age",
        "liar: denied a transaction that landed",
        "liar: dropped",
        "sponsor: altered a body",
        "transaction: failed, already_deposited",
        "transaction: failed, bad_approval",
        "transaction: failed, expired_epoch",
        "transaction: failed, not_the_next_epoch",
        "transaction: failed, proposal_expired",
        "transaction: failed, stale_set_version",
        "transaction: failed, tail_empty_try_again",
        "transaction: failed, too_few_approvals",
        "transaction: failed, wrong_sequence",
        "transaction: skipped, a duplicate",
        "transaction: skipped, it cannot pay",
        "transaction: skipped, sponsored before",
        "wallet: read a balance",
        "wallet: told expired",
    ];
    let faults = Fault::ALL.map(|(fault, _)| format!("fault: {fault:?}"));
    for what in faults.iter().map(String::as_str).chain(outcomes) {
        assert!(counts.contains_key(what), "no seed reached `{what}`");
    }
}

#[test]
fn every_module_of_the_ledger_has_a_workload() {
    for prefix in tamandua_ledger::modules::PREFIXES {
        let has_workload = workloads::prefixes().any(|own| own == *prefix);
        assert!(has_workload, "module {prefix} has no line in `workloads/roster.rs`");
    }
}

#[test]
fn crash_just_before_or_just_after_any_write_loses_nothing() {
    let plan = Plan { validators: 1, archives: 1, storm_blocks: 2, ..Plan::with_faults(0, Vec::new()) };
    let writes = pass(plan.clone()).counts["node: writes"];
    assert!(writes > 10);
    for write in 0..writes {
        for fault in [tamandua_store::Fault::BeforeWrite, tamandua_store::Fault::AfterWrite] {
            let outcome = pass(Plan { crash_at: Some((write, fault)), ..plan.clone() });
            assert_eq!(outcome.counts["node: died"], 1);
        }
    }
}

#[test]
fn seed_replays_exactly_in_another_process() {
    let lines: Vec<_> = (0..WORST_SEEDS).map(|seed| run(with_every_fault(seed), false).to_string()).collect();
    if std::env::var_os(IS_CHILD).is_some() {
        return println!("{}", lines.join("\n"));
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child.args(["seed_replays_exactly", "--nocapture"]).env(IS_CHILD, "1").output().unwrap();
    let replayed = String::from_utf8(output.stdout).unwrap();
    assert!(replayed.contains(&lines.join("\n")), "{lines:#?}\n{replayed}");
}
