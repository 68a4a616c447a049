//! Backups and files, which need no running chain.

use std::fs;

use crate::format1::files::assert_same_key;
use crate::frozen::{ARCHIVE, Frozen, PASSPHRASE};
use crate::harness::text;

#[test]
fn archive_its_backup_and_its_successor_hold_the_last_state() {
    let frozen = Frozen::thaw(2);
    let last = frozen.blocks().pop().unwrap().app_hash;
    frozen.run("archive restore backups/archive --home restored/archive");
    for home in [ARCHIVE, "restored/archive"] {
        assert_eq!(frozen.run(&format!("archive verify --home {home}"))["app_hash"], last);
    }
    frozen.run("genesis successor --state files/state.bin --chain-id next --validator validator/card.json --out again");
    for folder in ["successor", "again"] {
        assert_eq!(
            frozen.run(&format!("genesis show {folder}/genesis.json"))["predecessor"]["app_hash"],
            last
        );
    }
}

#[test]
fn services_backups_restore() {
    let frozen = Frozen::thaw(2);
    for source in ["backups/directory", &format!("backups/mirror {PASSPHRASE}")] {
        fs::remove_dir_all(frozen.path("directories")).unwrap();
        assert_eq!(frozen.run(&format!("directory restore {source}"))["epoch"], 7);
    }
    fs::remove_dir_all(frozen.path("telemetry")).unwrap();
    assert_eq!(frozen.run(&format!("telemetry restore backups/tenant.age {PASSPHRASE}"))["clients"], 2);
}

#[test]
fn saved_proofs_of_a_leaf_verify() {
    let frozen = Frozen::thaw(2);
    let key = frozen.text("files/verifier.key");
    for proof in
        ["proof --log keys --genesis testnet/genesis.json", &format!("tlog-proof --verifier-key {key}")]
    {
        assert_eq!(frozen.run(&format!("log verify files/leaf.{proof} --leaf-file files/leaf"))["index"], 7);
    }
}

#[test]
fn share_and_a_saved_partial_decryption_open_a_sealed_key() {
    let frozen = Frozen::thaw(2);
    frozen.run("escrow partial files/ed25519.sealed --share files/shares/board-3.share --out partial");
    let line =
        "escrow open files/ed25519.sealed --receiver files/shares/board.pub --partial files/partial partial";
    assert_eq!(text(&frozen.run(&format!("{line} --out opened"))["kind"]), "ed25519");
    assert_same_key(&frozen, "opened", "files/ed25519.key");
}
