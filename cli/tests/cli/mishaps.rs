//! What goes wrong around a command: its output, files in its way, pasted text, and a node that is slow or damaged.

use std::fs::{self, File};
use std::process::Stdio;

use rustix::process::Signal;

use crate::harness::*;

/// The exit code of `line` when its output goes to `sink`.
fn code_into(home: &Home, line: &str, sink: impl Into<Stdio>) -> Option<i32> {
    home.command(line).stdout(sink).stderr(Stdio::null()).status().unwrap().code()
}

fn full() -> File {
    File::options().write(true).open("/dev/full").unwrap()
}

fn closed() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

#[test]
fn no_key_is_kept_whose_words_nobody_saw() {
    let home = Home::new();
    for line in [
        "wallet new savings --no-passphrase",
        "validator init --no-passphrase",
        "--json wallet list",
        "completions bash",
    ] {
        assert_eq!(code_into(&home, line, full()), Some(1), "{line}");
    }
    assert_eq!(code_into(&home, "wallet new savings --no-passphrase", closed()), Some(1));
    assert_eq!(code_into(&home, "wallet list", closed()), Some(0));
    assert_eq!(home.run("wallet list")["keys"], serde_json::json!([]));
}

#[test]
fn pasted_text_reads_as_it_was_meant_and_one_bad_key_hides_no_other() {
    let home = Home::new();
    let made = json_of(
        home.command("--home=~/ledger wallet new savings --no-passphrase").env("HOME", home.path()),
        0,
    );
    assert!(home.path().join("ledger/wallet/keys/savings.json").exists());
    let words = text(&made["mnemonic"]);
    let forms = [
        format!("\"{words}\""),
        format!("\u{200b}{words}"),
        format!("“{words}”"),
        format!("{:?}", Vec::from_iter(words.split(' '))),
    ];
    for (place, form) in forms.iter().enumerate() {
        let line =
            format!("wallet import k{place} --no-passphrase --mnemonic-file {}", home.file("words", form));
        assert_eq!(home.run(&line)["address"], made["address"]);
    }
    home.file("wallet/keys/old-laptop.json", "");
    let listed = home.command("wallet list").output().unwrap();
    assert!(listed.status.success() && String::from_utf8(listed.stderr).unwrap().contains("old-laptop.json"));
    assert_eq!(home.run("wallet list")["keys"].as_array().unwrap().len(), forms.len());
    home.fails(2, "wallet tx 0123456789ab", "it has 12 hex digits");
}

#[test]
fn a_wallet_gets_past_full_disks_files_in_its_way_old_encodings_and_a_frozen_archive() {
    let net = Testnet::up("--validators 1 --archives 2 --accounts 10 --bucket-size 16 --block-time 200ms");
    let pay = "--from alice --to bob --amount 1";
    assert_eq!(
        code_into(&net, &format!("wallet send {pay}"), full()),
        Some(5),
        "it is paid, so it must not look failed"
    );
    let id = text(&net.run(&format!("wallet send {pay}"))["id"]).to_owned();
    for pasted in
        [format!("0x{}", id.to_uppercase()), format!(" {} {}\n", &id[..32], &id[32..]), format!("\"{id}\"")]
    {
        assert_eq!(json_of(net.command("wallet tx").arg(pasted), 0)["status"], "committed");
    }

    let bob = net.run("wallet balance bob")["address"].clone();
    let sheet = |reference: &[u8], name: &[u8]| {
        let row = [text(&bob).as_bytes(), b",1,", reference, b",", name, b"\n"].concat();
        net.file("pay.csv", [&b"address,amount,reference,name\n"[..], &row.repeat(100)].concat())
    };
    let batch = format!("wallet send --from alice --dry-run --batch {}", sheet(b"\xe9", b"Zoe"));
    net.fails(2, &batch, "line 2: `\u{fffd}` is not Unicode");
    sheet(b"", b"Zo\xeb");
    let warnings = net.run(&batch)["warnings"].clone();
    assert!(text(&warnings[20]).starts_with("99 lines in all") && warnings[21].is_null(), "{warnings}");

    let (key, draft) = (net.path().join("wallet/keys/carol.json"), net.file("draft", ""));
    let before = fs::read(&key).unwrap();
    net.run(&format!("wallet prepare {pay} --out {draft}"));
    net.run("log create notes --from alice");
    net.run("log append notes --leaf a --from alice");
    let (prepare, sign) = (format!("wallet prepare {pay}"), format!("wallet sign {draft}"));
    for (place, line) in
        ["wallet history alice", &prepare, &sign, &batch, "wallet request bob", "log prove notes --index 0"]
            .iter()
            .enumerate()
    {
        net.fails(1, &format!("{line} --out {}", key.display()), "not one that this command wrote");
        (0..2).for_each(|_| _ = net.run(&format!("{line} --out {}/out{place}", net.path().display())));
    }
    assert_eq!(fs::read(&key).unwrap(), before);

    let is_marked = || {
        let mut names =
            fs::read_dir(net.path().join("wallet")).unwrap().map(|entry| entry.unwrap().file_name());
        names.any(|name| name.to_string_lossy().starts_with("silent-"))
    };
    let frozen = net.node("archive0")["pid"].as_u64().unwrap();
    signal(frozen, Signal::STOP);
    let (balance, was_marked) = (net.command("wallet balance bob").output().unwrap(), is_marked());
    signal(frozen, Signal::CONT);
    assert!(balance.status.success() && was_marked, "{balance:?}");

    net.run("testnet stop archive0");
    let home = net.path().join("testnet/archive0");
    for file in ["config/addrbook.json", "data/priv_validator_state.json"] {
        fs::write(home.join("cometbft").join(file), "").unwrap();
    }
    let doctor = net.command(&format!("doctor --home {}", home.display())).output().unwrap();
    assert!(String::from_utf8(doctor.stdout).unwrap().contains("addrbook.json cannot be read"));
    let height = net.height_of("archive1");
    net.run("testnet start archive0");
    let ready = net.run(&format!("archive status --wait 3m --home {}", home.display()));
    assert!(ready["height"].as_u64().unwrap() >= height - 1, "it is healthy only once it has caught up");
    wait_for("the mark to go", || (net.balance("bob") == "1000002" && !is_marked()).then_some(()));
}
