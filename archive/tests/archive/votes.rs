//! Votes, from a wallet to the headers that it must then verify.

use std::sync::Arc;

use tamandua_client::{ClientError, Landed};
use tamandua_ledger::modules::validators::{self, Proposal};
use tamandua_ledger::*;
use tamandua_primitives::codec;
use tamandua_protocol::{Request, Response};
use tamandua_replica::{Replica, ReplicaError};

use crate::network::*;

fn member(number: u8, power: u64) -> Validator {
    Validator { consensus_key: key(number).public_key(), voter: address(number), power }
}

fn vote(set_version: u64, proposal: Proposal) -> Action {
    validators::Action::Vote { set_version, proposal }.into()
}

#[track_caller]
fn pass(network: &Arc<Network>, voter: u8, votes: Vec<Action>) -> Landed {
    let landed = network.land(voter, votes);
    assert!(validators::tally(&landed.receipt).unwrap().has_passed());
    landed
}

#[test]
fn wallet_follows_two_whole_changes_of_the_set() {
    let network = Network::new();
    let mut client = network.client();
    let first = client.head().unwrap();
    for (version, old) in (0..).zip([VALIDATOR, 1]) {
        network.engine.add_key(key(old + 1));
        pass(
            &network,
            old,
            vec![vote(version, Proposal::Replace(key(old).public_key(), member(old + 1, 5)))],
        );
        network.pass_blocks(3);
    }
    let head = client.head().unwrap();
    assert_eq!(client.rules(&head).unwrap().validators, [member(2, 5)]);
    assert_eq!(client.rules(&first).unwrap(), network.genesis.snapshot().rules);
    assert_eq!(network.balance(30), Some(START.0));
}

#[test]
fn adding_and_removing_one_key_in_one_block_does_not_halt_the_chain() {
    let network = Network::new();
    // Alone, the first validator must keep over two thirds once the second is in.
    pass(&network, VALIDATOR, vec![vote(0, Proposal::Reweigh(key(VALIDATOR).public_key(), 10))]);
    let votes = vec![vote(1, Proposal::Add(member(9, 1))), vote(2, Proposal::Remove(key(9).public_key()))];
    pass(&network, VALIDATOR, votes);
    network.pass_blocks(3);
    let rules = network.validator.rules().unwrap();
    assert_eq!((rules.set_version, rules.validators), (3, vec![member(VALIDATOR, 10)]));
    assert!(matches!(network.land(1, transfer(2, 5)).receipt.outcome, Outcome::Applied { .. }));
}

#[test]
fn wallet_lists_open_ballots_and_pays_the_voted_price() {
    let (network, dearer) = (Network::new(), Proposal::FeePrice(FeePrice(2 * FeePrice::default().0)));
    network.engine.add_key(key(1));
    pass(&network, VALIDATOR, vec![vote(0, Proposal::Add(member(1, 1)))]);
    let old_fee = network.land(5, transfer(6, 1)).receipt.fee;
    network.land(1, vec![vote(1, dearer.clone())]);
    let mut client = network.client();
    let head = client.head().unwrap();
    let rules = client.rules(&head).unwrap();
    let [ballot] = &client.ballots(&head, &rules).unwrap()[..] else { panic!("one ballot is open") };
    assert_eq!((&ballot.proposal, ballot.voters(&rules)), (&dearer, vec![&member(1, 1)]));

    pass(&network, VALIDATOR, vec![vote(1, dearer)]);
    let head = client.head().unwrap();
    assert!(client.body(&head, address(5), transfer(6, 1), [0; 16]).fee.0.abs_diff(2 * old_fee.0) <= 1);
}

#[test]
fn forged_validator_set_is_a_lie() {
    let network = Network::new();
    network.pass_blocks(1);
    let forged = codec::encode(&Rules::new(vec![member(9, 1)], FeePrice::default()).unwrap());
    let liar = network.archive_that("liar", move |network, request| match request {
        Request::Module { .. } => Ok(Response::Bytes(forged.clone())),
        request => network.ask(request),
    });
    let mut client = network.client_of(vec![liar]);
    let head = client.head().unwrap();
    assert!(matches!(client.rules(&head), Err(ClientError::Unproven(_))));
}

#[test]
fn node_without_the_voted_version_neither_executes_its_height_nor_starts_again() {
    let network = Network::new();
    let upgrade = Upgrade { version: PROTOCOL_VERSION + 1, height: network.height().plus(10) };
    pass(&network, VALIDATOR, vec![vote(0, Proposal::Upgrade(Some(upgrade)))]);
    while network.validator.check_version().is_ok() {
        network.block();
    }
    assert!(network.engine.force_block(0, Vec::new()).is_err());
    assert_eq!(network.height().next(), upgrade.height);
    let restart = Replica::open(Arc::new(network.stores[0].clone()), &network.genesis, None);
    assert!(matches!(restart, Err(ReplicaError::Upgrade(UpgradeNeeded(needed))) if needed == upgrade));
}
