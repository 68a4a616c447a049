//! What an archive takes from wallets, and how it packs it.

use tamandua_ledger::modules::kv;
use tamandua_ledger::*;
use tamandua_protocol::{Admission, Request, Response};
use tamandua_replica::engine::Engine;

use crate::network::*;

pub(crate) fn submit(network: &Network, transactions: &[Transaction]) -> Vec<Admission> {
    match network.ask(Request::Submit { transactions: transactions.to_vec() }) {
        Ok(Response::Submitted(admissions)) => admissions,
        other => panic!("{other:?}"),
    }
}

pub(crate) fn heavy(network: &Network, payer: u8) -> Transaction {
    network.sign(payer, vec![kv::Action::Get(name("a")).into(); 1000])
}

#[test]
fn transaction_that_cannot_land_is_refused_with_the_cause() {
    let network = Network::new();
    let foreign = Network::on(genesis("other"), Default::default()).sign(1, transfer(2, 5));
    let cases = [
        (foreign, "signature"),
        (network.sign(200, transfer(2, 5)), "does not cover the fee"),
        (network.sign_altered(1, transfer(2, 5), |body| body.fee.0 -= 1), "fee is below"),
        (network.sign_altered(1, transfer(2, 5), |body| body.first = body.last), "not valid before"),
        (
            network.sign_altered(1, transfer(2, 5), |body| (body.first, body.last) = (Height(1), Height(1))),
            "only until",
        ),
    ];
    for (transaction, cause) in cases {
        let admissions = submit(&network, &[transaction]);
        assert!(
            matches!(&admissions[..], [Admission::Refused(reason)] if reason.contains(cause)),
            "{admissions:?}"
        );
    }
}

#[test]
fn one_payer_gets_only_its_share_of_the_pool() {
    let network = Network::new();
    let flood: Vec<_> = (0..9).map(|_| heavy(&network, 1)).collect();
    assert_eq!(submit(&network, &flood), [vec![Admission::Accepted; 6], vec![Admission::Busy; 3]].concat());
    assert_eq!(submit(&network, &[heavy(&network, 2)]), [Admission::Accepted]);
    assert!(deliver(&mut network.client(), &flood).iter().all(|status| status.name() == "committed"));
}

#[test]
fn full_pool_says_busy_without_checking_signatures() {
    let network = Network::new();
    let forged =
        [Transaction::new(heavy(&network, 59).body().clone(), key(9).sign(b"something else")).unwrap()];
    assert!(matches!(submit(&network, &forged)[..], [Admission::Refused(_)]));
    let flood = (0..50).map(|payer| heavy(&network, payer)).collect::<Vec<_>>();
    assert_eq!(submit(&network, &flood).last(), Some(&Admission::Busy));
    assert_eq!(submit(&network, &forged), [Admission::Busy]);
    assert_eq!(submit(&network, &flood[..1]), [Admission::Accepted]);
}

#[test]
fn pool_takes_more_than_a_block_only_while_it_gets_that_much_landed() {
    let network = Network::new();
    let accepted = || {
        let admissions = submit(&network, &Vec::from_iter((0..55).map(|payer| heavy(&network, payer))));
        admissions.iter().filter(|admission| **admission == Admission::Accepted).count()
    };
    let in_a_block = (limits::MAX_BLOCK_WEIGHT.0 / heavy(&network, 0).weight().0) as usize;
    assert_eq!(accepted(), in_a_block);
    network.pass_blocks(2);
    assert!(accepted() > in_a_block * 3 / 2);
    // With no bundling, all of those expire.
    (0..5 * TAU).for_each(|_| drop(network.block()));
    assert!(accepted() <= in_a_block + 1);
}

#[test]
fn money_that_is_about_to_leave_holds_no_place_in_the_pool() {
    let network = Network::new();
    let transactions = [network.sign(1, transfer_all(2)), network.sign(1, transfer(2, 5))];
    assert_eq!(submit(&network, &transactions), [Admission::Accepted, Admission::Busy]);
}

