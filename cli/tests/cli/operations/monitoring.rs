//! The alerts, the runbook and the dashboard.

use serde_json::{Value, json};

use super::{Helper, SMALL, home_of};
use crate::harness::*;

const RULES: [&str; 2] =
    [include_str!("../../../../deploy/alerts.yml"), include_str!("../../../../deploy/service-alerts.yml")];

#[test]
fn every_alert_has_a_test_and_a_section_in_the_runbook() {
    let (runbook, tests) = (
        include_str!("../../../../docs/guides/runbook.md"),
        include_str!("../../../../deploy/alerts.test.yml"),
    );
    let alerts = Vec::from_iter(
        RULES.iter().flat_map(|rules| rules.lines()).filter_map(|line| line.trim().strip_prefix("- alert: ")),
    );
    assert_eq!(Vec::from_iter(runbook.lines().filter_map(|line| line.strip_prefix("### "))), alerts);
    for alert in alerts {
        assert!(tests.contains(&format!("alertname=\"{alert}\"")), "{alert} is never seen to fire");
    }
}

#[test]
#[ignore = "it needs Prometheus: make test-operations"]
fn every_query_of_the_dashboard_finds_data_on_a_testnet() {
    let (testnet, dir, port) = (Testnet::up(&format!("--validators 2 {SMALL}")), Home::new(), free_port());
    let targets = ["validator0", "validator1", "archive0"].map(|name| {
        let home = tamandua_node::Home::new(home_of(&testnet, name));
        tamandua_node::ConfigFile::<tamandua_archive::Config>::read(&home).unwrap().node.http
    });
    let job = json!({ "job_name": "tamandua", "static_configs": [{ "targets": targets }] });
    let settings = json!({ "global": { "scrape_interval": "1s" }, "scrape_configs": [job] });
    dir.file("prometheus.yml", settings.to_string());
    let _server = Helper::start(
        &dir,
        &format!("prometheus --config.file=prometheus.yml --web.listen-address=127.0.0.1:{port}"),
    );
    let agent = ureq::config::Config::builder().proxy(None).build().new_agent();
    let ask = |query: &str| {
        let mut answer =
            agent.get(format!("http://127.0.0.1:{port}/api/v1/query")).query("query", query).call().ok()?;
        serde_json::from_slice::<Value>(&answer.body_mut().read_to_vec().ok()?).ok()
    };
    wait_for("a first scrape", || {
        ask("tamandua_height").filter(|answer| answer["data"]["result"][2].is_object())
    });
    testnet.run("wallet send --from alice --to bob --amount 1");

    let dashboard: Value = serde_json::from_str(include_str!("../../../../deploy/dashboard.json")).unwrap();
    let queries =
        dashboard["panels"].as_array().unwrap().iter().flat_map(|panel| panel["targets"].as_array().unwrap());
    let queries =
        Vec::from_iter(queries.map(|target| {
            text(&target["expr"]).replace("$instance", ".*").replace("$__rate_interval", "5m")
        }));
    assert!(queries.len() > 10);
    for query in queries {
        wait_for(&query, || {
            ask(&query)?["data"]["result"][0]["value"][1]
                .as_str()?
                .parse::<f64>()
                .ok()
                .filter(|value| value.is_finite())
        });
    }
}
