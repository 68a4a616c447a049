//! Master keys and their proofs, and the JSON of fetches, tokens, uploads, reports and gateways, and sealed messages.

use tamandua_client::modules::telemetry::Profile;
use tamandua_client_core::modules::telemetry::wire::{ClientId, Fetch, Hex, Issued, RosterChange, Upload};
use tamandua_client_core::modules::telemetry::{Gateway, Order, Report};
use tamandua_credentials::Element;
use tamandua_credentials::attribute::{MasterKey, MasterSecret, Scheme};
use tamandua_ledger::modules::telemetry::{Opening, attribute};
use tamandua_primitives::codec;

use crate::world::actions::{TENANT_EPOCH, opening};
use crate::world::{LAST, Wire, World, address, keys, name};
use crate::{Case, canonical, case, json, leak, shown, stable_json};

const REPORT: &str = r#"{"event":"start","load":0.5,"ms":412}"#;

pub fn cases() -> Vec<Case> {
    let client = &mut Wire::new(World::new(), LAST).client();
    let head = client.head().unwrap();
    let profile = leak(Profile::read(client, &head, &name(), None).unwrap());
    let (master, epoch) = (leak(keys::master()), opening(TENANT_EPOCH));
    let secret = leak(master.derive(&attribute(TENANT_EPOCH)).unwrap());
    let hashed = MasterSecret::from_seed(Scheme::hashed(128).unwrap(), &[1; 32]);

    let issue = move |fetch: &Fetch| {
        let blinded = fetch.blinded.iter().map(|element| Element::from_bytes(&element.0));
        shown(secret.evaluate_blinded(&shown(blinded.collect::<Result<Vec<_>, _>>())?, &mut keys::rng()))
    };
    let order = leak(Order::new(TENANT_EPOCH, 2, [3; 32]));
    let clients = vec![ClientId::Key(address(1)), ClientId::User("dave".into())];
    let fetch =
        Fetch { client: clients.first().cloned(), signature: Some(Hex([0; 64])), ..order.request(&name()) };
    let roster = RosterChange { time_ms: 1, enrolled: true, clients, signature: Hex([0; 64]) };
    let (evaluated, proof) = issue(&fetch).unwrap();
    let evaluated = evaluated.iter().map(|element| Hex(*element.as_bytes())).collect();
    let issued =
        Issued { evaluated, proof: Hex(proof.0), key: Hex(epoch.key), key_proof: epoch.proof.clone() };
    let tokens = leak(order.finalize(&profile.name, &profile.master_key, None, &issued).unwrap());
    let upload = tokens[0].upload(&name(), [4; 16], Some([5; 16]), REPORT.into());

    let finalize = |on_chain| {
        case([json(&issued)], move |input| {
            shown(order.finalize(&profile.name, &profile.master_key, on_chain, &stable_json(input)?))
                .map(|found| assert_eq!(found, *tokens))
        })
    };
    let gateway = leak(tamandua_oblivious::Gateway::from_seed(&[6; 32]));
    let listed = Gateway { key: gateway.public_key(), relays: vec!["https://relay.example".into()] };
    let config = tamandua_oblivious::key_config(&listed.key);
    vec![
        case([json(&listed)], |input| {
            let Gateway { key, relays } = stable_json(input)?;
            relays.iter().for_each(|relay| {
                _ = tamandua_client_core::is_private_url(&Gateway::resource(relay, &name()))
            });
            shown(tamandua_oblivious::seal(&key, "/r", b"{}")).map(drop)
        }),
        // Anyone can seal anything, so the input is what lies inside.
        case([b"\0\x04POST\x05https\x01a\x02/r\0\x02{}".to_vec()], move |input| {
            assert!(gateway.open(input).is_err());
            let (sealed, _) =
                ohttp::ClientRequest::from_encoded_config(&config).unwrap().encapsulate(input).unwrap();
            gateway.open(&sealed).unwrap().0.post_to("/r").map(drop)
        }),
        finalize(None),
        finalize(Some(epoch.key)),
        case([master.public().to_bytes(), hashed.public().to_bytes()], |input| {
            shown(MasterKey::from_bytes(input)).map(|key| assert_eq!(key.to_bytes(), input))
        }),
        case([0, TENANT_EPOCH].map(|epoch| codec::encode(&opening(epoch))), move |input| {
            let opening: Opening = canonical(input)?;
            let key = opening.verify().filter(|_| opening.master_key == profile.master_key)?;
            assert_eq!(
                key,
                *master.derive(&attribute(opening.epoch)).unwrap().public(),
                "an epoch has two keys"
            );
            Some(())
        }),
        case([json(&fetch)], move |input| issue(&stable_json(input)?).map(drop)),
        case([json(&roster)], |input| stable_json::<RosterChange>(input).map(drop)),
        case([json(&upload)], move |input| {
            let found: Upload = stable_json(input)?;
            let key = shown(secret.evaluate(&found.token.input()))?;
            (found.token.is_proved(&key) && found.is_signed(&key)).then(|| assert_eq!(found, upload))
        }),
        case([REPORT], |input| {
            let report = shown(Report::parse(str::from_utf8(input).ok()?))?;
            let kept = shown(report.allowed(&profile.settings.fields))?.to_text();
            shown(Report::parse(&kept)).map(|again| assert!(again.allowed(&profile.settings.fields).is_ok()))
        }),
    ]
}
