//! The guides to accepting payments and to running a treasury, and what a business gets wrong.

use std::fs;

use serde_json::{Value, json};
use tamandua_client::Wallet;
use tamandua_testnet::test_key;

use crate::dev::dev;
use crate::harness::*;
use crate::manual::follow;

#[test]
fn guide_to_accepting_payments_works_as_written() {
    let (home, said) = follow(include_str!("../../../docs/guides/payments.md"));
    for words in
        ["tag 42  order 1001", "1 payment, verified and complete", "It was paid before", r#""repeated":true"#]
    {
        assert!(said.contains(words), "`{words}` is not in {said}");
    }
    assert!(
        fs::read_to_string(home.path().join("statement.csv"))
            .unwrap()
            .contains(",committed,0,25,,42,order 1001")
    );
}

#[test]
fn guide_to_running_a_treasury_works_as_written() {
    let (_, said) = follow(include_str!("../../../docs/guides/treasury.md"));
    for words in
        ["Paid 120 TAM", "Minted 1000 of the asset", "has 970.5 EUR, issued by", "threshold  2\nsequence   4"]
    {
        assert!(said.contains(words), "`{words}` is not in {said}");
    }
}

fn field(value: &Value, name: &str) -> String {
    text(&value[name]).into()
}

#[test]
fn vault_votes_and_mints_on_approvals_that_were_signed_offline_long_before() {
    const TAU: u64 = 30;
    let testnet = Testnet::up(&format!(
        "--validators 1 --archives 1 --accounts 10 --bucket-size 16 --block-time 200ms --tau {TAU}"
    ));
    let offline = Home::new();
    let member = field(&offline.run("wallet new cold --no-passphrase"), "address");
    let vault = field(
        &testnet.run(&format!("vault create --from alice --member alice bob {member} --threshold 2")),
        "address",
    );
    Wallet::keystore(&Wallet::dir(testnet.path())).add("voter", &test_key("validator0"), None).unwrap();
    assert_eq!(testnet.run(&format!("validator vote voter voter {vault} --from voter"))["passed"], true);
    let euro = field(&testnet.run("asset create EUR --from alice --decimals 2"), "asset");
    testnet.run(&format!("asset handover {euro} --to {vault} --from alice"));

    for (number, line) in
        [format!("asset mint {euro} --to carol --amount 7.25"), "validator vote fee 700".into()]
            .iter()
            .enumerate()
    {
        let (file, copy) =
            (testnet.path().join(format!("{number}.json")), offline.path().join(format!("{number}.json")));
        let (file, copy) = (file.display(), copy.display());
        testnet.run(&format!("{line} --from {vault} --propose {file}"));
        offline.run(&format!("vault approve {file} --from cold --out {copy}"));
        testnet.wait_until_past("validator0", testnet.height_of("validator0") + TAU);
        testnet.fails(1, &format!("vault submit {copy} --from carol"), "needs 2 of its members");
        testnet.run(&format!("vault approve {file} --from bob"));
        let ran = testnet.run(&format!("vault submit {file} {copy} --from carol"));
        assert!(ran["from"] == *vault && ran["fee"] != "0", "{ran}");
        let again = testnet.exits(1, &format!("vault submit {file} {copy} --from carol"));
        assert_eq!(
            [&again["error"]["code"], &again["status"], &again["id"]],
            [&json!("already_run"), &ran["status"], &ran["id"]]
        );
    }
    assert_eq!(testnet.run(&format!("wallet balance carol --asset {euro}"))["balance"], "7.25");
    assert_eq!(testnet.run("validator vote list")["fee_price"], 700);
}

#[test]
fn mistakes_are_named_before_any_fee() {
    let (home, other) = (Home::new(), Home::new());
    let chains = [dev(&home), dev(&other)];
    let euro = field(&home.run("asset create EUR --from bob --decimals 2 --freezable"), "asset");
    home.run(&format!("asset mint {euro} --from bob --to alice --amount 10"));
    home.run(&format!("asset freeze {euro} carol --from bob"));
    let proposal = |home: &Home, vault: &str, name: &str| {
        let file = home.path().join(name).display().to_string();
        home.run(&format!("vault propose {vault} --to carol --amount 1 --out {file}"));
        home.run(&format!("vault approve {file} --from bob"));
        file
    };
    let vault_in =
        |home: &Home| field(&home.run("vault create --from bob --member bob --threshold 1"), "address");
    let (vault, foreign) = (vault_in(&home), proposal(&other, &vault_in(&other), "foreign.json"));
    let (stale, cancel) =
        (proposal(&home, &vault, "stale.json"), home.path().join("cancel.json").display().to_string());
    home.run(&format!("vault propose {vault} --cancel --out {cancel}"));
    home.run(&format!("vault approve {cancel} --from bob"));
    home.run(&format!("vault submit {cancel} --from bob"));
    let unfunded = proposal(&home, &vault, "unfunded.json");
    let edited =
        home.file("edited.json", fs::read_to_string(&unfunded).unwrap().replace("40420f00", "40420f01"));
    let tagged = field(&home.run("wallet address bob --tag 7"), "address");
    let batch = |rows: &str| {
        home.file(&format!("{}.csv", rows.len()), format!("address;amount;asset;reference\n{rows}"))
    };

    let (send, long) = ("wallet send --from alice --to", "é".repeat(33));
    for (code, line, cause) in [
        (
            2,
            "vault create --from alice --member bob carol --threshold 3".into(),
            "from 1 to the number of members",
        ),
        (2, "vault create --from alice --member bob --member bob --threshold 1".into(), "given twice"),
        (2, format!("vault create --from alice --member {vault} --threshold 1"), "is a vault"),
        (2, format!("vault submit {foreign} --from alice"), "for the chain with genesis hash"),
        (1, format!("vault submit {stale} --from alice"), "the vault is at 1"),
        (1, format!("vault submit {unfunded} --from alice"), "has 0 TAM"),
        (2, format!("vault submit {edited} --from alice"), "an approval in it"),
        (2, format!("vault submit {stale} {unfunded} --from alice"), "different proposals"),
        (1, format!("vault propose {vault} --cancel --out {stale}"), "never replaced"),
        (1, "vault show bob".into(), "is not a vault"),
        (2, "asset create EUR --from alice --decimals 19".into(), "at most 18 decimals"),
        (1, format!("asset mint {euro} --from alice --to alice --amount 1"), "not the issuer"),
        (2, format!("{send} bob --asset {euro} --amount 1.005"), "at most 2 decimals"),
        (1, format!("{send} bob --asset {euro} --amount 10.01"), "has 10 of the asset"),
        (1, format!("{send} carol --asset {euro} --amount 1"), "holding frozen"),
        (1, format!("{send} bob --asset {:064} --amount 1", 2), "there is no asset"),
        (2, format!("{send} bob --asset EUR --amount 1"), "anyone can use any symbol"),
        (2, format!("{send} bob --amount 1 --reference {long}"), "at most 64 bytes"),
        (2, format!("{send} tamandua:{tagged}?amount=1 --amount 2"), "asks for another amount"),
        (2, format!("{send} tamandua:{tagged}?amount=1 --asset {euro}"), "asks for another asset"),
        (2, format!("{send} tamandua:{tagged}?amount=1&aset={euro}"), "no `aset`"),
        (2, format!("{send} tamandua:{tagged}"), "give an amount"),
        (2, format!("{send} tamandua:{tagged}?asset={euro} --amount 1"), "asks for another asset"),
        (2, format!("{send} tamandua:{tagged}?asset={euro} --amount all"), "asks for another asset"),
        (2, format!("wallet balance {tagged}"), "can only be paid"),
        (2, "wallet payments bob --after 3-x".into(), "a cursor is"),
        (2, "wallet history bob --since 2026-02-02 --until 2026-02-01".into(), "end before it starts"),
        (2, "wallet serve --listen 0.0.0.0:0".into(), "loopback"),
        (
            2,
            format!("wallet send --from alice --batch {}", batch(&format!("{tagged};1.000;{euro}"))),
            "two ways",
        ),
        (
            2,
            format!(
                "wallet send --from alice --batch {}",
                batch(&format!("{tagged};1;EUR\n{tagged};1;{euro}"))
            ),
            "`EUR` in line 2",
        ),
        (
            2,
            format!(
                "wallet send --from alice --public-references --batch {}",
                batch(&format!("{tagged};1;;{long}"))
            ),
            "line 2",
        ),
    ] {
        home.fails(code, &line, cause);
    }
    assert_eq!(home.balance("alice"), "1000000");

    pays_batches_and_tells_what_became_of_them(&home, &euro, &tagged);
    chains.into_iter().for_each(|mut chain| drop(chain.kill().and_then(|()| chain.wait())));
}

fn pays_batches_and_tells_what_became_of_them(home: &Home, euro: &str, tagged: &str) {
    let file = home.file(
        "mixed.csv",
        format!("Address;Amount;Asset;Reference\r\n{tagged};1,5;{euro};=a\r\n{tagged};2;;b\r\n"),
    );
    let private = home.run(&format!("wallet send --from alice --batch {file} --sponsor carol"));
    assert_eq!(
        [&private["total"], &private["assets"][0]["total"], &home.balance("alice").into()],
        ["2", "1.5", "999998"]
    );
    home.run(&format!("wallet send --from alice --batch {file} --public-references --once june"));
    let feed = home.run("wallet payments bob");
    let payments = feed["payments"].as_array().unwrap();
    let mut seen = Vec::from_iter(
        payments.iter().map(|one| (text(&one["amount"]), text(&one["tag"]), one["reference"].as_str())),
    );
    seen.sort();
    assert_eq!(seen, [("1.5", "7", None), ("1.5", "7", Some("=a")), ("2", "7", None), ("2", "7", Some("b"))]);

    let told = home.run(&format!("wallet tx {} --check", text(&private["payments"][0]["id"])));
    assert_eq!(
        [&told["from"], &told["amount"], &told["asset"]],
        [&payments[0]["from"], &json!("1.5"), &json!(euro)]
    );
    assert_eq!(home.exits(5, &format!("wallet tx {:064} --check", 0))["status"], "unknown");
    let line = format!("wallet history bob --asset {euro} --to-height {}", payments[1]["height"]);
    assert_eq!(
        home.run(&line)["entries"].as_array().unwrap().iter().map(|one| &one["balance"]).collect::<Vec<_>>(),
        ["1.5"]
    );

    let draft = home.path().join("draft.json").display().to_string();
    let prepare = format!("wallet prepare --from bob --to carol --amount 1 --valid-from 2s --out {draft}");
    home.fails(2, &format!("{prepare} --fee 0.000001"), "fee is below");
    let prepared = home.run(&format!("{prepare} --fee 0.002"));
    assert!(text(&prepared["opens"]) < text(&prepared["closes"]));
    home.run(&format!("wallet sign {draft}"));
    home.run("validator vote fee 700 --from alice");
    assert_eq!(home.run(&format!("wallet submit {draft}"))["fee"], "0.002");

    let failing = home.file("failing.json", r#"[{"op": "assert", "key": "none", "present": true}]"#);
    let failed = field(&home.exits(1, &format!("kv apply {failing} --from bob")), "id");
    assert_eq!(
        [home.run(&format!("wallet tx {failed}")), home.exits(1, &format!("wallet tx {failed} --check"))]
            .map(|told| field(&told, "status")),
        ["failed"; 2]
    );
}
