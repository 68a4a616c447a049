//! The frozen home, years later: its chain and its services go on.

use serde_json::{Value, json};

use crate::format1::files::assert_same_key;
use crate::frozen::{Frozen, column};
use crate::harness::{free_port, text, wait_for};

#[test]
fn home_goes_on_with_all_that_it_had() {
    let frozen = Frozen::thaw(2);
    let _chain = frozen.resume();
    money(&frozen);
    log(&frozen);
    escrow(&frozen);
    directory(&frozen);
    telemetry(&frozen);
}

fn money(frozen: &Frozen) {
    let names: Value = serde_json::from_slice(&frozen.read("files/names.json")).unwrap();
    let [vault, euro, cursor] = ["vault", "euro", "cursor"].map(|name| text(&names[name]));
    assert_eq!(frozen.run(&format!("wallet balance erin --asset {euro}"))["balance"], "29.5");
    let asset = frozen.run(&format!("asset show {euro}"));
    assert_eq!([&asset["issuer"], &asset["supply"]], [vault, "900"]);
    frozen.0.fails(1, &format!("wallet send --from bob --to erin --asset {euro} --amount 1"), "frozen");

    // Carol became a member by the vault's own vote. The refund was paid already.
    let lines = "vault approve files/proposal.json --from carol
        vault submit files/proposal.json --from carol
        wallet send --from alice --to erin --amount 7 --once refund";
    frozen.run_all("", lines);
    let since = frozen.run(&format!("wallet payments erin --after {cursor}"));
    assert_eq!(column(&since["payments"], "amount"), json!(["120"]));
}

fn log(frozen: &Frozen) {
    frozen.run("log append keys --from bob --leaf later");
    // One line, for the one leaf that is new to it.
    assert_eq!(frozen.run("log follow keys --once --state files/seen")["text"], "later");
    let published = frozen.run("log publish keys --origin example.org/keys --out site");
    assert_eq!(
        [&published["size"], &published["verifier_key"]],
        [&json!(9), &json!(frozen.text("files/verifier.key"))]
    );
}

fn escrow(frozen: &Frozen) {
    let deposits = frozen.run("escrow list --owner carol")["deposits"].take();
    assert_eq!(deposits.as_array().unwrap().len(), 4);
    for deposit in deposits.as_array().unwrap() {
        let [id, name] = ["id", "label"].map(|field| text(&deposit[field]));
        frozen.run(&format!("escrow recover {id} --receiver safe --out {name}"));
        match name {
            "aes256" => assert_eq!(frozen.read(name), frozen.read("files/aes256.key")),
            _ => assert_same_key(frozen, name, &format!("files/{name}.key")),
        }
    }
}

fn directory(frozen: &Frozen) {
    let port = free_port();
    // The mirror has moved with the rest.
    frozen.0.fails(2, "directory serve chat --from bob", "Is its disk mounted?");
    let mirror = "--mirror backups/mirror --mirror-passphrase-file files/passphrase";
    let _operator = frozen.serve(&format!("directory serve chat --from bob {mirror}"), port);
    wait_for("the next period", || (frozen.run("directory status chat")["period"] == 1).then_some(()));
    let found = wait_for("the last epoch", || {
        let line = format!("directory lookup chat gone --url http://127.0.0.1:{port} --fresh-for 10000");
        Some(frozen.run(&line)).filter(|account| account["period"] == 1)
    });
    assert!(
        column(&found["devices"], "key") == json!(["ee55"]) && found["changed_hands"].is_u64(),
        "{found}"
    );
}

fn telemetry(frozen: &Frozen) {
    let [issuer, collector, relay] = [free_port(), free_port(), free_port()];
    let [issuing, collecting, relaying] =
        [issuer, collector, relay].map(|port| format!("http://127.0.0.1:{port}"));
    frozen.run(&format!(
        "telemetry update shop --from alice --issuer alice={issuing} --collector alice={collecting} --relay {relaying}"
    ));
    let _services = [
        frozen.serve("telemetry issuer", issuer),
        frozen.serve("telemetry collector", collector),
        frozen.serve(&format!("telemetry relay --config files/relay.toml --collector {collecting}"), relay),
    ];
    frozen.run("telemetry fetch shop --from bob --count 2");
    assert_eq!(frozen.run("telemetry flush shop --relayed")["accepted"], 1);
    let screens = column(&frozen.run("telemetry export shop")["reports"], "screen");
    let mut screens = Vec::from_iter(screens.as_array().unwrap().iter().map(text));
    screens.sort_unstable();
    assert_eq!(screens, ["cart", "home", "journalled", "queued", "relayed", "waiting"]);
}
