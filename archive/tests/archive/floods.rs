//! Floods, paid and unpaid, and the honest payment that must get through each.

use std::sync::Arc;

use tamandua_ledger::modules::validators::{self, Proposal};
use tamandua_ledger::modules::{bank, kv};
use tamandua_ledger::*;
use tamandua_primitives::PublicKey;
use tamandua_protocol::{Admission, Broadcast};
use tamandua_replica::engine::{Engine, EngineError};
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::{RequestCheckTx, RequestFinalizeBlock};

use crate::bundling::{heavy, submit};
use crate::mempool::{bundle, rebundled, with_bad_signature};
use crate::network::*;

/// The code that the validator alone gives an item.
fn verdict(network: &Network, item: &[u8]) -> u32 {
    network.validator.check_tx(RequestCheckTx { tx: item.to_vec().into(), ..Default::default() }).code
}

/// Bundles of `count` transfers, each with another false signature.
fn forgeries(network: &Network, count: usize, bundles: usize) -> Vec<Vec<u8>> {
    let real = Vec::from_iter((0..count).map(|_| network.sign(50, transfer(51, 1))));
    let item = bundle(network, &real);
    let forged = |_| {
        rebundled(&item, [&real[1..], &[with_bad_signature(&network.sign(50, transfer(51, 1)))]].concat())
    };
    (0..bundles).map(forged).collect()
}

/// How many of `forgeries` the validator reads before it turns the rest away.
fn read(network: &Network, forgeries: &[Vec<u8>]) -> usize {
    let codes =
        forgeries.iter().map(|item| verdict(network, item)).take_while(|code| *code != Broadcast::BUSY);
    codes.inspect(|code| assert_eq!(*code, Rejection::Signature.code())).count()
}

/// Has the validator alone execute an empty block, which then waits for its commit.
fn execute_block(network: &Network) {
    let height = network.height().next().0 as i64;
    network.validator.finalize_block(RequestFinalizeBlock { height, ..Default::default() });
}

pub(crate) fn upgrade(network: &Arc<Network>) {
    let proposal = Proposal::Upgrade(Some(Upgrade { version: 2, height: network.height().plus(3) }));
    network.land(VALIDATOR, vec![validators::Action::Vote { set_version: 0, proposal }.into()]);
    network.pass_blocks(2);
    assert_eq!(network.validator.tip().summary.version, 2);
}

/// What the archive itself would send for a new payment.
fn own_bundle(network: &Network, payer: u8) -> Vec<u8> {
    let caught = Catcher::default();
    assert_eq!(submit(network, &[network.sign(payer, transfer(200, 5))]), [Admission::Accepted]);
    network.archive.bundle(&caught).unwrap();
    caught.0.into_inner().pop().unwrap()
}

#[test]
fn long_forgeries_that_hold_up_a_commit_are_turned_away_unread_and_short_items_still_pass() {
    let network = Network::new();
    let (forged, payment) =
        (forgeries(&network, 1000, 15), bundle(&network, &[network.sign(1, transfer(2, 5))]));
    assert_eq!(read(&network, &forged[..5]), 5);
    execute_block(&network);
    assert_eq!(read(&network, &forged[5..10]), 2);
    network.validator.commit();
    assert_eq!((read(&network, &forged[10..]), verdict(&network, &payment)), (3, 0));
}

#[test]
fn same_forgery_from_every_peer_is_checked_once() {
    let network = Network::new();
    let forged = forgeries(&network, 1, 1).remove(0);
    execute_block(&network);
    assert_eq!(read(&network, &vec![forged; 500]), 500);
}

#[test]
fn sealed_bundle_of_a_known_archive_passes_a_flood_of_its_own_size_once() {
    let network = Network::new();
    network.archive.replica().seal_with(key(250));
    assert!(Item::decode(&own_bundle(&network, 1)).is_ok(), "protocol 1 has nodes that know no seal");
    upgrade(&network);
    network.land(1, transfer(2, 5));
    assert_eq!(network.engine.pending(), 0);
    let [first, second, third] = [3, 4, 5].map(|payer| own_bundle(&network, payer));
    network.archive.replica().seal_with(key(251));
    let (unknown, unsealed) = (own_bundle(&network, 7), bundle(&network, &[network.sign(6, transfer(2, 5))]));
    let seal_bytes = 1 + 32 + 16 + 64;
    let borrowed = [&first[..seal_bytes], &second[seal_bytes..]].concat();

    let forged = forgeries(&network, 1, 50);
    execute_block(&network);
    assert!((20..50).contains(&read(&network, &forged)));
    assert_eq!([&unknown, &unsealed, &borrowed].map(|item| verdict(&network, item)), [Broadcast::BUSY; 3]);
    let verdicts = [&first, &first, &third, &second].map(|item| verdict(&network, item));
    assert_eq!(verdicts, [0, Broadcast::BUSY, 0, Broadcast::BUSY]);
}

