use std::{fs, io::Read, os::unix::fs::PermissionsExt, sync::Barrier, thread};

use serde_json::{Value, json};
use tamandua_client::keystore::{Keystore, KeystoreError};
use tamandua_primitives::SigningKey;
use tempfile::TempDir;

fn keystore() -> (TempDir, Keystore) {
    let dir = tempfile::tempdir().unwrap();
    let keystore = Keystore::new(dir.path().join("keys")).with_work_factor(4);
    (dir, keystore)
}

fn key(seed: u8) -> SigningKey {
    SigningKey::from_seed(&[seed; 32])
}

/// The error from unlocking a key whose file was edited.
fn unlock_edited(passphrase: Option<&str>, edit: impl FnOnce(&mut Value)) -> KeystoreError {
    let (dir, keystore) = keystore();
    keystore.add("alice", &key(1), passphrase).unwrap();
    let path = dir.path().join("keys/alice.json");
    let mut file = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut file);
    fs::write(&path, file.to_string()).unwrap();
    keystore.unlock("alice", passphrase).unwrap_err()
}

#[test]
fn keys_are_listed_by_name_and_unlock() {
    let (dir, keystore) = keystore();
    assert_eq!(keystore.list().unwrap(), []);
    let bob = keystore.add("bob", &key(2), Some("pass")).unwrap();
    let alice = keystore.add("alice", &key(1), None).unwrap();
    fs::write(dir.path().join("keys/notes.txt"), "not a key").unwrap();
    assert!(bob.encrypted && !alice.encrypted);
    assert_eq!(keystore.list().unwrap(), [alice, bob]);
    assert_eq!(keystore.unlock("alice", None).unwrap().seed(), key(1).seed());
    assert_eq!(keystore.unlock("bob", Some("pass")).unwrap().seed(), key(2).seed());
    assert!(matches!(keystore.info("carol"), Err(KeystoreError::NotFound(_))));
}

#[test]
fn an_encrypted_key_is_private_and_needs_its_passphrase() {
    let (dir, keystore) = keystore();
    keystore.add("bob", &key(2), Some("pass")).unwrap();
    let path = dir.path().join("keys/bob.json");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!fs::read_to_string(&path).unwrap().contains(&hex::encode([2; 32])));
    assert!(matches!(keystore.unlock("bob", None), Err(KeystoreError::PassphraseNeeded(_))));
    assert!(matches!(keystore.unlock("bob", Some("Pass")), Err(KeystoreError::WrongPassphrase(_))));
    assert!(matches!(keystore.add("carol", &key(3), Some("")), Err(KeystoreError::EmptyPassphrase)));
}

#[test]
fn of_racing_adds_exactly_one_keeps_the_name() {
    let (_dir, keystore) = keystore();
    let (keystore, start) = (&keystore, &Barrier::new(8));
    let outcomes = thread::scope(|scope| {
        let add = move |seed| {
            start.wait();
            keystore.add("alice", &key(seed), None)
        };
        let threads: Vec<_> = (0..8).map(|seed| scope.spawn(move || add(seed))).collect();
        Vec::from_iter(threads.into_iter().map(|thread| thread.join().unwrap()))
    });
    assert_eq!(outcomes.iter().filter(|outcome| matches!(outcome, Err(KeystoreError::Exists(_)))).count(), 7);
    assert_eq!(keystore.list().unwrap(), Vec::from_iter(outcomes.into_iter().flatten()));
}

#[test]
fn a_name_is_never_a_path_a_flag_or_an_address() {
    let (_dir, keystore) = keystore();
    for name in ["", "../a", "a/b", ".a", "-a", "a b", "tam1abc", "TAM1abc", "é", &"a".repeat(65)] {
        assert!(matches!(keystore.add(name, &key(1), None), Err(KeystoreError::BadName)), "{name}");
        assert!(matches!(keystore.info(name), Err(KeystoreError::BadName)), "{name}");
    }
}

#[test]
fn a_newer_version_or_kind_of_secret_asks_for_an_upgrade() {
    assert!(matches!(unlock_edited(None, |file| *file = json!({ "version": 2 })), KeystoreError::Newer(_)));
    let error = unlock_edited(None, |file| file["secret"] = json!({ "kind": "device", "slot": 3 }));
    assert!(matches!(error, KeystoreError::Newer(_)));
}

#[test]
fn a_damaged_file_is_reported_without_its_secret() {
    for error in [
        unlock_edited(None, |file| file["public_key"] = json!(key(2).public_key())),
        unlock_edited(None, |file| file["secret"]["seed"] = json!("0101")),
        unlock_edited(None, |file| file["secret"] = file["secret"]["seed"].clone()),
        unlock_edited(Some("pass"), |file| file["secret"]["armored"] = json!("cut short")),
    ] {
        assert!(matches!(error, KeystoreError::Damaged { .. }), "{error}");
        assert!(!error.to_string().contains("0101"));
    }
}

#[test]
fn a_file_cannot_demand_unbounded_work() {
    let error = unlock_edited(Some("pass"), |file| {
        let mut bytes = Vec::new();
        let armored = file["secret"]["armored"].as_str().unwrap();
        age::armor::ArmoredReader::new(armored.as_bytes()).read_to_end(&mut bytes).unwrap();
        let at = bytes.windows(3).position(|window| window == b" 4\n").unwrap();
        bytes.insert(at + 2, b'0');
        let mut writer =
            age::armor::ArmoredWriter::wrap_output(Vec::new(), age::armor::Format::AsciiArmor).unwrap();
        std::io::Write::write_all(&mut writer, &bytes).unwrap();
        file["secret"]["armored"] = json!(String::from_utf8(writer.finish().unwrap()).unwrap());
    });
    assert!(error.to_string().contains("work factor of 40"), "{error}");
}

#[test]
fn a_key_without_a_seed_is_stored_as_its_scalar() {
    let (_dir, keystore) = keystore();
    let recovered = SigningKey::from_scalar(&key(1).scalar()).unwrap();
    for (name, passphrase) in [("alice", None), ("bob", Some("pass"))] {
        assert_eq!(keystore.add(name, &recovered, passphrase).unwrap().encrypted, passphrase.is_some());
        let signature = keystore.unlock(name, passphrase).unwrap().sign(b"message");
        assert!(key(1).public_key().verify(b"message", &signature));
    }
}
