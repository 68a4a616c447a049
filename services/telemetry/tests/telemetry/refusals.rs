//! What is refused, each with its own error, and at no cost in fees.

use serde_json::json;
use tamandua_client_core::modules::telemetry::wire::{Hex, Shown, Upload};
use tamandua_client_core::modules::telemetry::{Order, Token};
use tamandua_credentials::voprf::Output;
use tamandua_ledger::modules::telemetry::Tally;

use crate::fixture::*;

#[test]
fn each_bad_upload_has_its_own_error_and_leaves_its_token_whole() {
    let (network, other) = (Network::new(), "other".parse().unwrap());
    network.create(&other);
    let (token, foreign) = (network.tokens(1).remove(0), network.fetch(&other, CLIENT, 1).unwrap().remove(0));
    let good = upload(&token, json!({ "event": "start", "ms": 1 }));
    let foreign = foreign.upload(&other, fresh(), None, "{}".into());
    let cases = [
        ("forged_token", upload(&Token::new(1, fresh(), Output::from_bytes([7; 64])), json!({}))),
        ("forged_token", Upload { token: Shown { epoch: 2, ..good.token.clone() }, ..good.clone() }),
        (
            "forged_token",
            Upload { token: Shown { tenant: app(), ..foreign.token.clone() }, ..foreign.clone() },
        ),
        ("wrong_tenant", foreign),
        ("altered_report", Upload { report: good.report.replace('1', "2"), ..good.clone() }),
        ("altered_report", Upload { id: Hex(fresh()), ..good.clone() }),
        ("altered_report", Upload { pseudonym: Some(Hex(fresh())), ..good.clone() }),
        ("unknown_field", upload(&token, json!({ "ms": 1, "email": "a@example.org" }))),
        ("wrong_type", upload(&token, json!({ "ms": 1.5 }))),
        ("malformed_report", upload(&token, json!([1]))),
        ("report_too_large", upload(&token, json!({ "event": "x".repeat(4085) }))),
    ];
    for (code, upload) in cases {
        assert_eq!(network.submit(0, &upload), refused(code));
    }
    let collector = http(&network.collector_url(0));
    assert_eq!(post(&collector, &app(), "reports", &json!({ "token": 1 })), refused("bad_request"));
    assert_eq!(post(&collector, &"absent".parse().unwrap(), "reports", &good), refused("unknown_tenant"));
    assert_eq!(network.epoch().unwrap().used, 0);

    assert_eq!(network.submit(0, &good), Ok(()));
    assert_eq!(
        network.submit(0, &token.upload(&app(), fresh(), None, format!("{:4096}", r#"{"ms":2}"#))),
        Ok(())
    );
    assert_eq!(network.stored_ms(), [1, 2]);
}

#[test]
fn an_expired_epoch_is_refused_and_swept_until_the_dictionary_is_as_it_was() {
    let network = Network::new();
    let before = network.dictionary_size();
    let tokens = network.tokens(3);
    for (collector, token) in tokens[..2].iter().enumerate() {
        network.submit(collector, &upload(token, json!({ "ms": collector }))).unwrap();
    }
    assert_eq!(network.dictionary_size(), before + 4, "an epoch, a client and two tokens");

    network.expire();
    assert_eq!(network.submit(0, &upload(&tokens[2], json!({}))), refused("expired_epoch"));
    assert_eq!(network.fetch(&app(), CLIENT, 1), refused("expired_epoch"));
    wait_for("the sweep", || network.epoch().is_none().then_some(()));
    assert_eq!((network.dictionary_size(), network.stored_ms()), (before, vec![0, 1]));
}

#[test]
fn a_client_gets_its_quota_and_no_more() {
    let network = Network::new();
    let first = network.signed(&app(), CLIENT, Order::new(1, 10, fresh()).request(&app()));
    let evaluated = network.ask(&app(), &first).unwrap().evaluated;
    for count in (3..8).rev() {
        assert_eq!(network.fetch(&app(), CLIENT, count), refused("over_quota"));
    }
    assert_eq!(network.tokens(2).len(), 2);
    assert_eq!(network.fetch(&app(), CLIENT, 1), refused("over_quota"));
    assert_eq!(network.ask(&app(), &first).unwrap().evaluated, evaluated, "a retry is no new fetch");
    let early = network.signed(&app(), CLIENT, Order::new(2, 1, fresh()).request(&app()));
    assert_eq!(network.ask(&app(), &early).map(drop), refused("future_epoch"));
    assert_eq!(network.paid_for(Tally::Issued), 4, "two fetches, and the first refusal after each");
    assert_eq!(network.epoch().unwrap().issued, u64::from(QUOTA));
}
