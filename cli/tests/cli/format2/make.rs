//! How `data/` was made: format 1's home goes on under release 2. It is a pattern for the next format's.

use std::process::Command;
use std::{fs, sync::Arc};

use serde_json::json;
use tamandua_client::modules::log;
use tamandua_ledger::Height;
use tamandua_ledger::modules::bank;
use tamandua_primitives::{codec, rfc6962};
use tamandua_protocol::modules::log::Ask;
use tamandua_protocol::{Reply, Request};

use crate::frozen::host::{Host, address, assert_may_freeze, next_item, watching, write_chain};
use crate::frozen::{ARCHIVE, Frozen, PASSPHRASE, copy, data};
use crate::harness::{free_port, text, wait_for};

const LOG: u8 = 4;

#[test]
#[ignore = "it makes the frozen data; see README.md"]
fn freeze() {
    assert_may_freeze(2);
    let frozen = Frozen::thaw(1);
    for folder in ["backups", "files"] {
        fs::remove_dir_all(frozen.path(folder)).unwrap();
    }
    for folder in ["backups", "files", "scratch"] {
        fs::create_dir(frozen.path(folder)).unwrap();
    }
    frozen.0.file("files/passphrase", "format one\n");
    // Other ports than format 1's, so that both homes can run at once.
    for name in ["testnet/testnet.json", "wallet/connection.json", &format!("{ARCHIVE}/node.toml")] {
        frozen.0.file(name, frozen.text(name).replace(":142", ":143").replace("/142", "/143"));
    }

    let (host, running) = Host::start(&frozen);
    let crossing = host.engine.height() + 20;
    frozen.run(&format!("validator vote upgrade 2 --height {crossing} --from alice"));
    while host.engine.height() <= crossing {
        host.produce(&mut host.blocks());
    }
    frozen.run("validator vote sweep --from bob");
    let vault = money(&frozen);
    logs(&frozen);
    escrow(&frozen);
    directory(&frozen, &vault);
    telemetry(&frozen);
    watching(&frozen, &host).watch(&address("erin")).unwrap();
    watching(&frozen, &host).watch(&address("bob")).unwrap();

    let service = host.halt(running);
    (0..2).for_each(|_| host.produce(&mut host.blocks()));
    frozen.0.file("chain/next.item", next_item(&frozen, &host));
    write_chain(&frozen, &host, frozen.text("chain/blocks.txt"));
    frozen.0.file("chain/exchanges.txt", exchanges(&host));
    drop(service);
    drop(Arc::into_inner(host).unwrap());
    finish(&frozen);
}

/// Gives the vault's address.
fn money(frozen: &Frozen) -> String {
    let vault = frozen.run("vault create --from alice --member alice bob --threshold 2")["address"].take();
    let euro = frozen.run("asset create EUR --decimals 2 --freezable --from alice")["asset"].take();
    let tagged = frozen.run("wallet address erin --tag 42 --amount 25 --reference order-1001")["link"].take();
    let [vault, euro, tagged] = [&vault, &euro, &tagged].map(text);
    let lines = format!(
        "wallet send --from alice --to {vault} --amount 500
        wallet send --from alice --to {tagged}
        wallet send --from alice --to erin --amount 7 --once refund
        asset mint {euro} --to bob --amount 1000 --from alice
        wallet send --from bob --to erin --asset {euro} --amount 29.5 --sponsor alice
        asset burn {euro} --amount 100 --from bob
        asset freeze {euro} bob --from alice
        asset handover {euro} --to {vault} --from alice
        vault propose {vault} --member alice bob carol --threshold 2 --out scratch/members.json
        vault approve scratch/members.json --from alice
        vault approve scratch/members.json --from bob
        vault submit scratch/members.json --from carol
        vault propose {vault} --to erin --amount 120 --expires 100years --out files/proposal.json
        vault approve files/proposal.json --from alice"
    );
    frozen.run_all("", &lines);
    let cursor = frozen.run("wallet payments erin")["cursor"].take();
    frozen.0.file("files/names.json", json!({ "vault": vault, "euro": euro, "cursor": cursor }).to_string());
    vault.to_owned()
}

fn logs(frozen: &Frozen) {
    frozen.0.file("files/leaf", "a leaf that protocol 1 would find too long. ".repeat(30));
    let lines = "permit keys --from alice --add bob
        append keys --from bob --file files/leaf
        prove keys --leaf-file files/leaf --out files/leaf.proof";
    frozen.run_all("log", lines);
    let published = frozen.run("log publish keys --from alice --origin example.org/keys --out site");
    frozen.0.file("files/verifier.key", text(&published["verifier_key"]));
    frozen.run("log prove keys --leaf-file files/leaf --tlog-proof --out files/leaf.tlog-proof");
    let mut follow = frozen.0.command("log follow keys --once --state files/seen");
    assert!(follow.current_dir(frozen.path("")).output().unwrap().status.success());
}

