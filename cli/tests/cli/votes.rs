//! Voting while one voter floods the chain with proposals.

use tamandua_client::Wallet;
use tamandua_ledger::modules::validators::{Action, Proposal};
use tamandua_ledger::{Address, FeePrice};
use tamandua_testnet::test_key;

use crate::harness::*;

#[test]
fn more_ballots_than_can_be_listed_stop_no_vote() {
    let testnet = Testnet::up("--validators 2 --archives 1 --accounts 0 --tau 600");
    let (dir, flooder) = (Wallet::dir(testnet.path()), test_key("validator0"));
    Wallet::keystore(&dir).add("honest", &test_key("validator1"), None).unwrap();
    let mut wallet = Wallet::open(&dir).unwrap();
    let head = wallet.head().unwrap();
    let set_version = wallet.client().rules(&head).unwrap().set_version;
    let vote = |price| Action::Vote { set_version, proposal: Proposal::FeePrice(FeePrice(price)) }.into();
    let votes: Vec<_> = (1000..11_001).map(vote).collect();
    let flood: Vec<_> =
        votes.chunks(399).map(|votes| wallet.sign(&flooder, votes.to_vec()).unwrap()).collect();
    wallet.client().deliver(&flood, |_, status| assert_eq!(status.name(), "committed")).unwrap();

    let listed = testnet.run("validator vote list");
    assert!(listed["too_many_proposals"] == true && listed["validators"][1].is_object(), "{listed}");
    let removal = format!("validator vote remove {} --from honest", Address(flooder.public_key()));
    assert_eq!(testnet.run(&removal)["passed"], false);
    testnet.fails(1, &removal, "already voted");
}
