//! The server, over real sockets on loopback.

mod gate;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, path::Path, sync::Arc, time::Duration};

use axum::http::HeaderMap;
use axum::routing::{get, post};
use axum::{Router, body::Bytes};
use tamandua_http::*;
use tamandua_testing::{DEADLINE, wait_for};

fn loopback() -> Config {
    Config::new(([127, 0, 0, 1], 0).into())
}

fn start(config: &Config, base: &Path, limits: Limits) -> Result<Server, HttpError> {
    let rate = Arc::new(RateLimit::new(1.try_into().unwrap(), 3.try_into().unwrap()));
    let routes = Router::new()
        .route("/who", get(async |Caller(address): Caller| address.to_string()))
        .route("/limited", get(async move |caller: Caller| rate.admit(caller)))
        .route("/secret", get(async |headers: HeaderMap| Token::new("sesame\n").check(&headers)))
        .route("/sum", post(sum));
    Server::start(config, base, limits, routes)
}

async fn sum(body: Bytes) -> Result<String, ApiError> {
    blocking(move || Ok(json::<Vec<u32>>(&body)?.iter().sum::<u32>().to_string())).await
}

fn answer(mut stream: TcpStream) -> (u16, String) {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    (text[9..12].parse().unwrap(), text.split_once("\r\n\r\n").unwrap().1.to_owned())
}

fn ask(server: &Server, line: &str, headers: &str, body: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream
        .write_all(format!("{line} HTTP/1.1\r\nconnection: close\r\n{headers}\r\n{body}").as_bytes())
        .unwrap();
    answer(stream)
}

#[test]
fn forwarded_address_is_believed_only_as_far_as_proxies_are_trusted() {
    let forwarded = "x-forwarded-for: 192.0.2.1\r\nx-forwarded-for: 192.0.2.2:80, 10.0.0.1\r\n";
    for (proxies, caller) in [
        (&[][..], "127.0.0.1"),
        (&["127.0.0.1/32"], "10.0.0.1"),
        (&["127.0.0.1/32", "10.0.0.0/8"], "192.0.2.2"),
    ] {
        let mut config = loopback();
        config.trusted_proxies = proxies.iter().map(|network| network.parse().unwrap()).collect();
        let server = start(&config, ".".as_ref(), Limits::default()).unwrap();
        assert_eq!(ask(&server, "GET /who", forwarded, ""), (200, caller.into()));
    }
}

#[test]
fn each_host_behind_a_proxy_has_its_own_rate() {
    let mut config = loopback();
    config.trusted_proxies = vec!["127.0.0.1/32".parse().unwrap()];
    let server = start(&config, ".".as_ref(), Limits::default()).unwrap();
    let from = |host: &str| ask(&server, "GET /limited", &format!("x-forwarded-for: {host}\r\n"), "").0;
    let admitted = (0..1000).take_while(|n| from(&format!("2001:db8::{n}")) == 200).count();
    assert!((3..1000).contains(&admitted), "{admitted}");
    assert_eq!(from("2001:db8:0:1::"), 200);
}

#[test]
fn host_whose_requests_were_dear_is_refused_and_goes_last() {
    let [heavy, light, other] = [1, 2, 3].map(|last| Caller([192, 0, 2, last].into()));
    let (rate, usage) = (RateLimit::new(50.try_into().unwrap(), 200.try_into().unwrap()), Usage::default());
    rate.admit(heavy).unwrap();
    rate.charge(heavy, Duration::from_secs(30));
    assert!(rate.admit(heavy).is_err() && rate.admit(light).is_ok());
    usage.charge(heavy, Duration::from_secs(30));
    assert_eq!(usage.lightest([heavy, light, other].into_iter()), Some(1));
    assert_eq!(usage.lightest([heavy, heavy].into_iter()), Some(0));
}

#[test]
fn hosts_of_one_ipv6_site_have_two_shares_between_them() {
    let host = |site: u16, subnet: u16| Caller([0x2001, 0xdb8, site, subnet, 0, 0, 0, 1].into());
    let rate = RateLimit::new(1.try_into().unwrap(), 3.try_into().unwrap());
    let admitted = (0..1000).take_while(|&subnet| rate.admit(host(0, subnet)).is_ok()).count();
    assert!((6..1000).contains(&admitted), "{admitted}");
    assert!(rate.admit(host(1, 0)).is_ok());

    let held = [(host(0, 0), 4), (host(0, 1), 4)];
    let has_room = |caller: Caller, holders| caller.is_within(4, held.into_iter().take(holders));
    assert!(!has_room(host(0, 0), 1) && has_room(host(0, 2), 1));
    assert!(!has_room(host(0, 2), 2) && has_room(host(1, 0), 2));
}

