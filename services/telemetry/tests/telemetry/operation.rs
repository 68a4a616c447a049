//! What an operator meets: backups, dropped fields, TLS, limits, metrics and the API's description.

use std::os::unix::fs::PermissionsExt;
use std::{fs, process::Command};

use serde_json::json;
use tamandua_client::modules::telemetry::{Credential, Policy, Reporter, TelemetryError};
use tamandua_client::{Clock, SystemClock};
use tamandua_client_core::modules::telemetry::wire::ClientId;
use tamandua_fetch::HttpError;
use tamandua_http::Tls;
use tamandua_ledger::modules::telemetry::FieldType;
use tamandua_telemetry::{Backup, Error, collector, issuer};

use crate::fixture::*;

#[test]
fn an_issuer_restored_from_its_backup_honours_old_tokens_quotas_and_revocations() {
    let mut network = Network::new();
    let (tokens, revoked) = (network.tokens(QUOTA as usize), CLIENT + 1);
    network
        .change_roster(&app(), OWNER, (SystemClock.now_ms(), false), ClientId::Key(address(revoked)))
        .unwrap();
    let (folder, store) = (network.folder(ISSUER), network.store(ISSUER));
    let (file, chain) = (network.dir.path().join("app.age"), network.chain.connection().0.chain);
    Backup::gather(&folder, &store, &chain, &app()).unwrap().save(&file, "open sesame").unwrap();
    let master = folder.secrets_path(&app()).join("master.key");
    assert_eq!(
        [&file, &master].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777),
        [0o600; 2]
    );

    network.issuer = None;
    assert_eq!(network.submit(0, &upload(&tokens[0], json!({}))), refused("unavailable"));
    fs::remove_dir_all(folder.path()).unwrap();
    assert!(matches!(Backup::load(&file, "open barley", Some(&chain)), Err(Error::WrongPassphrase)));
    let backup = Backup::load(&file, "open sesame", Some(&chain)).unwrap();
    folder.found(&app(), false, network.profile(&app()).settings).unwrap();
    assert!(backup.restore(&folder, &store).unwrap_err().to_string().contains("another secret"));
    fs::remove_dir_all(folder.path()).unwrap();
    backup.restore(&folder, &store).unwrap();

    network.issuer = Some(issuer::start(network.setup(ISSUER)).unwrap());
    let url = network.issuer_url();
    network.update(|settings| settings.issuers[0].url = url);
    assert_eq!(network.submit(0, &upload(&tokens[0], json!({}))), Ok(()));
    assert_eq!(network.fetch(&app(), CLIENT, 1), refused("over_quota"));
    assert_eq!(network.fetch(&app(), revoked, 1), refused("revoked"));
}

#[test]
fn a_dropped_field_leaves_the_store_and_apps_that_still_send_it_are_not_refused() {
    let network = Network::new();
    let (tokens, before) = (network.tokens(2), network.profile(&app()));
    let report = json!({ "event": "serial 0123", "ms": 1 });
    network.submit(0, &upload(&tokens[0], report.clone())).unwrap();
    let fields = || {
        network.stored_as_of(0, &before).into_iter().map(|stored| json!(stored.fields)).collect::<Vec<_>>()
    };
    assert_eq!(fields(), std::slice::from_ref(&report));

    network.update(|settings| settings.fields[0].kind = FieldType::Dropped);
    network.submit(0, &tokens[1].upload(&app(), fresh(), Some(fresh()), report.to_string())).unwrap();
    wait_for("the purge", || (fields() == [json!({ "ms": 1 }), json!({ "ms": 1 })]).then_some(()));
    assert!(
        network.stored_as_of(0, &before).iter().all(|stored| stored.pseudonym.is_none()),
        "the tenant has none"
    );
}

