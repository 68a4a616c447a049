//! A treasurer's work: batches, history, a key with no network, and a day with no archive.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::{fs, thread, time::Duration};

use serde_json::{Value, json};
use tamandua_client::{RowStatus, Wallet};
use tamandua_dictionary::Key;
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount};
use tamandua_primitives::{Hash, PublicKey};

use crate::harness::*;

const SMALL: &str = "--validators 1 --accounts 200 --bucket-size 16 --block-time 200ms";

fn payee(row: u64) -> Address {
    Address(PublicKey(Hash::of("payee", &row).0))
}

fn height(testnet: &Testnet) -> u64 {
    testnet.height_of("validator0")
}

fn count(batch: &Value, status: &str) -> usize {
    batch["payments"].as_array().unwrap().iter().filter(|row| row["status"] == status).count()
}

#[test]
fn batch_of_5000_rows_survives_kills_and_a_failing_archive() {
    const ROWS: u64 = 5000;
    let testnet = Testnet::up(&format!("{SMALL} --archives 1 --tau 40"));
    let rows: String = (0..ROWS).map(|row| format!("{},{}\n", payee(row), Amount(1000 + row))).collect();
    let file = testnet.file("pay.csv", format!("address,amount\n{rows}"));
    let line = format!("wallet send --from alice --batch {file} --batch-id may");
    let journal = || {
        let folder = fs::read_dir(testnet.path().join("wallet/batches")).ok()?.next()?.ok()?.path();
        fs::read(folder.join("may.journal")).ok()
    };

    let mut left_open = 0;
    for round in 0..6u64 {
        let before = journal();
        let mut child =
            tethered(&testnet, &line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_for("the journal to move", || {
            (journal() != before || child.try_wait().unwrap().is_some()).then_some(())
        });
        // The seeded pause only chooses the point of the kill; nothing waits on it.
        thread::sleep(Duration::from_millis(2 * u64::from(Hash::of("kill", &round).0[0])));
        if round % 3 == 1 {
            testnet.run("testnet stop archive0 --kill");
        }
        child.kill().unwrap();
        child.wait().unwrap();
        if round % 3 == 1 {
            // The second outage outlasts the transactions' range.
            let end = height(&testnet) + if round == 1 { 2 } else { 42 };
            wait_for("the outage to end", || (height(&testnet) >= end).then_some(()));
            testnet.run("testnet start archive0");
            wait_for("the archive", || {
                testnet.command("wallet balance alice").output().unwrap().status.success().then_some(())
            });
        }
        let wallet = Wallet::open(&Wallet::dir(testnet.path())).unwrap();
        let payments = (0..ROWS).map(|row| tamandua_client::Payment {
            to: payee(row),
            amount: Amount(1000 + row),
            reference: String::new(),
        });
        let alice = Address(Wallet::keystore(&Wallet::dir(testnet.path())).info("alice").unwrap().public_key);
        let batch = wallet.batch(Some("may"), alice, payments.collect()).unwrap();
        left_open += usize::from(batch.rows().any(|(_, status)| matches!(status, RowStatus::Pending(_))));
    }
    assert!(left_open >= 2, "only {left_open} kills found a row on its way");
    let done = testnet.run(&line);
    assert_eq!((count(&done, "committed"), &testnet.run(&line)), (ROWS as usize, &done));

    let mut wallet = Wallet::open(&Wallet::dir(testnet.path())).unwrap();
    let (head, accounts) = (wallet.head().unwrap(), Key::new(&bank::account_key(&payee(0))[..1]).unwrap());
    let listed = BTreeMap::from_iter(wallet.client().list(&head, head.height(), &accounts, 10_000).unwrap());
    for row in 0..ROWS {
        assert_eq!(
            bank::balance(listed.get(&bank::account_key(&payee(row)))),
            Some(Amount(1000 + row)),
            "row {row}"
        );
    }
    let history = testnet.run("wallet history alice");
    assert_eq!(
        (history["entries"].as_array().unwrap().len(), &history["adds_up"]),
        (ROWS as usize, &json!(true))
    );
}

#[test]
fn treasurer_pays_exports_signs_offline_and_outlives_the_archives() {
    let testnet = Testnet::up(&format!("{SMALL} --archives 2 --tau 60"));
    pays_a_spreadsheet(&testnet);
    signs_in_a_home_with_no_connection(&testnet);
    let other = discovers_the_second_archive(&testnet);
    pays_with_no_archive(&testnet, &other);
}

fn pays_a_spreadsheet(testnet: &Testnet) {
    let (a, b, out) = (payee(1), payee(2), testnet.file("out.csv", ""));
    let sheet =
        format!("\u{feff}May\r\nAmount;Address;Reference\r\n1,5;{a};=1+1\r\n\r\n2;{b};\r\n2;{b};\r\n");
    let line = format!("wallet send --from alice --batch {}", testnet.file("may.csv", sheet));
    let dry = testnet.run(&format!("{line} --dry-run"));
    assert_eq!(
        (&dry["total"], count(&dry, "unsent"), testnet.balance(&a.to_string())),
        (&json!("5.5"), 3, "0".into())
    );
    assert!(text(&dry["warnings"][0]).starts_with("line 6 repeats line 5"));
    let paid = testnet.run(&format!("{line} --out {out}"));
    assert_eq!((&paid["fee"], count(&paid, "committed")), (&dry["fee"], 3));
    assert!(
        fs::read_to_string(&out)
            .unwrap()
            .contains(&format!("{a},1.5,'=1+1,{}", text(&paid["payments"][0]["id"])))
    );
    testnet.run(&line);
    testnet.run(&format!("{line} --batch-id again"));
    assert_eq!(testnet.balance(&b.to_string()), "8");

    let fee = text(&paid["payments"][0]["fee"]);
    let history = testnet.run(&format!("wallet history alice --since 2020-01-01 --out {out}"));
    assert_eq!(text(&history["closing"]["balance"]), testnet.balance("alice"));
    assert_eq!(fs::read_to_string(&out).unwrap().matches(&format!("{a},-1.5,{fee},committed")).count(), 2);
    assert_eq!(testnet.run("wallet history alice --since 2999-01-01")["entries"], json!([]));
}

fn signs_in_a_home_with_no_connection(testnet: &Testnet) {
    let (cold, file) = (Home::new(), testnet.file("draft.json", ""));
    let vault = text(&cold.run("wallet new vault --no-passphrase")["address"]).to_owned();
    testnet.run(&format!("wallet send --from alice --to {vault} --amount 3"));
    let first = height(testnet) + 15;
    testnet.run(&format!(
        "wallet prepare --from {vault} --to {} --amount 1 --valid-from {first} --out {file}",
        payee(3)
    ));
    testnet.fails(2, &format!("wallet submit {file}"), "not signed");
    testnet.fails(2, &format!("wallet sign {file}"), "no key for");
    assert_eq!(
        cold.run(&format!("wallet sign {file}"))["actions"],
        json!([format!("pay 1 TAM to {}", payee(3))])
    );
    let sent = testnet.run(&format!("wallet submit {file}"));
    assert!(sent["status"] == "committed" && sent["height"].as_u64() >= Some(first));
    assert_eq!(
        (testnet.run(&format!("wallet submit {file}")), testnet.balance(&payee(3).to_string())),
        (sent, "1".into())
    );
}

fn discovers_the_second_archive(testnet: &Testnet) -> Home {
    let (other, archive, validator) = (Home::new(), testnet.node("archive0"), testnet.node("validator0"));
    let (genesis, p2p, rpc) = (testnet.genesis(), text(&archive["p2p"]), text(&validator["rpc"]));
    let connected =
        other.run(&format!("wallet connect --genesis {} --archive {p2p} --rpc {rpc}", genesis.display()));
    assert!(text(&testnet.node("archive1")["p2p"]).starts_with(text(&connected["archives"][1])));
    other
}

/// Ends a home's background sync, also when a test fails.
struct Following<'a>(&'a Home);

