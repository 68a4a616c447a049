//! 200 clients, against an issuer, a collector and archives that pool all they see.

mod attacks;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::{path::Path, rc::Rc, time::Duration};

use futures_util::FutureExt;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha20Rng;
use serde_json::{Value, json};
use tamandua_client_core::Client;
use tamandua_client_core::modules::telemetry::wire::{Fetch, Issued};
use tamandua_client_core::modules::telemetry::{Credential, Policy, Reporter, Route, TelemetryError};
use tamandua_error::HttpError;
use tamandua_primitives::SigningKey;

use self::attacks::Score;
use self::world::{GATEWAY_SEED, RELAY, Simulated, World};
use crate::fixture::*;

const CLIENTS: usize = 200;
const MINUTE: u64 = 60_000;

struct Crowd {
    world: Rc<World>,
    client: Client<Simulated>,
    reporters: Vec<Reporter<Simulated>>,
    /// Each report's time and sender. Its `ms` is its place here.
    events: Vec<(u64, usize)>,
    /// How many tokens a client fetches at a time, and how long its reports are, are then its own habits.
    has_habits: bool,
    network: Network,
}

fn now<T>(call: impl Future<Output = T>) -> T {
    call.now_or_never().expect("this world never waits")
}

type NoBackend = fn(&Fetch) -> std::future::Ready<Result<Issued, HttpError>>;

fn credential(key: &SigningKey) -> Credential<'_, NoBackend> {
    Credential::Key(key)
}

impl Crowd {
    fn new(epoch_seconds: u32, change: impl FnOnce(&mut Policy)) -> Self {
        let (mut network, mut policy) = (Network::new(), Policy::default());
        (network.issuer, network.collectors) = (None, [None, None]);
        network.update(|settings| {
            (settings.quota, settings.epoch_seconds) = (1000, epoch_seconds);
            settings.issuers[0].url = "https://issuer.example".into();
            settings.collectors.iter_mut().for_each(|site| site.url = "https://collector.example".into());
        });
        network
            .list_relays(&[RELAY], Some(tamandua_oblivious::Gateway::from_seed(&GATEWAY_SEED).public_key()));
        change(&mut policy);
        let (world, host, client) = World::new(&network);
        let reporter = |number: usize| {
            Reporter::new(host.clone(), Path::new(&number.to_string()), app()).with_policy(policy.clone())
        };
        Self {
            world,
            client,
            reporters: (0..CLIENTS).map(reporter).collect(),
            events: Vec::new(),
            has_habits: false,
            network,
        }
    }

    /// Gives each client so many events in those minutes. One in ten has eight times as many, and so needs more tokens.
    fn plan(mut self, each: usize, minutes: std::ops::Range<u64>) -> Self {
        let mut rng = ChaCha20Rng::seed_from_u64(1);
        let senders =
            (0..CLIENTS).flat_map(|client| vec![client; if client % 10 == 0 { 8 * each } else { each }]);
        self.events = senders
            .map(|client| (rng.random_range(minutes.start * MINUTE..minutes.end * MINUTE), client))
            .collect();
        self.events.sort_unstable();
        self
    }

    fn act(&self, (time_ms, client): (u64, usize)) {
        self.world.now_ms.set(time_ms);
        self.world.acting.set(client);
    }

    fn queue(&self, event: usize) {
        let length = if self.has_habits { 50 * (self.events[event].1 % 8) } else { event * 7 % 40 };
        let report = json!({ "ms": event, "event": "x".repeat(length) });
        now(self.reporters[self.events[event].1].report_all(&[report])).unwrap();
    }

    /// Every client runs as an app should, up to that minute.
    fn tick_until(&mut self, minute: u64) {
        let (start_ms, key) = (self.world.now_ms.get(), key(CLIENT));
        let events =
            self.events.iter().enumerate().map(|(place, &(time_ms, client))| (time_ms, client, Some(place)));
        let mut agenda =
            BTreeSet::from_iter((0..CLIENTS).map(|client| (start_ms, client, None)).chain(events));
        while let Some((time_ms, client, event)) = agenda.pop_first().filter(|next| next.0 < minute * MINUTE)
        {
            self.act((time_ms, client));
            match event {
                Some(event) => self.queue(event),
                None => {
                    let wait = now(self.reporters[client].tick(&mut self.client, &credential(&key))).unwrap();
                    agenda.insert((time_ms + wait.as_millis() as u64, client, None));
                }
            }
        }
    }

    /// Every client gets a token and uploads at the moment of each event.
    fn send_at_once(&mut self) -> Result<(), TelemetryError> {
        for (event, &(time_ms, client)) in self.events.iter().enumerate() {
            self.act((time_ms, client));
            self.queue(event);
            let count = if self.has_habits { 1 + client % 8 } else { 1 };
            now(self.reporters[client].fetch(&mut self.client, &credential(&key(CLIENT)), count))?;
            now(self.reporters[client].flush(&mut self.client))?;
        }
        Ok(())
    }

    fn all_read_and_the_archives_go(&mut self) {
        self.reporters.iter().for_each(|reporter| drop(now(reporter.refresh(&mut self.client)).unwrap()));
        self.world.has_archives.set(false);
    }

