//! A directory that is larger than its operator's memory: the real binary, on a testnet of one validator and one archive.
//!
//! `large-directory TAMANDUA [LOG2_USERS]`. It fails if a target is missed. It reads `/proc`, so it needs Linux.

use std::error::Error;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};
use std::{env, thread};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::process::{Pid, Signal, kill_process};
use tamandua_client::Wallet;
use tamandua_client::modules::directory::{
    DeviceKey, Directory, Operator, Query, Service, Update, UpdateResult, Username,
};
use tamandua_directory::{Folder, TokenKind};
use tamandua_primitives::Hash;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CALLERS: u64 = 8;
/// So few that their pages fit in the default cache.
const LOOKUPS: u64 = 4096;
const UPDATERS: u64 = 60;
/// Room for the look-ups, and a minute or more of updates as usual.
const PERIOD: &str = "100s";

fn user(number: u64) -> Username {
    format!("user{number}@example.org").parse().expect("it is a username")
}

fn key(seed: u64) -> DeviceKey {
    DeviceKey::new(Hash::of("key", &seed).0.into()).expect("it is a key")
}

/// A command that ends with this process, or when it is dropped.
struct Process(Child);

impl Process {
    fn start(binary: &str, home: &Path, line: &str) -> Result<Self> {
        let mut command = Command::new(binary);
        command.args(["tether", &std::process::id().to_string(), binary]).args(line.split(' '));
        Ok(Self(command.env("TAMANDUA_HOME", home).stdout(Stdio::piped()).spawn()?))
    }

    /// The most that it has had resident, while it runs.
    fn peak_gb(&self) -> Option<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id())).ok()?;
        let kilobytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
        kilobytes.map(|kilobytes| kilobytes * 1024.0 / 1e9)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.0.try_wait().is_ok_and(|status| status.is_none()) {
            kill_process(Pid::from_child(&self.0), Signal::INT).ok();
            self.0.wait().ok();
        }
    }
}

/// Prints a figure, and gives whether it meets its target.
fn judge(what: &str, figure: f64, target: std::ops::RangeInclusive<f64>) -> bool {
    println!(
        "{what}: {figure:.2} ({} {target:?})",
        if target.contains(&figure) { "within" } else { "MISSES" }
    );
    target.contains(&figure)
}

fn main() -> Result<()> {
    let binary = env::args().nth(1).ok_or("give the path of the tamandua binary")?;
    let users = 1u64 << env::args().nth(2).map_or(Ok(24), |text| text.parse::<u8>())?.clamp(14, 26);
    let (home, port) = (tempfile::tempdir()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?.port());
    let (home, url) = (home.path(), format!("http://127.0.0.1:{port}"));
    let mut testnet =
        Process::start(&binary, home, "testnet up --validators 1 --archives 1 --accounts 10 --no-services")?;
    let mut said = BufReader::new(testnet.0.stdout.take().ok_or("no output")?);
    said.read_line(&mut String::new())?;

    let mut file = BufWriter::new(File::create(home.join("keys.csv"))?);
    writeln!(file, "username,device,key")?;
    // An odd multiplier puts them out of order.
    (0..users)
        .map(|row| row.wrapping_mul(0x9e37_79b9) % users)
        .try_for_each(|n| writeln!(file, "{},phone,{}", user(n), key(n)))?;
    file.flush()?;
    let line = format!(
        "directory create big --from alice --url {url} --period {PERIOD} --import {}/keys.csv",
        home.display()
    );
    let (mut create, start, mut peak) = (Process::start(&binary, home, &line)?, Instant::now(), 0.0);
    while create.0.try_wait()?.is_none() {
        peak = create.peak_gb().unwrap_or(peak);
        thread::sleep(Duration::from_millis(100));
    }
    let mut wallet = Wallet::open(&Wallet::dir(home))?;
    let (name, chain) = ("big".parse()?, wallet.client().chain().hash);
    let (folder, mut directory) =
        (Folder::of_operator(home, chain, &name), Directory::open(wallet.client(), name)?);
    let stored = tamandua_os::files::tree(&folder.store_path(), Path::new(""))?;
    let bytes: u64 = stored.iter().map(|(_, path)| path.metadata().map_or(0, |file| file.len())).sum();
    println!("{users} users, imported in {:.0?} into {:.1} GB", start.elapsed(), bytes as f64 / 1e9);
    let mut met = judge("the import's memory, in GB", peak, 0.0..=2.0);

    let mut config = folder.config()?;
    config.vrf_cache = 0;
    folder.set_config(&config)?;
    forget(&stored);
    let (operator, start) = (Process::start(&binary, home, "directory serve big")?, Instant::now());
    while directory.lookup(wallet.client(), &user(0), None).is_err() && start.elapsed().as_secs() < 600 {
        thread::sleep(Duration::from_millis(20));
    }
    met &=
        judge("seconds from a cold start to a verified look-up", start.elapsed().as_secs_f64(), 0.0..=30.0);
    forget(&stored);
    let [cold, cached] = [(); 2].map(|()| look_ups(&url, users));
    met &= judge(
        &format!("look-ups a second, {cold:.0} from the disk against {cached:.0} from memory"),
        cold / cached,
        0.5..=f64::INFINITY,
    );

    let end = SystemTime::UNIX_EPOCH + Duration::from_millis(directory.record().period_end_ms());
    met &= turn(&Service::new(&url, None)?.with_token(&folder.token(TokenKind::Update)?)?, users, end)?;
    let found = directory.lookup(wallet.client(), &user(0), None)?;
    assert!(found.period > 0 && found.devices.values().map(|found| &found.key).eq([&key(0)]));
    met &= judge("the operator's memory, in GB", operator.peak_gb().ok_or("it has ended")?, 0.0..=2.0);
    met.then_some(()).ok_or("a target is missed".into())
}

