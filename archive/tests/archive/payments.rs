//! From a wallet's signature to its verified receipt.

use std::ops::Bound;

use tamandua_client::{ClientError, TxStatus};
use tamandua_ledger::modules::kv;
use tamandua_ledger::*;
use tamandua_store::{Direction, Step, Store};

use crate::network::*;

#[test]
fn wallet_proves_a_new_balance_an_old_one_and_an_absence() {
    let network = Network::new();
    let landed = network.land(1, transfer(200, 500));
    let mut client = network.client();
    let head = client.head().unwrap();
    let mut balance =
        |number, height| client.balance(&head, height, &address(number)).map(|proven| proven.value);
    assert_eq!(balance(200, landed.height), Ok(Some(Amount(500))));
    assert_eq!(balance(200, landed.height.minus(1)), Ok(None));
    assert_eq!(balance(1, Height(0)), Ok(Some(START)));
    assert_eq!(balance(1, head.height()), Ok(Some(Amount(START.0 - 500 - landed.receipt.fee.0))));
    assert!(matches!(balance(1, head.height().next()), Err(ClientError::FutureHeight { .. })));
}

/// The accounts whose address is anywhere in the validator's store, in a key or a value.
fn accounts_in_store(network: &Network) -> Vec<Address> {
    let mut bytes = Vec::new();
    let mut visit = |key: &[u8], value: &[u8]| {
        bytes.extend([key, value].concat());
        Step::Next
    };
    network.stores[0].scan((Bound::Unbounded, Bound::Unbounded), Direction::Forward, &mut visit).unwrap();
    let is_stored = |address: &Address| bytes.windows(32).any(|window| window == address.0.0);
    // The validator's own address is in the validator set.
    accounts()
        .into_iter()
        .map(|(address, _)| address)
        .filter(|a| *a != address(VALIDATOR))
        .filter(is_stored)
        .collect()
}

#[test]
fn validator_pays_between_accounts_that_its_store_lacks_and_then_forgets_them() {
    let network = Network::new();
    // 61 slots: the tail has the buckets that start at 56 and at 60.
    let tail: Vec<_> =
        accounts()[55..].iter().map(|(address, _)| *address).filter(|a| *a != address(VALIDATOR)).collect();
    assert_eq!(accounts_in_store(&network), tail);
    let outside: Vec<u8> = (1..FUNDED).filter(|&number| !tail.contains(&address(number))).collect();
    let (payer, payee) = (outside[0], outside[1]);

    assert!(matches!(network.land(payer, transfer(payee, 7)).receipt.outcome, Outcome::Applied { .. }));
    assert!(accounts_in_store(&network).contains(&address(payee)), "it is in the window");
    network.pass_blocks(TAU);
    assert_eq!(accounts_in_store(&network), tail);
    assert_eq!(network.balance(payee), Some(START.0 + 7));
}

#[test]
fn archive_refills_the_tail_unasked_so_that_most_accounts_can_be_deleted() {
    let network = Network::new();
    for payers in (1..49).collect::<Vec<u8>>().chunks(4) {
        let transactions: Vec<_> =
            payers.iter().map(|&payer| network.sign(payer, transfer_all(59))).collect();
        assert!(
            deliver(&mut network.client(), &transactions).iter().all(|status| status.name() == "committed")
        );
    }
    assert_eq!((1..49).filter_map(|payer| network.balance(payer)).count(), 0);
    assert_eq!(network.validator.tip().summary.dictionary.size, 13);
}

#[test]
fn listing_is_complete_across_pages() {
    let network = Network::new();
    let keys: Vec<_> = (0..1100).map(|number| format!("doc/{number:04}")).collect();
    for keys in keys.chunks(399) {
        network.land(1, keys.iter().map(|key| put(key, "x")).collect());
    }
    network.land(1, vec![put("doc", "before"), put("doc0", "after")]);
    let (mut client, prefix) = (network.client(), kv::entry_key(&address(1), &name("doc/")));
    let head = client.head().unwrap();
    let listed = client.list(&head, head.height(), &prefix, 2000).unwrap();
    assert!(listed.iter().map(|(key, _)| kv::name_of(key)).eq(keys.iter().map(String::as_bytes)));
    assert_eq!(client.list(&head, head.height(), &prefix, 1099), Err(ClientError::TooManyEntries(1099)));
}

#[test]
fn payment_that_cannot_land_is_proved_expired_only_after_its_range() {
    let network = Network::new();
    let (unfunded, mut client) = (network.sign(200, transfer(1, 5)), network.client());
    while network.height() <= unfunded.body().last {
        let head = client.head().unwrap();
        assert_eq!(client.status(&head, &unfunded), Ok(TxStatus::Pending));
        network.block();
    }
    assert_eq!(deliver(&mut client, &[unfunded]), [TxStatus::Expired]);
}
