//! A testnet of one validator and one archive, made and run by any release's binary.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{fs, time::Duration};

use serde_json::Value;
use tamandua_node::Home;
use tamandua_testnet::Testnet;
use tamandua_testnet::load::{self, NodeCost};
use tempfile::TempDir;

use crate::error::{Error, ensure, node};
use crate::table::{memory, program::figures_of};

const READ_TIME: Duration = Duration::from_secs(3);

pub(super) struct Net {
    pub(super) founding: Founding,
    supervisor: Child,
    binary: PathBuf,
    testnet: Testnet,
    home: TempDir,
}

/// What it took to make a genesis and to load it.
#[derive(Clone, Copy, Default)]
pub(super) struct Founding {
    pub(super) accounts: u64,
    /// Of the processors.
    pub(super) seconds: f64,
    /// Of the process that made it.
    pub(super) peak_mb: f64,
}

/// What a load achieved. The times are the processors' seconds for one operation.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub(super) per_second: f64,
    pub(super) median_seconds: f64,
    pub(super) validator: f64,
    pub(super) archive: f64,
    pub(super) done: usize,
    pub(super) lost: usize,
}

impl Load {
    pub(super) fn mean(rounds: &[Self]) -> Self {
        let mean = |figure: fn(&Self) -> f64| rounds.iter().map(figure).sum::<f64>() / rounds.len() as f64;
        Self {
            per_second: mean(|round| round.per_second),
            median_seconds: mean(|round| round.median_seconds),
            validator: mean(|round| round.validator),
            archive: mean(|round| round.archive),
            done: rounds.iter().map(|round| round.done).sum(),
            lost: rounds.iter().map(|round| round.lost).sum(),
        }
    }

    fn new(
        per_second: f64,
        p50_ms: u64,
        nodes: &[NodeCost],
        (done, lost): (usize, usize),
    ) -> Result<Self, Error> {
        let seconds = |place: usize| nodes.get(place).and_then(|node| node.cpu_us).map(|us| us / 1e6);
        let (validator, archive) =
            seconds(0).zip(seconds(1)).ok_or(Error::Wrong("a node's time is unknown"))?;
        Ok(Self { per_second, median_seconds: p50_ms as f64 / 1e3, validator, archive, done, lost })
    }
}

/// The supervisor is tethered, so it ends with this process.
fn start(binary: &Path, home: &Path, flags: &str) -> Result<Child, Error> {
    let mut command = Command::new(binary);
    command.args(["tether", &std::process::id().to_string()]).arg(binary).env("TAMANDUA_HOME", home);
    command.args(format!("testnet up --no-services {flags}").split_whitespace());
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut said = String::new();
    child.stdout.as_mut().map(|output| BufReader::new(output).read_line(&mut said)).transpose()?;
    ensure(said.contains("ready"), "a testnet did not start").map(|()| child)
}

impl Net {
    pub(super) fn up(binary: &Path, accounts: u64) -> Result<Self, Error> {
        let home = tempfile::tempdir()?;
        let supervisor =
            start(binary, home.path(), &format!("--validators 1 --archives 1 --accounts {accounts}"))?;
        let testnet = Testnet::open(home.path()).map_err(node)?;
        let mut net =
            Self { founding: Founding::default(), supervisor, binary: binary.to_owned(), testnet, home };
        let seconds = |pid| load::processor_time(pid).ok_or(Error::Wrong("a process's time is unknown"));
        let seconds = (seconds(net.supervisor.id())? + seconds(net.pids()?[1])?).as_secs_f64();
        let peak_mb = memory::peak_bytes_of(net.supervisor.id())? as f64 / 1e6;
        net.founding = Founding { accounts, seconds, peak_mb };
        Ok(net)
    }

    /// The validator's and the archive's.
    fn pids(&self) -> Result<[u32; 2], Error> {
        let pids =
            Vec::from_iter(self.testnet.status().map_err(node)?.nodes.iter().filter_map(|node| node.pid));
        pids.try_into().map_err(|_| Error::Wrong("a node ended"))
    }

    /// The most that the validator and the archive have had resident.
    pub(super) fn peak_mb(&self) -> Result<[f64; 2], Error> {
        let [validator, archive] = self.pids()?.map(memory::peak_bytes_of);
        Ok([validator?, archive?].map(|bytes| bytes as f64 / 1e6))
    }

    pub(super) fn archive(&self) -> Home {
        Home::new(self.testnet.dir().join("archive0"))
    }

    pub(super) fn down(&mut self) -> Result<(), Error> {
        self.testnet.down().map_err(node)?;
        Ok(self.supervisor.wait().map(drop)?)
    }

    pub(super) fn restart(&mut self, cache_mb: usize) -> Result<(), Error> {
        self.down()?;
        self.set_cache(cache_mb)?;
        self.supervisor = start(&self.binary, self.home.path(), "")?;
        Ok(())
    }

    /// The file is edited as text, since it may be an earlier release's.
    fn set_cache(&self, cache_mb: usize) -> Result<(), Error> {
        let (path, setting) = (self.archive().config(), format!("cache_mb = {cache_mb}"));
        let text = fs::read_to_string(&path)?;
        let lines = Vec::from_iter(
            text.lines().map(|line| if line.starts_with("cache_mb") { &setting } else { line }),
        );
        ensure(lines.contains(&&*setting), "the archive has no cache_mb")?;
        Ok(fs::write(path, lines.join("\n"))?)
    }

    pub(super) fn transfers(&self, duration: Duration) -> Result<Load, Error> {
        let report = load::run(&self.testnet, duration, None).map_err(node)?;
        Load::new(report.per_second, report.p50_ms, &report.nodes, (report.committed, report.lost))
    }

    pub(super) fn reads(&self, readers: usize) -> Result<Load, Error> {
        let report = load::read(&self.testnet, READ_TIME, readers).map_err(node)?;
        ensure(report.failed == 0, "a read failed")?;
        Load::new(report.per_second, report.p50_ms, &report.nodes, (report.done, 0))
    }

    /// Pays one unit with the binary's own wallet, and reads it back.
    pub(super) fn pay(&self) -> Result<(), Error> {
        let run = |line: &str| {
            let mut command = Command::new(&self.binary);
            figures_of::<Value>(
                command.args(line.split(' ')).arg("--json").env("TAMANDUA_HOME", self.home.path()),
            )
        };
        let payee = format!("payee{}", run("wallet balance alice")?["height"]);
        run(&format!("wallet new {payee} --no-passphrase"))?;
        ensure(
            run(&format!("wallet send --from alice --to {payee} --amount 1"))?["status"] == "committed",
            "a payment failed",
        )?;
        ensure(run(&format!("wallet balance {payee}"))?["balance"] == "1", "a payment did not arrive")
    }
}

impl Drop for Net {
    fn drop(&mut self) {
        self.down().ok();
    }
}
