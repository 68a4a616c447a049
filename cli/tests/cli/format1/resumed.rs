//! The frozen home, years later: its chain and its services go on, and finish what a kill cut short.

use serde_json::{Value, json};

use crate::format1::files::assert_same_key;
use crate::frozen::{Frozen, PASSPHRASE, column};
use crate::harness::{free_port, text, wait_for};

#[test]
fn home_goes_on_with_all_that_it_had() {
    let frozen = Frozen::thaw(1);
    let _chain = frozen.resume();
    payments(&frozen);
    records(&frozen);
    escrow(&frozen);
    directory(&frozen);
    telemetry(&frozen);
}

fn payments(frozen: &Frozen) {
    // First, since its range of heights runs out.
    assert_eq!(frozen.run("wallet submit files/signed.json")["status"], "committed");
    let status = |name: &str| {
        let output = frozen.0.command(&format!("wallet tx {} --json", frozen.text(name))).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["status"].take()
    };
    assert_eq!(status("files/failed.id"), "failed");
    // Without the wallet's record of it, it would be unknown.
    assert!(["pending", "expired"].contains(&text(&status("files/unsent.id"))));

    frozen.run("wallet send --from alice --batch files/batch.csv --batch-id may");
    frozen.run("wallet send --from heir --to erin --amount 0.25");
    assert_eq!(frozen.0.balance("erin"), "123.75");
    let history = frozen.run("wallet history erin");
    let mut amounts: Vec<_> =
        history["entries"].as_array().unwrap().iter().map(|entry| text(&entry["amount"])).collect();
    amounts.sort_unstable();
    assert_eq!(amounts, ["0.25", "0.5", "1", "100", "2", "20"]);
    assert_eq!(frozen.run("wallet balance alice --height 0")["balance"], "1000000");
}

fn records(frozen: &Frozen) {
    let entries = &frozen.run("kv list --owner alice")["entries"];
    assert_eq!(
        [column(entries, "key"), column(entries, "value")],
        [json!(["a", "c"]), json!(["one", "three"])]
    );

    let leaves = column(&frozen.run("log leaves keys --first 0 --count 3")["leaves"], "text");
    assert_eq!(leaves, json!(["one", "two", "three"]));
    assert_eq!(frozen.run("log prove keys --leaf two")["index"], 1);
    let devices = &frozen.run("log lookup keys dave")["devices"];
    assert_eq!(column(devices, "key"), json!(["bb22", "bb22"]));
    assert_eq!(column(&devices[0]["history"], "key"), json!(["aa11"]));
    assert_eq!(frozen.run("log append keys --from carol --leaf four")["size"], 8);

    let rules = frozen.run("validator vote list");
    assert_eq!((&rules["fee_price"], column(&rules["validators"], "power")), (&json!(700), json!([10])));
}

fn escrow(frozen: &Frozen) {
    let deposits = frozen.run("escrow list --owner bob")["deposits"].take();
    assert_eq!(column(&deposits, "label"), json!(["p256", "secp256k1", "aes", "block", "ed25519"]));
    for deposit in deposits.as_array().unwrap() {
        let [id, name, receiver] = ["id", "label", "receiver"].map(|field| text(&deposit[field]));
        frozen.run(&format!("escrow recover {id} --receiver {receiver} --out {name} {PASSPHRASE}"));
        match name {
            "block" => assert_eq!(frozen.read(name), frozen.read("files/block")),
            _ => assert_same_key(frozen, name, &format!("files/{name}.key")),
        }
    }
}

fn directory(frozen: &Frozen) {
    let [operator, replica] = [free_port(), free_port()];
    let _operator = frozen.serve("directory serve chat", operator);
    let _replica =
        frozen.serve(&format!("directory replica chat --operator http://127.0.0.1:{operator}"), replica);
    // The operator publishes the epoch that it had only written, and then ends a period that is long over.
    wait_for("the next period", || (frozen.run("directory status chat")["period"] == 1).then_some(()));
    for port in [operator, replica] {
        let ask = |line: &str| format!("directory {line} --url http://127.0.0.1:{port} --fresh-for 10000");
        let late = wait_for("the last epoch", || {
            Some(frozen.run(&ask("lookup chat late"))).filter(|account| account["period"] == 1)
        });
        assert_eq!(column(&late["devices"], "key"), json!(["dd44"]));
        assert_eq!(column(&frozen.run(&ask("lookup chat zed"))["devices"], "key"), json!(["cc33"]));
        assert_eq!(frozen.run(&ask("lookup chat gone"))["decommissioned"], true);
        frozen.run(&ask("monitor chat zoe --expect phone=cc33"));
    }
    assert_eq!(frozen.run("directory audit chat")["epoch"], 6);
}

fn telemetry(frozen: &Frozen) {
    let [issuer, collector] = [free_port(), free_port()];
    let sites =
        format!("--issuer alice=http://127.0.0.1:{issuer} --collector alice=http://127.0.0.1:{collector}");
    frozen.run(&format!("telemetry update shop --from alice {sites}"));
    let _services =
        [frozen.serve("telemetry issuer", issuer), frozen.serve("telemetry collector", collector)];
    let stored = || {
        let reports = frozen.run("telemetry export shop")["reports"].take();
        let mut screens: Vec<_> =
            reports.as_array().unwrap().iter().map(|report| text(&report["screen"]).to_owned()).collect();
        screens.sort();
        screens
    };
    let screens = wait_for("the journal's report", || Some(stored()).filter(|screens| screens.len() > 2));
    assert_eq!(screens, ["cart", "home", "journalled"]);

    assert_eq!(frozen.run("telemetry fetch shop --from bob --count 2")["tokens"], 2);
    frozen.0.fails(1, "telemetry fetch shop --from carol", "revoked");
    // The journalled report's sender never heard of it again, and gives it up rather than risk a double.
    let flushed = frozen.exits(1, "telemetry flush shop");
    assert_eq!([&flushed["accepted"], &flushed["discarded"], &flushed["queued"]], [1, 1, 0]);
    assert_eq!(stored(), ["cart", "home", "journalled", "queued"]);
}
