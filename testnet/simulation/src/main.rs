//! A seeded simulation of the real replica, archive, bundler and wallet. `docs/reference/faults.md` is its manual.
//!
//! A seed gives a [`Plan`]: a small chain, and some of the faults. The [`World`](world::World) runs it on a
//! simulated clock, while an [`Oracle`](oracle::Oracle) checks every block and all that wallets are told.
//! Nothing else is random, so a seed always gives the same trace.

mod adversary;
mod cast;
mod consensus;
mod dice;
mod disk;
mod network;
mod node;
mod oracle;
mod plan;
mod run;
mod stage;
#[cfg(test)]
mod tests;
mod trace;
mod wallets;
mod workloads;
mod world;

use std::io::{self, Write};
use std::num::NonZero;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{thread, time::Instant};

use clap::Parser;
use parking_lot::Mutex;

use self::plan::Plan;
use self::trace::Counts;

const PROGRESS_SEEDS: u64 = 500;

/// Runs the ledger through seeded faults, and checks that nothing is lost.
#[derive(Parser)]
struct Args {
    /// Replay this one seed, and print its trace.
    #[arg(long, conflicts_with_all = ["seeds", "first"])]
    seed: Option<u64>,
    /// How many seeds to run.
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// The first of them.
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many to run at once [default: one a core].
    #[arg(long)]
    threads: Option<NonZero<usize>>,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let has_passed = args.seed.map_or_else(|| sweep(&args), replay);
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn replay(seed: u64) -> bool {
    let plan = Plan::of(seed);
    println!("{plan:?}");
    let outcome = run::run(plan, true);
    writeln!(io::stdout(), "{outcome}").ok();
    outcome.violation.is_none()
}

/// Stops at the first failure, once the seeds that are under way have ended.
fn sweep(args: &Args) -> bool {
    let (start, next) = (Instant::now(), AtomicU64::new(0));
    let tally = Mutex::new((0, 0, Counts::new()));
    let work = || {
        loop {
            let place = next.fetch_add(1, Ordering::Relaxed);
            if place >= args.seeds || tally.lock().1 > 0 {
                return;
            }
            let outcome = run::run(Plan::of(args.first.wrapping_add(place)), false);
            let (passed, failed, counts) = &mut *tally.lock();
            if outcome.violation.is_some() {
                println!("{outcome}\nreplay it with: make simulate SEED={}", outcome.seed);
                *failed += 1;
                return;
            }
            outcome.counts.into_iter().for_each(|(what, count)| *counts.entry(what).or_default() += count);
            *passed += 1;
            if *passed % PROGRESS_SEEDS == 0 {
                eprintln!("{passed} seeds in {} s", start.elapsed().as_secs());
            }
        }
    };
    let threads = args.threads.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));

    let (passed, failed, counts): (u64, u64, Counts) = tally.into_inner();
    if failed == 0 {
        counts.iter().for_each(|(what, count)| println!("{count:>10}  {what}"));
    }
    println!("seeds: {passed} passed, {failed} failed");
    failed == 0
}
