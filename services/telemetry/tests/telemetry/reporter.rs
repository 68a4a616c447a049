//! The client library against real services, and against issuers that cheat.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::{thread, time::Duration};

use axum::{Json, Router, http::StatusCode, routing};
use rand::SeedableRng;
use serde_json::json;
use tamandua_client::modules::telemetry::{Credential, InvalidReport, Policy, Reporter, TelemetryError};
use tamandua_client::{Clock, SystemClock};
use tamandua_client_core::modules::telemetry::Order;
use tamandua_client_core::modules::telemetry::wire::{ClientId, Fetch, Hex, Issued, Upload};
use tamandua_credentials::Element;
use tamandua_credentials::attribute::{MasterSecret, Scheme};
use tamandua_fetch::HttpError;
use tamandua_http::{ApiError, Limits, Server};
use tamandua_ledger::modules::telemetry::{Tally, attribute};
use tamandua_telemetry::collector;

use crate::fixture::*;

fn reporter(network: &Network) -> Reporter {
    Reporter::new(&network.dir.path().join("client"), app())
}

fn stock(reporter: &Reporter) -> (usize, usize) {
    reporter.stock().map(|stock| (stock.tokens, stock.queued)).unwrap()
}

/// Starts the first collector again, as the tenant's only one.
fn restart_collector(network: &mut Network) {
    network.collectors[0] = Some(collector::start(network.setup(COLLECTORS[0])).unwrap());
    let url = network.collector_url(0);
    network.update(|settings| {
        settings.collectors.truncate(1);
        settings.collectors[0].url = url;
    });
}

#[test]
fn tokens_are_reused_only_when_none_is_fresh_and_never_past_their_limit() {
    let network = Network::new();
    let (reporter, client) = (reporter(&network), &mut network.chain.client());
    assert_eq!(reporter.fetch(client, &Credential::Key(&key(CLIENT)), 2).unwrap(), 2);
    let mut flush = |values: std::ops::Range<i64>| {
        reporter.report_all(&values.map(|ms| json!({ "ms": ms })).collect::<Vec<_>>()).unwrap();
        reporter.flush(client).unwrap()
    };
    assert_eq!((flush(0..2).accepted, network.epoch().unwrap().counters), (2, 3), "a client and two tokens");
    let flushed = flush(2..7);
    assert!(
        flushed.accepted == 4 && matches!(flushed.obstacle, Some(TelemetryError::NoTokens)),
        "{flushed:?}"
    );
    assert_eq!((stock(&reporter), network.stored_ms()), ((0, 1), (0..6).collect()));
    let unknown = reporter.report(&json!({ "email": "" }));
    assert!(matches!(unknown, Err(TelemetryError::Report(InvalidReport::UnknownField(_)))));
}

#[test]
fn a_queue_outlives_the_process_being_offline_and_its_tokens_expiry() {
    let mut network = Network::new();
    let (client, key) = (&mut network.chain.client(), key(CLIENT));
    reporter(&network).report_all(&[json!({ "ms": 1 }), json!({ "unheard": 2 })]).unwrap();
    reporter(&network).fetch(client, &Credential::Key(&key), 1).unwrap();
    network.collectors = [None, None];
    let flushed = reporter(&network).flush(client).unwrap();
    assert!(matches!(flushed.obstacle, Some(TelemetryError::Http(HttpError::Unreachable(_)))), "{flushed:?}");
    assert_eq!((flushed.discarded.len(), stock(&reporter(&network))), (1, (0, 1)));

    network.expire();
    network.update(|settings| settings.epoch_seconds = 3600);
    restart_collector(&mut network);
    wait_for("a long epoch", || {
        Some(network.profile(&app()))
            .filter(|now| now.tenant.schedule.epoch_at(now.time_ms + 60_000) == now.epoch())
    });
    reporter(&network).fetch(client, &Credential::Key(&key), 1).unwrap();
    assert_eq!(reporter(&network).flush(client).unwrap().accepted, 1);
    assert_eq!((stock(&reporter(&network)), network.stored_ms()), ((0, 0), vec![1]));
}

