//! Flags, and values of flags, that several commands take.

use std::time::Duration;

use anyhow::{Context as _, Result};
use tamandua_cometbft::rpc::Rpc;
use tamandua_ledger::{Address, Amount};

/// What a chain keeps for its whole life.
#[derive(clap::Args)]
pub(crate) struct ChainFlags {
    /// The time between blocks [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub(crate) block_time: Option<Duration>,

    /// The blocks for which a witness is accepted [default: 120]
    #[arg(long, value_name = "N")]
    pub(crate) tau: Option<u64>,

    /// The keys under one commitment: a power of two from 4 to 1024 [default: 1024]
    #[arg(long, value_name = "N")]
    pub(crate) bucket_size: Option<u32>,
}

/// `ADDRESS=AMOUNT`.
pub(crate) fn fund(text: &str) -> Result<(Address, Amount)> {
    let (address, amount) = text.split_once('=').context("expected ADDRESS=AMOUNT")?;
    Ok((super::typed::bare(address).parse()?, amount.trim().parse()?))
}

pub(crate) fn rpc_url(text: &str) -> Result<String> {
    Ok(Rpc::new(super::typed::bare(text), Duration::ZERO)?.url().to_owned())
}
