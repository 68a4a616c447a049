//! Reports a second through the testnet's `demo` tenant, beside transfers on the same testnet.
//!
//! Every report has a fresh token, which is the chain's dearest case, and a connection of its own. The clients
//! run on the same cores as the nodes and the services. Half of the reports go straight to the collector, and then the
//! others through the relay. Requests are made and sealed before the timing starts.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, net::SocketAddr, sync::Arc, thread};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tamandua_client::modules::telemetry::Profile;
use tamandua_client_core::modules::telemetry::wire::{self, ClientId, Fetch};
use tamandua_client_core::modules::telemetry::{Gateway, Order};
use tamandua_fetch::Http;
use tamandua_primitives::Hash;
use tamandua_telemetry::{Folder, Reports, Role};
use tamandua_testnet::{Options, Testnet, load};
use tokio::{net::TcpStream, task::JoinSet};

use super::bench::Bench;
use super::network::on_testnet;
use super::row::{Row, Target};
use crate::error::{Error, ensure, node};
use crate::timing::timed;

const LOAD_TIME: Duration = Duration::from_secs(30);
const CLIENTS: usize = 400;
const TOKENS_EACH: usize = 200;
const REPORTS: usize = CLIENTS * TOKENS_EACH;
/// Just under a collector's default number of connections.
const AT_ONCE: usize = 8000;
const TRIES: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(120);

pub(super) fn rows(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).map_err(node)?;
    on_testnet(Options::default(), |_| (), |testnet| measure(bench, testnet))
}

fn measure(bench: &Bench<'_>, testnet: &Testnet) -> Result<Vec<Row>, Error> {
    (bench.progress)("loading a testnet with transfers");
    let transfers = load::run(testnet, LOAD_TIME, None).map_err(node)?.per_second;
    testnet.start_services(&AtomicBool::new(false)).map_err(node)?;
    let client = &mut testnet.clients().map_err(node)?.remove(0);
    let head = client.head().map_err(node)?;
    let profile = Profile::read(client, &head, &"demo".parse().map_err(node)?, None).map_err(node)?;
    let folder = Folder::new(testnet.dir().parent().unwrap_or(".".as_ref()), testnet.chain());

    (bench.progress)("fetching tokens");
    let (uploads, fetching) = timed(|| fetch_all(&profile, &folder));
    let (uploads, path) = (uploads?, wire::path(&profile.name, "reports"));
    let (direct, relayed) = uploads.split_at(REPORTS / 2);
    let direct = Vec::from_iter(direct.iter().map(|upload| request(&path, upload)));
    let gateway =
        Gateway::of(client.values(&head, &Gateway::keys(&profile.name, &profile.settings)).map_err(node)?);
    let Gateway { key, relays } = gateway.ok_or_else(|| node("the tenant has no gateway"))?;
    let seal = |upload: &Vec<u8>| {
        let (sealed, _) = tamandua_oblivious::seal(&key, &path, upload).map_err(node)?;
        Ok(request(&format!("/v1/relay/{}", profile.name), &sealed))
    };
    let relayed = relayed.iter().map(seal).collect::<Result<_, Error>>()?;
    let upload = |url: &str, requests| {
        (bench.progress)(&format!("uploading reports to {url}"));
        let address = url.trim_start_matches("http://").parse().map_err(node)?;
        let (answered, seconds) = timed(|| upload_all(address, requests));
        ensure(answered? == REPORTS / 2, "some reports were refused").map(|()| seconds)
    };
    let (uploading, relaying) =
        (upload(&profile.settings.collectors[0].url, direct)?, upload(&relays[0], relayed)?);

    let (mut seen, mut stored) = (vec![false; REPORTS], 0);
    let store = Reports::open(&folder.store_path(Role::Collector, None)).map_err(node)?;
    let count = |report: tamandua_telemetry::Stored| {
        seen[report.fields["ms"].as_u64().unwrap_or(0) as usize % REPORTS] = true;
        stored += 1;
        Ok::<_, tamandua_telemetry::Error>(())
    };
    store.for_each(&profile, count).map_err(node)?;
    ensure(stored == REPORTS && !seen.contains(&false), "a report was lost or doubled")?;
    let rate = |seconds: f64| (REPORTS / 2) as f64 / seconds;
    let row = |name: &str, rate: f64, other: f64| {
        let detail = format!("{rate:.0} a second against {other:.0}");
        Row::ratio(format!("telemetry, {name}"), rate / other, detail, Target::AtLeast(0.5))
    };
    Ok(vec![
        row("accepted reports: rate over transfers'", rate(uploading), transfers),
        row("with their tokens' issuance: rate over transfers'", rate(fetching / 2.0 + uploading), transfers),
        row("through the relay: rate over the direct one", rate(relaying), rate(uploading)),
    ])
}

