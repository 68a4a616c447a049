//! akd and Tamandua's ordered zero-knowledge set on one workload: both in memory, on one thread, in turns.
//!
//! `cargo run --release [LOG2_KEYS]` prints the table, and fails if a target is missed.

mod ours;
mod theirs;

use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs};

use tamandua_primitives::Hash;

use crate::{ours::Ours, theirs::Theirs};

const BATCH: u64 = 1024;
/// Odd, so that the median is one of them.
const ROUNDS: u64 = 7;

fn label(number: u64) -> Vec<u8> {
    format!("user{number}@example.org").into_bytes()
}

fn key(number: u64) -> [u8; 32] {
    Hash::of("key", &number).0
}

/// The result of `work`, and the seconds that it took.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

/// The result of `work`, and by how many bytes it grew the resident memory, which only Linux tells.
fn weighed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let resident = || {
        let status = fs::read_to_string("/proc/self/status").expect("this is Linux");
        let kib = status
            .lines()
            .find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB")?.trim().parse::<f64>().ok());
        1024.0 * kib.expect("the kernel reports resident memory")
    };
    let before = resident();
    (work(), resident() - before)
}

fn median<const N: usize>(rounds: &[[f64; N]], figure: impl Fn(&[f64; N]) -> f64) -> f64 {
    let mut figures: Vec<_> = rounds.iter().map(figure).collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

fn main() -> ExitCode {
    let Some(keys) = env::args()
        .nth(1)
        .map_or(Some(20), |log2| log2.parse().ok())
        .filter(|log2| (14..=26).contains(log2))
        .map(|log2| 1u64 << log2)
    else {
        eprintln!("the one argument is the base-2 logarithm of the number of keys, from 14 to 26");
        return ExitCode::from(2);
    };
    eprintln!("filling Tamandua's set with {keys} keys");
    let (mut ours, tree_bytes, store_bytes) = Ours::fill(keys);
    eprintln!("filling akd");
    let (theirs, their_bytes) = weighed(|| Theirs::fill(keys));

    eprintln!("measuring");
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread starts");
    let (mut our_sizes, mut their_sizes) = (Vec::new(), Vec::new());
    let mut round = |round: u64| {
        let new = keys + round * BATCH..keys + (round + 1) * BATCH;
        // No key is asked for in two rounds, so the first look-up of each finds the VRF cache cold.
        let asked: Vec<_> = (0..BATCH).map(|place| place * (keys / BATCH) + round).collect();
        let (their_insert, our_insert) = (theirs.insert(new.clone()), ours.insert(new));
        let (cold, their_lookups) =
            (ours.look_up(&asked, &mut our_sizes), theirs.look_up(&asked, &mut their_sizes));
        // akd has run in between, so the processor's caches do not still hold these paths.
        let warm = ours.look_up(&asked, &mut our_sizes);
        [our_insert, their_insert, cold, warm, their_lookups, theirs.look_up_together(&asked)]
    };
    let rounds: Vec<_> = one_thread.install(|| (0..ROUNDS).map(&mut round).collect());

    let mut are_met = true;
    let mut row = |name: &str, ours: String, theirs: String, target: String, is_met: bool| {
        println!("| {name} | {ours} | {theirs} | {target}{} |", if is_met { "" } else { ", MISSED" });
        are_met &= is_met;
    };
    println!("| {keys} keys | Tamandua | akd | target |\n|---|---|---|---|");
    let ms = |at: usize| format!("{:.1} ms", 1e3 * median(&rounds, |round| round[at]));
    let rate = |at: usize| format!("{:.0} a second", BATCH as f64 / median(&rounds, |round| round[at]));
    let speeds: [(_, _, _, _, &dyn Fn(usize) -> String); 3] = [
        ("1,024 inserts", 0, 1, 4.0, &ms),
        ("look-ups, cold VRF cache", 2, 4, 8.0, &rate),
        ("look-ups, warm VRF cache", 3, 4, 100.0, &rate),
    ];
    for (name, our, their, target, show) in speeds {
        let ratio = median(&rounds, |round| round[their] / round[our]);
        row(name, format!("{}: {ratio:.1}×", show(our)), show(their), format!("{target}×"), ratio >= target);
    }
    let [cold, warm] = [2, 3].map(|our| median(&rounds, |round| round[5] / round[our]));
    row(
        "against akd's batched look-ups",
        format!("{cold:.1}× cold, {warm:.0}× warm"),
        rate(5),
        "none".into(),
        true,
    );
    let largest = |sizes: &[usize]| sizes.iter().copied().max().unwrap_or(0);
    let sizes = |sizes: &[usize]| {
        format!("{} bytes, at most {}", sizes.iter().sum::<usize>() / sizes.len(), largest(sizes))
    };
    row(
        "proof of one version",
        sizes(&our_sizes),
        sizes(&their_sizes),
        "2,000 bytes".into(),
        largest(&our_sizes) <= 2000,
    );
    let [tree, store, their] = [tree_bytes, store_bytes, their_bytes].map(|bytes| bytes / keys as f64);
    let memory = format!("{tree:.0} bytes in the tree, {store:.0} in the store");
    row("memory a key", memory, format!("{their:.0} bytes in all"), "250 in the tree".into(), tree <= 250.0);
    if are_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
