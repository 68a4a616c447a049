//! The HTTP API, as any program would call it.

use std::process::Command;

use serde_json::{Value, json};
use tamandua_client::modules::directory::*;
use tamandua_directory::{Running, TokenKind};
use tamandua_http::Tls;

use crate::world::*;

/// The status and the body. With no `body` it is a GET.
fn call(running: &Running, path: &str, headers: &[(&str, &str)], body: Option<&Value>) -> (u16, String) {
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let request = ureq::http::Request::builder().method(if body.is_some() { "POST" } else { "GET" });
    let request = headers
        .iter()
        .fold(request.uri(running.url() + path), |request, (name, value)| request.header(*name, *value));
    let mut response =
        agent.run(request.body(body.map(Value::to_string).unwrap_or_default()).unwrap()).unwrap();
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

fn bearer(world: &World, kind: TokenKind) -> String {
    format!("Bearer {}", *world.folder.token(kind).unwrap())
}

#[test]
fn the_openapi_files_examples_work_and_only_a_token_updates() {
    let world = World::new().created(FOR_EVER_MS, &[("alice", 1)]);
    let (operator, service) = world.operator();
    let parsed = |(status, body): (u16, String)| (status, serde_json::from_str::<Value>(&body).unwrap());
    let (_, file) = parsed(call(&operator, "/openapi.json", &[], None));
    let schemas = &file["components"]["schemas"];
    let assert_is = |schema: &str, value: &Value| {
        assert!(
            value.as_object().unwrap().keys().eq(schemas[schema]["properties"].as_object().unwrap().keys()),
            "{value}"
        );
    };
    for (path, methods) in file["paths"].as_object().unwrap() {
        let (status, _) = call(&operator, path, &[], methods.get("post").map(|_| &Value::Null));
        assert!([200, 400, 401].contains(&status), "{path}: {status}");
    }
    for query in schemas["Query"]["examples"].as_array().unwrap() {
        let (_, answer) = parsed(call(&operator, "/v1/lookup", &[], Some(query)));
        assert_is("Answer", &answer);
        assert_eq!(answer["devices"], json!([{ "device": "phone", "key": key(1), "version": 1 }]));
    }
    assert_is("Status", &parsed(call(&operator, "/v1/status", &[], None)).1);

    let (updates, replica) = (json!({ "updates": schemas["Update"]["examples"] }), world.replica(&operator));
    let [update, copy] = [TokenKind::Update, TokenKind::Replica].map(|kind| bearer(&world, kind));
    let post = |running, path, token, body| call(running, path, &[("authorization", token)], Some(body));
    assert_eq!(post(&operator, "/v1/updates", &copy, &updates).0, 401);
    assert_eq!(post(&operator, "/v1/feed", &update, &updates).0, 401);
    assert_eq!(post(&replica, "/v1/updates", &update, &updates).0, 403);
    let results = json!({ "results": ([1, 2, 3, 4].map(|epoch| json!({ "epoch": epoch }))) });
    assert_eq!(parsed(post(&operator, "/v1/updates", &update, &updates)), (200, results));

    let one = |username, key| json!({ "updates": [{ "op": "set", "username": username, "devices": { "phone": key } }] });
    let known = json!({ "username": "alice", "known": { "period": 0, "devices": u32::MAX, "keys": {} } });
    for (path, body, cause) in [
        ("/v1/updates", one("a\u{1b}b", "00"), "U+001B"),
        ("/v1/updates", one("alice", "0g"), "hex digits"),
        ("/v1/updates", json!({ "updates": vec![&updates["updates"][0]; MAX_UPDATES + 1] }), "at most 1000"),
        ("/v1/lookup", json!({ "user": "alice" }), "unknown field"),
        ("/v1/lookup", known, "no label can have"),
    ] {
        let (status, error) = call(&operator, path, &[("authorization", &update)], Some(&body));
        assert!(status == 400 && error.contains(cause), "{error}");
    }

    assert_eq!(call(&operator, "/v1/lookup", &[], Some(&json!({ "username": " ".repeat(20_000) }))).0, 413);

    reach(&service, 4);
    let metric = |name: &str| {
        let (_, metrics) = call(&operator, "/metrics", &[], None);
        metrics.lines().find_map(|line| {
            line.strip_prefix("tamandua_directory_")?.strip_prefix(name)?.trim().parse::<f64>().ok()
        })
    };
    assert_eq!(
        [metric("epoch"), metric("leaves{set=\"usernames\"}"), metric("updates_total{outcome=\"written\"}")],
        [4.0, 3.0, 4.0].map(Some)
    );
    let (mut client, payer) = (world.chain.client(), tamandua_ledger::Address(signer().public_key()));
    let head = client.head().unwrap();
    let balance = client.balance(&head, head.height(), &payer).unwrap().value.unwrap().0 as f64 / 1e6;
    wait_for("the balance", || metric("balance_tam").filter(|shown| *shown == balance));
}

#[test]
fn look_ups_are_restricted_and_limited_for_each_caller_behind_a_proxy() {
    let (world, mut config) = (World::new().created(FOR_EVER_MS, &[]), config());
    config.http.trusted_proxies = vec!["127.0.0.1/32".parse().unwrap()];
    config.lookups =
        toml::from_str("token = true\nfrom = ['192.0.2.0/24']\nper_second = 1\nburst = 3").unwrap();
    let ((operator, _), token) =
        (world.operator_in(&world.folder, &config), bearer(&world, TokenKind::Lookup));
    let query = json!({ "username": "alice" });
    let from = |caller, token| {
        call(&operator, "/v1/lookup", &[("x-forwarded-for", caller), ("authorization", token)], Some(&query))
            .0
    };
    assert_eq!(
        [
            from("192.0.2.1", "Bearer no"),
            from("198.51.100.1", &token),
            from("192.0.2.1, 198.51.100.1", &token)
        ],
        [401, 403, 403]
    );
    let statuses: Vec<_> =
        (0..1000).map(|_| from("192.0.2.2", &token)).take_while(|&status| status != 429).collect();
    assert!((3..1000).contains(&statuses.len()) && statuses.iter().all(|&status| status == 200));
    assert_eq!(from("192.0.2.3", &token), 200);
    assert_eq!(call(&operator, "/metrics", &[("x-forwarded-for", "192.0.2.3")], None).0, 403);
}

#[test]
fn it_serves_https_and_no_token_crosses_a_network_in_the_clear() {
    let (world, mut config) = (World::new().created(FOR_EVER_MS, &[("alice", 1)]), config());
    let request = "req -x509 -newkey ed25519 -nodes -subj /CN=directory -keyout key.pem -out chain.pem \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:false";
    assert!(
        Command::new("openssl")
            .args(request.split_whitespace())
            .current_dir(world.folder.path())
            .output()
            .unwrap()
            .status
            .success()
    );
    config.http.tls = Some(Tls { certificate: "chain.pem".into(), key: "key.pem".into() });
    let (operator, untrusting) = world.operator_in(&world.folder, &config);
    let ca = std::fs::read(world.folder.path().join("chain.pem")).unwrap();
    assert!(operator.url().starts_with("https://") && untrusting.progress().is_err());
    assert_eq!(
        keys_of(world.reader(Service::new(&operator.url(), Some(&ca)).unwrap()).lookup("alice")),
        keys(&[("phone", 1)])
    );

    let remote = Service::new("http://directory.invalid", None).unwrap();
    assert!(matches!(remote.with_token("secret"), Err(DirectoryError::Insecure(_))));
}
