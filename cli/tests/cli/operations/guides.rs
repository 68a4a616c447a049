//! The guides to sentries and to a successor, run as they are written.

use std::time::{Duration, SystemTime};
use std::{fs, os::unix::fs::symlink};

use tamandua_ledger::Address;
use tamandua_testnet::test_key;

use super::{SMALL, home_of};
use crate::guide::{Guide, sections};
use crate::harness::*;
use crate::lone::edit;

/// What the page tells its reader to do, but gives no commands for.
const START_BEHIND_SENTRIES: &str = r#"
## Start
```sh
# org-a
tamandua genesis new --chain-id example-1 --time 2020-01-01T00:00:00Z --block-time 200ms --bucket-size 4 \
    --validator org-a.json --fund-voters 1 --out chain
```
```sh
# sentry-1, sentry-2, org-a
cp chain/genesis.json "$TAMANDUA_HOME"
tamandua validator run &
```
"#;

#[test]
fn guide_to_sentries_works_as_written() {
    let mut guide = Guide::new();
    guide.rewrites = vec![("validator init", "validator init --no-passphrase")];
    let page = include_str!("../../../../docs/guides/hardening.md");
    let printed = guide.follow(&sections(page.split("## A remote signer").next().unwrap())[0]);
    let id = printed[2].1.lines().find_map(|line| line.strip_prefix("node id")).unwrap().trim();
    let sentries = ["sentry-1", "sentry-2"];
    for sentry in sentries {
        edit(&guide.home(sentry), "# private_peers = [\"ID\"]", &format!("private_peers = [\"{id}\"]"));
    }
    guide.follow(&sections(START_BEHIND_SENTRIES)[0]);
    for sentry in sentries {
        wait_for("the validator's blocks", || {
            guide.ask(sentry, 0, "validator status --wait 3m")["height"].as_u64().filter(|&height| height > 3)
        });
    }
}

#[test]
fn guide_to_a_successor_works_as_written() {
    let old = Testnet::up(&format!("--validators 1 {SMALL}"));
    old.run("wallet send --from alice --to bob --amount 7");
    let (balance, archive) = (old.run("wallet balance bob")["balance"].take(), home_of(&old, "archive0"));
    old.run("testnet down");
    let last =
        old.run(&format!("archive export {0}/last.bin --home {1}", old.path().display(), archive.display()));

    let mut guide = Guide::new();
    fs::create_dir(guide.home("")).unwrap();
    symlink(archive, guide.home("old-archive")).unwrap();
    symlink(old.path(), guide.home("customer")).unwrap();
    let address = |name| Address(test_key(name).public_key()).to_string();
    guide.variables.extend([
        ("VOTER_A", address("alice")),
        ("VOTER_B", address("carol")),
        ("START", humantime::format_rfc3339_seconds(SystemTime::now() + Duration::from_secs(2)).to_string()),
        ("APP_HASH", text(&last["app_hash"]).into()),
    ]);
    for section in sections(include_str!("../../../../docs/guides/successor.md")) {
        guide.follow(&section);
    }
    assert_eq!(guide.ask("customer", 0, "wallet balance bob")["balance"], balance);
    assert_eq!(
        guide.ask("customer", 0, "wallet send --from bob --to alice --amount 1")["status"],
        "committed"
    );
}