#[test]
fn both_services_speak_tls() {
    let mut network = Network::new();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem \
        -out cert.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:false";
    let made =
        Command::new("openssl").args(request.split_whitespace()).current_dir(network.dir.path()).output();
    assert!(made.unwrap().status.success());
    let [certificate, secret] = ["cert.pem", "key.pem"].map(|file| network.dir.path().join(file));
    let [for_issuer, for_collector] = [ISSUER, COLLECTORS[0]].map(|number| {
        let mut setup = network.setup(number);
        setup.config.http.tls = Some(Tls { certificate: certificate.clone(), key: secret.clone() });
        setup.config.authorities = Some(certificate.clone());
        setup
    });
    (network.issuer, network.collectors) = (None, [None, None]);
    network.issuer = Some(issuer::start(for_issuer).unwrap());
    network.collectors[0] = Some(collector::start(for_collector).unwrap());
    let urls = (network.issuer_url(), network.collector_url(0));
    assert!(urls.0.starts_with("https:") && urls.1.starts_with("https:"));
    network.update(|settings| {
        settings.collectors.truncate(1);
        (settings.issuers[0].url, settings.collectors[0].url) = urls;
    });

    let (client, key, mut policy) = (&mut network.chain.client(), key(CLIENT), Policy::default());
    let reporter = Reporter::new(&network.dir.path().join("client"), app());
    let untrusted = reporter.fetch(client, &Credential::Key(&key), 1);
    assert!(
        matches!(untrusted, Err(TelemetryError::Http(HttpError::Unreachable(_)))),
        "nothing was sent: {untrusted:?}"
    );
    policy.authorities = Some(fs::read(certificate).unwrap());
    let reporter = reporter.with_policy(policy);
    reporter.fetch(client, &Credential::Key(&key), 1).unwrap();
    reporter.report(&json!({ "ms": 1 })).unwrap();
    wait_for("the collector to learn the issuer's address", || {
        (reporter.flush(client).unwrap().accepted == 1).then_some(())
    });
}

#[test]
fn a_flood_from_one_host_behind_the_proxy_slows_only_that_host() {
    let mut network = Network::new();
    let mut setup = network.setup(COLLECTORS[0]);
    setup.config.requests_per_second = 1.try_into().unwrap();
    network.collectors[0] = None;
    network.collectors[0] = Some(collector::start(setup).unwrap());
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let url = network.collector_url(0);
    let send = |host| {
        agent
            .post(format!("{url}/v1/tenants/app/reports"))
            .header("x-forwarded-for", host)
            .send("{}")
            .unwrap()
    };
    assert!((0..200).any(|_| send("203.0.113.1").status() == 429));
    assert_eq!(send("203.0.113.2").status(), 400);
    let from_afar =
        agent.get(format!("{url}/metrics")).header("x-forwarded-for", "203.0.113.2").call().unwrap();
    assert_eq!(
        (from_afar.status().as_u16(), metric(&url, r#"requests_total{outcome="rate_limited""#)),
        (404, Some(1.0))
    );
}

#[test]
fn metrics_show_the_fees_paid_and_the_description_names_every_path_and_refusal() {
    let network = Network::new();
    network.submit(0, &upload(&network.tokens(2)[0], json!({}))).unwrap();
    network.wait_until_read();
    for (url, counted) in [(network.issuer_url(), 2.0), (network.collector_url(0), 1.0)] {
        assert!((99.9..100.0).contains(&metric(&url, "balance_tam").unwrap()));
        assert_eq!(metric(&url, r#"counted_total{tenant="app"}"#), Some(counted));
        assert_eq!(http(&url).get("/health", 100).unwrap(), b"ok\n");
    }
    let description =
        String::from_utf8(http(&network.issuer_url()).get("/openapi.yaml", 1 << 20).unwrap()).unwrap();
    let source =
        [include_str!("../../src/issuer/mod.rs"), include_str!("../../src/collector/mod.rs")].concat();
    let paths = source
        .split('"')
        .filter(|text| text.starts_with("/v1/"))
        .map(|path| path.replace("name", "tenant") + ":");
    let refusals = include_str!("../../src/refusal.rs").lines().filter(|line| line.contains("(StatusCode::"));
    let named: Vec<_> =
        paths.chain(refusals.filter_map(|line| Some(format!("`{}`", line.split('"').nth(1)?)))).collect();
    assert!(named.len() > 20);
    assert_eq!(named.iter().find(|name| !description.contains(*name)), None);
}
