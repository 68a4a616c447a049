//! Voting while one voter floods the chain with proposals, and clearing up afterwards.

use tamandua_client::Wallet;
use tamandua_ledger::modules::validators::{Action, Proposal};
use tamandua_ledger::{Address, FeePrice};
use tamandua_testnet::test_key;

use crate::harness::*;

const WEAK: Address = Address(tamandua_primitives::PublicKey([0; 32]));

#[test]
fn more_ballots_than_can_be_listed_stop_no_vote() {
    let mut testnet =
        Testnet::up("--validators 2 --archives 1 --accounts 0 --tau 600 --protocol 1 --block-time 300ms");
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

    let node = format!("--home {}", text(&testnet.node("validator0")["home"]));
    let protocol = |testnet: &Testnet| {
        let status = testnet.run(&format!("validator status --wait 3m {node}"));
        let checks = testnet.command(&format!("doctor --json {node}")).output().unwrap().stdout;
        let is_warned = String::from_utf8(checks).unwrap().contains("validator vote upgrade 2");
        (status["protocol_version"].as_u64().unwrap(), status["protocol_behind"] == true, is_warned)
    };
    assert_eq!(protocol(&testnet), (1, true, true));
    let refusal = wallet.sign(&flooder, vec![Action::Sweep(Vec::new()).into()]).unwrap_err().to_string();
    assert!(refusal.contains("needs protocol version 2"), "{refusal}");
    testnet.fails(2, &format!("wallet send --from alice --to {WEAK} --amount 1"), "anyone can sign");
    drop(wallet);

    testnet.run("testnet down");
    testnet.resume_with("--protocol 2");
    assert_eq!(protocol(&testnet), (2, false, false));
    let swept = testnet.run("validator vote sweep --from alice");
    assert!(swept["swept"] == 399 && swept["more"] == true && swept["status"] == "committed", "{swept}");
}
