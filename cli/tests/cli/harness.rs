//! Runs `tamandua` in a home of its own.

use std::net::{TcpListener, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, io::BufRead, io::BufReader, ops::Deref, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) use tamandua_testing::wait_for;

/// Enough for the default testnet.
const PORTS: u16 = 48;
/// Enough for one run of all the tests.
const RUN_PORTS: u16 = 1600;

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

pub(crate) struct Home(TempDir);

impl Home {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        fs::write(self.path().join(name), content).unwrap();
        self.path().join(name).to_str().unwrap().to_owned()
    }

    /// `line` is split at spaces.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tamandua"));
        command.args(line.split_whitespace()).env("TAMANDUA_HOME", self.path());
        command.env_remove("TAMANDUA_PASSPHRASE").stdin(Stdio::null());
        command
    }

    /// The JSON of a command that must end with `code`.
    #[track_caller]
    pub(crate) fn exits(&self, code: i32, line: &str) -> Value {
        json_of(&mut self.command(line), code)
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Value {
        self.exits(0, line)
    }

    /// Asserts that a command ends with `code` and an error that names `cause`.
    #[track_caller]
    pub(crate) fn fails(&self, code: i32, line: &str, cause: &str) {
        let error = &self.exits(code, line)["error"];
        assert!(
            text(&error["message"]).contains(cause) && error["code"].is_string(),
            "`{line}` gave {error}"
        );
    }

    #[track_caller]
    pub(crate) fn balance(&self, who: &str) -> String {
        text(&self.run(&format!("wallet balance {who}"))["balance"]).to_owned()
    }
}

#[track_caller]
pub(crate) fn json_of(command: &mut Command, code: i32) -> Value {
    let output = command.arg("--json").output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{stdout}\n{stderr}");
    serde_json::from_str(&stdout).unwrap_or_else(|error| panic!("{command:?} printed {stdout}: {error}"))
}

/// The first of `count` free ports in a row. They lie below those that a testnet picks by itself, and no two tests
/// get the same, so none can take the port of another's stopped node.
fn free_ports(count: u16) -> u16 {
    /// A run keeps its range from other runs by holding the first number as a UDP port.
    static CLAIM: LazyLock<UdpSocket> = LazyLock::new(|| {
        let claim = |first: u16| UdpSocket::bind(("127.0.0.1", first)).ok();
        wait_for("a range of ports", || (2000..10_000).step_by(RUN_PORTS.into()).find_map(claim))
    });
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let start = CLAIM.local_addr().unwrap().port();
    let offset = || TRIED.fetch_add(count.into(), Ordering::Relaxed) % u32::from(RUN_PORTS - PORTS);
    let are_free =
        |&first: &u16| (first..first + count).all(|port| TcpListener::bind(("127.0.0.1", port)).is_ok());
    std::iter::repeat_with(|| start + offset() as u16).take(RUN_PORTS.into()).find(are_free).unwrap()
}

pub(crate) fn free_port() -> u16 {
    free_ports(1)
}

/// A testnet in the foreground of a child that cannot outlive the test.
pub(crate) struct Testnet {
    pub(crate) supervisor: Child,
    home: Home,
}

impl Testnet {
    pub(crate) fn up(flags: &str) -> Self {
        Self::up_with_services(&format!("{flags} --no-services"))
    }

    pub(crate) fn up_with_services(flags: &str) -> Self {
        let (home, flags) = (Home::new(), format!("{flags} --base-port {}", free_ports(PORTS)));
        Self { supervisor: supervise(&home, &flags), home }
    }

    /// Starts it again with no services, once its supervisor has ended.
    pub(crate) fn resume(&mut self) {
        self.resume_with("");
    }

    pub(crate) fn resume_with(&mut self, flags: &str) {
        self.supervisor.wait().unwrap();
        self.supervisor = supervise(&self.home, &format!("--no-services {flags}"));
    }

    /// One that `program` makes and runs, in `home`.
    pub(crate) fn of(program: &Path, home: Home, flags: &str) -> Self {
        let mut command = home.command(&format!("tether {}", std::process::id()));
        let line = format!("testnet up --no-services {flags} --base-port {}", free_ports(PORTS));
        Self { supervisor: once_ready(command.arg(program).args(line.split_whitespace())), home }
    }

    pub(crate) fn nodes(&self) -> Vec<Value> {
        self.run("testnet status")["nodes"].as_array().unwrap().clone()
    }

    pub(crate) fn node(&self, name: &str) -> Value {
        self.nodes().into_iter().find(|node| node["name"] == name).unwrap()
    }

    /// A node's height. A busy node may not answer at the first try.
    pub(crate) fn height_of(&self, name: &str) -> u64 {
        wait_for(&format!("{name}'s height"), || self.node(name)["height"].as_u64())
    }

    /// Waits until a node has a block above `past`.
    pub(crate) fn wait_until_past(&self, name: &str, past: u64) {
        wait_for(&format!("{name} to pass height {past}"), || {
            self.node(name)["height"].as_u64().filter(|&height| height > past)
        });
    }

    /// The command that connects another home to it.
    pub(crate) fn connect_line(&self) -> String {
        let (genesis, archive) = (self.genesis(), self.node("archive0"));
        format!("wallet connect --genesis {} --archive {}", genesis.display(), text(&archive["p2p"]))
    }

    pub(crate) fn genesis(&self) -> PathBuf {
        text(&self.run("testnet status")["genesis"]).into()
    }
}

/// `tamandua` with `line`, in a child that dies with the calling thread.
pub(crate) fn tethered(home: &Home, line: &str) -> Command {
    let mut command = home.command(&format!("tether {}", std::process::id()));
    command.arg(env!("CARGO_BIN_EXE_tamandua")).args(line.split_whitespace());
    command
}

fn supervise(home: &Home, flags: &str) -> Child {
    once_ready(&mut tethered(home, &format!("testnet up {flags}")))
}

fn once_ready(command: &mut Command) -> Child {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert!(first_line.is_some_and(|line| line.unwrap().contains("ready")), "the testnet did not start");
    child
}

impl Deref for Testnet {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.home
    }
}

impl Drop for Testnet {
    fn drop(&mut self) {
        if thread::panicking() {
            let logs = fs::read_dir(self.path().join("testnet")).into_iter().flatten().flatten();
            for path in logs.map(|entry| entry.path().join("node.log")).filter(|path| path.exists()) {
                let log = fs::read_to_string(&path).unwrap_or_default();
                eprintln!(
                    "{}:\n{}",
                    path.display(),
                    log.lines().rev().take(8).collect::<Vec<_>>().join("\n")
                );
            }
        }
        if self.supervisor.try_wait().is_ok_and(|status| status.is_none()) {
            signal(self.supervisor.id().into(), Signal::INT);
            self.supervisor.wait().ok();
        }
    }
}

pub(crate) fn signal(pid: u64, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}
