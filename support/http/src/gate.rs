//! A gate before another program's server, which slows its callers to a budget of bytes.
//!
//! It passes bytes on without reading them, so whatever that server speaks keeps working, WebSockets too.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::serve::Listener;
use parking_lot::Mutex;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};
use tokio::{io::Interest, runtime::Runtime};

use crate::places::{Place, Places};
use crate::{Caller, HttpError, Limits, Usage};

const SLICE_BYTES: usize = 16 << 10;
/// What a caller's bytes count for, however few come at once.
const MIN_READ_BYTES: usize = 1 << 10;
/// An answer is written far more quickly than a request is parsed.
const ANSWER_DISCOUNT: usize = 32;
/// This much of a budget may be spent at once.
const BURST: Duration = Duration::from_secs(4);
/// All hosts together get the budgets of this many.
const HOSTS: u32 = 2;
const CONNECTIONS_PER_HOST: usize = 128;
/// A connection ends once a side has read nothing of what waits for it for this long.
const STALL: Duration = Duration::from_secs(30);
const LINGER: Duration = Duration::from_millis(500);
const QUEUES: usize = 256;

/// Passes connections on, from a thread of its own, until it is dropped.
pub struct Gate {
    address: SocketAddr,
    inner: SocketAddr,
    _runtime: Runtime,
    _reservation: TcpSocket,
}

impl Gate {
    /// Starts passing on what comes to `listener`, at `mb_per_second` MiB for each host.
    pub fn start(listener: std::net::TcpListener, mb_per_second: NonZeroU32) -> Result<Self, HttpError> {
        let start = || {
            let mut runtime = tokio::runtime::Builder::new_multi_thread();
            let runtime = runtime.worker_threads(1).thread_name("gate").enable_all().build()?;
            let (reservation, inner) = reserve_port()?;
            let address = listener.local_addr()?;
            listener.set_nonblocking(true)?;
            let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
            let limits = Limits { connections_per_host: CONNECTIONS_PER_HOST, ..Limits::default() };
            let (places, budget) = (Places::new(limits, Vec::new()), Budget::new(mb_per_second));
            runtime.spawn(accept(listener, Arc::new(Shared { inner, places, budget })));
            Ok(Self { address, inner, _runtime: runtime, _reservation: reservation })
        };
        start().map_err(HttpError::Start)
    }

    /// Where callers reach it.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Where the server must listen, with `SO_REUSEADDR`. It is on loopback, and has no budget.
    pub fn inner(&self) -> SocketAddr {
        self.inner
    }
}

/// The socket never listens. It only keeps the system from giving its port to anyone else, and it has the wildcard
/// address because BSD lets no two sockets share an exact one.
fn reserve_port() -> io::Result<(TcpSocket, SocketAddr)> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::UNSPECIFIED, 0).into())?;
    let port = socket.local_addr()?.port();
    Ok((socket, (Ipv4Addr::LOCALHOST, port).into()))
}

struct Shared {
    inner: SocketAddr,
    places: Places,
    budget: Budget,
}

async fn accept(mut listener: TcpListener, shared: Arc<Shared>) {
    loop {
        let (stream, peer) = Listener::accept(&mut listener).await;
        let Some(place) = shared.places.take(Caller(peer.ip().to_canonical()), Instant::now()) else {
            continue;
        };
        let shared = shared.clone();
        tokio::spawn(async move {
            tokio::select! {
                _ = shared.pass(stream, &place) => {}
                () = place.lost() => {}
            }
            shared.places.give_back(&place);
        });
    }
}

impl Shared {
    /// Ends once the server has no more to say. A caller that has finished asking still gets its answer.
    async fn pass(&self, caller: TcpStream, place: &Arc<Place>) -> io::Result<()> {
        let server = TcpStream::connect(self.inner).await?;
        caller.set_nodelay(true).and(server.set_nodelay(true))?;
        let ((from_caller, to_caller), (from_server, to_server)) = (caller.into_split(), server.into_split());
        let requests = async {
            self.copy(&from_caller, to_server, place, |len| len.max(MIN_READ_BYTES)).await.ok();
            std::future::pending().await
        };
        tokio::select! {
            outcome = self.copy(&from_server, to_caller, place, |len| len / ANSWER_DISCOUNT) => outcome?,
            () = requests => {}
        }
        // Closing with input unread would reset the connection, and could lose the end of the answer.
        let drained = async {
            while read(&from_caller, &mut vec![0; SLICE_BYTES]).await? > 0 {}
            Ok(())
        };
        timeout(LINGER, drained).await?
    }

    async fn copy(
        &self,
        from: &OwnedReadHalf,
        to: OwnedWriteHalf,
        place: &Arc<Place>,
        counted: fn(usize) -> usize,
    ) -> io::Result<()> {
        let mut slice = vec![0; SLICE_BYTES];
        while let len @ 1.. = read(from, &mut slice).await? {
            self.budget.spend(place.peer, counted(len)).await;
            // It is idle from now, and not from when it connected.
            drop(place.work());
            let mut rest = &slice[..len];
            while !rest.is_empty() {
                let written = to.as_ref().async_io(Interest::WRITABLE, || to.try_write(rest));
                rest = &rest[timeout(STALL, written).await??..];
            }
        }
        Ok(())
    }
}

async fn read(from: &OwnedReadHalf, slice: &mut [u8]) -> io::Result<usize> {
    from.as_ref().async_io(Interest::READABLE, || from.try_read(slice)).await
}

/// A leaky bucket for each host, and one for all.
struct Budget {
    per_mb: Duration,
    hosts: Usage,
    empty_at: Mutex<Instant>,
    /// A network's connections line up in one of these, so that it is networks that take turns at the common bucket.
    queues: [tokio::sync::Mutex<()>; QUEUES],
    hasher: RandomState,
}

impl Budget {
    fn new(mb_per_second: NonZeroU32) -> Self {
        let per_mb = Duration::from_secs(1) / mb_per_second.get();
        let (empty_at, queues) = (Mutex::new(Instant::now()), std::array::from_fn(|_| Default::default()));
        Self { per_mb, hosts: Usage::default(), empty_at, queues, hasher: RandomState::new() }
    }

    /// A host waits for its own bucket first, so one alone cannot fill the common one.
    async fn spend(&self, caller: Caller, bytes: usize) {
        let time = self.per_mb * bytes as u32 / (1 << 20);
        make_room(self.hosts.fill(caller, time)).await;
        let _turn =
            self.queues[self.hasher.hash_one(caller.networks().last()) as usize % QUEUES].lock().await;
        make_room(self.fill(time)).await;
    }

    fn fill(&self, time: Duration) -> Duration {
        let (mut empty_at, now) = (self.empty_at.lock(), Instant::now());
        *empty_at = now.max(*empty_at) + time / HOSTS;
        *empty_at - now
    }
}

/// Waits until a bucket that holds `level` has leaked what is over its rim.
async fn make_room(level: Duration) {
    if level > BURST {
        sleep(level - BURST).await;
    }
}