    fn scores(&self) -> BTreeMap<&'static str, Score> {
        let pooled = self.world.pooled.borrow();
        assert_eq!(pooled.uploads.len(), self.events.len(), "every report must arrive");
        let sender = |text: &str| {
            self.events[serde_json::from_str::<Value>(text).unwrap()["ms"].as_u64().unwrap() as usize].1
        };
        let scores = attacks::scores(&pooled, sender);
        println!("{} reports: {scores:.1?}", self.events.len());
        scores
    }

    fn assert_matched_by(&self, attacks: &[&str]) {
        let scores = self.scores();
        assert!(
            attacks.iter().all(|attack| scores[attack].hits > 0.9 * self.events.len() as f64),
            "{scores:?}"
        );
    }
}

#[test]
fn all_that_is_pooled_matches_reports_to_clients_no_better_than_chance() {
    let mut crowd = Crowd::new(3600, |_| ()).plan(4, 15..30);
    crowd.tick_until(42);
    assert!(crowd.world.pooled.borrow().fetches.len() > CLIENTS, "some must have run low");
    assert!(crowd.scores().values().all(Score::is_chance));
}

#[test]
fn with_no_relay_addresses_match_them() {
    let mut crowd =
        Crowd::new(3600, |policy| (policy.route, policy.batch) = (Route::Direct, 8)).plan(1, 12..13);
    crowd.tick_until(30);
    crowd.assert_matched_by(&["address"]);
}

#[test]
fn with_no_random_times_reads_and_fetches_match_them() {
    let mut crowd = Crowd::new(3600, |_| ()).plan(1, 0..15);
    crowd.send_at_once().unwrap();
    crowd.assert_matched_by(&["read before", "read after", "fetch before", "fetch after"]);
}

#[test]
fn with_batches_of_their_own_sizes_help_to_match_them() {
    let mut crowd = Crowd { has_habits: true, ..Crowd::new(3600, |_| ()).plan(2, 1..15) };
    crowd.all_read_and_the_archives_go();
    crowd.send_at_once().unwrap();
    assert!(!crowd.scores()["size"].is_chance());
}

#[test]
fn with_no_limit_on_settings_short_epochs_match_them() {
    assert!(matches!(
        Crowd::new(10, |_| ()).plan(1, 1..2).send_at_once(),
        Err(TelemetryError::ShortEpochs { .. })
    ));
    let mut crowd = Crowd::new(10, |policy| policy.shortest_epoch = Some(Duration::ZERO)).plan(1, 1..1000);
    crowd.all_read_and_the_archives_go();
    crowd.send_at_once().unwrap();
    crowd.assert_matched_by(&["epoch"]);
}

#[test]
fn renewals_are_spread_over_half_an_epoch() {
    let mut crowd = Crowd::new(1200, |policy| policy.batch = 4);
    crowd.all_read_and_the_archives_go();
    crowd.tick_until(32);
    let mut by_minute = BTreeMap::<_, usize>::new();
    for fetch in crowd.world.pooled.borrow().fetches.iter().filter(|fetch| fetch.epoch == 2) {
        *by_minute.entry(fetch.time_ms / MINUTE).or_default() += 1;
    }
    assert_eq!(by_minute.values().sum::<usize>(), CLIENTS);
    assert!(by_minute.len() >= 10 && by_minute.values().all(|count| *count < CLIENTS / 5), "{by_minute:?}");
}

#[test]
fn a_tenant_that_gives_each_read_another_gateway_gets_no_upload() {
    let mut crowd = Crowd::new(3600, |_| ());
    let (reporter, key) = (&crowd.reporters[0], key(CLIENT));
    now(reporter.report_all(&[json!({ "ms": 0 })])).unwrap();
    let honest = tamandua_oblivious::Gateway::from_seed(&GATEWAY_SEED).public_key();
    for minute in 0..90 {
        let reads = crowd.world.pooled.borrow().reads.len();
        crowd.world.now_ms.set(minute * MINUTE);
        now(reporter.tick(&mut crowd.client, &credential(&key))).unwrap();
        if minute < 45 && crowd.world.pooled.borrow().reads.len() > reads {
            crowd.network.list_relays(&[&format!("{RELAY}/{minute}")], Some(honest));
        }
        assert!(minute >= 45 || crowd.world.pooled.borrow().uploads.is_empty());
    }
    assert_eq!(crowd.world.pooled.borrow().uploads.len(), 1, "it goes once the gateway stays");
}

#[test]
fn uploads_stop_while_archives_keep_a_client_from_the_chain_and_outlast_a_clock_that_was_ahead() {
    let mut crowd = Crowd::new(86_400, |_| ());
    let (reporter, key, world) = (&crowd.reporters[0], key(CLIENT), &crowd.world);
    let mut uploads_after = |minutes: std::ops::Range<u64>| {
        for minute in minutes {
            world.now_ms.set(minute * MINUTE);
            now(reporter.tick(&mut crowd.client, &credential(&key))).unwrap();
        }
        world.pooled.borrow().uploads.len()
    };
    world.now_ms.set(500_000 * MINUTE);
    now(reporter.report_all(&[json!({ "ms": 0 })])).unwrap();
    assert_eq!(uploads_after(0..60), 1);
    world.has_archives.set(false);
    uploads_after(60..190);
    now(reporter.report_all(&[json!({ "ms": 1 })])).unwrap();
    assert_eq!(uploads_after(190..230), 1);
    world.has_archives.set(true);
    assert_eq!(uploads_after(230..330), 2);
}
