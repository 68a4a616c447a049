//! `init` and `genesis new`, which need no network.

use std::fs;

use serde_json::Value;
use tamandua_ledger::Address;
use tamandua_primitives::SigningKey;

use crate::harness::*;
use crate::starts::files_of;

fn address(number: u8) -> Address {
    Address(SigningKey::from_seed(&[number; 32]).public_key())
}

/// A validator's home, and its card's path.
fn validator(host: &str) -> (Home, String) {
    let home = Home::new();
    let card = home.run(&format!("validator init --name {host} --address {host}:26656 --no-passphrase"));
    (home, text(&card["card"]).into())
}

fn genesis_line(home: &Home, cards: &str, csv: &str, out: &str) -> String {
    let (accounts, out) = (home.file("accounts.csv", csv), home.path().join(out));
    format!(
        "genesis new --chain-id test --validator {cards} --accounts {accounts} --out {} --bucket-size 4 \
         --time 2030-01-01T00:00:00Z",
        out.display()
    )
}

#[test]
fn second_init_is_refused_and_an_interrupted_one_keeps_its_keys() {
    let (home, card) = validator("a.example.org");
    let before = files_of(home.path());
    home.fails(1, "validator init --no-passphrase", "node.toml exists");
    home.fails(1, "archive init", "node.toml exists");
    fs::remove_file(home.path().join("node.toml")).unwrap();
    let again = home.run("validator init --name a.example.org --address a.example.org:26656");
    assert!(again["mnemonic"].is_null() && files_of(home.path()) == before);
    Home::new().fails(
        1,
        &format!("validator init --no-passphrase --out {card}"),
        "not this validator's card",
    );
}

#[test]
fn init_refuses_settings_that_could_not_run_and_writes_nothing() {
    let home = Home::new();
    home.fails(2, "validator init --rpc 127.0.0.1:26656", "both use port 26656");
    home.fails(2, "archive init --api 127.0.0.1:26670", "--listen and --api both use port 26670");
    home.fails(2, "validator init --address 0.0.0.0:26656", "that others can dial");
    home.fails(2, "validator init --peer a.example.org:26656", "ID@HOST:PORT");
    home.fails(2, "validator init --join-rpc 127.0.0.1:1", "--trust");
    home.fails(2, &format!("archive init --join-rpc 127.0.0.1:1 --trust 5:{}", "ab".repeat(32)), "--source");
    assert!(files_of(home.path()).is_empty());
}

#[test]
fn unknown_setting_is_named() {
    let (home, _) = validator("a.example.org");
    let settings = fs::read_to_string(home.path().join("node.toml")).unwrap();
    home.file("node.toml", settings.replace("\nretain_blocks", "\nretain_block"));
    for line in ["validator run", "validator status", "doctor"] {
        home.fails(2, line, "unknown field `retain_block`");
    }
}

#[test]
fn founders_get_one_genesis_whatever_the_order_of_cards_and_rows() {
    let ((home, a), (_other, b)) = (validator("a.example.org"), validator("b.example.org"));
    let (one, two) = (address(1), address(2));
    let clean =
        genesis_line(&home, &format!("{a} {b}"), &format!("address,amount\n{one},1.5\n{two},2\n"), "x");
    let output = home.command(&clean).arg("--json").output().unwrap();
    let first: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((first["accounts"].as_u64(), text(&first["supply"])), (Some(2), "3.5"));
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("has no funds").count(), 2);

    let sheet = format!("\u{feff}Holders\r\nBalance;Address\r\n2;{two}\r\n;\r\n1,5;{one}\r\n");
    assert_eq!(home.run(&genesis_line(&home, &format!("{b} {a}"), &sheet, "y"))["hash"], first["hash"]);
    let written = |out| Vec::from_iter(files_of(&home.path().join(out)).into_values());
    assert!(written("x") == written("y"));
    home.fails(1, &genesis_line(&home, &format!("{b}=11 {a}"), &sheet, "y"), "is another genesis");
}

#[test]
fn unusable_accounts_and_cards_are_refused_with_the_cause() {
    let ((home, card), one) = (validator("a.example.org"), address(1));
    let refuses = |cards: &str, rows: &str, cause: &str| {
        home.fails(2, &genesis_line(&home, cards, &format!("address,amount\n{rows}"), "out"), cause);
    };
    refuses(&card, &format!("{one},1\n{one},2\n"), &format!("line 3: {one} is also on line 2"));
    refuses(&card, &format!("{one},\"1,234\"\n"), "line 2: `1,234` can be read two ways");
    refuses(&card, "tam1short,1\n", "line 2: an address has 62 characters");
    refuses(&card, "", "no accounts");
    refuses(&card, &format!("{one},18000000000000\n{},18000000000000\n", address(2)), "add up to more");

    let (row, text) = (format!("{one},1\n"), fs::read_to_string(&card).unwrap());
    refuses(&format!("{card} {card}"), &row, "listed twice");
    let (_twin, same_address) = validator("a.example.org");
    refuses(&format!("{card} {same_address}"), &row, "both have the address");
    refuses(&home.file("new.json", text.replace("\"format\": 1", "\"format\": 2")), &row, "format 2");
    refuses(&home.file("cut.json", &text[..100]), &row, "is not a card");
    assert!(!home.path().join("out").exists());
}