fn escrow(frozen: &Frozen) {
    let keys = "cd files
        openssl genpkey -algorithm ed25519 -out ed25519.key
        openssl genpkey -algorithm x25519 -out x25519.key
        openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-384 -out p384.key
        openssl rand -hex -out aes256.key 32";
    assert!(Command::new("sh").args(["-ec", keys]).current_dir(frozen.path("")).status().unwrap().success());
    let lines = "keygen board --no-passphrase
        register board --from alice
        split board --threshold 2 --shares 3 --out files/shares
        seal --key files/ed25519.key --receiver files/shares/board.pub --out files/ed25519.sealed
        partial files/ed25519.sealed --share files/shares/board-1.share --out files/partial";
    frozen.run_all("escrow", lines);
    let deposits = "--label ed25519 --key files/ed25519.key
        --label x25519 --key files/x25519.key
        --label p384 --key files/p384.key
        --label aes256 --key files/aes256.key --kind aes256";
    frozen.run_all("escrow deposit --from carol --yes --receiver safe", deposits);
}

/// Format 1's store is migrated. The name `gone` changes hands, and then the directory does.
fn directory(frozen: &Frozen, vault: &str) {
    let port = free_port();
    frozen.run(&format!("directory move chat --from alice --url http://127.0.0.1:{port}"));
    let mirror = "--mirror backups/mirror --mirror-passphrase-file files/passphrase";
    let operator = frozen.serve(&format!("directory serve chat {mirror}"), port);
    frozen.run_all("directory", "release chat gone \n set chat gone --device watch=ee55 \n lookup chat gone");
    drop(operator);
    let lines = format!(
        "handover chat --from alice --recovery {vault}
        handover chat --from alice --to bob
        backup chat backups/directory"
    );
    frozen.run_all("directory", &lines);
}

/// One report goes through a relay, and one stays queued.
fn telemetry(frozen: &Frozen) {
    let [issuer, collector, relay] = [free_port(), free_port(), free_port()];
    let [issuing, collecting, relaying] =
        [issuer, collector, relay].map(|port| format!("http://127.0.0.1:{port}"));
    frozen.0.file(
        "files/relay.toml",
        format!("format = 1\ncollectors = [\"{collecting}\"]\n[http]\nlisten = \"127.0.0.1:{relay}\"\n"),
    );
    frozen.run(&format!(
        "telemetry update shop --from alice --issuer alice={issuing} --collector alice={collecting} --relay {relaying}"
    ));
    let _services = [
        frozen.serve("telemetry issuer", issuer),
        frozen.serve("telemetry collector", collector),
        frozen.serve("telemetry relay --config files/relay.toml", relay),
    ];
    let screens = || frozen.run("telemetry export shop")["reports"].as_array().unwrap().len();
    wait_for("the journal's report", || (screens() > 2).then_some(()));
    frozen.run("telemetry fetch shop --from bob --count 5");
    // It gives up the report that format 1 left in doubt.
    frozen.exits(1, "telemetry flush shop");
    for (screen, when) in [("relayed", "--relayed"), ("waiting", "--later")] {
        frozen.0.file("scratch/report.json", json!({ "screen": screen }).to_string());
        frozen.run(&format!("telemetry report shop scratch/report.json {when}"));
    }
    frozen.run(&format!("telemetry backup shop --out backups/tenant.age {PASSPHRASE}"));
}

/// The kinds of request that release 2 added, each with its reply.
fn exchanges(host: &Host) -> String {
    let head = Height(host.engine.height() - 1);
    let (height, ask) = (head.minus(1), Ask::Find { leaf_hash: rfc6962::leaf_hash(b"two") });
    let query = log::Query { log: "keys".parse().unwrap(), height, size: 8, ask };
    let requests = [
        Request::SharedValue { head, height, key: bank::account_key(&address("alice")) },
        Request::Module { prefix: LOG, query: codec::encode(&query) },
    ];
    let line = |request| {
        let bytes = codec::encode(&(host.validator.chain().hash, &request));
        let reply = host.archive.answer(&*host.engine, &bytes);
        codec::decode::<Reply>(&reply, reply.len()).unwrap().unwrap();
        format!("archive {} {}\n", hex::encode(bytes), hex::encode(reply))
    };
    requests.map(line).concat()
}

/// Saves what is made from the stopped archive, and then the whole home.
fn finish(frozen: &Frozen) {
    // Opening a store moves its log into a table, which leaves out the rows that were overwritten.
    for store in ["validator/store", &format!("{ARCHIVE}/store")] {
        frozen.store(store);
    }
    copy(&frozen.path("testnet"), &frozen.path("scratch/testnet"));
    let lines = format!(
        "archive backup backups/archive --home scratch/{ARCHIVE}
        archive export files/state.bin --home scratch/{ARCHIVE}
        genesis successor --state files/state.bin --chain-id next --validator validator/card.json --out successor"
    );
    frozen.run_all("", &lines);
    fs::remove_dir_all(frozen.path("scratch")).unwrap();
    copy(frozen.0.path(), &data(2));
}
