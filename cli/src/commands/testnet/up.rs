//! `testnet up` and `dev`.

use std::time::Duration;

use tamandua_ledger::{Address, Amount, PROTOCOL_VERSION};
use tamandua_testnet::Options;

use super::launch::launch;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::flags::{ChainFlags, fund};

// The flags that both commands have.
#[derive(clap::Args)]
struct Start {
    /// Start an account with this balance
    #[arg(long, value_name = "ADDRESS=AMOUNT", num_args = 1.., value_parser = fund)]
    fund: Vec<(Address, Amount)>,

    /// The protocol version to vote the chain to [default: the latest for a new chain; an old one stays]
    #[arg(long, value_name = "VERSION", value_parser = clap::value_parser!(u32).range(1..=i64::from(PROTOCOL_VERSION)))]
    protocol: Option<u32>,

    /// Delete the chain that is there, and start a new one. Wallet keys stay
    #[arg(long)]
    reset: bool,

    /// Return once it is ready, and leave it running
    #[arg(long)]
    detach: bool,
}

impl Start {
    fn launch(self, context: &Context, mut options: Options, has_services: bool) -> Result<()> {
        (options.funds, options.protocol, options.reset) = (self.fund, self.protocol, self.reset);
        launch(context, &options, has_services, self.detach)
    }
}

#[derive(clap::Args)]
pub(crate) struct Up {
    /// The number of validators [default: 4]
    #[arg(long, value_name = "N")]
    validators: Option<usize>,

    /// The number of archives [default: 2]
    #[arg(long, value_name = "N")]
    archives: Option<usize>,

    /// Funded accounts beside alice, bob and carol, up to 100000000 [default: 100000]
    #[arg(long, value_name = "N")]
    accounts: Option<u64>,

    #[command(flatten)]
    chain: ChainFlags,

    /// The latest blocks that each validator keeps; 0 keeps all [default: 1000000]
    #[arg(long, value_name = "N")]
    retain_blocks: Option<u64>,

    /// Use consecutive ports from this one on, instead of any free ones
    #[arg(long, value_name = "N")]
    base_port: Option<u16>,

    /// Run only validators and archives, and no module's service
    #[arg(long)]
    no_services: bool,

    #[command(flatten)]
    start: Start,
}

impl Up {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        // Once and first, or every node would wait for the same build, and fail alike without Go.
        tamandua_cometbft::locate(None, &tamandua_cometbft::default_cache_dir()).map_err(|error| {
            Failure::advised(&error, "Or run `tamandua dev`: a chain in one process, which needs neither.")
        })?;
        let mut options = Options::default();
        (options.validators, options.archives, options.accounts) =
            (self.validators, self.archives, self.accounts);
        (options.block_time, options.tau, options.bucket_size) =
            (self.chain.block_time, self.chain.tau, self.chain.bucket_size);
        (options.retain_blocks, options.base_port) = (self.retain_blocks, self.base_port);
        self.start.launch(context, options, !self.no_services)
    }
}

#[derive(clap::Args)]
pub(crate) struct Dev {
    /// The time between blocks [default: 100ms]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    block_time: Option<Duration>,

    /// Run the demo directory and the demo tenant too, each service in a process of its own
    #[arg(long)]
    services: bool,

    #[command(flatten)]
    start: Start,
}

impl Dev {
    pub(crate) fn run(self, context: &Context) -> Result<()> {
        let mut options = Options::default();
        (options.block_time, options.is_embedded) = (self.block_time, true);
        self.start.launch(context, options, self.services)
    }
}
