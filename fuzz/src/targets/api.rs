//! The paths, parameters and bodies of an archive's HTTP API, served on loopback.

use std::cell::Cell;
use std::net::{Ipv4Addr, SocketAddr};

use serde_json::{Value, json};
use tamandua_archive::Service;
use tamandua_ledger::modules::bank;
use tamandua_primitives::codec;
use ureq::http::Response;
use ureq::{Agent, Body};

use crate::world::{World, actions, address, key, name};
use crate::{Case, case, leak, scratch};

const KINDS: [&str; 11] = [
    "accounts",
    "values",
    "ballots",
    "logs",
    "directories",
    "tenants",
    "receivers",
    "deposits",
    "vaults",
    "assets",
    "holdings",
];

pub fn cases() -> Vec<Case> {
    let (world, loopback) = (World::new(), SocketAddr::from((Ipv4Addr::LOCALHOST, 0)));
    let mut config = tamandua_http::Config::new(loopback);
    config.trusted_proxies = vec![loopback.ip().into()];
    let mut service =
        Service::start(world.node.archive.clone(), world.node.engine.clone(), loopback, &key(9)).unwrap();
    // It ends in a slash, so no input can name another host.
    let base = leak(format!("{}/v1/", service.serve_http(&config, scratch()).unwrap().trim_end_matches('/')));
    leak(service);
    let agent = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    let agent = leak(agent.build().new_agent());
    // The rate limit is for each caller, so the target stands as a proxy for many.
    let callers = leak(Cell::new(0));
    let caller = || Ipv4Addr::from_bits(callers.replace(callers.get() + 1) + (10 << 24)).to_string();

    let (id, account) = (world.landed[7].id(), hex::encode(&*bank::account_key(&address(1))));
    let mut paths = vec![
        "status".into(),
        "validators".into(),
        "buckets?height=5&first=1&limit=2".into(),
        "blocks?height=5&limit=2".into(),
        "blocks/3?first=0&limit=2".into(),
        format!("accounts/{}?height=9&limit=2", address(1)),
        format!("receipts/{id}"),
        format!("proofs/receipts/{id}"),
        format!("proofs/expiries/{}?first=1&last=4", world.expired.id()),
        format!("records/holdings?holder={}", address(1)),
        format!("records/deposits?owner={}", address(1)),
        format!("records/accounts/{}", address(1)),
        format!("accounts/{}?before=9-{id}", address(1)),
        format!("logs/{}/leaves?first=0&limit=2", name()),
        format!("tenants/{}/settings", name()),
        "headers/5".into(),
        format!("proofs/values/{account}?height=5"),
    ];
    paths.extend(KINDS.map(|kind| format!("records/{kind}?height=9&start=01&limit=2")));
    let transaction = codec::encode(&world.sign(1, vec![actions::transfer(2, 1)]).unwrap());
    vec![
        case(paths, move |input| {
            let request = agent.get(format!("{base}{}", str::from_utf8(input).ok()?));
            served(request.header("x-forwarded-for", caller()).call())
        }),
        case(
            [json!({ "body": hex::encode(&transaction[1..transaction.len() - 64]) }).to_string()],
            move |input| {
                served(agent.post(format!("{base}fees")).header("x-forwarded-for", caller()).send(input))
            },
        ),
        case([json!({ "transactions": [hex::encode(transaction)] }).to_string()], move |input| {
            served(agent.post(format!("{base}transactions")).header("x-forwarded-for", caller()).send(input))
        }),
    ]
}

fn served(response: Result<Response<Body>, ureq::Error>) -> Option<()> {
    let mut response = response.ok()?;
    let (status, body) = (response.status(), response.body_mut().read_to_string().unwrap());
    assert!(!status.is_server_error(), "{status}: {body}");
    status.is_success().then(|| assert!(serde_json::from_str::<Value>(&body).unwrap().is_object()))
}
