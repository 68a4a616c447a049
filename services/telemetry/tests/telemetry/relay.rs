//! Uploads through a real relay, and through ones that cheat.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc;

use axum::http::{HeaderMap, StatusCode};
use axum::{Router, body::Bytes, routing};
use serde_json::json;
use tamandua_client::modules::telemetry::{Credential, Flushed, Policy, Reporter, Route, TelemetryError};
use tamandua_client_core::modules::telemetry::Gateway;
use tamandua_http::{ApiError, Limits, Server};
use tamandua_ledger::modules::kv;
use tamandua_telemetry::relay;

use crate::fixture::*;

fn anywhere() -> tamandua_http::Config {
    tamandua_http::Config::new(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)))
}

fn start(collectors: Vec<String>, change: impl FnOnce(&mut relay::Config)) -> Server {
    let mut config = relay::Config::default();
    (config.collectors, config.http) = (collectors, anywhere());
    change(&mut config);
    relay::start(&config, ".".as_ref()).unwrap()
}

fn mock(route: routing::MethodRouter) -> Server {
    Server::start(&anywhere(), ".".as_ref(), Limits::default(), Router::new().route("/{*path}", route))
        .unwrap()
}

fn reporter(network: &Network, route: Route) -> Reporter {
    let mut policy = Policy::default();
    policy.route = route;
    Reporter::new(&network.dir.path().join("client"), app()).with_policy(policy)
}

fn with_tokens(count: usize) -> Network {
    let network = Network::new();
    let credential = Credential::Key(&key(CLIENT));
    reporter(&network, Route::Listed).fetch(&mut network.chain.client(), &credential, count).unwrap();
    network
}

fn flush(
    network: &Network,
    route: Route,
    ms: impl IntoIterator<Item = i64>,
) -> Result<Flushed, TelemetryError> {
    let reporter = reporter(network, route);
    reporter.report_all(&Vec::from_iter(ms.into_iter().map(|ms| json!({ "ms": ms })))).unwrap();
    reporter.flush(&mut network.chain.client())
}

fn through_gateways(network: &Network) -> f64 {
    let line = r#"requests_total{outcome="ok",resource="gateway"}"#;
    network.collectors.iter().flatten().filter_map(|collector| metric(&collector.url(), line)).sum()
}

#[test]
fn uploads_take_the_relay_past_a_dead_collector_and_never_fall_back_to_the_direct_way() {
    let mut network = with_tokens(8);
    assert!(matches!(flush(&network, Route::Relayed, [0]), Err(TelemetryError::NoRelay)));
    let relay = start(vec![network.collector_url(0), network.collector_url(1)], |_| ());
    network.list_relays(&[&relay.url()], None);
    network.collectors[1] = None;
    assert_eq!(
        (flush(&network, Route::Listed, 1..4).unwrap().accepted, through_gateways(&network)),
        (4, 4.0)
    );

    network.send(kv::Action::Delete(Gateway::entry(&app())));
    assert!(matches!(flush(&network, Route::Listed, [4]), Err(TelemetryError::NoRelay)));
    network.list_relays(&[], None);
    assert!(matches!(flush(&network, Route::Listed, [5]), Err(TelemetryError::NoRelay)));
    assert_eq!(flush(&network, Route::Through(relay.url()), []).unwrap().accepted, 2);
    network.list_relays(&[&relay.url()], Some([9; 32]));
    assert_eq!(flush(&network, Route::Listed, [6]).unwrap().obstacle.unwrap().refusal(), Some("wrong_key"));
    let mut pinning = Policy::default();
    pinning.gateway_key = network.folder(ISSUER).gateway_key(&app()).ok();
    let flushed = reporter(&network, Route::Listed).with_policy(pinning).flush(&mut network.chain.client());
    assert!(matches!(flushed, Err(TelemetryError::OtherGateway)));
    drop(relay);
    assert_eq!(flush(&network, Route::Listed, []).unwrap().accepted, 0);
    assert_eq!((flush(&network, Route::Direct, []).unwrap().accepted, through_gateways(&network)), (1, 6.0));
    assert_eq!(network.stored_ms(), Vec::from_iter(0..7));
}