#[test]
fn mempool_holds_three_blocks_of_heavy_strangers_and_then_a_payment_too() {
    let network = Network::new();
    let items = (10..30).flat_map(|payer| {
        let item = bundle(&network, &[heavy(&network, payer)]);
        [(); 5].map(|()| rebundled(&item, vec![heavy(&network, payer)]))
    });
    let results: Vec<_> = items.map(|item| network.engine.submit(item)).collect();
    let in_three_blocks = (3 * limits::MAX_BLOCK_WEIGHT.0 / heavy(&network, 0).weight().0) as usize;
    assert_eq!(results.iter().position(Result::is_err), Some(in_three_blocks));
    assert_eq!(results.last(), Some(&Err(EngineError::Busy)));

    let start = network.height();
    assert!(network.land(1, transfer(2, 5)).height <= start.plus(4));
}

#[test]
fn transactions_that_may_expire_before_any_proposal_get_little_room() {
    let network = Network::new();
    let fleeting = |payer| {
        let actions = vec![kv::Action::Get(name("a")).into(); 1000];
        bundle(&network, &[network.sign_altered(payer, actions, |body| body.last = body.first)])
    };
    network.engine.submit(fleeting(1)).unwrap();
    assert!(
        matches!(network.engine.submit(fleeting(2)), Err(EngineError::Refused { log, .. }) if log.contains("longer range"))
    );
    network.engine.submit(bundle(&network, &[heavy(&network, 2)])).unwrap();
}

#[test]
fn pool_that_a_few_payers_fill_still_takes_each_other_payers_payment() {
    let network = Network::new();
    let padding = (10..20).flat_map(|payer| [(); 6].map(|()| heavy(&network, payer)));
    let crumbs = (0..900).map(|_| network.sign(20, transfer(2, 1)));
    assert_eq!(submit(&network, &Vec::from_iter(padding.chain(crumbs))).last(), Some(&Admission::Busy));
    let payments = [1, 2, 2].map(|payer| network.sign(payer, transfer(3, 5)));
    assert_eq!(submit(&network, &payments), [Admission::Accepted, Admission::Accepted, Admission::Busy]);
}

#[test]
fn what_cannot_land_yet_gets_a_small_share_of_the_pool() {
    let network = Network::new();
    let early = |payer| {
        let actions = vec![kv::Action::Get(name("a")).into(); 1000];
        network.sign_altered(payer, actions, |body| body.first = body.first.plus(2))
    };
    let offers = [early(1), early(2), heavy(&network, 3)];
    assert_eq!(submit(&network, &offers), [Admission::Accepted, Admission::Busy, Admission::Accepted]);
    network.pass_blocks(2);
    assert_eq!(submit(&network, &[early(2)]), [Admission::Accepted]);
}

#[test]
fn payment_that_does_not_get_through_is_told_busy_when_it_is_offered_again_and_still_lands() {
    let network = Network::new();
    let payment = [network.sign(1, transfer(200, 5))];
    let answers = [(); 4].map(|()| {
        let answer = submit(&network, &payment).remove(0);
        network.block();
        answer == Admission::Accepted
    });
    assert_eq!(answers, [true, true, true, false]);
    network.pass_blocks(2);
    assert_eq!(network.balance(200), Some(5));
}

#[test]
fn bundle_that_validators_missed_is_made_again_after_a_few_empty_blocks() {
    let network = Network::on(genesis_with("test", 120), Default::default());
    submit(&network, &[network.sign(1, transfer(200, 5))]);
    assert!(network.archive.bundle(&*network.engine).unwrap());
    let is_made_again = |_| {
        network.engine.force_block(0, Vec::new()).unwrap();
        network.archive.bundle(&*network.engine).unwrap()
    };
    assert_eq!((1..TAU).position(is_made_again), Some(4));
}

#[test]
fn archive_refuses_what_the_next_block_cannot_hold_and_names_the_next_step() {
    let network = Network::new();
    let sweep = || network.sign(1, vec![validators::Action::Sweep(Vec::new()).into()]);
    let burn = || network.sign(2, vec![bank::Action::TransferAll { to: Address(PublicKey([0; 32])) }.into()]);
    let says = |transaction, words: &str| matches!(&submit(&network, &[transaction])[..], [Admission::Refused(reason)] if reason.contains(words));
    assert!(says(sweep(), "validator vote upgrade 2"));
    upgrade(&network);
    assert!(says(burn(), "anyone can sign") && submit(&network, &[sweep()]) == [Admission::Accepted]);
}
