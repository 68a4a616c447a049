//! A wallet catches a lying archive, names it, and goes on with the other.

use std::fmt::Debug;
use std::sync::Arc;

use tamandua_client::light::LightBlock;
use tamandua_client::{Client, ClientError, TxStatus};
use tamandua_dictionary::Witness;
use tamandua_ledger::modules::bank;
use tamandua_ledger::*;
use tamandua_primitives::codec;
use tamandua_protocol::light::Validators;
use tamandua_protocol::{Admission, Reply, Request, Response};

use crate::network::*;

/// `question` has no answer from the liar alone, and the honest one when there are both.
#[track_caller]
fn assert_caught<T: PartialEq + Debug>(
    network: &Arc<Network>,
    lie: impl Fn(&Network, Request) -> Reply + Send + Sync + 'static,
    question: impl Fn(&mut Client) -> Result<T, ClientError>,
) {
    let liar = network.archive_that("liar", lie);
    let alone = question(&mut network.client_of(vec![liar.clone()]));
    assert!(matches!(alone, Err(ClientError::Unproven(_))), "{alone:?}");

    let mut both = network.client_of(vec![liar, network.honest()]);
    assert_eq!(question(&mut both).unwrap(), question(&mut network.client()).unwrap());
    assert_eq!(both.liars().iter().map(|complaint| &complaint.name).collect::<Vec<_>>(), ["liar"]);
}

fn balance(client: &mut Client) -> Result<Option<Amount>, ClientError> {
    let head = client.head()?;
    Ok(client.balance(&head, head.height(), &address(1))?.value)
}

/// A network on which a payment landed, and whose range is over.
fn with_old_payment() -> (Arc<Network>, Transaction) {
    let network = Network::new();
    let payment = network.sign(1, transfer(2, 5));
    deliver(&mut network.client(), std::slice::from_ref(&payment));
    network.pass_blocks(TAU);
    (network, payment)
}

fn status(payment: &Transaction) -> impl Fn(&mut Client) -> Result<TxStatus, ClientError> {
    move |client| client.head().and_then(|head| client.status(&head, payment))
}

#[test]
fn forged_value_is_caught() {
    let forge = |network: &Network, request| match network.ask(request) {
        Ok(Response::Read(summary, mut proof)) => {
            let mut slots = proof.witness.slots().to_vec();
            Arc::make_mut(&mut slots[0].slot).value = 1.into();
            proof.witness =
                Witness::new(proof.witness.height(), slots, proof.witness.proof().clone()).unwrap();
            Ok(Response::Read(summary, proof))
        }
        other => other,
    };
    assert_caught(&Network::new(), forge, balance);
}

#[test]
fn true_proof_of_an_old_value_or_of_another_key_is_caught() {
    let (network, _) = with_old_payment();
    let old = |network: &Network, request| match request {
        Request::Value { head, key, .. } => network.ask(Request::Value { head, height: Height(0), key }),
        other => network.ask(other),
    };
    assert_caught(&network, old, balance);
    let other_key = |network: &Network, request| match request {
        Request::Value { head, height, .. } => {
            network.ask(Request::Value { head, height, key: bank::account_key(&address(2)) })
        }
        other => network.ask(other),
    };
    assert_caught(&network, other_key, balance);
}

#[test]
fn listing_that_is_cut_short_is_caught() {
    let network = Network::new();
    network.land(1, vec![put("a", "1"), put("b", "2"), put("c", "3")]);
    let cut = |network: &Network, request| match request {
        Request::Listing { head, height, prefix, start, .. } => {
            network.ask(Request::Listing { head, height, prefix, start, limit: 2 })
        }
        other => network.ask(other),
    };
    let prefix = modules::kv::entry_key(&address(1), &name(""));
    assert_caught(&network, cut, |client| {
        client.head().and_then(|head| client.list(&head, head.height(), &prefix, 9))
    });
}

#[test]
fn altered_receipt_is_caught() {
    let (network, payment) = with_old_payment();
    let alter = |network: &Network, request| match network.ask(request) {
        Ok(Response::Receipts(mut blocks)) => {
            let mut bytes = codec::encode(&blocks[0].1[0]);
            // The fee follows the id and the signer.
            bytes[64] ^= 1;
            blocks[0].1[0] = codec::decode(&bytes, bytes.len()).unwrap();
            Ok(Response::Receipts(blocks))
        }
        other => other,
    };
    assert_caught(&network, alter, status(&payment));
}

#[test]
fn another_transactions_receipt_is_caught() {
    let (network, landed) = with_old_payment();
    let (unsent, id) = (network.sign(1, transfer(2, 5)), landed.id());
    let swap = move |network: &Network, request| match request {
        Request::Receipts { head, .. } => network.ask(Request::Receipts { head, ids: vec![id] }),
        other => network.ask(other),
    };
    assert_caught(&network, swap, status(&unsent));
}

#[test]
fn false_expiry_is_caught() {
    let (network, payment) = with_old_payment();
    // True absences of another id: at every height, or leaving out or repeating the one that matters.
    type Absences = Vec<(SummaryProof, AbsenceProof)>;
    let tricks: [fn(&mut Absences); 3] =
        [|_| (), |blocks| drop(blocks.remove(0)), |blocks| blocks[0] = blocks[1].clone()];
    for trick in tricks {
        let deny = move |network: &Network, request| match request {
            Request::Fate { head, first, last, .. } => {
                let reply = network.ask(Request::Fate { head, id: TxId(Default::default()), first, last });
                let Ok(Response::Absent(mut blocks)) = reply else { panic!("{reply:?}") };
                trick(&mut blocks);
                Ok(Response::Absent(blocks))
            }
            other => network.ask(other),
        };
        assert_caught(&network, deny, status(&payment));
    }
}

#[test]
fn rehearsal_with_the_same_name_and_keys_leaves_the_trust_alone() {
    let real = Network::new();
    let rehearsal = Network::on(genesis_with(&real.genesis.chain().id, TAU + 1), Default::default());
    real.pass_blocks(2);
    rehearsal.pass_blocks(9);
    let mut client =
        real.client_of(vec![real.archive_that("rehearsal", move |_, request| rehearsal.ask(request))]);
    assert!(client.head().is_err());
    assert_eq!(client.trust().height(), 0);
}

#[test]
fn forged_header_is_caught() {
    let forge = |network: &Network, request| match network.ask(request) {
        Ok(Response::Head(block, summary)) => {
            let mut signed = block.signed_header().clone();
            signed.header.app_hash = vec![7; 32].try_into().unwrap();
            let validators = Validators::new(&block.validators().members()).unwrap();
            Ok(Response::Head(LightBlock::new(signed, validators.clone(), validators).unwrap(), summary))
        }
        other => other,
    };
    assert_caught(&Network::new(), forge, balance);
}

#[test]
fn archive_that_swallows_a_payment_and_hides_receipts_only_delays_it() {
    let network = Network::new();
    let stall = network.archive_that("stalling", |network, request| match request {
        Request::Submit { transactions } => {
            Ok(Response::Submitted(vec![Admission::Accepted; transactions.len()]))
        }
        Request::Receipts { .. } => Ok(Response::Receipts(Vec::new())),
        other => network.ask(other),
    });
    let statuses =
        deliver(&mut network.client_of(vec![stall, network.honest()]), &[network.sign(1, transfer(200, 5))]);
    assert_eq!((statuses[0].name(), network.balance(200)), ("committed", Some(5)));
}
