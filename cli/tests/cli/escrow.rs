//! Key escrow, with keys from `openssl` and `ssh-keygen`.

use std::os::unix::fs::PermissionsExt;
use std::{fs, process::Command};

use serde_json::Value;

use crate::harness::*;

/// Runs a line of `sh` in the home, which must succeed.
#[track_caller]
fn shell(home: &Home, line: &str) {
    let output = Command::new("sh").args(["-ec", line]).current_dir(home.path()).output().unwrap();
    assert!(output.status.success(), "`{line}`: {}", String::from_utf8_lossy(&output.stderr));
}

/// `tamandua` in the home, where the files are.
#[track_caller]
fn exits(home: &Home, code: i32, line: &str) -> Value {
    json_of(home.command(line).current_dir(home.path()), code)
}

#[track_caller]
fn escrow(home: &Home, line: &str) -> Value {
    exits(home, 0, &format!("escrow {line}"))
}

#[track_caller]
fn refused(home: &Home, exit: i32, code: &str, line: &str) {
    assert_eq!(exits(home, exit, &format!("escrow {line}"))["error"]["code"], code, "{line}");
}

#[test]
fn keys_are_deposited_and_recovered_from_an_archive_that_joined_later() {
    let net = Testnet::up("--validators 1 --archives 1 --accounts 100 --bucket-size 16 --block-time 200ms");
    shell(
        &net,
        "echo hello > message; echo secret > pass; openssl rand 16 > aes; openssl genrsa -out wrapping 2048",
    );
    shell(&net, "openssl ecparam -genkey -name secp256k1 -out ec; openssl pkey -in ec -pubout -out ec.pub");
    shell(&net, "ssh-keygen -q -t ecdsa -a 1 -N secret -f ssh");
    let made = escrow(&net, "keygen vault --post-quantum --no-passphrase");
    assert_eq!(escrow(&net, "register vault --from alice")["fingerprint"], made["fingerprint"]);
    escrow(&net, "import safe --key wrapping --no-passphrase");
    assert_eq!(escrow(&net, "register safe --from alice")["possession_proved"], true);
    refused(&net, 1, "name_taken", "register safe --from bob");

    let mut command = net.command("escrow deposit --from bob --receiver vault --wallet carol --json");
    let output = command.output().unwrap();
    let (said, wallet) =
        (String::from_utf8(output.stderr).unwrap(), serde_json::from_slice::<Value>(&output.stdout).unwrap());
    for words in
        ["permanent", "comes with it unproved", text(&made["fingerprint"]), text(&wallet["fingerprint"])]
    {
        assert!(said.contains(words), "{said}");
    }
    let deposit =
        |flags: &str| text(&escrow(&net, &format!("deposit --from bob --yes {flags}"))["id"]).to_owned();
    let (wallet, aes) = (text(&wallet["id"]), deposit("--receiver vault --key aes"));
    let ec = deposit("--receiver safe --key ec --scheme robust --label payroll");
    let ssh = deposit("--receiver safe --key ssh --key-passphrase-file pass");
    refused(&net, 1, "offline_only", "deposit --from bob --receiver vault --key wrapping");
    refused(&net, 1, "offline_only", "deposit --from bob --receiver vault --key aes --scheme helium-256-16");
    refused(&net, 1, "no_such_receiver", "deposit --from bob --receiver nobody --key ec");
    let pinned = format!("--receiver-fingerprint {}", text(&made["fingerprint"]));
    refused(&net, 1, "wrong_receiver", &format!("deposit --from bob --receiver safe --key ec {pinned}"));

    // Somebody has registered the name of a file that is not here.
    escrow(&net, "keygen gone.pub --no-passphrase");
    let stranger = text(&escrow(&net, "register gone.pub --from carol")["fingerprint"]).to_owned();
    shell(
        &net,
        "rm wallet/receivers/gone.pub.pem; cp ec.pub safe; openssl ecparam -genkey -name secp384r1 -out wide",
    );
    for line in ["seal --out sealed", "deposit --from alice"] {
        refused(&net, 2, "bad_input", &format!("{line} --key ec --receiver gone.pub"));
    }
    refused(&net, 2, "bad_input", "seal --out sealed --key ec --receiver safe");
    fs::remove_file(net.path().join("safe")).unwrap();
    escrow(
        &net,
        &format!("seal --out sealed --key ec --receiver gone.pub --receiver-fingerprint {stranger}"),
    );
    let wide = text(&escrow(&net, "deposit --from carol --receiver vault --key wide")["id"]).to_owned();

    net.run("testnet add archive");
    net.run("testnet stop archive0");
    assert_eq!(escrow(&net, "list --owner carol")["deposits"][0]["kind"], "p384");
    escrow(&net, &format!("recover {wide} --receiver vault --out wide.back"));
    shell(&net, "test \"$(openssl pkey -pubout -in wide)\" = \"$(openssl pkey -pubout -in wide.back)\"");
    let last = escrow(&net, "list --owner bob")["deposits"][3].clone();
    assert_eq!(last["id"], ssh);
    net.fails(
        1,
        &format!("wallet balance bob --height {}", last["height"].as_u64().unwrap() - 1),
        "it holds heights",
    );
    assert_eq!(escrow(&net, "list --receiver safe")["deposits"][0]["label"], "payroll");
    escrow(&net, &format!("verify {ec} --public-key ec.pub --receiver safe"));
    escrow(&net, &format!("verify {wallet} --address carol --receiver vault"));
    escrow(&net, &format!("verify {aes} --public-key aes --receiver vault"));
    refused(&net, 1, "wrong_key", &format!("verify {ec} --public-key ssh.pub --receiver safe"));
    refused(&net, 1, "wrong_receiver", &format!("verify {ec} --public-key ec.pub --receiver vault"));
    refused(&net, 1, "wrong_receiver", &format!("recover {ec} --receiver vault --out ec.back"));
    refused(
        &net,
        1,
        "no_such_deposit",
        &format!("recover {} --receiver vault --out ec.back", "0".repeat(64)),
    );

    for (id, receiver, name) in
        [(wallet, "vault", "carol"), (&aes, "vault", "aes"), (&ec, "safe", "ec"), (&ssh, "wrapping", "ssh")]
    {
        escrow(&net, &format!("recover {id} --receiver {receiver} --out {name}.back"));
    }
    shell(
        &net,
        "openssl dgst -sha256 -sign ec.back -out sig message; openssl dgst -sha256 -verify ec.pub -signature sig message",
    );
    shell(&net, "test \"$(ssh-keygen -y -f ssh.back)\" = \"$(cut -d ' ' -f 1,2 ssh.pub)\"");
    let read = |name: &str| fs::read(net.path().join(name)).unwrap();
    assert_eq!(hex::decode(read("aes.back").trim_ascii()).unwrap(), read("aes"));
    exits(&net, 0, "wallet import heir --key-file carol.back --no-passphrase");
    net.run("wallet new payee --no-passphrase");
    net.run("wallet send --from heir --to payee --amount 7");
    assert_eq!(net.balance("payee"), "7");
}

