//! How commands reach the supervisor: one line of JSON each way, over loopback. A token in a file that only
//! the owner can read keeps other users out.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tamandua_os::files;

use crate::{Testnet, TestnetError};

const MAX_LINE_BYTES: u64 = 1 << 16;
/// Long enough for the supervisor to stop every node first.
const REPLY_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Serialize, Deserialize)]
pub(crate) enum Command {
    List,
    Start(String),
    Stop { name: String, kill: bool },
    Down,
}

/// The process id of each node that is running after a command.
pub(crate) type Pids = BTreeMap<String, u32>;

/// `supervisor.json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Endpoint {
    pub(crate) address: SocketAddr,
    pub(crate) token: [u64; 2],
    pub(crate) pid: u32,
}

pub(crate) fn send(mut stream: &TcpStream, message: &impl Serialize) -> io::Result<()> {
    stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

pub(crate) fn receive<T: DeserializeOwned>(stream: &TcpStream, timeout: Duration) -> io::Result<T> {
    let mut line = String::new();
    stream.set_read_timeout(Some(timeout))?;
    BufReader::new(stream.take(MAX_LINE_BYTES)).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

impl Testnet {
    pub(crate) fn endpoint_path(&self) -> std::path::PathBuf {
        self.dir().join("supervisor.json")
    }

    /// Gives the supervisor's own process id too.
    pub(crate) fn command(&self, command: Command) -> Result<(u32, Pids), TestnetError> {
        // A file left by a killed supervisor leads to no listener, or to one that does not know the token.
        let exchange = || {
            let bytes = files::read_limited(self.endpoint_path(), MAX_LINE_BYTES as usize).ok()?;
            let endpoint: Endpoint = serde_json::from_slice(&bytes).ok()?;
            let stream = TcpStream::connect(endpoint.address).ok()?;
            send(&stream, &(endpoint.token, command)).ok()?;
            let reply: Result<Pids, String> = receive(&stream, REPLY_TIMEOUT).ok()?;
            Some(reply.map(|pids| (endpoint.pid, pids)))
        };
        exchange().ok_or(TestnetError::NotRunning)?.map_err(TestnetError::Supervisor)
    }

    /// Starts a node unless it is running.
    pub fn start(&self, name: &str) -> Result<(), TestnetError> {
        self.command(Command::Start(self.process(name)?)).map(drop)
    }

    /// Stops a node and waits until it is gone. With `kill` it gets no warning.
    pub fn stop(&self, name: &str, kill: bool) -> Result<(), TestnetError> {
        self.command(Command::Stop { name: self.process(name)?, kill }).map(drop)
    }

    /// Stops every node and the supervisor. Tells whether they were running.
    pub fn down(&self) -> Result<bool, TestnetError> {
        match self.command(Command::Down) {
            Err(TestnetError::NotRunning) => Ok(false),
            other => other.map(|_| true),
        }
    }
}