/// Drops files from the kernel's cache.
fn forget(files: &[(PathBuf, PathBuf)]) {
    #[cfg(target_os = "linux")]
    for file in files.iter().filter_map(|(_, path)| File::open(path).ok()) {
        rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).expect("it is a file");
    }
}

/// The rate for users drawn from all, the same ones each time.
fn look_ups(url: &str, users: u64) -> f64 {
    let start = Instant::now();
    thread::scope(|scope| {
        for caller in 0..CALLERS {
            scope.spawn(move || {
                let (service, mut dice) =
                    (Service::new(url, None).expect("it is a URL"), ChaCha8Rng::seed_from_u64(caller));
                for _ in 0..LOOKUPS / CALLERS {
                    let mut query = Query::new(user(dice.next_u64() % users));
                    query.name_versions = Some(0);
                    assert_eq!(service.ask(&query).expect("it answers").periods.len(), 1);
                }
            });
        }
    });
    LOOKUPS as f64 / start.elapsed().as_secs_f64()
}

/// Updates accounts until the period that is over at `end` has turned, and compares their times before and after `end`.
fn turn(service: &Service, users: u64, end: SystemTime) -> Result<bool> {
    let (served, period) = (AtomicU64::new(0), AtomicU64::new(0));
    let updater = |seed| {
        let (mut dice, mut times) = (ChaCha8Rng::seed_from_u64(CALLERS + seed), Vec::new());
        while period.load(Relaxed) == 0 {
            thread::sleep(Duration::from_millis(dice.next_u64() % 2000));
            let (username, devices) = (
                user(1 + dice.next_u64() % (users - 1)),
                [("phone".parse().expect("it is a name"), key(dice.next_u64()))],
            );
            let start = Instant::now();
            let [UpdateResult::Epoch(epoch)] =
                service.update(&[Update::Set { username, devices: devices.into() }]).expect("it answers")[..]
            else {
                panic!("refused")
            };
            let taken = start.elapsed();
            while served.load(Relaxed) < epoch {
                thread::sleep(Duration::from_millis(20));
            }
            times.push((SystemTime::now() >= end, [taken, start.elapsed()]));
        }
        times
    };
    let times = thread::scope(|scope| {
        let updaters = Vec::from_iter((0..UPDATERS).map(|seed| scope.spawn(move || updater(seed))));
        while !updaters.iter().all(|updater| updater.is_finished()) {
            let Ok(progress) = service.progress() else { std::process::exit(1) };
            served.store(progress.epoch, Relaxed);
            period.store(progress.period, Relaxed);
            thread::sleep(Duration::from_millis(20));
        }
        Vec::from_iter(updaters.into_iter().flat_map(|updater| updater.join().expect("it is not refused")))
    });
    println!("the period turned {:.0?} after it was over", end.elapsed()?);
    let mut met = true;
    for (place, until) in ["acknowledged", "served"].into_iter().enumerate() {
        let [usual, turning] = [false, true].map(|is_turning| {
            let mut own =
                Vec::from_iter(times.iter().filter(|time| time.0 == is_turning).map(|time| time.1[place]));
            own.sort();
            (own[own.len() * 99 / 100], own.len(), own[own.len() - 1])
        });
        let what = format!(
            "an update until it is {until} (99th percentile, count, longest): usually {usual:.2?}, while it turns {turning:.2?}"
        );
        met &= judge(&what, turning.0.div_duration_f64(usual.0), 0.0..=3.0);
    }
    Ok(met)
}