#[test]
fn every_refusal_is_json_with_its_own_code() {
    let limits = Limits { body_bytes: 10, read_timeout: Duration::from_secs(1), ..Limits::default() };
    let server = start(&loopback(), ".".as_ref(), limits).unwrap();
    assert_eq!(ask(&server, "POST /sum", "content-length: 5\r\n", "[1,2]"), (200, "3".into()));
    assert_eq!(ask(&server, "GET /secret", "authorization: bearer sesame\r\n", "").0, 200);
    for (line, headers, body, status, code) in [
        ("POST /sum", "content-length: 3\r\n", "[1,", 400, "bad_request"),
        ("POST /sum", "content-length: 11\r\n", "", 413, "too_large"),
        ("POST /sum", "transfer-encoding: chunked\r\n", "b\r\n[1,2,3,4,5]\r\n0\r\n\r\n", 413, "too_large"),
        ("POST /sum", "content-length: 5\r\n", "[", 408, "too_slow"),
        ("GET /sum", "", "", 405, "wrong_method"),
        ("GET /nowhere", "", "", 404, "not_found"),
        ("GET /secret", "", "", 401, "unauthorized"),
        ("GET /secret", "authorization: Bearer sesam\r\n", "", 401, "unauthorized"),
    ] {
        let (found, body) = ask(&server, line, headers, body);
        let error = &serde_json::from_str::<serde_json::Value>(&body).unwrap()["error"];
        assert_eq!((found, error["code"].as_str()), (status, Some(code)), "{line} {headers}");
    }
}

#[test]
fn refusal_quotes_only_a_little_of_a_long_body() {
    let (server, body) = (
        start(&loopback(), ".".as_ref(), Limits::default()).unwrap(),
        format!("\"{}\"", "\x7f".repeat(100_000)),
    );
    let (status, refusal) = ask(&server, "POST /sum", &format!("content-length: {}\r\n", body.len()), &body);
    assert!(status == 400 && refusal.len() < 2000, "{status}, {} bytes", refusal.len());
}

#[test]
fn connection_hears_busy_while_all_places_are_at_work() {
    let started = Arc::new(AtomicUsize::new(0));
    let counted = started.clone();
    let endless = async move || {
        counted.fetch_add(1, Ordering::SeqCst);
        std::future::pending::<()>().await
    };
    let limits = Limits { connections: 2, answer_timeout: 2 * DEADLINE, ..Limits::default() };
    let server =
        Server::start(&loopback(), ".".as_ref(), limits, Router::new().route("/", get(endless))).unwrap();
    let mut working = [(); 2].map(|()| TcpStream::connect(server.address()).unwrap());
    working.iter_mut().for_each(|stream| stream.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap());
    wait_for("both requests to start", || (started.load(Ordering::SeqCst) == 2).then_some(()));
    let (status, body) = answer(TcpStream::connect(server.address()).unwrap());
    assert!(status == 503 && body.contains("busy"), "{body}");
}

#[test]
fn caller_that_is_silent_or_stalls_gives_its_place_to_a_newcomer() {
    let limits = Limits { connections: 1, read_timeout: 2 * DEADLINE, ..Limits::default() };
    for sent in ["", "GET /who HT", "POST /sum HTTP/1.1\r\ncontent-length: 5\r\n\r\n["] {
        let server = start(&loopback(), ".".as_ref(), limits).unwrap();
        let mut holder = TcpStream::connect(server.address()).unwrap();
        holder.write_all(sent.as_bytes()).unwrap();
        wait_for("a newcomer to be served", || {
            let (mut stream, mut text) = (TcpStream::connect(server.address()).unwrap(), String::new());
            stream.write_all(b"GET /who HTTP/1.1\r\nconnection: close\r\n\r\n").ok()?;
            stream.read_to_string(&mut text).ok().filter(|_| text.starts_with("HTTP/1.1 200"))
        });
        assert_eq!(holder.read(&mut [0]).unwrap_or(0), 0, "it is closed, with no answer");
    }
}

#[test]
fn serves_https_with_the_latest_whole_pair_and_names_a_file_that_is_wrong() {
    let [dir, renewed] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem \
        -out cert.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:false";
    let roots = [&dir, &renewed].map(|dir| {
        let made = Command::new("openssl").args(request.split_whitespace()).current_dir(dir.path()).output();
        assert!(made.unwrap().status.success());
        ureq::tls::Certificate::from_pem(&fs::read(dir.path().join("cert.pem")).unwrap()).unwrap()
    });
    let mut config = loopback();
    config.tls = Some(Tls { certificate: "cert.pem".into(), key: "key.pem".into() });
    let server = start(&config, dir.path(), Limits::default()).unwrap();

    let is_served = |root| {
        let tls = ureq::tls::TlsConfig::builder().root_certs([root].into()).build();
        let agent = ureq::config::Config::builder().proxy(None).tls_config(tls).build().new_agent();
        let response = agent.get(format!("{}/who", server.url())).call();
        response.is_ok_and(|mut response| response.body_mut().read_to_string().unwrap() == "127.0.0.1")
    };
    assert_eq!(roots.clone().map(is_served), [true, false]);
    for (file, served) in [("cert.pem", [true, false]), ("key.pem", [false, true])] {
        fs::rename(renewed.path().join(file), dir.path().join(file)).unwrap();
        assert_eq!(roots.clone().map(is_served), served, "after {file}");
    }

    config.tls = Some(Tls { certificate: "cert.pem".into(), key: "cert.pem".into() });
    let error = start(&config, dir.path(), Limits::default()).err().unwrap().to_string();
    assert!(error.contains("cert.pem") && error.contains("no private key"), "{error}");
}
