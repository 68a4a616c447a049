//! Races, retries and crashes.

use std::sync::mpsc;
use std::thread;

use serde_json::json;
use tamandua_ledger::modules::telemetry::Tally;
use tamandua_telemetry::collector;

use crate::fixture::*;

#[test]
fn a_token_raced_against_two_collectors_is_accepted_exactly_as_often_as_its_limit() {
    let network = &Network::new();
    let token = network.tokens(5).remove(0);
    let uploads: Vec<_> = (0..20).map(|ms| upload(&token, json!({ "ms": ms }))).collect();
    let race = |first: usize| -> Vec<_> {
        thread::scope(|scope| {
            let racers = uploads
                .iter()
                .enumerate()
                .map(|(n, upload)| scope.spawn(move || network.submit((first + n) % 2, upload)));
            racers.collect::<Vec<_>>().into_iter().map(|racer| racer.join().unwrap()).collect()
        })
    };
    let answers = race(0);
    let accepted: Vec<_> = (0..20).filter(|&ms| answers[ms as usize].is_ok()).collect();
    assert_eq!(accepted.len(), REUSE as usize);
    assert!(answers.iter().all(|answer| answer.is_ok() || *answer == refused("token_spent")), "{answers:?}");
    assert_eq!(network.stored_ms(), accepted);
    assert!(
        network.paid_for(Tally::Used) <= 3 * REUSE as usize,
        "the limit, and as many refusals at each collector"
    );

    let blocks = network.blocks.lock().len();
    assert_eq!(race(1), answers, "at the other collector, each retry gets its first answer");
    assert_eq!(network.blocks.lock().len(), blocks, "and a spent token costs no more fees");
    assert_eq!((network.stored_ms(), network.epoch().unwrap().used), (accepted, REUSE.into()));
}

#[test]
fn one_upload_sent_to_both_collectors_at_once_is_stored_once() {
    let network = &Network::new();
    let upload = &upload(&network.tokens(1)[0], json!({ "ms": 7 }));
    thread::scope(|scope| {
        for collector in [0, 1].repeat(5) {
            scope.spawn(move || network.submit(collector, upload).unwrap());
        }
    });
    assert_eq!((network.stored_ms(), network.epoch().unwrap().used), (vec![7], 1));
    assert!(network.paid_for(Tally::Used) <= 2, "copies wait for the first at each collector");
}

#[test]
fn a_collector_that_died_before_its_receipt_stores_the_report_even_after_the_sweep() {
    let ((landed, has_landed), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let mut network = Network::watched(move |block| {
        if counts_in(block).iter().any(|counts| counts.tally == Tally::Used) && landed.send(()).is_ok() {
            // Until the next header is signed, nobody can prove the receipt.
            released.recv().ok();
        }
    });
    let (upload, url) = (upload(&network.tokens(1)[0], json!({ "ms": 7 })), network.collector_url(0));
    thread::scope(|scope| {
        let uploading = scope.spawn(|| post(&http(&url), &app(), "reports", &upload));
        has_landed.recv_timeout(tamandua_testing::DEADLINE).unwrap();
        network.collectors[0] = None;
        drop(release);
        assert_eq!(uploading.join().unwrap(), refused("no answer"));
    });
    assert_eq!(network.submit(1, &upload), Ok(()));
    assert_eq!(
        (network.stored_ms(), network.epoch().unwrap().used),
        (vec![], 1),
        "it is the first one's to store"
    );

    network.expire();
    wait_for("the sweep", || network.epoch().is_none().then_some(()));
    for _ in 0..2 {
        network.collectors[0] = None;
        network.collectors[0] = Some(collector::start(network.setup(COLLECTORS[0])).unwrap());
        wait_for("the journal", || (!network.stored_ms().is_empty()).then_some(()));
        network.wait_until_read();
        assert_eq!(network.stored_ms(), [7]);
    }
}
