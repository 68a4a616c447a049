//! Faults, floods and overload on real processes. `docs/reference/faults.md` is its manual.
//!
//! It first moves into network and mount namespaces of its own. Its hosts and disks exist only there, with no
//! route out, and the kernel removes them when it ends, however it does.

mod audit;
mod cluster;
mod faults;
mod flood;
mod hosts;
#[cfg(target_os = "linux")]
mod links;
mod overload;
mod sentries;
mod siege;
mod traffic;
mod wait;
mod watch;
mod workloads;

use std::path::PathBuf;
use std::{fs, time::Duration};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Faults,
    Floods,
    Overload,
    Sentries,
    Links,
}

/// Runs real testnets through faults, floods and overload, and checks that nothing is lost or held up.
#[derive(Parser)]
struct Args {
    /// The `tamandua` binary.
    binary: PathBuf,
    /// Run only this part.
    #[arg(long)]
    only: Option<Part>,
    /// How long faults keep coming.
    #[arg(long, default_value = "10m", value_parser = humantime::parse_duration)]
    duration: Duration,
    /// The height that the chain must have passed by then.
    #[arg(long, default_value_t = 300)]
    min_height: u64,
    /// How long each flood lasts.
    #[arg(long, default_value = "30s", value_parser = humantime::parse_duration)]
    flood_duration: Duration,
    /// Run only the floods whose names have this word.
    #[arg(long, default_value = "")]
    flood: String,
    /// How long the overload lasts.
    #[arg(long, default_value = "20m", value_parser = humantime::parse_duration)]
    overload_duration: Duration,
    /// How many full blocks cross the slow links.
    #[arg(long, default_value_t = 30)]
    link_blocks: u64,
    /// The most resident memory for a node and its CometBFT together. One that takes more is killed.
    #[arg(long, default_value_t = 1024)]
    memory_cap_mb: u64,
    /// Picks the order of the faults, and their victims. Timing differs from run to run all the same.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where the nodes' logs and the record of their memory go.
    #[arg(long, default_value = "target/chaos")]
    out: PathBuf,
}

fn main() -> Result<()> {
    let mut args = Args::parse();
    args.binary = fs::canonicalize(&args.binary).with_context(|| format!("no {}", args.binary.display()))?;
    // Building it needs the network that is about to go.
    tamandua_cometbft::locate(None, &tamandua_cometbft::default_cache_dir())?;
    hosts::isolate()?;
    wait::stop_on_signals()?;
    let logs = || format!("chaos failed; the logs are in {}", args.out.display());
    let parts = [
        (Part::Faults, faults::run as fn(&Args) -> Result<()>),
        (Part::Floods, siege::run),
        (Part::Sentries, sentries::run),
        #[cfg(target_os = "linux")]
        (Part::Links, links::run),
        (Part::Overload, overload::run),
    ];
    for (_, run) in parts.into_iter().filter(|(part, _)| args.only.is_none_or(|only| only == *part)) {
        run(&args).with_context(logs)?;
    }
    wait::say("chaos passed");
    Ok(())
}
