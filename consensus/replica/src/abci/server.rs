//! Serves an [`Application`] to CometBFT over loopback TCP.
//!
//! ABCI has no way to say that a call failed, and any answer to Commit tells CometBFT that the block is
//! stored. So once the application panics or the [`Halt`] is raised, nothing more is answered and every
//! connection closes. CometBFT then stops, and replays the block when both start again.

use std::{
    io,
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::Duration,
};

use tendermint_abci::Application;

use super::connection;
use crate::halt::Halt;

/// The most connections that are served at once. CometBFT opens four.
pub const MAX_CONNECTIONS: usize = 16;

/// `accept` cannot be interrupted portably, so it is polled.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A running server. Dropping it closes its connections, and waits for calls in progress to return.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Starts serving, with a thread and a clone of `app` for each connection.
    ///
    /// ABCI has no authentication, so a listener that is not on loopback is refused.
    pub fn start<A: Application>(listener: TcpListener, app: A, halt: Halt) -> io::Result<Self> {
        let address = listener.local_addr()?;
        if !address.ip().is_loopback() {
            let reason = format!("ABCI must listen on loopback, not on {address}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, reason));
        }
        listener.set_nonblocking(true)?;
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("abci-accept".to_owned())
            .spawn(move || accept(listener, app, halt, stopped))?;
        Ok(Self { address, stop, thread: Some(thread) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn accept<A: Application>(listener: TcpListener, app: A, halt: Halt, stopped: Receiver<()>) {
    let mut connections: Vec<Connection> = Vec::new();
    let mut pause = Duration::ZERO;
    while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) && halt.reason().is_none() {
        let accepted = listener.accept();
        pause = if accepted.is_ok() { Duration::ZERO } else { POLL_INTERVAL };
        connections.retain(|connection| !connection.thread.is_finished());
        let Ok((stream, _)) = accepted else { continue };
        if connections.len() >= MAX_CONNECTIONS {
            tracing::warn!("refused an ABCI connection: {MAX_CONNECTIONS} are open");
            continue;
        }
        match Connection::start(stream, app.clone(), halt.clone()) {
            Ok(connection) => connections.push(connection),
            Err(error) => tracing::warn!("cannot serve an ABCI connection: {error}"),
        }
    }
    drop(listener);
    for connection in &connections {
        let _ = connection.stream.shutdown(Shutdown::Both);
    }
    for connection in connections {
        let _ = connection.thread.join();
    }
}

struct Connection {
    stream: TcpStream,
    thread: JoinHandle<()>,
}

impl Connection {
    fn start<A: Application>(stream: TcpStream, app: A, halt: Halt) -> io::Result<Self> {
        // On some systems an accepted socket inherits its listener's mode.
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        let served = stream.try_clone()?;
        let thread = thread::Builder::new().name("abci".to_owned()).spawn(move || {
            match connection::serve(&served, &app, &halt) {
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    tracing::warn!("closed an ABCI connection: {error}");
                }
                outcome => tracing::debug!(?outcome, "an ABCI connection ended"),
            }
            let _ = served.shutdown(Shutdown::Both);
        })?;
        Ok(Self { stream, thread })
    }
}