#[test]
fn files_are_sealed_verified_compressed_and_opened_with_no_chain() {
    let (owner, vault) = (Home::new(), Home::new());
    let (public, sealed) = (owner.path().join("vault.pub"), owner.path().join("short"));
    shell(&vault, "echo secret > pass; echo wrong > wrong");
    escrow(&vault, &format!("keygen vault --passphrase-file pass --out {}", public.display()));
    refused(&vault, 1, "key_exists", "keygen vault --no-passphrase");
    shell(
        &owner,
        "echo hello > message; openssl genpkey -algorithm ed25519 -out key; openssl pkey -in key -pubout -out key.pub",
    );
    escrow(&owner, "seal --key key --receiver vault.pub --scheme dkgith-64-48 --scalar-only --out sealed");
    refused(&owner, 1, "file_exists", "seal --key key --receiver vault.pub --out key");
    refused(&owner, 2, "bad_input", "seal --key key.pub --receiver vault.pub --out other");
    escrow(&owner, "verify sealed --public-key key.pub --receiver vault.pub --compress short");
    refused(&owner, 2, "bad_input", "verify short --public-key key.pub --receiver vault.pub");

    let mut bytes = fs::read(owner.path().join("sealed")).unwrap();
    assert!(fs::read(&sealed).unwrap().len() * 5 < bytes.len());
    let place = bytes[2000..].iter().position(u8::is_ascii_alphabetic).unwrap();
    bytes[2000 + place] ^= 0x20;
    owner.file("flipped", bytes);
    refused(&owner, 3, "bad_proof", "verify flipped --public-key key.pub --receiver vault.pub");

    let open = format!("open {} --receiver vault --out back", sealed.display());
    refused(&vault, 2, "bad_input", &open);
    refused(&vault, 1, "wrong_passphrase", &format!("{open} --passphrase-file wrong"));
    escrow(&vault, &format!("{open} --passphrase-file pass"));
    let back = vault.path().join("back");
    assert_eq!(fs::metadata(&back).unwrap().permissions().mode() & 0o777, 0o600);
    escrow(&owner, &format!("sign message --key {} --out signature", back.display()));
    shell(&owner, "openssl pkeyutl -verify -pubin -inkey key.pub -rawin -in message -sigfile signature");
}

#[test]
fn an_rsa_key_and_an_rsa_plaintext_go_through_files() {
    let home = Home::new();
    escrow(&home, "keygen vault --post-quantum --no-passphrase");
    shell(&home, "openssl genrsa -traditional -out key 1024; openssl pkey -in key -pubout -out key.pub");
    shell(&home, "echo hello | openssl pkeyutl -encrypt -pubin -inkey key.pub -out ciphertext");
    escrow(&home, "seal --key key --receiver vault --out sealed");
    let verdict = escrow(&home, "verify sealed --public-key key.pub --receiver vault");
    assert!(text(&verdict["condition"]).contains("two primes"));
    escrow(&home, "open sealed --receiver vault --out back");
    shell(&home, "test $(openssl pkeyutl -decrypt -inkey back -in ciphertext) = hello");

    shell(
        &home,
        "openssl pkeyutl -decrypt -inkey key -in ciphertext -pkeyopt rsa_padding_mode:none -out block",
    );
    escrow(&home, "seal --rsa-plaintext block --rsa-key key.pub --receiver vault --out sealed-block");
    escrow(&home, "verify sealed-block --public-key key.pub --rsa-ciphertext ciphertext --receiver vault");
    refused(&home, 1, "wrong_key", "verify sealed-block --public-key key.pub --receiver vault");
    escrow(&home, "open sealed-block --receiver vault --out block.back");
    shell(&home, "cmp block block.back");
}