/// Every client's whole fetch, through the backend's door. Gives each report's upload.
fn fetch_all(profile: &Profile, folder: &Folder) -> Result<Vec<Vec<u8>>, Error> {
    let (name, token) =
        (&profile.name, fs::read_to_string(folder.secrets_path(&profile.name).join("backend.token"))?);
    let issuer = Http::new(&profile.settings.issuers[0].url, None, TIMEOUT).map_err(node)?.with_token(&token);
    let fetch = |client: usize| {
        let order = Order::new(profile.epoch(), TOKENS_EACH, Hash::of("tamandua/bench/order", &client).0);
        let fetch = Fetch { client: Some(ClientId::User(client.to_string())), ..order.request(name) };
        let body = serde_json::to_vec(&fetch).map_err(node)?;
        let answer =
            issuer.post(&wire::path(name, "tokens"), "application/json", &body, 1 << 20).map_err(node)?;
        let tokens = order
            .finalize(
                &profile.name,
                &profile.master_key,
                None,
                &serde_json::from_slice(&answer).map_err(node)?,
            )
            .map_err(node)?;
        let reports = (client * TOKENS_EACH..)
            .map(|ms| json!({ "app": "bench", "event": "start", "ms": ms }).to_string());
        tokens
            .iter()
            .zip(reports)
            .map(|(token, report)| {
                serde_json::to_vec(&token.upload(name, [0; 16], None, report)).map_err(node)
            })
            .collect()
    };
    let batches: Result<Vec<Vec<_>>, Error> = thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|client| scope.spawn(move || fetch(client))).collect();
        clients.into_iter().map(|client| client.join().expect("a client does not panic")).collect()
    });
    Ok(batches?.concat())
}

fn request(path: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "POST {path} HTTP/1.1\r\nhost: service\r\nconnection: close\r\ncontent-length: {}",
        body.len()
    );
    [head.as_bytes(), b"\r\n\r\n", body].concat()
}

/// Tells how many were answered with 200. One that finds the service busy goes again, as a client's would.
fn upload_all(collector: SocketAddr, requests: Vec<Vec<u8>>) -> Result<usize, Error> {
    let shared = Arc::new((requests, AtomicUsize::new(0)));
    let uploader = || {
        let shared = shared.clone();
        async move {
            let mut accepted = 0;
            while let Some(request) = shared.0.get(shared.1.fetch_add(1, Ordering::Relaxed)) {
                for _ in 0..TRIES {
                    let answer = tokio::time::timeout(TIMEOUT, exchange(collector, request)).await?;
                    if answer.is_ok_and(|answer| answer.starts_with(b"HTTP/1.1 200")) {
                        accepted += 1;
                        break;
                    }
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
            Ok::<_, io::Error>(accepted)
        }
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let uploaders: JoinSet<_> = std::iter::repeat_with(uploader).take(AT_ONCE).collect();
        Ok(uploaders.join_all().await.into_iter().sum::<io::Result<usize>>()?)
    })
}

async fn exchange(collector: SocketAddr, mut request: &[u8]) -> io::Result<Vec<u8>> {
    let (stream, mut answer, mut buffer) = (TcpStream::connect(collector).await?, Vec::new(), [0; 512]);
    let unless_blocked = |result: io::Result<usize>| match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some),
    };
    while !request.is_empty() {
        stream.writable().await?;
        request = &request[unless_blocked(stream.try_write(request))?.unwrap_or(0)..];
    }
    loop {
        stream.readable().await?;
        match unless_blocked(stream.try_read(&mut buffer))? {
            Some(0) => return Ok(answer),
            read => answer.extend(&buffer[..read.unwrap_or(0)]),
        }
    }
}
