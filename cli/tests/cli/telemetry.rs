//! The telemetry page's example as it is written, and the `demo` tenant under `kill -9`.

use std::process::{Child, Stdio};
use std::{fs, time::Duration};

use rustix::process::Signal;
use serde_json::{Value, json};
use tamandua_fetch::Http;

use crate::harness::{Home, Testnet, json_of, signal, text, wait_for};

const REPORTS: u64 = 160;

#[test]
fn worked_example_holds_and_killed_services_lose_and_double_nothing() {
    let testnet = Testnet::up_with_services(
        "--validators 1 --archives 1 --accounts 10 --bucket-size 16 --block-time 200ms",
    );
    worked_example(&testnet);
    killed_services(&testnet);
}

fn worked_example(testnet: &Testnet) {
    let page = include_str!("../../../docs/guides/telemetry.md");
    for line in page.lines().filter_map(|line| line.strip_prefix("echo '")) {
        let (content, name) = line.split_once("' > ").unwrap();
        testnet.file(name, content);
    }
    let run = |line: &str| {
        let mut command = testnet.command(&format!("telemetry {}", line.split('#').next().unwrap()));
        json_of(command.current_dir(testnet.path()), 0)
    };
    let said: Vec<_> =
        page.lines().filter_map(|line| line.strip_prefix("tamandua telemetry ")).map(run).collect();
    let [_, _, fetch, report, show, audit, _, export] = &said[..] else { panic!("{said:?}") };
    assert_eq!(
        [&fetch["tokens"], &report["accepted"], &show["epochs"][0]["used"], &export["count"]],
        [10, 2, 2, 2]
    );
    assert_eq!(audit["flagged"], json!(["serial"]));
    let csv = fs::read_to_string(testnet.path().join("reports.csv")).unwrap();
    assert!(
        csv.starts_with("_date,_epoch,_pseudonym,screen,ms\n") && csv.contains(",1,,\"cart\",412\n"),
        "{csv}"
    );

    let unknown = testnet.file("unknown.json", r#"{"email": "a@example.org"}"#);
    testnet.fails(2, &format!("telemetry report shop {unknown}"), "no field \"email\"");
    let relay = text(&show["gateway"]["relays"][0]);
    let metrics = Http::new(relay, None, Duration::from_secs(60)).unwrap().get("/metrics", 1 << 20).unwrap();
    assert!(
        String::from_utf8(metrics).unwrap().contains("{outcome=\"ok\"} 2"),
        "both went through the relay"
    );
    let one = testnet.file("one.json", r#"{"ms": 1}"#);
    testnet.fails(1, &format!("telemetry report demo {one}"), "Nothing was queued");
    assert_eq!(testnet.run("telemetry flush demo")["queued"], 0);
    testnet.run("testnet stop relay");
    let held = json_of(&mut testnet.command(&format!("telemetry report shop {one}")), 5);
    assert_eq!((&held["queued"], &held["obstacle"]), (&json!(1), &json!("unreachable")));
    testnet.run("testnet start relay");
    testnet.run("telemetry update shop --from alice --pseudonym-epochs 4000000000");
    testnet.fails(1, "telemetry flush shop", "could mark you");
    testnet.run("telemetry update shop --from alice --pseudonym-epochs 0");
    assert_eq!(testnet.run("telemetry flush shop --relayed")["accepted"], 1);
    for flag in ["--relay http://relay.example", "--issuer alice=http://issuer.example"] {
        testnet.fails(2, &format!("telemetry update shop --from alice {flag}"), "neither HTTPS");
    }
    testnet.fails(1, "telemetry fetch shop --from bob --count 91", "quota");
    testnet.fails(1, "telemetry flush shoq", "no tenant named");
    testnet.fails(1, "telemetry fetch shop --from carol", "not enrolled");
    testnet.run("telemetry revoke shop bob --from alice");
    testnet.fails(1, "telemetry fetch shop --from bob", "revoked");
    testnet.fails(1, "telemetry update shop --from bob --quota 5", "only its owner");

    let (heir, backup) = (Home::new(), format!("{}/shop.backup", testnet.path().display()));
    let sealed = format!("--passphrase-file {}", testnet.file("passphrase.txt", "anteater\r\n"));
    testnet.run(&format!("telemetry backup shop --out {backup} {sealed}"));
    testnet.fails(1, &format!("telemetry backup shop --out {backup}"), "never replaced");
    heir.run(&testnet.connect_line());
    assert_eq!(heir.run(&format!("telemetry restore {backup} {sealed}"))["clients"], 1);
}

fn killed_services(testnet: &Testnet) {
    let spawn =
        |line: &str| testnet.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let services = testnet.run("testnet status")["services"].clone();
    // Kills a service while its counts are on their way to a block, or else once `command` has ended.
    let kill_during = |service: &str, mut command: Child| {
        let found = services.as_array().unwrap().iter().find(|found| found["name"] == service).unwrap();
        let http = Http::new(text(&found["url"]), None, Duration::from_secs(60)).unwrap();
        wait_for("counts on their way", || {
            let metrics = String::from_utf8(http.get("/metrics", 1 << 20).unwrap()).unwrap();
            (!metrics.contains("waiting_counts 0") || command.try_wait().unwrap().is_some()).then_some(())
        });
        // Held at once, or it could finish its work while the command that kills it starts.
        signal(found["pid"].as_u64().unwrap(), Signal::STOP);
        testnet.run(&format!("testnet stop {service} --kill"));
        let status = command.wait().unwrap();
        testnet.run(&format!("testnet start {service}"));
        status.success()
    };
    let fetch = format!("telemetry fetch demo --from carol --count {REPORTS}");
    if !kill_during("issuer", spawn(&fetch)) {
        assert_eq!(testnet.run(&fetch)["tokens"], REPORTS);
    }

    let reports: Value = (0..REPORTS).map(|ms| json!({ "app": "test", "ms": ms })).collect();
    let report = format!("telemetry report demo {}", testnet.file("many.json", reports.to_string()));
    assert!(!kill_during("collector", spawn(&report)), "the collector died with most of the queue unsent");
    let mut flushing = spawn("telemetry flush");
    testnet.run("testnet stop issuer --kill");
    flushing.wait().unwrap();
    testnet.run("testnet start issuer");
    assert_eq!(testnet.run("telemetry flush")["queued"], 0);

    let exported = testnet.run("telemetry export demo");
    let mut stored: Vec<_> =
        exported["reports"].as_array().unwrap().iter().map(|report| report["ms"].as_u64().unwrap()).collect();
    stored.sort_unstable();
    assert_eq!(stored, Vec::from_iter(0..REPORTS));
    let epoch = &testnet.run("telemetry show demo")["epochs"][0];
    assert_eq!([&epoch["issued"], &epoch["used"]], [REPORTS; 2]);
}
