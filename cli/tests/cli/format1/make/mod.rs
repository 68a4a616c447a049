//! How `data/` was made. It is never run again.

mod exchanges;
mod story;

use std::time::Duration;
use std::{fs, sync::Arc};

use tamandua_testnet::{Options, Testnet};

use crate::frozen::host::{Host, address, assert_may_freeze, write_chain};
use crate::frozen::{ARCHIVE, Frozen, copy, data};
use crate::harness::Home;

#[test]
#[ignore = "it makes the frozen data; see README.md"]
fn freeze() {
    assert_may_freeze(1);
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
        let voter = address("bob");
        frozen.run(&format!(
            "validator init --home {home} --name {name} --voter {voter} --genesis testnet/genesis.json"
        ));
    }

    let (host, running) = Host::start(&frozen);
    story::tell(&frozen, &host, running);
    write_chain(&frozen, &host, String::new());
    frozen.0.file("chain/exchanges.txt", exchanges::record(&host));
    drop(Arc::into_inner(host).unwrap());

    // Opening a store moves its log into a table, which leaves out the rows that were overwritten.
    for store in ["validator/store", &format!("{ARCHIVE}/store")] {
        frozen.store(store);
    }
    copy(&frozen.path("testnet"), &frozen.path("scratch/testnet"));
    frozen.run(&format!("archive backup backups/archive --home scratch/{ARCHIVE}"));
    fs::remove_dir_all(frozen.path("scratch")).unwrap();
    copy(frozen.0.path(), &data(1));
}