#[test]
fn heavy_transaction_goes_alone() {
    let network = Network::new();
    let light = |payer| network.sign(payer, transfer(9, 5));
    let items = network.items_for(&[light(1), light(2), heavy(&network, 3), light(4)]);
    let sizes: Vec<_> = items.iter().map(|item| Item::decode(item).unwrap().0.transactions().len()).collect();
    assert_eq!(sizes, [2, 1, 1]);
}

#[test]
fn lost_bundle_is_made_again_but_a_waiting_one_is_not() {
    let network = Network::new();
    submit(&network, &[network.sign(1, transfer(200, 5))]);
    let lost = Catcher::default();
    assert!(network.archive.bundle(&lost).unwrap());
    network.block();
    assert!(network.archive.bundle(&*network.engine).unwrap());
    network.engine.force_block(0, Vec::new()).unwrap();
    assert!(!network.archive.bundle(&*network.engine).unwrap());
    network.pass_blocks(2);
    assert_eq!((lost.0.lock().len(), network.balance(200)), (1, Some(5)));
}

#[test]
fn bundle_that_waits_here_but_reached_no_proposer_is_made_again_long_before_it_expires() {
    let network = Network::new();
    submit(&network, &[network.sign(1, transfer(200, 5))]);
    assert!(network.archive.bundle(&*network.engine).unwrap());
    let is_made_again = |_| {
        network.engine.force_block(0, Vec::new()).unwrap();
        network.archive.bundle(&*network.engine).unwrap()
    };
    assert_eq!((1..TAU).position(is_made_again), Some(TAU as usize / 4 + 1));
    network.pass_blocks(2);
    assert_eq!(network.balance(200), Some(5));
}

#[test]
fn payer_that_spoils_every_bundle_it_is_in_holds_up_the_others_only_once() {
    let network = Network::new();
    let padding: Vec<_> = (0..3).map(|_| network.sign(2, transfer(3, 5))).collect();
    submit(&network, &[vec![network.sign(1, transfer(200, 5))], padding].concat());
    let blocks = [(); 2].map(|()| {
        let (on_its_way, rival) = (Catcher::default(), network.sign(2, transfer_all(2)));
        network.archive.bundle(&on_its_way).unwrap();
        for item in [network.items_for(&[rival]), on_its_way.0.into_inner()].concat() {
            network.engine.submit(item).ok();
        }
        let items = network.block().items.len();
        network.block();
        items
    });
    assert_eq!((blocks, network.balance(200)), ([1, 2], Some(5)));
}

#[test]
fn bundle_has_the_slots_of_its_own_height_whatever_was_written_since_admission() {
    let mut funded = Vec::from_iter(0..FUNDED);
    funded.sort_by_key(|number| address(*number));
    let neighbours = |pair: &[u8]| {
        let between =
            (FUNDED..=255).find(|new| (address(pair[0])..address(pair[1])).contains(&address(*new)))?;
        Some((pair[0], between, pair[1]))
    };
    let (before, between, payer) = funded[1..].windows(2).find_map(neighbours).unwrap();
    let other = funded[0];
    let meanwhile = [
        (other, transfer(other, 1)),
        (other, transfer(payer, 1)),
        (other, transfer(before, 1)),
        (other, transfer(between, 1)),
        (before, transfer_all(other)),
    ];
    for (case, (signer, actions)) in meanwhile.into_iter().enumerate() {
        let (network, caught) = (Network::new(), Catcher::default());
        let payment = [network.sign(payer, transfer_all(other))];
        assert_eq!(submit(&network, &payment), [Admission::Accepted]);
        network.engine.force_block(0, network.items_for(&[network.sign(signer, actions)])).unwrap();
        network.archive.bundle(&caught).unwrap();
        assert_eq!(caught.0.into_inner(), network.items_for(&payment), "case {case}");
        network.pass_blocks(3);
        assert_eq!(network.balance(payer), None, "case {case}");
    }
}
