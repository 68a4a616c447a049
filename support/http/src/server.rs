//! Connections: how many, from whom, and for how long.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::{Duration, Instant};
use std::{path::Path, pin::pin, sync::Arc};

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper::{Request, body::Incoming};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use ipnet::IpNet;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::{runtime::Runtime, time::timeout};
use tokio_rustls::TlsAcceptor;

use crate::places::{Place, Places};
use crate::{ApiError, Caller, Config, HttpError, Limits, request, tls};

/// After this a connection ends with its present request, which has only its timeouts left. So a caller that
/// never reads cannot keep a place.
const KEEP_ALIVE: Duration = Duration::from_secs(30);
const MAX_HEAD_BYTES: usize = 32 << 10;
/// Connections that wait to be accepted, as far as the system allows. One that finds no room is tried again after ever
/// longer pauses, so a short queue stalls a burst of callers for a minute or more.
const BACKLOG: u32 = 8192;
const THREADS: usize = 2;

/// Serves on threads of its own until it is dropped, which waits for any [`blocking`](crate::blocking) work.
pub struct Server {
    address: SocketAddr,
    is_tls: bool,
    _runtime: Runtime,
}

struct Shared {
    routes: Router,
    limits: Limits,
    proxies: Vec<IpNet>,
    tls: Option<TlsAcceptor>,
    places: Places,
}

/// An open connection, which gives its place back when it is dropped.
struct Connection {
    shared: Arc<Shared>,
    place: Arc<Place>,
}

impl Server {
    /// Starts serving `routes`. The paths in `config` are relative to `base`.
    pub fn start(config: &Config, base: &Path, limits: Limits, routes: Router) -> Result<Self, HttpError> {
        let tls = config.tls.as_ref().map(|tls| tls::acceptor(tls, base)).transpose()?;
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime.worker_threads(THREADS).max_blocking_threads(limits.workers.max(1)).thread_name("http");
        let runtime = runtime.enable_all().build().map_err(HttpError::Start)?;
        let listener = runtime
            .block_on(async { listen(config.listen) })
            .map_err(|cause| HttpError::Listen { address: config.listen, cause })?;
        let (address, is_tls) = (listener.local_addr().map_err(HttpError::Start)?, tls.is_some());
        let (routes, proxies) = (request::bounded(routes, limits), config.trusted_proxies.clone());
        let places = Places::new(limits, [&proxies[..], &config.relays].concat());
        runtime.spawn(accept(listener, Arc::new(Shared { routes, limits, proxies, tls, places })));
        Ok(Self { address, is_tls, _runtime: runtime })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// That address as a URL, with no slash at its end.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.is_tls { "https" } else { "http" }, self.address)
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(mut listener: TcpListener, shared: Arc<Shared>) {
    let body = ApiError::busy().body().to_string();
    let busy = format!(
        "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\ncontent-type: application/json\r\n\
         access-control-allow-origin: *\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    loop {
        let (stream, peer) = Listener::accept(&mut listener).await;
        if let Some(place) = shared.places.take(Caller(peer.ip().to_canonical()), Instant::now()) {
            tokio::spawn(Connection { shared: shared.clone(), place }.run(stream));
        } else if shared.tls.is_none() {
            // The socket does not block, and a new one has room for this much.
            stream.into_std().and_then(|mut stream| stream.write_all(busy.as_bytes())).ok();
        }
    }
}

impl Connection {
    async fn run(self, stream: TcpStream) {
        tokio::select! {
            () = self.serve(stream) => {}
            () = self.place.lost() => {}
        }
    }

    async fn serve(&self, stream: TcpStream) {
        stream.set_nodelay(true).ok();
        let Some(tls) = &self.shared.tls else { return self.converse(stream).await };
        if let Ok(Ok(stream)) = timeout(self.shared.limits.read_timeout, tls.accept(stream)).await {
            self.converse(stream).await;
        }
    }

    async fn converse(&self, stream: impl AsyncRead + AsyncWrite + Unpin + 'static) {
        let (shared, place, limits) = (self.shared.clone(), self.place.clone(), self.shared.limits);
        let routes = TowerToHyperService::new(shared.routes.clone());
        let service = service_fn(move |mut request: Request<Incoming>| {
            let caller = Caller::of(place.peer.0, request.headers(), &shared.proxies);
            request.extensions_mut().insert(caller);
            request.extensions_mut().insert(place.clone());
            routes.call(request)
        });
        let mut builder = http1::Builder::new();
        builder
            .timer(TokioTimer::new())
            .header_read_timeout(limits.read_timeout)
            .max_buf_size(MAX_HEAD_BYTES);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        if timeout(KEEP_ALIVE, connection.as_mut()).await.is_err() {
            connection.as_mut().graceful_shutdown();
            timeout(2 * limits.read_timeout + limits.answer_timeout, connection).await.ok();
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.shared.places.give_back(&self.place);
    }
}