#[test]
fn a_collectors_refusal_comes_through_and_a_relay_can_forge_neither_that_nor_an_acceptance() {
    let network = with_tokens(1);
    let spent =
        mock(routing::post(async || ApiError::new(StatusCode::CONFLICT, "token_spent", "so it says")));
    let accepted = mock(routing::post(async || r#"{"accepted": true, "padding": "of some length"}"#));
    let relay = start(vec![network.collector_url(0)], |_| ());
    network.list_relays(&[&relay.url()], None);
    reporter(&network, Route::Listed).report(&json!({ "ms": 1 })).unwrap();
    for liar in [&spent, &accepted, &spent, &spent] {
        let flushed = flush(&network, Route::Through(liar.url()), []).unwrap();
        assert!(flushed.accepted == 0 && flushed.discarded.is_empty(), "{flushed:?}");
    }
    // A copy of the client spends the token's other uses first.
    let state = network.dir.path().join("client/app/state");
    let copy = std::fs::read(&state).unwrap();
    assert_eq!(flush(&network, Route::Listed, 2..4).unwrap().accepted, 3);
    std::fs::write(&state, copy).unwrap();
    let flushed = flush(&network, Route::Listed, [4]).unwrap();
    assert_eq!((flushed.accepted, flushed.obstacle.unwrap().refusal()), (1, Some("token_spent")));
    assert_eq!(network.stored_ms(), [1, 2, 3]);
}

#[test]
fn a_relay_passes_on_no_header_and_limits_each_caller() {
    let (heard, requests) = mpsc::channel();
    let collector = mock(routing::post(async move |headers: HeaderMap, body: Bytes| {
        heard.send((headers, body)).unwrap();
        ([("set-cookie", "mark=1")], "sealed answer")
    }));
    let relay = start(vec![collector.url()], |config| {
        (config.requests_per_second, config.http.trusted_proxies) =
            (1.try_into().unwrap(), tamandua_http::loopback());
    });
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let send = |host: &str| {
        let request =
            agent.post(format!("{}/v1/relay/app?mark=1", relay.url())).header("x-forwarded-for", host);
        request.header("cookie", "mark=1").header("origin", "https://app.example").send("sealed").unwrap()
    };
    let mut answer = send("203.0.113.1");
    assert!(!answer.headers().contains_key("set-cookie"));
    assert_eq!(answer.body_mut().read_to_string().unwrap(), "sealed answer");
    let (headers, body) = requests.recv().unwrap();
    let mut names = Vec::from_iter(headers.keys().map(|name| name.as_str()));
    names.sort_unstable();
    assert_eq!(
        (names, &body[..]),
        (vec!["accept", "content-length", "content-type", "host"], &b"sealed"[..])
    );
    wait_for("the limit", || (send("203.0.113.1").status() == 429).then_some(()));
    assert_eq!(send("203.0.113.2").status(), 200);

    let mut config = relay::Config::default();
    config.collectors = vec![collector.url().replace("127.0.0.1", "0.0.0.0")];
    assert!(relay::start(&config, ".".as_ref()).err().unwrap().to_string().contains("neither HTTPS"));
}

#[test]
fn a_collector_does_not_limit_its_relays_as_hosts() {
    let network = Network::new();
    let mut setup = network.setup(COLLECTORS[0]);
    (setup.config.requests_per_second, setup.config.store) = (1.try_into().unwrap(), Some("another".into()));
    setup.config.relays = vec!["203.0.113.1/32".parse().unwrap()];
    let collector = tamandua_telemetry::collector::start(setup).unwrap();
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let url = format!("{}/v1/tenants/app/gateway", collector.url());
    let send =
        |host| agent.post(&url).header("x-forwarded-for", host).send("junk").unwrap().status().as_u16();
    wait_for("a host's limit", || {
        assert_eq!([send("203.0.113.1"), send("203.0.113.1")], [400; 2]);
        (send("203.0.113.2") == 429).then_some(())
    });
}
