//! Who gets tokens.

use serde_json::json;
use tamandua_client::{Clock, SystemClock};
use tamandua_client_core::modules::telemetry::wire::{ClientId, Fetch, Hex};
use tamandua_client_core::modules::telemetry::{Order, Token};
use tamandua_credentials::voprf::Output;
use voprf::{EvaluationElement, Group, Proof, Ristretto255, VoprfClient};

use crate::fixture::*;

#[test]
fn a_stock_voprf_client_gets_tokens_that_the_collector_accepts() {
    let network = Network::new();
    let nonces: Vec<[u8; 32]> = (0..3).map(|_| fresh()).collect();
    let inputs: Vec<_> = nonces.iter().map(|nonce| [&b"app\0\0\0\0\x01"[..], nonce].concat()).collect();
    let blind =
        |input: &Vec<u8>| VoprfClient::<Ristretto255>::blind(input, &mut rand_core_06::OsRng).unwrap();
    let (states, blinded): (Vec<_>, _) =
        inputs.iter().map(blind).map(|result| (result.state, Hex(result.message.serialize().into()))).unzip();
    let fetch = network.signed(&app(), CLIENT, Fetch { epoch: 1, blinded, client: None, signature: None });
    let issued = network.ask(&app(), &fetch).unwrap();

    let evaluated: Vec<_> =
        issued.evaluated.iter().map(|bytes| EvaluationElement::deserialize(&bytes.0).unwrap()).collect();
    let on_chain = Ristretto255::deserialize_elem(&network.epoch().unwrap().key).unwrap();
    let proof = Proof::deserialize(&issued.proof.0).unwrap();
    let outputs: Vec<_> =
        VoprfClient::batch_finalize(&inputs, &states, &evaluated, &proof, on_chain).unwrap().collect();
    for ((nonce, output), ms) in nonces.iter().zip(outputs).zip(0..) {
        let token = Token::new(1, *nonce, Output::from_bytes(output.unwrap().into()));
        network.submit(0, &upload(&token, json!({ "ms": ms }))).unwrap();
    }
    assert_eq!(network.stored_ms(), [0, 1, 2]);
}

#[test]
fn a_key_must_be_enrolled_by_the_owner_and_an_old_enrolment_cannot_undo_a_revocation() {
    let (network, newcomer, now_ms) = (Network::new(), CLIENT + 1, SystemClock.now_ms());
    let change = |signer, change| {
        network.change_roster(&app(), signer, change, ClientId::Key(address(newcomer))).map(drop)
    };
    let fetch = || network.fetch(&app(), newcomer, 1).map(drop);
    assert_eq!(fetch(), refused("not_enrolled"));
    assert_eq!(change(newcomer, (now_ms, true)), refused("unauthorized"));
    assert_eq!(change(OWNER, (now_ms + 3_600_000, true)), refused("stale_change"));
    assert_eq!((change(OWNER, (now_ms, true)), fetch()), (Ok(()), Ok(())));
    assert_eq!((change(OWNER, (now_ms + 1, false)), fetch()), (Ok(()), refused("revoked")));
    assert_eq!((change(OWNER, (now_ms, true)), fetch()), (refused("stale_change"), refused("revoked")));

    let signed = network.signed(&app(), CLIENT, Order::new(1, 1, fresh()).request(&app()));
    let swapped = Fetch { blinded: Order::new(1, 1, fresh()).request(&app()).blinded, ..signed.clone() };
    for unsigned in [swapped, Fetch { signature: None, ..signed.clone() }] {
        assert_eq!(network.ask(&app(), &unsigned).map(drop), refused("unauthorized"));
    }
    for blinded in [vec![], vec![Hex([0; 32])], vec![signed.blinded[0]; 1001]] {
        let fetch = network.signed(&app(), CLIENT, Fetch { blinded, ..signed.clone() });
        assert_eq!(network.ask(&app(), &fetch).map(drop), refused("bad_request"));
    }
}

#[test]
fn a_backend_speaks_for_its_users_and_each_token_opens_one_door() {
    let network = Network::new();
    let with = |file| http(&network.issuer_url()).with_token(&network.secret(&app(), file));
    let user = |id: &str| ClientId::User(id.into());
    let fetch = |file, id, count| {
        let fetch = Fetch { client: Some(user(id)), ..Order::new(1, count, fresh()).request(&app()) };
        post(&with(file), &app(), "tokens", &fetch).map(drop)
    };
    assert_eq!(fetch("collector.token", "7", 1), refused("unauthorized"));
    assert_eq!(fetch("backend.token", "7", QUOTA as usize), Ok(()));
    assert_eq!(fetch("backend.token", "7", 1), refused("over_quota"));
    network.change_roster(&app(), OWNER, (SystemClock.now_ms(), false), user("8")).unwrap();
    assert_eq!(
        (fetch("backend.token", "8", 1), fetch("backend.token", "9", 1)),
        (refused("revoked"), Ok(()))
    );

    let guess = upload(&Token::new(1, fresh(), Output::from_bytes([0; 64])), json!({})).token;
    let redeem = |file| post(&with(file), &app(), "redemptions", &json!({ "tokens": [guess] }));
    assert_eq!(redeem("backend.token"), refused("unauthorized"));
    assert_eq!(redeem("collector.token"), Ok(json!({ "tokens": [null] })), "a collector cannot mint tokens");
}

#[test]
fn neither_service_works_for_a_stranger_who_took_the_name_first() {
    let (network, name) = (Network::new(), "taken".parse().unwrap());
    let settings = network.profile(&app()).settings;
    for number in [ISSUER, COLLECTORS[0]] {
        network.folder(number).found(&name, false, settings.clone()).unwrap();
    }
    network.send(network.folder(CLIENT).found(&name, false, settings).unwrap());
    network.wait_until_read();
    for (url, resource) in [(network.issuer_url(), "tokens"), (network.collector_url(0), "reports")] {
        let token = Token::new(1, fresh(), Output::from_bytes([0; 64]));
        assert_eq!(
            post(&http(&url), &name, resource, &token.upload(&name, fresh(), None, "{}".into())),
            refused("unknown_tenant")
        );
    }
}
