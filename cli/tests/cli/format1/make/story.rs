//! What happens on the frozen chain.

use std::process::Command;
use std::{fs, sync::Arc};

use serde_json::json;
use tamandua_client::{Clock, SystemClock, Wallet};
use tamandua_ledger::Amount;
use tamandua_ledger::modules::bank;
use tamandua_testnet::{account_key, test_key};

use crate::frozen::host::{Host, Running, address, next_item, watching};
use crate::frozen::{Frozen, PASSPHRASE, Process};
use crate::harness::{free_port, text, wait_for};

pub(super) fn tell(frozen: &Frozen, host: &Arc<Host>, running: Running) {
    frozen.0.file("files/passphrase", "format one\n");
    frozen.run(&format!("wallet new dave {PASSPHRASE}"));
    Wallet::keystore(&frozen.path("wallet")).add("erin", &test_key("erin"), None).unwrap();
    bank(frozen, host);
    records(frozen);
    votes(frozen);
    escrow(frozen);
    let directory = directory(frozen);
    let [issuer, collector] = telemetry(frozen);
    without_an_archive(frozen, host);

    let _service = host.halt(running);
    while host.engine.height() < host.validator.chain().params.tau() + 10 {
        host.produce(&mut host.blocks());
    }
    interruptions(frozen, host, collector);
    drop((directory, issuer));
}

fn bank(frozen: &Frozen, host: &Host) {
    frozen.run_all("wallet send --from alice", "--to dave --amount 10 \n --to erin --amount 1");
    let mut wallet = Wallet::open(&frozen.path("wallet")).unwrap();
    let close = || vec![bank::Action::TransferAll { to: address("carol") }.into()];
    let closings: Vec<_> = (0..8).map(|number| wallet.sign(&account_key(number), close()).unwrap()).collect();
    wallet.client().deliver(&closings, |_, status| assert_eq!(status.name(), "committed")).unwrap();

    // Only a faulty majority decides a block with a repeated bundle, or with one that is none.
    let mut blocks = host.blocks();
    let repeated = blocks.iter().find_map(|block| block.items.first().cloned()).unwrap();
    blocks.push(host.engine.force_block(SystemClock.now_ms(), vec![repeated, b"no item".to_vec()]).unwrap());
}

fn records(frozen: &Frozen) {
    let operations = json!([
        { "op": "assert", "key": "a", "equals": "one" },
        { "op": "assert", "key": "b", "present": true },
        { "op": "assert", "key": "c", "present": false },
        { "op": "get", "key": "b" },
        { "op": "put", "key": "c", "value": "three" },
        { "op": "delete", "key": "b" },
    ]);
    frozen.0.file("scratch/kv.json", operations.to_string());
    frozen.run_all(
        "kv",
        "put a one --from alice \n put b two --from alice \n apply scratch/kv.json --from alice",
    );
    frozen.0.file("files/failed.id", text(&frozen.exits(1, "kv apply scratch/kv.json --from alice")["id"]));
    let log = "create keys --from alice --writer bob
        append keys --from bob --leaf one two three
        permit keys --from alice --add carol --remove bob
        bind keys dave --from alice --device phone laptop --key aa11
        rotate keys --from alice --key aa11 --to bb22";
    frozen.run_all("log", log);
}

/// Alice's validator always has the power to decide alone. Bob's vote stays open.
fn votes(frozen: &Frozen) {
    let votes = "add validator/card.json --power 1 --from alice
        fee 900 --from bob
        power validator/card.json 2 --from alice
        replace validator/card.json scratch/third/card.json --from alice
        remove scratch/third/card.json --from alice
        upgrade 2 --height 1000000 --from alice
        upgrade --cancel --from alice
        fee 700 --from alice";
    frozen.run_all("validator vote", votes);
}

fn escrow(frozen: &Frozen) {
    let keys = "cd files
        openssl genpkey -algorithm ed25519 -out ed25519.key
        openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out p256.key
        openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:secp256k1 -out secp256k1.key
        openssl rand -hex -out aes.key 16
        openssl genrsa -out rsa.key 1024
        openssl pkey -in rsa.key -pubout -out ../scratch/rsa.pub
        openssl genrsa -out ../scratch/wrap.key 2048
        { printf '\\0'; openssl rand 127; } > block";
    assert!(Command::new("sh").args(["-ec", keys]).current_dir(frozen.path("")).status().unwrap().success());
    let receivers = format!(
        "keygen vault --post-quantum {PASSPHRASE}
        keygen safe --no-passphrase
        import wrap --key scratch/wrap.key --no-passphrase
        register vault --from alice {PASSPHRASE}
        register safe --from alice
        register wrap --from alice
        seal --key files/rsa.key --receiver safe --out files/rsa.sealed
        verify files/rsa.sealed --public-key scratch/rsa.pub --receiver safe --compress files/rsa.compressed
        seal --wallet carol --receiver safe --out scratch/carol.sealed
        open scratch/carol.sealed --receiver safe --out scratch/carol.key"
    );
    frozen.run_all("escrow", &receivers);
    frozen.run("wallet import heir --key-file scratch/carol.key --no-passphrase");
    let deposits = "--label p256 --key files/p256.key --receiver safe --scheme robust
        --label secp256k1 --key files/secp256k1.key --receiver wrap
        --label aes --key files/aes.key --receiver safe
        --label block --rsa-plaintext files/block --rsa-key scratch/rsa.pub --receiver safe
        --label ed25519 --key files/ed25519.key --receiver vault";
    frozen.run_all("escrow deposit --from bob --yes", deposits);
}

