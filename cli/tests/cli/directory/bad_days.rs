//! A directory that loses its disk and its key, and a service that only pretends.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::{fs, thread};

use serde_json::json;

use super::keys;
use crate::harness::{Testnet, free_port, tethered, text, wait_for};

const SMALL: &str = "--validators 1 --archives 1 --accounts 10 --bucket-size 16 --block-time 200ms";

fn serve(testnet: &Testnet, flags: &str) -> Child {
    let operator =
        tethered(testnet, &format!("directory serve chat {flags}")).stderr(Stdio::null()).spawn().unwrap();
    wait_for("the operator", || {
        testnet.command("directory lookup chat nobody").output().unwrap().status.success().then_some(())
    });
    operator
}

#[test]
fn directory_outlives_its_disk_and_its_key() {
    let testnet = Testnet::up(SMALL);
    let (file, passphrase) = (
        testnet.file("keys.csv", "username,device,key\nzoe,phone,aa11\nyan,phone,bb22\n"),
        testnet.file("passphrase", "open sesame\n"),
    );
    let mirror = testnet.path().join("mirror").display().to_string();
    testnet.fails(2, "directory create chat --from alice --url https://keys.example.org", "--mirror");
    let flags = format!(
        "--url http://127.0.0.1:{} --mirror {mirror} --mirror-passphrase-file {passphrase}",
        free_port()
    );
    let created = testnet.run(&format!("directory create chat --from alice --import {file} {flags}"));
    let vault =
        text(&testnet.run("vault create --from bob --member bob carol --threshold 2")["address"]).to_owned();
    testnet.run("directory handover chat --from alice --recovery bob");
    testnet.run("directory handover chat --from bob --no-recovery");
    testnet.run(&format!("directory handover chat --from alice --recovery {vault}"));

    let mut operator = serve(&testnet, "");
    testnet.run("directory set chat zoe --device phone=ee55");
    let again = testnet.run(&format!("directory import chat {file}"));
    assert_eq!(
        (&again["skipped"], &again["users"], &again["status"]),
        (&json!(["zoe"]), &json!(1), &json!("committed"))
    );
    operator.kill().and_then(|()| operator.wait()).unwrap();
    fs::remove_dir_all(text(&created["folder"])).unwrap();

    testnet.fails(1, "directory handover chat --from alice --no-recovery", "its recovery key");
    testnet.fails(1, "directory handover chat --from bob --to bob", "nothing was sent");
    let proposal = testnet.path().join("handover.json").display().to_string();
    testnet.run(&format!("directory handover chat --from {vault} --to carol --propose {proposal}"));
    ["bob", "carol"]
        .iter()
        .for_each(|member| _ = testnet.run(&format!("vault approve {proposal} --from {member} --yes")));
    testnet.run(&format!("vault submit {proposal} --from bob"));
    assert_eq!(
        testnet.run(&format!("directory restore {mirror} --passphrase-file {passphrase}"))["epoch"],
        1
    );
    testnet.fails(1, "directory serve chat", "this key is another");

    let mut operator = serve(&testnet, "--from carol");
    assert_eq!(keys(&testnet.run("directory lookup chat zoe")), [["phone", "ee55"]]);
    assert_eq!(testnet.run(&format!("directory import chat {file} --overwrite"))["users"], 2);
    testnet.run("directory release chat zoe");
    testnet.run("directory set chat zoe --device watch=cc33");
    let found = testnet.run("directory lookup chat zoe");
    assert_eq!(
        (keys(&found), &found["changed_hands"], &found["new_holder"]),
        (vec![["watch", "cc33"]], &json!(4), &json!(true))
    );
    assert_eq!(testnet.run("directory audit chat")["epochs"], 4);
    assert_eq!(testnet.run("directory status chat")["recovery"], vault);
    operator.kill().and_then(|()| operator.wait()).unwrap();
}

#[test]
fn update_that_a_service_only_acknowledges_is_not_committed() {
    let (testnet, port) = (Testnet::up(SMALL), free_port());
    testnet.run(&format!("directory create chat --from alice --url http://127.0.0.1:{port}"));
    let mut operator = serve(&testnet, "");
    let real = tamandua_fetch::Http::new(
        &format!("http://127.0.0.1:{port}"),
        None,
        std::time::Duration::from_secs(30),
    )
    .unwrap();
    let pretender = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", pretender.local_addr().unwrap());
    thread::spawn(move || {
        for stream in pretender.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let head = Vec::from_iter(
                stream
                    .by_ref()
                    .lines()
                    .map(|line| line.unwrap().to_lowercase())
                    .take_while(|line| !line.is_empty()),
            );
            let mut body = vec![
                0;
                head.iter()
                    .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                    .unwrap_or(0)
            ];
            stream.read_exact(&mut body).unwrap();
            let reply = match head[0].split(' ').nth(1).unwrap() {
                "/v1/updates" => br#"{"results":[{"epoch":0}]}"#.to_vec(),
                "/v1/status" => real.get("/v1/status", 1 << 20).unwrap(),
                path => real.post(path, "application/json", &body, 1 << 20).unwrap(),
            };
            let head =
                format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", reply.len());
            stream.get_mut().write_all(&[head.as_bytes(), &reply].concat()).unwrap();
        }
    });
    let file = testnet.file("keys.csv", "username,device,key\nzoe,phone,aa11\n");
    for line in ["set chat zoe --device phone=aa11".into(), format!("import chat {file}")] {
        testnet.fails(3, &format!("directory {line} --url {url}"), "does not show it");
    }
    operator.kill().and_then(|()| operator.wait()).unwrap();
}
