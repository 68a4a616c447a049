//! Backups, keys and files, which need no running chain.

use std::fs;

use tamandua_client::{PaymentRequest, Wallet};
use tamandua_ledger::{Address, Amount};
use tamandua_node::{ConfigFile, Home};
use tamandua_testnet::test_key;
use tamandua_verenc::Secret;

use crate::frozen::{ARCHIVE, Frozen, PASSPHRASE};

/// Asserts that the file `recovered` holds the key of the file `original`.
pub(crate) fn assert_same_key(frozen: &Frozen, recovered: &str, original: &str) {
    let [found, wanted] =
        [recovered, original].map(|name| Secret::from_file(&frozen.read(name), None).unwrap());
    // An RSA key can be written in several ways, and an AES key has no public half.
    let is_same = match wanted.public_key() {
        Ok(key) => found.public_key() == Ok(key),
        Err(_) => found.to_file() == wanted.to_file(),
    };
    assert!(is_same, "{recovered} is not {original}");
}

#[test]
fn archive_and_its_restored_backup_verify_at_every_height() {
    let frozen = Frozen::thaw(1);
    let blocks = frozen.blocks();
    frozen.run("archive restore backups/archive --home restored/archive");
    for home in [ARCHIVE, "restored/archive"] {
        let held = frozen.run(&format!("archive verify --home {home}"));
        assert_eq!([&held["earliest"], &held["height"]], [0, blocks.len()]);
        assert_eq!(held["app_hash"], blocks.last().unwrap().app_hash);
    }
}

#[test]
fn services_backups_restore() {
    let frozen = Frozen::thaw(1);
    let directory = frozen.run("directory restore backups/directory");
    assert!(directory["name"] == "brief" && directory["epoch"].as_u64() >= Some(1), "{directory}");

    let folder = frozen.find("telemetry", "");
    let master = format!("{folder}/tenants/shop/master.key");
    let before = frozen.read(&master);
    fs::remove_dir_all(frozen.path(&folder)).unwrap();
    assert_eq!(frozen.run(&format!("telemetry restore backups/tenant.age {PASSPHRASE}"))["clients"], 2);
    assert_eq!(frozen.read(&master), before);
}

#[test]
fn key_under_a_passphrase_signs_a_prepared_payment_as_it_did() {
    let frozen = Frozen::thaw(1);
    frozen.run(&format!("wallet sign files/prepared.json --out again.json --yes {PASSPHRASE}"));
    let signature =
        |name| serde_json::from_slice::<serde_json::Value>(&frozen.read(name)).unwrap()["signature"].take();
    assert_eq!(signature("again.json"), signature("files/signed.json"));
}

#[test]
fn watched_proofs_and_a_payment_request_are_read() {
    let (frozen, erin) = (Frozen::thaw(1), Address(test_key("erin").public_key()));
    let watch = Wallet::open(&frozen.path("wallet")).unwrap().saved_watch().unwrap();
    assert_eq!(watch.balance(&erin).unwrap(), Some(Amount(123 * Amount::TAM.0)));
    let request = PaymentRequest::load(&frozen.path("files/request.json")).unwrap();
    assert_eq!(request.payee(frozen.genesis().chain().hash).unwrap(), erin);
}

#[test]
fn sealed_and_compressed_escrow_files_open() {
    let frozen = Frozen::thaw(1);
    for name in ["sealed", "compressed"] {
        frozen.run(&format!("escrow open files/rsa.{name} --receiver safe --out {name}"));
        assert_same_key(&frozen, name, "files/rsa.key");
    }
}

#[test]
fn validators_settings_and_card_are_read() {
    let frozen = Frozen::thaw(1);
    let config = ConfigFile::<tamandua_archive::Config>::read(&Home::new(frozen.path("validator"))).unwrap();
    assert_eq!((config.node.name.as_str(), config.archive), ("second", None));
    frozen.run("genesis new --chain-id next --validator validator/card.json --fund-voters 1 --bucket-size 4 --out next");
    let [card, genesis] = ["validator/card.json", "next/genesis.json"]
        .map(|name| serde_json::from_slice::<serde_json::Value>(&frozen.read(name)).unwrap());
    assert_eq!(genesis["peers"][0], card["peer"]);
}
