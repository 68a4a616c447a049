use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use tamandua_cometbft::{CometError, Keys, Settings, locate_in};
use tamandua_primitives::{Hash, SigningKey};
use tempfile::{TempDir, tempdir};

const CHAIN: &str = "toy";
const GENESIS_MS: u64 = 1_700_000_000_000;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cometbft/fixtures").join(name)
}

fn key(seed: u8) -> SigningKey {
    SigningKey::from_seed(&[seed; 32])
}

/// A folder to search, with these names for these fixtures.
fn bin(programs: &[(&str, &str)]) -> TempDir {
    let dir = tempdir().unwrap();
    programs.iter().for_each(|(name, target)| symlink(fixture(target), dir.path().join(name)).unwrap());
    dir
}

fn settings() -> Settings {
    Settings {
        chain_id: CHAIN.into(),
        genesis_time_ms: GENESIS_MS,
        validators: vec![(key(1).public_key(), 10)],
        app_hash: Hash::default(),
        block_time: Duration::from_secs(1),
        p2p_address: "127.0.0.1:1".parse().unwrap(),
        rpc_address: "127.0.0.1:2".parse().unwrap(),
        abci_address: "127.0.0.1:3".parse().unwrap(),
        external_address: None,
        persistent_peers: Vec::new(),
        moniker: "a \"quoted\" name".into(),
        one_host: true,
        mempool_size: 100,
        mempool_bytes: 64 << 20,
        state_sync: None,
        network: Default::default(),
        signer: Default::default(),
    }
}

#[test]
fn the_setting_comes_before_the_path_and_must_be_the_right_version() {
    let (bin, cache) = (bin(&[("cometbft", "cometbft-0.38")]), tempdir().unwrap());
    let locate =
        |setting: Option<&str>| locate_in(setting.map(fixture).as_deref(), bin.path().as_ref(), cache.path());
    assert_eq!(locate(None).unwrap(), bin.path().join("cometbft"));
    assert_eq!(locate(Some("cometbft-0.38")).unwrap(), fixture("cometbft-0.38"));
    assert!(locate(Some("cometbft-1.0")).unwrap_err().to_string().contains("1.0.1"));
    assert!(locate(Some("cometbft-0.38.26")).unwrap_err().to_string().contains("as \"0.38.26\""));
    assert!(matches!(locate(Some("absent")), Err(CometError::WrongBinary { .. })));
}

#[test]
fn without_cometbft_or_go_the_error_says_what_to_install() {
    let (bin, cache) = (bin(&[("cometbft", "cometbft-1.0")]), tempdir().unwrap());
    let message = locate_in(None, bin.path().as_ref(), cache.path()).unwrap_err().to_string();
    assert!(message.contains("Go 1.25") && message.contains("cometbft@v0.38.27"), "{message}");
}

#[test]
fn callers_that_race_build_the_pinned_version_once() {
    let (bin, cache) = (bin(&[("go", "go")]), tempdir().unwrap());
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert!(locate_in(None, bin.path().as_ref(), cache.path()).unwrap().exists()));
        }
    });
    let builds = fs::read_to_string(bin.path().join("go.log")).unwrap();
    assert_eq!(builds, "install github.com/cometbft/cometbft/cmd/cometbft@v0.38.27\n");
}

#[test]
fn keys_are_created_once_and_what_was_signed_is_never_forgotten() {
    let home = tempdir().unwrap();
    assert!(Keys::read(home.path()).is_err());
    let keys = Keys::ensure(home.path()).unwrap();
    let state = home.path().join("data/priv_validator_state.json");
    fs::write(&state, "signed").unwrap();
    assert_eq!(Keys::ensure(home.path()).unwrap(), keys);
    assert_eq!(fs::read(&state).unwrap(), b"signed");
    for name in ["config/node_key.json", "config/priv_validator_key.json"] {
        assert_eq!(fs::metadata(home.path().join(name)).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_damaged_key_is_reported_and_not_replaced() {
    let home = tempdir().unwrap();
    Keys::ensure(home.path()).unwrap();
    let path = home.path().join("config/priv_validator_key.json");
    fs::write(&path, "{").unwrap();
    assert!(matches!(Keys::ensure(home.path()), Err(CometError::DamagedKey(damaged)) if damaged == path));
}

#[test]
fn the_written_files_parse_and_an_rpc_body_holds_the_largest_item() {
    let home = tempdir().unwrap();
    settings().write(home.path()).unwrap();
    let read = |name| fs::read_to_string(home.path().join("config").join(name)).unwrap();
    let config: toml::Table = read("config.toml").parse().unwrap();
    assert_eq!(config["moniker"].as_str().unwrap(), settings().moniker);
    let item_bytes = config["mempool"]["max_tx_bytes"].as_integer().unwrap();
    assert!(config["rpc"]["max_body_bytes"].as_integer().unwrap() > item_bytes * 4 / 3 + 100);
    let genesis: tendermint::Genesis<Option<()>> = {
        let mut json: serde_json::Value = serde_json::from_str(&read("genesis.json")).unwrap();
        json["app_state"] = serde_json::Value::Null;
        serde_json::from_str(&json.to_string()).unwrap()
    };
    assert_eq!(genesis.consensus_params.block.max_bytes, 8 << 20);
    assert_eq!(genesis.consensus_params.evidence.max_bytes, 0);
}

#[test]
fn settings_that_cometbft_would_not_run_with_are_refused() {
    let home = tempdir().unwrap();
    for bad in [
        Settings { chain_id: "two words".into(), ..settings() },
        Settings { validators: Vec::new(), ..settings() },
        Settings { block_time: Duration::ZERO, ..settings() },
        Settings { moniker: "é".into(), ..settings() },
        Settings { persistent_peers: vec!["127.0.0.1:1".into()], ..settings() },
        Settings { mempool_bytes: 1, ..settings() },
    ] {
        assert!(matches!(bad.write(home.path()), Err(CometError::Settings(_))));
    }
}
