//! How `data/` was made. It is a pattern for the next format's, and is never run on this one again.

mod exchanges;
mod host;
mod story;

use std::time::Duration;
use std::{fs, sync::Arc};

use tamandua_client::{Clock, SystemClock};
use tamandua_testnet::{Options, Testnet};
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::RequestLoadSnapshotChunk;

use self::host::Host;
use crate::format1::frozen::{ARCHIVE, Frozen, copy, data};
use crate::harness::Home;

/// The start of 2021.
const LATEST_MS: u64 = 1_609_459_200_000;

#[test]
#[ignore = "it makes the frozen data; see README.md"]
fn freeze() {
    assert!(!data().exists(), "frozen data is never made again: a new format gets a new folder");
    assert!(SystemClock.now_ms() < LATEST_MS, "set the clock back with faketime; see README.md");
    let (frozen, mut options) = (Frozen(Home::new()), Options::default());
    // Small buckets, so that a few deletions call for a refill.
    (options.is_embedded, options.accounts, options.bucket_size) = (true, Some(70), Some(4));
    (options.tau, options.block_time) = (Some(240), Some(Duration::from_millis(250)));
    options.protocol = Some(1);
    Testnet::prepare(frozen.0.path(), &options).unwrap();
    for folder in ["backups", "chain", "files", "scratch"] {
        fs::create_dir(frozen.path(folder)).unwrap();
    }
    for (name, home) in [("second", "validator"), ("third", "scratch/third")] {
        let voter = story::address("bob");
        frozen.run(&format!(
            "validator init --home {home} --name {name} --voter {voter} --genesis testnet/genesis.json"
        ));
    }

    let (host, running) = Host::start(&frozen);
    story::tell(&frozen, &host, running);
    write_chain(&frozen, &host);
    drop(Arc::into_inner(host).unwrap());

    // Opening a store moves its log into a table, which leaves out the rows that were overwritten.
    for store in ["validator/store", &format!("{ARCHIVE}/store")] {
        frozen.store(store);
    }
    copy(&frozen.path("testnet"), &frozen.path("scratch/testnet"));
    frozen.run(&format!("archive backup backups/archive --home scratch/{ARCHIVE}"));
    fs::remove_dir_all(frozen.path("scratch")).unwrap();
    copy(frozen.0.path(), &data());
}

fn write_chain(frozen: &Frozen, host: &Host) {
    let mut text = String::new();
    for block in host.blocks().iter() {
        let items: String = block.items.iter().map(|item| format!(" {}", hex::encode(item))).collect();
        text += &format!("{} {} {}{items}\n", block.height, block.time_ms, block.app_hash);
    }
    frozen.0.file("chain/blocks.txt", text);
    frozen.0.file("chain/exchanges.txt", exchanges::record(host));

    host.validator.serve_snapshots(1);
    let snapshot = host.validator.list_snapshots().snapshots.remove(0);
    let request = RequestLoadSnapshotChunk { height: snapshot.height, format: snapshot.format, chunk: 0 };
    frozen.0.file("chain/snapshot.metadata", snapshot.metadata);
    frozen.0.file("chain/snapshot.chunk", host.validator.load_snapshot_chunk(request).chunk);
}
