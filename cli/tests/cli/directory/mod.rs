//! The directory's page, run as it is written, and its operator killed.

mod bad_days;

use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Home, Testnet, free_port, tethered, text, wait_for};

fn keys(account: &Value) -> Vec<[&str; 2]> {
    account["devices"]
        .as_array()
        .unwrap()
        .iter()
        .map(|device| [text(&device["device"]), text(&device["key"])])
        .collect()
}

#[test]
fn worked_example_holds_and_an_acknowledged_update_survives_a_kill() {
    let testnet = Testnet::up_with_services(
        "--validators 1 --archives 1 --accounts 10 --bucket-size 16 --block-time 200ms",
    );
    let page = include_str!("../../../../docs/guides/directory.md");
    let example = page.split("\n## ").find(|section| section.starts_with("A worked example")).unwrap();
    let run = |line: &str| {
        testnet.exits(
            line.ends_with("exits 1").into(),
            &format!("directory {}", line.split('#').next().unwrap()),
        )
    };
    let said: Vec<_> =
        example.lines().filter_map(|line| line.strip_prefix("tamandua directory ")).map(run).collect();
    let [set, lookup, nobody, _, _, _, caught, history, audit] = &said[..] else { panic!("{said:?}") };
    assert_eq!((&set["epoch"], keys(lookup)), (&json!(1), vec![["laptop", "bb22"], ["phone", "aa11"]]));
    assert_eq!([&lookup["found"], &nobody["found"]], [true, false]);
    assert_eq!(caught["findings"], json!(["`phone` was given the key ee66 in epoch 2"]));
    assert_eq!((keys(history).len(), &audit["leaves"]), (4, &json!(6)));

    let [first, last] = [0, 3].map(|place| &history["devices"][place]);
    assert!(
        text(&first["time"]) <= text(&last["time"])
            && first["height"].as_u64().unwrap() < last["height"].as_u64().unwrap()
    );

    // With the archive down, the epoch is on the operator's disk alone.
    let status = testnet.run("testnet status");
    let url = |name| {
        text(
            &status["services"].as_array().unwrap().iter().find(|service| service["name"] == name).unwrap()["url"],
        )
    };
    let folder = std::fs::read_dir(testnet.path().join("directories"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .min()
        .unwrap();
    let token = std::fs::read_to_string(folder.join("update.token")).unwrap();
    let service = tamandua_client::modules::directory::Service::new(url("directory"), None)
        .unwrap()
        .with_token(&token)
        .unwrap();
    testnet.run("testnet stop archive0");
    let update = serde_json::from_value(
        json!({ "op": "set", "username": "bob", "devices": { "a": "01", "b": "02" } }),
    )
    .unwrap();
    assert_eq!(json!(service.update(&[update]).unwrap()), json!([{ "epoch": 4 }]));
    for line in ["stop directory --kill", "start archive0", "start directory"] {
        testnet.run(&format!("testnet {line}"));
    }
    wait_for("the archive to catch up", || {
        let heights: Vec<_> = testnet.nodes().iter().map(|node| node["height"].as_u64()).collect();
        (heights[1]? + 1 >= heights[0]?).then_some(())
    });
    let from_replica =
        format!("directory lookup demo bob --fresh-for 10000 --url {}", url("directory-replica"));
    let found = wait_for("the update", || {
        Some(testnet.run(&from_replica)).filter(|account| account["found"] == true)
    });
    assert_eq!(keys(&found), [["a", "01"], ["b", "02"]]);

    let file = testnet.file(
        "keys.csv",
        "\u{feff}Our users\r\nKey;Username;Device\r\nAB01;Zoë;phone\r\n\r\n0xab02;Zoë;laptop\r\n",
    );
    let create =
        format!("directory create chat --from alice --url http://127.0.0.1:{} --import", free_port());
    for (rows, cause) in [
        ("bob,phone,01\nBob,laptop,02", "another way"),
        ("bob,phone,01\nbob,phone,02", "line 3: line 2 gives"),
        ("bob,phone,1.2E+10", "hex digits"),
        (
            "bob,phone,01\n1.41556E+10,phone,02",
            "line 3: `1.41556E+10` is a number that a spreadsheet has rounded",
        ),
        ("'+14155550100,phone,02", "line 2: `'+14155550100` has a spreadsheet's mark"),
        ("bob,phone,01,\"open\ncarol,phone,02,", "quote is left open"),
    ] {
        testnet.fails(
            2,
            &format!("{create} {}", testnet.file("bad.csv", format!("username,device,key,note\n{rows}\n"))),
            cause,
        );
    }
    assert_eq!(testnet.run(&format!("{create} {file}"))["keys"], 2);
    testnet.fails(4, "directory lookup chat zoë", "no answer");
    let mut operator = tethered(&testnet, "directory serve chat").stderr(Stdio::null()).spawn().unwrap();
    wait_for("the operator", || {
        testnet.command("directory lookup chat ZOË").output().unwrap().status.success().then_some(())
    });
    assert_eq!(testnet.run(&format!("directory import chat {file}"))["epoch"], 0);
    testnet.run("directory alias chat zoë zed");
    testnet.run("directory remove-device chat zed --device laptop");
    assert_eq!(keys(&testnet.run("directory lookup chat zoë")), [["phone", "ab01"]]);
    testnet.run("directory decommission chat zed");
    testnet.fails(1, "directory set chat zoë --device phone=01", "closed for good");
    assert_eq!(testnet.run("directory lookup chat zoë")["decommissioned"], true);
    testnet.fails(3, &format!("directory lookup chat bob --url {}", url("directory")), "not to be believed");
    assert_eq!(testnet.run(&format!("directory backup chat {}/copy", testnet.path().display()))["epoch"], 3);
    operator.kill().and_then(|()| operator.wait()).unwrap();
    backup_takes_over_at_a_new_address(&testnet);
}

fn backup_takes_over_at_a_new_address(testnet: &Testnet) {
    let (heir, address) = (Home::new(), format!("127.0.0.1:{}", free_port()));
    heir.run(&testnet.connect_line());
    std::fs::create_dir_all(heir.path().join("wallet/keys")).unwrap();
    heir.file(
        "wallet/keys/alice.json",
        std::fs::read(testnet.path().join("wallet/keys/alice.json")).unwrap(),
    );
    assert_eq!(heir.run(&format!("directory restore {}/copy", testnet.path().display()))["epoch"], 3);
    let serve = format!("directory serve chat --listen {address}");
    let mut operator = tethered(&heir, &serve).stderr(Stdio::null()).spawn().unwrap();
    testnet.fails(1, &format!("directory move chat --url http://{address} --from bob"), "nothing was sent");
    testnet.run(&format!("directory move chat --url http://{address} --from alice"));
    wait_for("the new operator", || {
        heir.command("directory lookup chat zed").output().unwrap().status.success().then_some(())
    });
    assert_eq!(heir.run("directory set chat carol --device phone=03")["epoch"], 4);
    assert_eq!(keys(&testnet.run("directory lookup chat carol")), [["phone", "03"]]);
    operator.kill().and_then(|()| operator.wait()).unwrap();
}
