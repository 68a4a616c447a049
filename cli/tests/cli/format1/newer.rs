//! The same data, marked as a later release's, is refused by its format.

use std::fs;

use tamandua_client::Wallet;
use tamandua_client::modules::telemetry::Reporter;
use tamandua_store::Batch;
use tendermint_proto::v0_38::abci::response_offer_snapshot;

use crate::frozen::replay::offer_snapshot;
use crate::frozen::{ARCHIVE, Frozen, PASSPHRASE};

/// Far enough ahead that no release has it.
const NEWER: u8 = 201;

#[track_caller]
fn assert_refused(frozen: &Frozen, line: &str, cause: &str) {
    let output = frozen.0.command(line).current_dir(frozen.path("")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && said.contains(cause), "`{line}` said: {said}");
}

#[test]
fn newer_text_file_is_refused_whatever_its_other_fields() {
    let frozen = Frozen::thaw(1);
    let (verify, sign) = (
        format!("archive verify --home {ARCHIVE}"),
        format!("wallet sign files/prepared.json --yes {PASSPHRASE}"),
    );
    let tenant = format!("telemetry backup shop --out new {PASSPHRASE}");
    let found = "genesis new --chain-id next --validator validator/card.json --fund-voters 1 --out next";
    let cases = [
        ("testnet/genesis.json".to_owned(), verify.as_str()),
        (format!("{ARCHIVE}/node.toml"), &verify),
        ("testnet/testnet.json".into(), "testnet status"),
        ("validator/card.json".into(), found),
        ("backups/archive/backup.json".into(), "archive restore backups/archive --home restored/archive"),
        ("backups/directory/backup.json".into(), "directory restore backups/directory"),
        (frozen.find("directories", "chat") + "/directory.toml", "directory serve chat"),
        (frozen.find("telemetry", "") + "/issuer.toml", &tenant),
        ("wallet/connection.json".into(), &tenant),
        ("wallet/trust.json".into(), &tenant),
    ];
    for (name, line) in cases {
        let before = frozen.read(&name);
        let newer = match name.ends_with(".toml") {
            true => format!("format = {NEWER}\nadded = true\n"),
            false => format!(r#"{{"format": {NEWER}, "added": true}}"#),
        };
        frozen.0.file(&name, newer);
        assert_refused(&frozen, line, &format!("format {NEWER}"));
        frozen.0.file(&name, before);
    }

    frozen.0.file(&frozen.find("wallet/keys", "dave"), format!(r#"{{"version": {NEWER}}}"#));
    assert_refused(&frozen, "escrow seal --wallet dave --receiver safe --out sealed", "newer");
    frozen.0.file("files/prepared.json", format!(r#"{{"format": {NEWER}, "kind": "transaction file"}}"#));
    assert_refused(&frozen, &sign, "upgrade Tamandua");
    // In Base64 this makes the first byte 201.
    frozen.0.file("newer", frozen.text("files/rsa.sealed").replacen("-----\nA", "-----\ny", 1));
    assert_refused(&frozen, "escrow open newer --receiver safe --out key", &format!("version {NEWER}"));
}

#[test]
fn newer_store_is_refused() {
    let frozen = Frozen::thaw(1);
    let cases = [
        (format!("{ARCHIVE}/store"), 0, format!("archive verify --home {ARCHIVE}")),
        (frozen.find("directories", "chat") + "/store", b'b', "directory backup chat copy".into()),
        (
            frozen.find("telemetry", "") + "/issuer",
            b'f',
            format!("telemetry backup shop --out new {PASSPHRASE}"),
        ),
    ];
    for (folder, key, line) in cases {
        let (store, mut batch) = (frozen.store(&folder), Batch::default());
        let mut row = store.get(&[key]).unwrap().unwrap();
        assert_eq!(std::mem::replace(&mut row[0], NEWER), 1);
        batch.put([key], row);
        store.write(batch).unwrap();
        drop(store);
        assert_refused(&frozen, &line, &format!("format {NEWER}"));
    }
}

#[test]
fn newer_binary_file_or_snapshot_is_refused() {
    let frozen = Frozen::thaw(1);
    let (watch, clients) = (frozen.find("wallet", "watch-"), frozen.find("telemetry", "") + "/clients");
    for name in [watch, format!("{clients}/shop/state")] {
        fs::write(frozen.path(&name), [&[NEWER], &frozen.read(&name)[1..]].concat()).unwrap();
    }
    let errors = [
        Wallet::open(&frozen.path("wallet")).unwrap().saved_watch().unwrap_err().to_string(),
        Reporter::new(&frozen.path(&clients), "shop".parse().unwrap()).stock().unwrap_err().to_string(),
    ];
    assert!(errors.iter().all(|error| error.contains(&format!("format {NEWER}"))), "{errors:?}");
    assert_eq!(offer_snapshot(&frozen, NEWER.into()).1, response_offer_snapshot::Result::RejectFormat);
}
