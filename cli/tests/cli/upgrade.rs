//! A chain of release 1's binary, taken to protocol 2 under load.

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;
use std::{env, fs, thread};

use tamandua_client::{TxStatus, Wallet};
use tamandua_cometbft::rpc::{Broadcast, Rpc};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Bundle, Item, Transaction};
use tamandua_testnet::{account_key, test_key};

use crate::harness::*;

const NODES: [&str; 6] = ["validator0", "archive0", "validator1", "validator2", "archive1", "validator3"];
const PAYERS: u64 = 20;
/// Room for three votes, and under half of τ.
const BLOCKS_TO_UPGRADE: u64 = 40;

fn payee() -> Address {
    Address(test_key("payee").public_key())
}

/// Pays one TAM from each payer, again and again, and counts the payments that were committed.
fn load(testnet: &Testnet, paid: &AtomicU64, is_over: &AtomicBool) {
    let mut client = tamandua_testnet::Testnet::open(testnet.path()).unwrap().clients().unwrap().remove(0);
    for round in (0u128..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
        let head = wait_for("a head", || client.head().ok());
        let pay = |key: tamandua_primitives::SigningKey| {
            let actions = vec![bank::Action::Transfer { to: payee(), amount: Amount::TAM }.into()];
            client
                .body(&head, Address(key.public_key()), actions, round.to_le_bytes())
                .sign(client.chain(), &key)
                .unwrap()
        };
        let payments = Vec::from_iter((0..PAYERS).map(account_key).map(pay));
        let count = |_, status: TxStatus| {
            assert_eq!(status.name(), "committed");
            paid.fetch_add(1, Ordering::Relaxed);
        };
        client.deliver(&payments, count).unwrap();
    }
}

/// Ends the load when the test does, also by a panic.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Runs `steps` under load, and gives how many payments were committed. They get a function that waits for more of those.
fn under_load(testnet: &Testnet, steps: impl FnOnce(&dyn Fn())) -> u64 {
    let (paid, is_over) = (AtomicU64::new(0), AtomicBool::new(false));
    let wait_for_payments = || {
        let before = paid.load(Ordering::Relaxed);
        wait_for("more payments", || (paid.load(Ordering::Relaxed) > before + PAYERS).then_some(()));
    };
    thread::scope(|scope| {
        scope.spawn(|| load(testnet, &paid, &is_over));
        let _ending = Ending(&is_over);
        wait_for_payments();
        steps(&wait_for_payments);
        wait_for_payments();
    });
    paid.into_inner()
}

/// A payment of bob's to himself, with a witness of the present height.
fn bundle_of_now(testnet: &Testnet) -> (Transaction, Vec<u8>) {
    testnet.run("wallet watch bob");
    let (mut wallet, key) = (Wallet::open(&Wallet::dir(testnet.path())).unwrap(), test_key("bob"));
    let payment = bank::Action::Transfer { to: Address(key.public_key()), amount: Amount::TAM };
    let (transaction, params) =
        (wallet.sign_watched(&key, vec![payment.into()], None).unwrap(), wallet.client().chain().params);
    let witness = wallet.sync().unwrap().watch.witness(&params, transaction.keys()).unwrap();
    (transaction.clone(), Item::Bundle(Bundle { transactions: vec![transaction], witness }).encode())
}

fn cross(testnet: &Testnet) {
    let height = testnet.height_of("validator0") + BLOCKS_TO_UPGRADE;
    let (transaction, item) = bundle_of_now(testnet);
    for name in ["validator0", "validator1", "validator2"] {
        Wallet::keystore(&Wallet::dir(testnet.path()))
            .add(&format!("voter-{name}"), &test_key(name), None)
            .unwrap();
        testnet.run(&format!("validator vote upgrade 2 --height {height} --from voter-{name}"));
    }
    assert_eq!(testnet.run("validator vote list")["protocol_version"], 1);
    testnet.wait_until_past("validator0", height);
    let rpc = Rpc::new(text(&testnet.node("validator0")["rpc"]), Duration::from_secs(60)).unwrap();
    assert_eq!(rpc.broadcast(&item).unwrap(), Broadcast::Accepted);
    let mut wallet = Wallet::open(&Wallet::dir(testnet.path())).unwrap();
    let landed = wait_for("the payment from before the height", || {
        let head = wallet.head().unwrap();
        wallet.client().receipt(&head, transaction.id()).unwrap()
    });
    assert!(landed.height.0 > height);
}

#[test]
#[ignore = "it needs release 1's binary, which `make compat` builds and names in TAMANDUA_RELEASE_1"]
fn chain_of_release_1_gets_new_nodes_one_at_a_time_and_then_protocol_2() {
    let (old, home) = (PathBuf::from(env::var_os("TAMANDUA_RELEASE_1").unwrap()), Home::new());
    // The supervisor starts each node from this path, so a restart takes whatever is installed there.
    let (installed, staged) = (home.path().join("tamandua"), home.path().join("staged"));
    fs::copy(&old, &installed).unwrap();
    let mut testnet = Testnet::of(&installed, home, "--accounts 200 --bucket-size 16 --block-time 500ms");
    let mut paid = under_load(&testnet, |wait_for_payments| {
        fs::copy(env!("CARGO_BIN_EXE_tamandua"), &staged)
            .and_then(|_| fs::rename(&staged, &installed))
            .unwrap();
        for name in NODES {
            testnet.run(&format!("testnet stop {name}"));
            testnet.run(&format!("testnet start {name}"));
            wait_for_payments();
            testnet.wait_until_past(name, testnet.height_of(name));
        }
    });
    // Release 1's supervisor cannot read the settings of a node that is added today.
    testnet.run("testnet down");
    testnet.resume();
    paid += under_load(&testnet, |_| {
        // One joins from a snapshot of protocol 1, and two from snapshots whose windows have both versions.
        testnet.run("testnet add archive");
        cross(&testnet);
        testnet.run("testnet add validator");
        testnet.run("testnet add archive");
    });
    wait_for("every payment to show", || {
        (testnet.balance(&payee().to_string()) == paid.to_string()).then_some(())
    });
    wait_for("all nine nodes to be at protocol 2", || {
        (testnet.nodes().iter().filter(|node| node["protocol_version"] == 2).count() == 9).then_some(())
    });

    let old_wallet = |line: &str| {
        json_of(Command::new(&old).args(line.split(' ')).env("TAMANDUA_HOME", testnet.path()), 0)
    };
    assert_eq!(
        old_wallet(&format!("wallet send --from alice --to {} --amount 1", payee()))["status"],
        "committed"
    );
    let history = old_wallet(&format!("wallet history {}", payee()));
    assert!(
        history["adds_up"] == true && text(&history["closing"]["balance"]).parse() == Ok(paid + 1),
        "{history}"
    );
}