impl Drop for Following<'_> {
    fn drop(&mut self) {
        self.0.command("wallet sync --stop").output().ok();
    }
}

fn pays_with_no_archive(testnet: &Testnet, other: &Home) {
    let alice = text(&testnet.run("wallet watch alice")["address"]).to_owned();
    let _following = [Following(testnet), Following(other)];
    testnet.run("wallet sync --detach");
    other.run("wallet new dave --no-passphrase");
    other.run("wallet watch dave");
    other.run("wallet sync --follow --detach");
    other.run(&format!("wallet watch {alice}"));
    other.fails(1, "wallet sync --detach", "already following");
    ["archive0", "archive1"].iter().for_each(|name| drop(testnet.run(&format!("testnet stop {name}"))));
    let end = height(testnet) + 61;
    wait_for("a whole window", || (height(testnet) > end).then_some(()));

    testnet.fails(4, "wallet balance bob", "no archive answered");
    let request = other.file("request.json", "");
    other.run(&format!("wallet request dave --out {request}"));
    let sent = testnet.run(&format!("wallet send --from alice --to {request} --amount 2"));
    assert_eq!((&sent["status"], &sent["via"]), (&json!("committed"), &json!("validator")));
    assert_eq!(testnet.run(&format!("wallet tx {}", text(&sent["id"])))["height"], sent["height"]);
    let proved = other.run("wallet balance dave --proof");
    assert!(proved["balance"] == "2" && proved["proof"].is_object(), "{proved}");
    other.run(&format!("wallet send --from dave --to {alice} --amount all"));
    assert_eq!(other.run("wallet balance dave")["exists"], false);
    assert_eq!(other.run("wallet sync --stop")["stopped"], true);
}

#[test]
fn bad_batch_or_file_names_its_line_and_cause() {
    let (home, good) = (Home::new(), payee(1).to_string());
    let mistyped = format!("{}{}", &good[..61], if good.ends_with('q') { 'p' } else { 'q' });
    let cases = [
        (format!("address,amount\n{good},1\n{mistyped},1\n"), "line 3"),
        (format!("address,amount\n{mistyped},1\n"), "mistyped"),
        (format!("address,amount\n{good},\"1,234\"\n"), "two ways"),
        (format!("address,amount\n{good},0.0000001\n"), "decimals"),
        (format!("address,amount\n{good},1.2E+07\n"), "exponent"),
        (format!("address,amount\n{good},\n"), "amount is empty"),
        ("address,amount\n".into(), "no payments"),
        (format!("{good},1\n"), "no header"),
    ];
    for (content, cause) in cases {
        home.fails(2, &format!("wallet send --from {good} --batch {}", home.file("bad.csv", content)), cause);
    }
    for content in ["[1]", "{", r#"{"kind": "transaction file", "format": 1}"#] {
        home.fails(2, &format!("wallet sign {}", home.file("bad.json", content)), "not a transaction file");
    }
    home.fails(2, &format!("wallet history {good} --since 01/02/2026"), "2026-03-31");
    home.fails(2, &format!("wallet send --from a --to {good} --amount 1 --dry-run"), "--dry-run");
}
