//! Runs the commands of a page in `docs/`, as the parties that it names would, all on loopback.
//!
//! A block of commands is fenced as `sh`, and starts with a comment that lists who runs it. Each party has its
//! own `TAMANDUA_HOME` and its name in `ORG`; one working folder stands for the files that they exchange. A
//! line goes to `sh`, except that one ending in `&` starts the party's node, and [`STOP`] stops it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{env, thread};

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Home, free_port, json_of, signal, wait_for};

const STOP: &str = "kill %% && wait";
/// The network that RFC 5737 sets aside for documentation.
const EXAMPLE_NET: &str = "192.0.2.";

pub(crate) struct Section {
    pub(crate) title: String,
    /// Each party with a line, in the order to run them.
    steps: Vec<(String, String)>,
}

/// The page's `##` sections that have commands.
pub(crate) fn sections(page: &str) -> Vec<Section> {
    let section = |text: &str| {
        let mut steps = Vec::new();
        for block in text.split("\n```sh\n").skip(1) {
            let block = block.split_once("\n```").expect("the block ends").0.replace("\\\n", "");
            let (parties, lines) = block.split_once('\n').expect("the block has commands");
            for party in parties.strip_prefix("# ").expect("the block names its parties").split(", ") {
                steps.extend(lines.lines().map(|line| (party.to_owned(), line.to_owned())));
            }
        }
        Section { title: text.lines().next().unwrap().into(), steps }
    };
    page.split("\n## ").skip(1).map(section).filter(|section| !section.steps.is_empty()).collect()
}

pub(crate) struct Guide {
    /// The working folder, with the homes and the logs in it.
    pub(crate) folder: Home,
    /// Shell variables that the page leaves to its reader.
    pub(crate) variables: BTreeMap<&'static str, String>,
    /// Words of the page, and what a test needs in their place.
    pub(crate) rewrites: Vec<(&'static str, &'static str)>,
    ports: BTreeMap<String, u16>,
    nodes: BTreeMap<String, Child>,
}

impl Guide {
    pub(crate) fn new() -> Self {
        let (variables, rewrites, ports, nodes) = Default::default();
        Self { folder: Home::new(), variables, rewrites, ports, nodes }
    }

    pub(crate) fn home(&self, party: &str) -> PathBuf {
        self.folder.path().join("homes").join(party)
    }

    /// Runs every step, each of which must succeed. Gives each line with what it printed.
    pub(crate) fn follow(&mut self, section: &Section) -> Vec<(String, String)> {
        section.steps.iter().map(|(party, line)| (line.clone(), self.step(party, line))).collect()
    }

    /// The JSON of a `tamandua` command that must end with `code`.
    #[track_caller]
    pub(crate) fn ask(&self, party: &str, code: i32, line: &str) -> Value {
        json_of(
            self.folder.command(line).current_dir(self.folder.path()).env("TAMANDUA_HOME", self.home(party)),
            code,
        )
    }

    /// Those who have started a node and not stopped it.
    pub(crate) fn running(&self) -> Vec<String> {
        self.nodes.keys().cloned().collect()
    }

    /// Waits for a party's node to end, and gives its log too.
    pub(crate) fn ended(&mut self, party: &str) -> (ExitStatus, String) {
        let node = self.nodes.get_mut(party).unwrap_or_else(|| panic!("{party} runs no node"));
        let status = wait_for("a node to end", || node.try_wait().unwrap());
        self.nodes.remove(party);
        (status, fs::read_to_string(self.log(party)).unwrap())
    }

    fn log(&self, party: &str) -> PathBuf {
        self.folder.path().join(format!("{party}.log"))
    }

    fn step(&mut self, party: &str, line: &str) -> String {
        let line = self.localise(line);
        if line == STOP {
            signal(self.nodes[party].id().into(), Signal::TERM);
            assert!(self.ended(party).0.success(), "{party}'s node did not stop cleanly");
        } else if let Some(line) = line.strip_suffix('&') {
            let tethered = format!("exec tamandua tether {} {line}", std::process::id());
            let node = self.shell(party, &tethered).stderr(File::create(self.log(party)).unwrap()).spawn();
            assert!(self.nodes.insert(party.into(), node.unwrap()).is_none(), "{party} runs two nodes");
        } else {
            let output = self.shell(party, &line).output().unwrap();
            assert!(output.status.success(), "{party}: {line}\n{}", String::from_utf8_lossy(&output.stderr));
            return String::from_utf8(output.stdout).unwrap();
        }
        String::new()
    }

    /// Gives each example address a port on loopback, and each new node its own local ports.
    fn localise(&mut self, line: &str) -> String {
        let line = self.rewrites.iter().fold(line.to_owned(), |line, (from, to)| line.replace(from, to));
        let mut word = |word: &str| {
            let Some((before, rest)) = word.split_once(EXAMPLE_NET) else { return word.to_owned() };
            let port = *self.ports.entry(rest.replace("/tcp/", ":")).or_insert_with(free_port);
            format!("{before}127.0.0.1{}{port}", if rest.contains("/tcp/") { "/tcp/" } else { ":" })
        };
        let mut words: Vec<_> = line.split_whitespace().map(&mut word).collect();
        if words.get(2).is_some_and(|verb| verb == "init") {
            let wanted = ["--p2p", "--rpc", "--http", "--listen"]
                .into_iter()
                .take(3 + usize::from(words[1] == "archive"));
            let missing = wanted.filter(|flag| !line.contains(&format!(" {flag} ")));
            words.extend(missing.map(|flag| format!("{flag} 127.0.0.1:{}", free_port())));
        }
        words.join(" ")
    }

    fn shell(&self, party: &str, line: &str) -> Command {
        let (ours, others) =
            (Path::new(env!("CARGO_BIN_EXE_tamandua")).parent().unwrap(), env::var_os("PATH").unwrap());
        let path = env::join_paths([ours.to_owned()].into_iter().chain(env::split_paths(&others))).unwrap();
        let mut command = Command::new("sh");
        command
            .args(["-euc", line])
            .current_dir(self.folder.path())
            .stdin(Stdio::null())
            .envs(&self.variables);
        command.env("PATH", path).env("ORG", party).env("TAMANDUA_HOME", self.home(party));
        command
    }
}

impl Drop for Guide {
    fn drop(&mut self) {
        for (party, mut node) in std::mem::take(&mut self.nodes) {
            node.kill().and_then(|()| node.wait()).ok();
            if thread::panicking() {
                let log = fs::read_to_string(self.log(&party)).unwrap_or_default();
                eprintln!("{party}:\n{}", log.lines().rev().take(8).collect::<Vec<_>>().join("\n"));
            }
        }
    }
}