/// `brief` lasts until its first period is over, and is then only a backup. `chat` has a replica.
fn directory(frozen: &Frozen) -> Process {
    frozen
        .0
        .file("scratch/users.csv", "username,device,key\nzoe,phone,aa11\nzoe,laptop,bb22\ngone,phone,01\n");
    let [brief, chat, replica] = [free_port(), free_port(), free_port()];
    let create = "directory create --from alice --import scratch/users.csv";
    frozen.run(&format!("{create} brief --period 3s --url http://127.0.0.1:{brief}"));
    let operator = frozen.serve("directory serve brief", brief);
    wait_for("a period", || (frozen.run("directory status brief")["period"] != 0).then_some(()));
    drop(operator);
    frozen.run_all(
        "directory",
        "backup brief backups/directory \n move brief --from alice --url https://example.org",
    );
    fs::remove_dir_all(frozen.path(&frozen.find("directories", "brief"))).unwrap();

    frozen.run(&format!("{create} chat --url http://127.0.0.1:{chat}"));
    let (operator, _replica) =
        (frozen.serve("directory serve chat", chat), frozen.serve("directory replica chat", replica));
    let updates = "set chat zoe --device phone=cc33
        remove-device chat zoe --device laptop
        alias chat zoe zed
        decommission chat gone
        lookup chat zed
        monitor chat zoe --expect phone=cc33 --allow laptop=bb22";
    frozen.run_all("directory", updates);
    operator
}

/// `brief` has epochs so short that one is swept.
fn telemetry(frozen: &Frozen) -> [Process; 2] {
    let [issuer, collector] = [free_port(), free_port()];
    let sites =
        format!("--issuer alice=http://127.0.0.1:{issuer} --collector alice=http://127.0.0.1:{collector}");
    let tenants = "shop --fields screen:text,ms:int,share:float,paid:bool,serial:text --pseudonym-epochs 2
        brief --fields ms:int --epoch 8s --hashed";
    frozen.run_all(&format!("telemetry create {sites} --from alice"), tenants);
    let services = [frozen.serve("telemetry issuer", issuer), frozen.serve("telemetry collector", collector)];
    let reports = json!([{ "screen": "cart", "ms": 412, "serial": "C02" }, { "screen": "home", "share": 0.5, "paid": true }]);
    frozen.0.file("scratch/reports.json", reports.to_string());
    let lines = format!(
        "enrol brief bob --from alice
        fetch brief --from bob --count 1
        enrol shop bob carol --from alice
        revoke shop carol --from alice
        fetch shop --from bob --count 5
        report shop scratch/reports.json
        update shop --from alice --drop serial
        backup shop --out backups/tenant.age {PASSPHRASE}"
    );
    frozen.run_all("telemetry", &lines);
    let mut wallet = Wallet::open(&frozen.path("wallet")).unwrap();
    let epochs = tamandua_ledger::modules::telemetry::epochs_prefix(&"brief".parse().unwrap());
    wait_for("the sweep", || {
        let head = wallet.head().unwrap();
        wallet.client().list(&head, head.height(), &epochs, 10).unwrap().is_empty().then_some(())
    });
    services
}

/// A payment on watched proofs, whose witness has a proof for each slot.
fn without_an_archive(frozen: &Frozen, host: &Arc<Host>) {
    let mut wallet = watching(frozen, host);
    wallet.watch(&address("bob")).unwrap();
    wallet.request(&address("erin")).unwrap().save(&frozen.path("files/request.json")).unwrap();
    let payment = bank::Action::Transfer { to: address("erin"), amount: Amount(2 * Amount::TAM.0) };
    let transaction = wallet.sign_watched(&test_key("bob"), vec![payment.into()], None).unwrap();
    assert_eq!(wallet.relay(&transaction).unwrap().name(), "committed");
}

/// Leaves work half done, now that blocks come only when they are asked for.
fn interruptions(frozen: &Frozen, host: &Arc<Host>, collector: Process) {
    let land_unseen = |killed: Vec<Process>| {
        wait_for("a bundle", || (host.engine.pending() > 0).then_some(()));
        drop(killed);
        (0..2).for_each(|_| host.produce(&mut host.blocks()));
    };
    frozen.0.file("files/batch.csv", format!("address,amount\n{0},20\n{0},100\n", address("erin")));
    land_unseen(vec![frozen.spawn("wallet send --from alice --batch files/batch.csv --batch-id may")]);
    for screen in ["journalled", "queued"] {
        frozen.0.file(&format!("scratch/{screen}.json"), json!({ "screen": screen }).to_string());
    }
    land_unseen(vec![frozen.spawn("telemetry report shop scratch/journalled.json"), collector]);
    frozen.run("telemetry report shop scratch/queued.json --later");

    frozen.run("wallet prepare --from dave --to erin --amount 0.5 --out files/prepared.json");
    frozen.run(&format!("wallet sign files/prepared.json --out files/signed.json --yes {PASSPHRASE}"));
    frozen.0.file("chain/next.item", next_item(frozen, host));
    let unsent = frozen.run("wallet send --from bob --to erin --amount 5000 --no-wait");
    frozen.0.file("files/unsent.id", text(&unsent["id"]));
    frozen.run("directory set chat late --device phone=dd44 --no-wait");
}
