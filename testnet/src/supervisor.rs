//! The parent of every node. If it dies, however it does, so do they.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io, thread, time::Duration};

use tamandua_archive::Embedded;
use tamandua_node::HomeLock;
use tamandua_os::files;
use tamandua_os::process::{Child, Launch};

use crate::control::{self, Command, Endpoint, Pids};
use crate::{Testnet, TestnetError, random_u64, services, topology};

const STOP_GRACE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(20);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(1);

enum Running {
    Child(Child),
    /// The one node of `dev`, in this process.
    Embedded(Box<Embedded>),
}

impl Running {
    fn pid(&self) -> u32 {
        match self {
            Self::Child(child) => child.pid(),
            Self::Embedded(_) => std::process::id(),
        }
    }

    /// How it ended, if it has.
    fn ended(&mut self) -> Option<String> {
        match self {
            Self::Child(child) => child.exited().map(|status| status.to_string()),
            Self::Embedded(chain) => chain.archive().replica().halt().reason(),
        }
    }

    fn stop(self, kill: bool) -> Result<(), TestnetError> {
        if let Self::Child(mut child) = self {
            if kill { child.kill() } else { child.stop(STOP_GRACE) }?;
        }
        Ok(())
    }
}

/// Starts a testnet's nodes and obeys commands. It does not restart a node that ends: a test may want it down.
pub struct Supervisor {
    children: BTreeMap<String, Running>,
    testnet: Testnet,
    binary: PathBuf,
    listener: TcpListener,
    token: [u64; 2],
    lock: HomeLock,
}

impl Supervisor {
    /// Starts every node of the testnet in `home`. `binary` is the `tamandua` command.
    pub fn start(home: &Path, binary: &Path) -> Result<Self, TestnetError> {
        let (testnet, lock) = (Testnet::open(home)?, topology::lock(home)?);
        let failed = |error: io::Error| TestnetError::Supervisor(error.to_string());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
        listener.set_nonblocking(true).map_err(failed)?;
        let token = [random_u64(), random_u64()];
        let endpoint =
            Endpoint { address: listener.local_addr().map_err(failed)?, token, pid: std::process::id() };
        files::write_secret(
            testnet.endpoint_path(),
            serde_json::to_vec(&endpoint).expect("it has a JSON form"),
        )?;

        let names: Vec<_> = testnet.manifest.nodes.iter().map(|node| node.name.clone()).collect();
        let mut supervisor =
            Self { children: BTreeMap::new(), testnet, binary: binary.to_owned(), listener, token, lock };
        names.iter().try_for_each(|name| supervisor.start_node(name))?;
        Ok(supervisor)
    }

    /// Serves commands until `stop` is set or one says "down", then stops every node.
    pub fn run(mut self, stop: &AtomicBool) {
        let mut asker = None;
        while asker.is_none() && !stop.load(Ordering::Relaxed) {
            self.reap();
            match self.listener.accept() {
                Ok((stream, _)) => asker = self.serve(stream),
                Err(_) => thread::sleep(POLL),
            }
        }
        thread::scope(|scope| {
            std::mem::take(&mut self.children)
                .into_values()
                .for_each(|child| drop(scope.spawn(|| child.stop(false))))
        });
        fs::remove_file(self.testnet.endpoint_path()).ok();
        // Before the reply, so that an `up` straight after a `down` finds the home free.
        drop(self.lock);
        asker.map(|stream| control::send(&stream, &Ok::<_, String>(Pids::new())));
    }

    /// Answers one command. Gives the connection back if it says "down".
    fn serve(&mut self, stream: TcpStream) -> Option<TcpStream> {
        stream.set_nonblocking(false).ok()?;
        let (token, command): ([u64; 2], Command) = control::receive(&stream, COMMAND_TIMEOUT).ok()?;
        if (token[0] ^ self.token[0]) | (token[1] ^ self.token[1]) != 0 {
            return None;
        }
        let result = match command {
            Command::Down => return Some(stream),
            Command::List => Ok(()),
            Command::Start(name) => self.start_node(&name),
            Command::Stop { name, kill } => self.stop_node(&name, kill),
        };
        let pids: Pids = self.children.iter().map(|(name, child)| (name.clone(), child.pid())).collect();
        control::send(&stream, &result.map(|()| pids).map_err(|error| error.to_string())).ok();
        None
    }

    fn reap(&mut self) {
        self.children.retain(|name, child| {
            child.ended().inspect(|status| tracing::warn!("{name} ended: {status}")).is_none()
        });
    }

    fn start_node(&mut self, name: &str) -> Result<(), TestnetError> {
        if self.children.contains_key(name) {
            return Ok(());
        }
        // It may have been added since.
        self.testnet = Testnet::open(&self.testnet.home)?;
        let (command, home) = match services::all().find(|service| service.name == name) {
            Some(service) => (service.command.to_vec(), self.testnet.home.clone()),
            None => {
                let node = self.testnet.node(name)?;
                let file = self.testnet.config_of(node)?;
                if let Some(archive) = file.archive.filter(|_| self.testnet.manifest.is_embedded) {
                    let chain =
                        tamandua_archive::run_embedded(&self.testnet.home_of(node), &file.node, &archive)?;
                    self.children.insert(name.to_owned(), Running::Embedded(chain.into()));
                    return Ok(());
                }
                (vec![node.role.name(), "run"], self.testnet.home_of(node).path().into())
            }
        };
        let launch = Launch {
            launcher: self.binary.clone(),
            program: self.binary.clone(),
            args: command.into_iter().chain(["--home"]).map(Into::into).chain([home.into()]).collect(),
            env: Vec::new(),
            log: Some(self.testnet.log_path(name)?),
        };
        self.children.insert(name.to_owned(), Running::Child(Child::spawn(&launch)?));
        Ok(())
    }

    fn stop_node(&mut self, name: &str, kill: bool) -> Result<(), TestnetError> {
        self.children.remove(name).map_or(Ok(()), |child| child.stop(kill))
    }
}
