//! Files past their limits, and text that tries to drive a terminal or a spreadsheet.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;

use crate::dev::dev;
use crate::harness::*;

const HOSTILE: &str = "=1\u{1b}[2J\r\u{9b}\u{202e}x";
const SPELLED: &str = r"=1\u{1b}[2J\r\u{9b}\u{202e}x";

#[test]
fn endless_or_huge_file_and_a_folder_are_refused_by_name() {
    let home = Home::new();
    let card = home.run("validator init --no-passphrase");
    let (card, out, huge) = (text(&card["card"]), home.path().join("out"), home.file("huge", ""));
    File::create(&huge).and_then(|file| file.set_len(13 << 30)).unwrap();
    let genesis = format!("genesis new --chain-id test --out {}", out.display());
    for line in [
        "wallet send --from voter --batch",
        "wallet new other --passphrase-file",
        "wallet import other --mnemonic-file",
        "wallet import other --key-file",
        "wallet connect --archive /ip4/127.0.0.1/tcp/1 --genesis",
        "wallet sign",
        "wallet watch",
        "kv apply --from voter",
        "directory import chat",
        "telemetry report shop",
        "telemetry audit shop --against",
        "escrow verify --address voter --receiver vault",
        &format!("{genesis} --validator {card} --accounts"),
        &format!("{genesis} --fund-voters 1 --validator"),
    ] {
        for path in ["/dev/zero", &huge] {
            // A table is read as it comes, so there the first line is what is too long.
            let is_streamed =
                ["--accounts", "--batch", "--against", "chat"].iter().any(|end| line.ends_with(end));
            let place = if is_streamed && path == "/dev/zero" { ", line 1" } else { "" };
            home.fails(2, &format!("{line} {path}"), &format!("{path}{place}: it is over the limit"));
        }
        home.fails(2, &format!("{line} {}", home.path().display()), "Is a directory");
    }
}

#[test]
fn error_keeps_its_cause_and_line_but_not_all_of_a_long_input() {
    let home = Home::new();
    home.run("wallet new mine --no-passphrase");
    let file = home.file("ops.json", format!("[\n{{\"op\": \"{}\"}}]", "é".repeat(100_000)));
    let error = home.exits(2, &format!("kv apply {file} --from mine"));
    let message = text(&error["error"]["message"]);
    assert!(
        message.len() < 2100 && message.contains("unknown variant") && message.contains("line 2"),
        "{message}"
    );
}

#[test]
fn path_that_is_not_utf8_is_refused_before_anything_is_written() {
    let home = Home::new();
    let path = home.path().join(OsStr::from_bytes(b"caf\xe9"));
    json_of(home.command("validator init --no-passphrase --out").arg(&path), 2);
    json_of(home.command("validator init --no-passphrase").env("TAMANDUA_HOME", &path), 2);
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

/// What `line` prints for people, once neither that nor its JSON is found to have a control.
#[track_caller]
fn shown(home: &Home, line: &str, last: &[&str]) -> String {
    let [_, plain] = ["--json", ""].map(|flag| {
        let output = home.command(&format!("{flag} {line}")).args(last).output().unwrap();
        let all = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(all.chars().all(|c| matches!(c, '\n' | ' '..='~')), "`{line}` printed {all:?}");
        all
    });
    plain
}

#[test]
fn text_from_the_chain_or_a_file_drives_neither_a_terminal_nor_a_spreadsheet() {
    let home = Home::new();
    let mut chain = dev(&home);
    json_of(home.command("kv put --from alice").args([HOSTILE, HOSTILE]), 0);
    assert_eq!(home.run("kv list --owner alice")["entries"][0]["value"], HOSTILE);
    assert_eq!(shown(&home, "kv list --owner alice", &[]).matches(SPELLED).count(), 2);
    assert!(shown(&home, "kv get --owner alice", &[HOSTILE]).starts_with(SPELLED));
    assert!(shown(&home, "wallet balance", &[HOSTILE]).contains(SPELLED));

    let longest = "x".repeat(65_535);
    home.run("log create notes --from alice");
    json_of(home.command("log append notes --from alice --leaf").args([HOSTILE, &longest]), 0);
    let leaves = shown(&home, "log leaves notes", &[]);
    assert!(leaves.contains(SPELLED) && leaves.contains(&longest));

    let (bob, out) = (home.run("wallet balance bob"), home.file("out.csv", ""));
    let batch = home
        .file("pay.csv", format!("address,amount,reference\n{},1,\"{HOSTILE}\"\n", text(&bob["address"])));
    shown(&home, &format!("wallet send --from alice --batch {batch} --out {out}"), &[]);
    // A line end in a cell is read as a line break, whichever kind it is.
    let cell = format!(",\"'{}\",", SPELLED.replace(r"\r", "\n"));
    assert!(fs::read_to_string(&out).unwrap().contains(&cell));
    home.run("testnet down");
    chain.wait().unwrap();
}
