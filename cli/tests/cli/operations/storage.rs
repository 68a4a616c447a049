//! Backups in S3-compatible storage.

use std::process::{Command, Stdio};
use std::{fs, path::Path};

use serde_json::Value;

use super::{Helper, SMALL, home_of};
use crate::harness::*;

/// SeaweedFS on loopback, with the bucket `backups`.
struct Storage {
    endpoint: String,
    _server: Helper,
    dir: Home,
}

impl Storage {
    fn start() -> Self {
        let (dir, s3) = (Home::new(), free_port());
        let user = r#"{"name": "test", "actions": ["Admin"], "credentials": [{"accessKey": "id", "secretKey": "secret"}]}"#;
        dir.file("s3.json", format!(r#"{{"identities": [{user}]}}"#));
        let ports = [
            "master.port",
            "master.port.grpc",
            "volume.port",
            "volume.port.grpc",
            "filer.port",
            "filer.port.grpc",
            "s3.port.grpc",
        ];
        let ports = ports.map(|flag| format!("-{flag}={}", free_port())).join(" ");
        let line = format!(
            "weed server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=64 \
             -volume.max=32 -s3 -s3.config=s3.json -s3.port={s3} -s3.port.iceberg=0 {ports}"
        );
        let (server, endpoint) = (Helper::start(&dir, &line), format!("http://127.0.0.1:{s3}"));
        let storage = Self { endpoint, _server: server, dir };
        wait_for("the bucket", || storage.curl(&["-X", "PUT"], "").map(drop));
        wait_for("a volume", || storage.curl(&["-X", "PUT", "-d", "x"], "/probe"));
        storage
    }

    fn curl(&self, flags: &[&str], path: &str) -> Option<String> {
        let mut curl = Command::new("curl");
        curl.args(["-sf", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", "id:secret"]);
        curl.args(["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]).args(flags);
        let output = curl.arg(format!("{}/backups{path}", self.endpoint)).output().unwrap();
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into())
    }

    /// The names of the objects in `folder`.
    fn objects(&self, folder: &str) -> Vec<String> {
        let listing = self.curl(&[], "").unwrap();
        let keys = listing.split("<Key>").skip(1).map(|rest| rest.split('<').next().unwrap().to_owned());
        keys.filter(|key| key.starts_with(folder)).collect()
    }

    fn command(&self, home: &Home, line: &str) -> Command {
        let mut command = home.command(line);
        command.envs([
            ("AWS_ENDPOINT_URL", &*self.endpoint),
            ("AWS_ACCESS_KEY_ID", "id"),
            ("AWS_SECRET_ACCESS_KEY", "secret"),
        ]);
        command.env("TAMANDUA_PASSPHRASE", "anteater").env("NO_PROXY", "127.0.0.1");
        command
    }

    #[track_caller]
    fn run(&self, home: &Home, line: &str) -> Value {
        json_of(&mut self.command(home, line), 0)
    }

    /// Whether any object has `secret` in the clear.
    fn shows(&self, secret: &[u8]) -> bool {
        let copy = self.dir.path().join("copy").display().to_string();
        self.objects("").iter().any(|name| {
            self.curl(&["-o", &copy], &format!("/{name}")).unwrap();
            fs::read(&copy).unwrap().windows(secret.len()).any(|window| window == secret)
        })
    }
}

fn bytes(saved: &Value) -> [u64; 2] {
    ["sent_bytes", "bytes"].map(|field| saved[field].as_u64().unwrap())
}

fn key_of(home: &Path) -> Vec<u8> {
    fs::read(home.join("archive.key")).unwrap()
}

#[test]
#[ignore = "it needs SeaweedFS: make test-operations"]
fn archives_backups_are_incremental_resumable_verified_and_secret() {
    let storage = Storage::start();
    let testnet = Testnet::up("--validators 1 --archives 1 --accounts 300000 --block-time 200ms");
    let home = home_of(&testnet, "archive0");
    let archive = |words: &str| format!("archive {words} --home {}", home.display());
    let (back_up, restore) = (archive("backup s3://backups/a/ --keep 2"), archive("restore s3://backups/a"));

    let mut cut = storage.command(&testnet, &back_up).stdout(Stdio::null()).spawn().unwrap();
    wait_for("a first piece", || storage.objects("a/pieces").pop());
    cut.kill().and_then(|()| cut.wait()).unwrap();
    let [sent, all] = bytes(&storage.run(&testnet, &back_up));
    assert!(sent < all);
    testnet.run("wallet new payee --no-passphrase");
    testnet.run("wallet send --from alice --to payee --amount 7");
    let [.., saved] = [(); 2].map(|()| storage.run(&testnet, &back_up));
    assert!(10 * bytes(&saved)[0] < bytes(&saved)[1], "{saved}");
    assert_eq!(storage.objects("a/backups").len(), 2);
    storage.run(&testnet, &archive("backup s3://backups/open --no-passphrase"));
    let key = key_of(&home);
    assert!(storage.shows(b"retain_blocks") && !storage.shows(&key));

    testnet.run("testnet stop archive0");
    fs::remove_dir_all(&home).unwrap();
    let error = |command: &mut Command, code| text(&json_of(command, code)["error"]["message"]).to_owned();
    assert!(
        error(storage.command(&testnet, &restore).env("TAMANDUA_PASSPHRASE", "wrong"), 1)
            .contains("passphrase")
    );
    assert!(
        error(storage.command(&testnet, &restore).env("AWS_SECRET_ACCESS_KEY", "wrong"), 4).contains("403")
    );
    let kept = storage.dir.path().join("kept").display().to_string();
    let spoilt = storage.objects("a/pieces").into_iter().map(|piece| format!("/{piece}")).find(|piece| {
        storage.curl(&["-o", &kept], piece).unwrap();
        fs::metadata(&kept).unwrap().len() > 8 << 20
    });
    let spoilt = spoilt.unwrap();
    storage.curl(&["-X", "PUT", "-d", "rot"], &spoilt).unwrap();
    assert!(
        error(&mut storage.command(&testnet, &restore), 1)
            .contains(&format!("{spoilt} is missing or damaged"))
    );
    assert!(!home.join("store/CURRENT").exists());
    storage.curl(&["-T", &kept], &spoilt).unwrap();
    assert_eq!(storage.run(&testnet, &restore)["app_hash"], saved["app_hash"]);
    assert_eq!((key_of(&home), &testnet.run(&archive("verify"))["app_hash"]), (key, &saved["app_hash"]));
    testnet.run("testnet start archive0");
    testnet.wait_until_past("archive0", testnet.height_of("validator0"));
    assert_eq!(testnet.balance("payee"), "7");
}

#[test]
#[ignore = "it needs SeaweedFS: make test-operations"]
fn services_come_back_from_the_storage() {
    let (storage, testnet, heir) =
        (Storage::start(), Testnet::up_with_services(&format!("--validators 1 {SMALL}")), Home::new());
    heir.run(&testnet.connect_line());
    testnet.run("directory set demo zebediah --device phone=aa11");
    testnet.run("testnet stop directory");
    testnet.run("testnet start directory");
    storage.run(&testnet, "directory backup demo s3://backups/directory");
    let [sent, all] = bytes(&storage.run(&testnet, "directory backup demo s3://backups/directory"));
    assert!(sent < all);
    assert_eq!(storage.run(&heir, "directory restore s3://backups/directory")["epoch"], 1);

    let report = testnet.file("report.json", r#"{"screen": "checkout"}"#);
    for line in [
        "create shop --from alice --fields screen:text",
        "enrol shop bob --from alice",
        "fetch shop --from bob",
        &format!("report shop {report}"),
    ] {
        testnet.run(&format!("telemetry {line}"));
    }
    storage.run(&testnet, "telemetry backup shop --out s3://backups/shop");
    storage.run(&testnet, "telemetry backup --reports --out s3://backups/reports");
    json_of(&mut storage.command(&testnet, "telemetry backup --reports --out s3://backups/shop"), 2);
    assert_eq!(storage.run(&heir, "telemetry restore s3://backups/shop")["clients"], 1);
    storage.run(&heir, "telemetry restore s3://backups/reports");
    assert_eq!(
        heir.run(&format!("telemetry export shop --out {}", heir.path().join("all.csv").display()))["count"],
        1
    );
    assert!(!storage.shows(b"zebediah") && !storage.shows(b"checkout"));
}

#[test]
fn storage_is_never_reached_without_credentials_and_its_flags_are_not_for_paths() {
    let home = Home::new();
    let mut command = home.command("archive backup s3://backups/a --no-passphrase");
    let unused = format!("http://127.0.0.1:{}", free_port());
    command
        .env_clear()
        .env("TAMANDUA_HOME", home.path())
        .envs([("AWS_ENDPOINT_URL", &unused), ("AWS_METADATA_ENDPOINT", &unused)]);
    assert!(text(&json_of(&mut command, 2)["error"]["message"]).contains("AWS_ACCESS_KEY_ID"));
    home.fails(2, "archive backup s3:// --no-passphrase", "s3://BUCKET/PREFIX");
    home.fails(2, "archive backup folder --keep 3", "not for a path");
}