#[test]
fn bare_keys_are_named_checked_against_their_device_and_opened_by_two_of_three() {
    let home = Home::new();
    escrow(&home, "keygen board --no-passphrase");
    escrow(&home, "split board --threshold 2 --shares 3 --out shares");
    shell(
        &home,
        "! grep PRIVATE wallet/receivers/board.pem; openssl rand -hex 32 > key; echo 'my password 123' > text",
    );
    let (seal, receiver) = ("seal --receiver shares/board.pub", "--receiver shares/board.pub");
    ["key", "text"]
        .iter()
        .for_each(|key| refused(&home, 2, "bad_input", &format!("{seal} --key {key} --out sealed")));
    escrow(&home, &format!("{seal} --key text --allow-text --out text.sealed"));
    escrow(&home, &format!("verify text.sealed --public-key text {receiver}"));
    for kind in ["aes256", "secp256k1"] {
        escrow(&home, &format!("{seal} --key key --kind {kind} --out {kind}"));
        escrow(&home, &format!("verify {kind} --public-key key {receiver}"));
        (1..=3).for_each(|share| {
            _ = escrow(
                &home,
                &format!("partial {kind} --share shares/board-{share}.share --out {kind}.{share}"),
            )
        });
        refused(
            &home,
            1,
            "too_few_shares",
            &format!("open {kind} {receiver} --partial {kind}.2 {kind}.2 --out back"),
        );
        escrow(&home, &format!("open {kind} {receiver} --partial {kind}.3 {kind}.1 --out back"));
        shell(&home, "cmp key back; rm back");
    }
    let open = format!("escrow open aes256 {receiver} --out back --partial aes256.1 secp256k1.2");
    assert_eq!(exits(&home, 3, &open)["false_shares"][0]["share"], 2);
    assert_eq!(exits(&home, 0, &format!("{open} aes256.3"))["false_shares"][0]["path"], "secp256k1.2");

    refused(&home, 2, "bad_input", "open aes256 --receiver board --out other");
    escrow(&home, "verify secp256k1 --public-key key --receiver board --compress short");
    (1..=2).for_each(|share| {
        _ = escrow(&home, &format!("partial short --share shares/board-{share}.share --out short.{share}"))
    });
    let opened = escrow(
        &home,
        "open short --receiver shares/board-3.share --partial short.1 text short.2 --out other",
    );
    assert_eq!(opened["false_shares"][0]["path"], "text");
    shell(&home, "cmp key other");

    home.file("blocks", hex::decode(text(&escrow(&home, "challenge aes256")["blocks"])).unwrap());
    for (key, code) in [("$(cat key)", 0), ("$(openssl rand -hex 32)", 1)] {
        shell(&home, &format!("openssl enc -aes-256-ecb -nopad -K {key} -in blocks -out response"));
        let response = hex::encode(fs::read(home.path().join("response")).unwrap());
        exits(&home, code, &format!("escrow verify aes256 --response {response} {receiver}"));
    }
}

#[test]
#[ignore = "needs age and sshd"]
fn recovered_keys_decrypt_with_age_and_log_in_with_ssh() {
    let home = Home::new();
    escrow(&home, "keygen vault --no-passphrase");
    shell(&home, "age-keygen -o age; age-keygen -y age > age.pub; echo hello | age -R age.pub -o message");
    shell(&home, "for key in ssh host; do ssh-keygen -q -t ed25519 -N '' -f $key; done");
    for key in ["age", "ssh"] {
        escrow(&home, &format!("seal --key {key} --receiver vault --out {key}.sealed"));
        escrow(&home, &format!("verify {key}.sealed --public-key {key}.pub --receiver vault"));
        escrow(&home, &format!("open {key}.sealed --receiver vault --out {key}.back"));
    }
    shell(&home, "test $(age -d -i age.back message) = hello");
    // The server talks over the client's pipe, and runs as nobody, so it needs neither a port nor a set-up.
    let server = "unshare --map-user=65534 $(command -v sshd) -i -f /dev/null -h $PWD/host -o AuthorizedKeysFile=$PWD/ssh.pub -o StrictModes=no";
    let client = format!(
        "ssh -v -F /dev/null -o \"ProxyCommand={server}\" -o BatchMode=yes -o IdentitiesOnly=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
    );
    let logs_in = |key| format!("{client} -i {key} nobody@localhost true 2>&1 | grep -q '^Authenticated to'");
    shell(&home, &format!("rm ssh; {} && ! {}", logs_in("ssh.back"), logs_in("host")));
}
