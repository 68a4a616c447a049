//! `testnet up`, in the foreground or detached.

use std::fs::File;
use std::process::{self, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{thread, time::Duration};

use anyhow::{Context as _, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use tamandua_ledger::{Address, Amount};
use tamandua_replica::cometbft;
use tamandua_testnet::{Options, Supervisor, Testnet, TestnetError};

use super::status;
use crate::context::{Context, own_binary, stop_flag};
use crate::output;

const POLL: Duration = Duration::from_millis(50);
const POLLS_PER_REFRESH: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Up {
    /// The number of validators [default: 4]
    #[arg(long, value_name = "N")]
    validators: Option<usize>,

    /// The number of archives [default: 2]
    #[arg(long, value_name = "N")]
    archives: Option<usize>,

    /// Funded accounts beside alice, bob and carol [default: 100000]
    #[arg(long, value_name = "N")]
    accounts: Option<u64>,

    /// The time between blocks [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    block_time: Option<Duration>,

    /// The blocks for which a witness is accepted [default: 120]
    #[arg(long, value_name = "N")]
    tau: Option<u64>,

    /// The keys under one commitment: a power of two from 4 to 1024 [default: 1024]
    #[arg(long, value_name = "N")]
    bucket_size: Option<u32>,

    /// Start an account with this balance
    #[arg(long, value_name = "ADDRESS=AMOUNT", num_args = 1.., value_parser = fund)]
    fund: Vec<(Address, Amount)>,

    /// The latest blocks that each validator keeps; 0 keeps all [default: 1000000]
    #[arg(long, value_name = "N")]
    retain_blocks: Option<u64>,

    /// Use consecutive ports from this one on, instead of any free ones
    #[arg(long, value_name = "N")]
    base_port: Option<u16>,

    /// Run only validators and archives, and no module's service
    #[arg(long)]
    no_services: bool,

    /// Delete the chain that is there, and start a new one. Wallet keys stay
    #[arg(long)]
    reset: bool,

    /// Return once it is ready, and leave it running
    #[arg(long)]
    detach: bool,
}

fn fund(text: &str) -> Result<(Address, Amount)> {
    let (address, amount) = text.split_once('=').context("expected ADDRESS=AMOUNT")?;
    Ok((address.parse()?, amount.parse()?))
}

impl Up {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        // Once and first, or every node would wait for the same build, and fail alike without Go.
        cometbft::locate(None, &cometbft::default_cache_dir())?;
        let mut options = Options::default();
        (options.validators, options.archives, options.accounts) =
            (self.validators, self.archives, self.accounts);
        (options.block_time, options.tau, options.bucket_size) =
            (self.block_time, self.tau, self.bucket_size);
        options.retain_blocks = self.retain_blocks;
        (options.funds, options.base_port, options.reset) = (self.fund, self.base_port, self.reset);

        let spinner = output::spinner("preparing the genesis");
        let testnet = Testnet::prepare(&context.home, &options)?;
        drop(spinner);
        let run = if self.detach { detached } else { foreground };
        run(context, &testnet, !self.no_services)
    }
}

fn wait_until_ready(testnet: &Testnet, has_services: bool, stop: &AtomicBool) -> Result<(), TestnetError> {
    let spinner = output::spinner("starting the nodes");
    testnet.wait_until_ready(stop)?;
    if has_services {
        spinner.set_message("starting the services");
        testnet.start_services(stop)?;
    }
    Ok(())
}

fn announce(context: &Context, testnet: &Testnet, next: &str) {
    let line = format!("{} is ready: a wallet has verified a block. {next}", testnet.chain().id);
    if context.json { output::note(&line) } else { output::text(&line) }
}

fn foreground(context: &Context, testnet: &Testnet, has_services: bool) -> Result<()> {
    let (stop, supervisor) = (stop_flag()?, Supervisor::start(&context.home, &own_binary()?)?);
    thread::scope(|scope| {
        let supervising = scope.spawn(|| supervisor.run(&stop));
        let result = (|| {
            wait_until_ready(testnet, has_services, &stop)?;
            announce(context, testnet, "Ctrl-C stops it.");
            let live = ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{msg}")?);
            if context.json || live.is_hidden() {
                status::print(context, testnet)?;
            }
            for poll in (0..).take_while(|_| !supervising.is_finished()) {
                if poll % POLLS_PER_REFRESH == 0 && !live.is_hidden() {
                    live.set_message(
                        testnet
                            .status()
                            .map_or_else(|error| error.to_string(), |status| status::text(&status)),
                    );
                }
                thread::sleep(POLL);
            }
            Ok(())
        })();
        stop.store(true, Ordering::Relaxed);
        result
    })
}

fn detached(context: &Context, testnet: &Testnet, has_services: bool) -> Result<()> {
    let (stop, log) = (stop_flag()?, testnet.dir().join("supervisor.log"));
    let mut supervisor = process::Command::new(own_binary()?)
        .args(["testnet", "supervise", "--home"])
        .arg(&context.home)
        .env_remove("TAMANDUA_PASSPHRASE")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&log).with_context(|| format!("cannot create {}", log.display()))?)
        .spawn()
        .context("cannot start the supervisor")?;
    while testnet.status()?.supervisor_pid != Some(supervisor.id()) {
        if supervisor.try_wait()?.is_some() {
            bail!("the supervisor ended: {}", std::fs::read_to_string(&log)?.trim());
        }
        thread::sleep(POLL);
    }
    if let Err(error) = wait_until_ready(testnet, has_services, &stop) {
        testnet.down()?;
        return Err(error.into());
    }
    status::print(context, testnet)?;
    announce(context, testnet, "`tamandua testnet down` stops it.");
    Ok(())
}

pub(super) fn supervise(context: &Context) -> Result<()> {
    // A session of its own, so that closing the terminal does not stop the testnet.
    rustix::process::setsid().context("cannot detach")?;
    let stop = stop_flag()?;
    Supervisor::start(&context.home, &own_binary()?)?.run(&stop);
    Ok(())
}
