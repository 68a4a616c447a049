//! What a validator lets wait, proposes, and votes for.

use tamandua_ledger::*;
use tamandua_replica::engine::{Engine, EngineError};
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::response_process_proposal::ProposalStatus;
use tendermint_proto::v0_38::abci::{RequestPrepareProposal, RequestProcessProposal};

use crate::network::*;

pub(crate) fn bundle(network: &Network, transactions: &[Transaction]) -> Vec<u8> {
    network.items_for(transactions).pop().unwrap()
}

/// `item` with other transactions, which need no other slots.
pub(crate) fn rebundled(item: &[u8], transactions: Vec<Transaction>) -> Vec<u8> {
    let (Item::Bundle(bundle), _) = Item::decode(item).unwrap() else { panic!("it is a refill") };
    Item::Bundle(Bundle { transactions, ..bundle }).encode()
}

#[track_caller]
fn assert_refused(network: &Network, item: Vec<u8>, cause: &str) {
    let result = network.engine.submit(item);
    assert!(matches!(&result, Err(EngineError::Refused { log, .. }) if log.contains(cause)), "{result:?}");
}

pub(crate) fn with_bad_signature(transaction: &Transaction) -> Transaction {
    Transaction::new(transaction.body().clone(), key(9).sign(b"something else")).unwrap()
}

#[test]
fn known_body_with_a_bad_signature_is_refused_before_and_after_the_real_one_was_checked() {
    let network = Network::new();
    let real = network.sign(1, transfer(2, 5));
    let item = bundle(&network, std::slice::from_ref(&real));
    let forged = rebundled(&item, vec![with_bad_signature(&real)]);
    assert_refused(&network, forged.clone(), "signature");
    network.engine.submit(item).unwrap();

    let block = network.engine.force_block(0, vec![forged]).unwrap();
    assert_eq!(block.results[0].code, Rejection::Signature.code());
    network.block();
    assert_eq!(network.balance(2), Some(START.0));
    network.block();
    assert_eq!(network.balance(2), Some(START.0 + 5));
}

#[test]
fn proposal_with_a_bad_bundle_is_rejected_and_never_made() {
    let network = Network::new();
    let payment = network.sign(1, transfer(2, 5));
    let good = bundle(&network, std::slice::from_ref(&payment));
    let mut bad_witness = good.clone();
    bad_witness[good.len() - 100] ^= 1;
    let verdict = |items: &[&Vec<u8>]| {
        let txs = items.iter().map(|item| item.to_vec().into()).collect();
        network.validator.process_proposal(RequestProcessProposal { txs, ..Default::default() }).status()
    };
    assert_eq!(verdict(&[&good]), ProposalStatus::Accept);
    for bad in [rebundled(&good, vec![with_bad_signature(&payment)]), bad_witness, vec![1, 2, 3]] {
        assert_eq!(verdict(&[&good, &bad]), ProposalStatus::Reject);
        let txs = vec![bad.into(), good.clone().into()];
        let proposal = network.validator.prepare_proposal(RequestPrepareProposal {
            txs,
            max_tx_bytes: 1 << 20,
            ..Default::default()
        });
        assert_eq!(proposal.txs, [&good]);
    }
    assert_eq!(network.validator.tip().summary.supply, network.genesis.summary().supply);
}

#[test]
fn proposer_counts_each_items_framing() {
    let network = Network::new();
    let item = bundle(&network, &[network.sign(1, transfer(2, 5))]);
    let proposed = |max_tx_bytes| {
        let request =
            RequestPrepareProposal { txs: vec![item.clone().into()], max_tx_bytes, ..Default::default() };
        network.validator.prepare_proposal(request).txs.len()
    };
    assert_eq!([2, 3].map(|framing| proposed(item.len() as i64 + framing)), [0, 1]);
}

#[test]
fn one_fee_cannot_back_two_bundles() {
    let network = Network::new();
    let payment = network.sign(1, transfer(2, 5));
    let item = bundle(&network, std::slice::from_ref(&payment));
    assert_refused(&network, rebundled(&item, vec![payment.clone(); 3]), "already waiting");
    network.engine.submit(item.clone()).unwrap();
    assert_refused(&network, rebundled(&item, vec![payment; 2]), "already waiting");
}

#[test]
fn balance_that_a_waiting_payment_will_spend_backs_no_other_fee() {
    let network = Network::new();
    let later = bundle(&network, &[network.sign(1, transfer(2, 5))]);
    network.engine.submit(bundle(&network, &[network.sign(1, transfer_all(2))])).unwrap();
    assert_refused(&network, later.clone(), "reserved");
    network.block();
    assert_refused(&network, later, "does not cover the fee");
}

#[test]
fn transaction_that_an_earlier_bundle_could_bring_to_life_takes_its_bundle_out() {
    let network = Network::new();
    let generous = network.sign_altered(1, transfer(1, 5), |body| body.fee = Amount::TAM);
    let item = bundle(&network, std::slice::from_ref(&generous));
    assert_refused(
        &network,
        rebundled(&item, vec![network.sign(1, transfer_all(200)), generous]),
        "lacks a slot",
    );
}

#[test]
fn witness_is_admitted_for_half_a_window() {
    let network = Network::new();
    let [timely, late] = [1, 2].map(|payer| bundle(&network, &[network.sign(payer, transfer(3, 5))]));
    network.pass_blocks(TAU / 2);
    network.engine.submit(timely).unwrap();
    network.block();
    assert_refused(&network, late, "blocks old");
}

#[test]
fn bundle_whose_transactions_landed_otherwise_is_evicted() {
    let network = Network::new();
    let (payment, other) = (network.sign(1, transfer(2, 5)), network.sign(3, transfer(2, 5)));
    let (alone, front_runner) =
        (bundle(&network, std::slice::from_ref(&payment)), bundle(&network, &[payment, other]));
    network.engine.submit(alone).unwrap();
    network.engine.force_block(0, vec![front_runner]).unwrap();
    assert_eq!(network.engine.pending(), 0);
}

#[test]
fn refills_go_first_and_highest_first_and_only_while_wanted() {
    let network = Network::new();
    let deletions: Vec<_> = (1..=5).map(|payer| network.sign(payer, transfer_all(9))).collect();
    network.engine.submit(bundle(&network, &deletions)).unwrap();
    network.block();

    let items = network.items_for(&[network.sign(7, transfer(8, 5))]);
    let bucket = |item: &Vec<u8>| {
        if let (Item::Refill(refill), _) = Item::decode(item).unwrap() { Some(refill.bucket) } else { None }
    };
    items.iter().rev().for_each(|item| network.engine.submit(item.clone()).unwrap());
    assert_eq!(network.block().items.iter().map(bucket).collect::<Vec<_>>(), [Some(13), Some(12), None]);
    assert_eq!(network.validator.tip().summary.dictionary.tail_start, 12);
    assert_refused(&network, items[0].clone(), "does not need");
}