#[test]
fn a_report_whose_answer_was_lost_is_never_sent_under_another_token() {
    for has_expired in [false, true] {
        let ((landed, has_landed), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
        let mut network = Network::watched(move |block| {
            if counts_in(block).iter().any(|counts| counts.tally == Tally::Used) && landed.send(()).is_ok() {
                released.recv().ok();
            }
        });
        network.update(|settings| settings.collectors.truncate(1));
        let (reporter, client) = (reporter(&network), &mut network.chain.client());
        reporter.fetch(client, &Credential::Key(&key(CLIENT)), 2).unwrap();
        reporter.report(&json!({ "ms": 7 })).unwrap();
        thread::scope(|scope| {
            let flushing = scope.spawn(|| reporter.flush(client).unwrap());
            has_landed.recv_timeout(tamandua_testing::DEADLINE).unwrap();
            network.collectors[0] = None;
            drop(release);
            assert_eq!(flushing.join().unwrap().accepted, 0);
        });
        restart_collector(&mut network);
        if has_expired {
            network.expire();
        }
        let flushed = reporter.flush(client).unwrap();
        let is_abandoned = matches!(flushed.discarded[..], [TelemetryError::Abandoned]);
        assert_eq!((flushed.accepted == 0, is_abandoned, stock(&reporter).1), (has_expired, has_expired, 0));
        wait_for("the journal", || (!network.stored_ms().is_empty()).then_some(()));
        assert_eq!(network.stored_ms(), [7]);
    }
}

#[test]
fn a_fetch_whose_answer_was_lost_costs_the_quota_once() {
    let (network, is_lost) = (Network::new(), AtomicBool::new(true));
    let issuer = http(&network.issuer_url()).with_token(&network.secret(&app(), "backend.token"));
    let backend = |fetch: &Fetch| {
        let answer = post(
            &issuer,
            &app(),
            "tokens",
            &Fetch { client: Some(ClientId::User("7".into())), ..fetch.clone() },
        );
        let issued = serde_json::from_value(answer.unwrap()).unwrap();
        if is_lost.swap(false, Ordering::Relaxed) {
            Err(HttpError::NoAnswer("lost".into()))
        } else {
            Ok(issued)
        }
    };
    let fetch =
        || reporter(&network).fetch(&mut network.chain.client(), &Credential::Backend(&backend), 10).ok();
    assert_eq!((fetch(), fetch(), network.epoch().unwrap().issued), (None, Some(10), 10));
}

#[test]
fn a_client_refuses_a_key_that_is_not_derived_from_the_master_key() {
    let network = Network::new();
    let (marker, proof) = MasterSecret::from_seed(Scheme::plain(32).unwrap(), &[7; 32])
        .derive_with_proof(&attribute(1))
        .unwrap();
    let fetch_claiming = |key: [u8; 32]| {
        let cheat = |fetch: &Fetch| {
            let blinded: Vec<_> =
                fetch.blinded.iter().map(|bytes| Element::from_bytes(&bytes.0).unwrap()).collect();
            let answer =
                marker.evaluate_blinded(&blinded, &mut rand_chacha::ChaCha20Rng::seed_from_u64(0)).unwrap();
            let evaluated = answer.0.iter().map(|element| Hex(*element.as_bytes())).collect();
            Ok(Issued { evaluated, proof: Hex(answer.1.0), key: Hex(key), key_proof: proof.clone() })
        };
        reporter(&network).fetch(&mut network.chain.client(), &Credential::Backend(&cheat), 2).unwrap_err()
    };
    let own = *marker.public().as_bytes();
    assert!(matches!(fetch_claiming(own), TelemetryError::UnderivedKey(1)), "by its own check of the proof");
    network.tokens(1);
    assert!(matches!(fetch_claiming(own), TelemetryError::UnderivedKey(1)), "by the key on chain");
    assert!(matches!(fetch_claiming(network.epoch().unwrap().key), TelemetryError::UnprovedEvaluation));
    assert_eq!(stock(&reporter(&network)), (0, 0));
}

/// A clock that moves only when it is slept on.
struct Stepped(AtomicU64);

impl Clock for Stepped {
    fn now_ms(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    fn sleep(&self, duration: Duration) {
        self.0.fetch_add(duration.as_millis() as u64, Ordering::Relaxed);
    }
}

#[test]
fn ticks_prefetch_within_the_quota_and_upload_each_report_at_a_time_of_its_own() {
    let network = Network::new();
    network.update(|settings| settings.pseudonym_epochs = 24);
    let (clock, mut policy) = (Arc::new(Stepped(SystemClock.now_ms().into())), Policy::default());
    (policy.batch, policy.jitter, policy.dither) = (8, Duration::from_secs(60), Duration::from_secs(300));
    let (reporter, client) =
        (reporter(&network).with_policy(policy).with_clock(clock.clone()), &mut network.chain.client());
    let too_many = reporter.fetch(client, &Credential::Key(&key(CLIENT)), 100).unwrap_err();
    assert_eq!(too_many.refusal(), Some("over_quota"), "which must not stop the prefetch");
    let mut tick = || {
        clock.sleep(reporter.tick(client, &Credential::Key(&key(CLIENT))).unwrap());
        stock(&reporter)
    };
    assert_eq!(tick(), (0, 0), "the first fetch is only planned");
    assert_eq!((0..12).map(|_| tick()).last(), Some((8, 0)));

    reporter.report_all(&(0..6).map(|ms| json!({ "ms": ms })).collect::<Vec<_>>()).unwrap();
    clock.sleep(Duration::from_secs(600));
    assert!(matches!(tick(), (7, 5) | (8, 6)), "after a pause, one report or one read is due, and no burst");
    let stocks: Vec<_> = (0..40).map(|_| tick()).collect();
    assert_eq!(stocks.last(), Some(&(2 + 4, 0)), "the second prefetch takes what is left of the quota");
    let is_one_step =
        |pair: &[(usize, usize)]| pair[0].1 == pair[1].1 || (pair[1].0 + 1, pair[1].1 + 1) == pair[0];
    assert!(stocks.windows(2).all(is_one_step), "{stocks:?}");
    let stored = (0..2).flat_map(|collector| network.stored_as_of(collector, &network.profile(&app())));
    let pseudonyms: Vec<_> = stored.map(|report| report.pseudonym.unwrap()).collect();
    assert_eq!(pseudonyms, [pseudonyms[0]; 6]);
}

#[test]
fn settings_that_would_mark_a_client_get_neither_a_fetch_nor_an_upload() {
    let network = Network::new();
    let (client, key) = (&mut network.chain.client(), key(CLIENT));
    reporter(&network).fetch(client, &Credential::Key(&key), 1).unwrap();
    reporter(&network).report(&json!({ "ms": 412.0 })).unwrap();
    let mut refusals = |policy: Policy| {
        let reporter = reporter(&network).with_policy(policy);
        [reporter.fetch(client, &Credential::Key(&key), 1).unwrap_err(), reporter.flush(client).unwrap_err()]
    };
    let mut strict = Policy::default();
    strict.shortest_epoch = Some(Duration::from_secs(3601));
    assert!(refusals(strict).iter().all(|error| matches!(error, TelemetryError::ShortEpochs { .. })));
    network.update(|settings| settings.pseudonym_epochs = 31 * 24 + 1);
    assert!(
        refusals(Policy::default())
            .iter()
            .all(|error| matches!(error, TelemetryError::LongPseudonyms { .. }))
    );
    assert_eq!((network.epoch().unwrap().issued, stock(&reporter(&network))), (1, (1, 1)));

    network.update(|settings| settings.pseudonym_epochs -= 1);
    assert_eq!((reporter(&network).flush(client).unwrap().accepted, network.stored_ms()), (1, vec![412]));
    for ms in [412.5, 1e16] {
        assert!(matches!(reporter(&network).report(&json!({ "ms": ms })), Err(TelemetryError::Report(_))));
    }
}

#[test]
fn nothing_is_sent_over_a_network_in_the_clear() {
    let network = Network::new();
    let (reporter, client, key) = (reporter(&network), &mut network.chain.client(), key(CLIENT));
    reporter.fetch(client, &Credential::Key(&key), 1).unwrap();
    let token = network.tokens(1).remove(0);
    // This leads to the test's own services, but is not a name of loopback.
    let elsewhere = |url: &mut String| *url = url.replace("127.0.0.1", "0.0.0.0");
    network.update(|settings| {
        settings.issuers.iter_mut().chain(&mut settings.collectors).for_each(|site| elsewhere(&mut site.url))
    });
    reporter.report(&json!({ "ms": 1 })).unwrap();
    for error in
        [reporter.fetch(client, &Credential::Key(&key), 1).err(), reporter.flush(client).unwrap().obstacle]
    {
        assert!(matches!(error, Some(TelemetryError::Http(HttpError::BadUrl(_)))), "{error:?}");
    }
    assert_eq!(
        network.submit(0, &upload(&token, json!({}))),
        refused("unavailable"),
        "nor is a collector's secret"
    );
}

#[test]
fn a_backend_has_its_users_counted_without_naming_them() {
    let network = Network::new();
    let issuer = http(&network.issuer_url()).with_token(&network.secret(&app(), "backend.token"));
    let request =
        |id, epoch| Order::new(epoch, QUOTA as usize, fresh()).request(&app()).for_user(&[7; 32], id);
    let ask = |id| post(&issuer, &app(), "tokens", &request(id, 1)).map(drop);
    assert_eq!([ask("ann"), ask("ann"), ask("ben")], [Ok(()), refused("over_quota"), Ok(())]);
    // HMAC-SHA256 of 00000001 and "ann" under 32 bytes of 7, by another implementation.
    assert_eq!(
        request("ann", 1).client.unwrap().to_string(),
        "user:cf49ad01c52326625db100e7c6e90d2c77e3d7c60aec142bc126a078aa8e3410"
    );
    assert_ne!(request("ann", 1).client, request("ann", 2).client);
}

#[test]
fn a_collector_that_refuses_every_token_cannot_follow_a_report_through_them() {
    let (network, (heard, uploads)) = (Network::new(), mpsc::channel());
    let refuse = async move |Json(upload): Json<Upload>| {
        heard.send(upload).unwrap();
        ApiError::new(StatusCode::CONFLICT, "token_spent", "so it says")
    };
    let (config, routes) =
        (network.setup(COLLECTORS[0]).config.http, Router::new().route("/{*path}", routing::post(refuse)));
    let liar = Server::start(&config, network.dir.path(), Limits::default(), routes).unwrap();
    network.update(|settings| settings.collectors.iter_mut().for_each(|site| site.url = liar.url()));
    let (reporter, client) = (reporter(&network), &mut network.chain.client());
    reporter.fetch(client, &Credential::Key(&key(CLIENT)), 5).unwrap();
    reporter.report(&json!({ "ms": 1 })).unwrap();
    assert_eq!([(); 4].map(|()| reporter.flush(client).unwrap().discarded.len()), [0, 0, 1, 0]);
    let ids: std::collections::BTreeSet<_> = uploads.try_iter().map(|upload| upload.id.0).collect();
    assert_eq!((ids.len(), stock(&reporter)), (3, (2, 0)));
}
