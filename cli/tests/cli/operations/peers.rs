//! Meeting peers, joining them and catching up with them.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::{Router, body::Bytes, routing::post};
use tamandua_cometbft::rpc::Rpc;
use tamandua_http::{Config, Limits, Server, Tls};

use super::{SMALL, home_of, joining, rpc_of, shell};
use crate::harness::*;
use crate::lone::{Node, edit, status_of, stop};

#[test]
fn nodes_behind_one_address_are_both_let_in_where_that_is_allowed() {
    let hub = Node::founder();
    edit(hub.home.path(), "private_network = true", "private_network = false");
    edit(hub.home.path(), "# shared_addresses", "shared_addresses");
    let spokes = [(); 2].map(|()| Node::init("validator"));
    spokes.iter().for_each(|spoke| spoke.found("alone", &hub));
    let running = [&hub, &spokes[0], &spokes[1]].map(Node::start);
    wait_for("both to connect", || (status_of(hub.home.path())["peers"] == 2).then_some(()));
    running.into_iter().for_each(stop);
}

/// Serves the RPC at `url` over HTTPS, with `cert.pem` in `home`.
fn https_proxy(home: &Home, url: String) -> Server {
    shell(
        home.path(),
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem \
         -out cert.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:false",
    );
    let forward = async move |body: Bytes| {
        let agent = ureq::config::Config::builder().proxy(None).build().new_agent();
        agent.post(&url).send(&body[..]).unwrap().body_mut().read_to_vec().unwrap()
    };
    let mut config = Config::new(([127, 0, 0, 1], 0).into());
    config.tls = Some(Tls { certificate: "cert.pem".into(), key: "key.pem".into() });
    Server::start(&config, home.path(), Limits::default(), Router::new().route("/", post(forward))).unwrap()
}

#[test]
fn join_from_an_old_header_is_refused_at_init_and_ends_a_node_that_had_no_way_to_check() {
    let founder = Node::founder();
    let running = founder.start();
    founder.advance();
    // The first header has the genesis time.
    let first = Rpc::new(&founder.rpc(), Duration::from_secs(10)).unwrap().light_block(Some(1)).unwrap();
    let (trust, home) = (format!("--trust 1:{}", first.hash()), Home::new());
    let proxy = https_proxy(&home, founder.rpc());
    let init = format!(
        "validator init --genesis {} --join-rpc {} {trust}",
        founder.path("genesis.json").display(),
        proxy.url()
    );
    let refusal = json_of(home.command(&init).env("SSL_CERT_FILE", home.path().join("cert.pem")), 2);
    assert!(text(&refusal["error"]["message"]).contains("days old"), "{refusal}");

    let late = Node::init_with("validator", &format!("--join-rpc {} {trust}", founder.rpc()));
    late.found("alone", &founder);
    let mut joining = late.start();
    wait_for("its stage", || {
        status_of(late.home.path())["joining"]
            .as_str()
            .map(drop)
            .or(joining.try_wait().unwrap().map(|_| panic!("{}", late.log())))
    });
    assert_eq!(wait_for("it to end", || joining.try_wait().unwrap()).code(), Some(2));
    assert!(late.log().contains("days old"), "{}", late.log());
    stop(running);
}

#[test]
fn sole_founder_rejoins_once_the_chain_can_do_without_it() {
    let testnet = Testnet::up(&format!("--validators 1 {SMALL}"));
    testnet.run("testnet add validator");
    let (home, archive) = (home_of(&testnet, "validator0"), rpc_of(&testnet, "archive0"));
    let rejoin = || {
        let header = archive.light_block(None).unwrap();
        let trust = format!("{}:{}", header.height(), header.hash());
        format!("validator rejoin --home {} --join-rpc {} --trust {trust}", home.display(), archive.url())
    };
    testnet.run("testnet stop validator0");
    testnet.fails(1, &rejoin(), "a third of the power");
    testnet.run("testnet start validator0");

    let keystore = tamandua_client::Wallet::keystore(&tamandua_client::Wallet::dir(testnet.path()));
    let voters = ["validator0", "validator1"];
    voters.iter().for_each(|name| drop(keystore.add(name, &tamandua_testnet::test_key(name), None).unwrap()));
    voters
        .iter()
        .for_each(|name| drop(testnet.run(&format!("validator vote power validator1 1000 --from {name}"))));
    testnet.wait_until_past("archive0", testnet.height_of("archive0") + 3);
    testnet.run("testnet stop validator0");
    let left = testnet.height_of("archive0");
    testnet.run(&rejoin());
    testnet.run("testnet start validator0");
    let key = status_of(&home)["signing"]["consensus_key"].take();
    wait_for("the founder's vote", || {
        let block = archive.light_block(Some(archive.status().ok()?.latest_height - 1)).ok()?;
        (block.height() > left + 3 && block.signers().iter().any(|signer| key == signer.to_string()))
            .then_some(())
    });
    assert!(rpc_of(&testnet, "validator0").status().unwrap().earliest_height > 1);
}

#[test]
fn backlog_is_pruned_in_steps_and_a_late_archive_still_fetches_it_in_bulk() {
    const BACKLOG: u64 = 600;
    let testnet = Testnet::up(
        "--validators 1 --archives 1 --accounts 10 --bucket-size 16 --block-time 100ms --retain-blocks 0",
    );
    (1..=BACKLOG / 100).for_each(|step| testnet.wait_until_past("archive0", 100 * step));
    let flags = format!(
        "{} --accounts {}",
        joining(&testnet),
        testnet.genesis().with_file_name("accounts.bin").display()
    );
    let (validator, mut steps) = (rpc_of(&testnet, "validator0"), BTreeSet::new());
    testnet.run("testnet stop validator0");
    edit(&home_of(&testnet, "validator0"), "retain_blocks = 0", "retain_blocks = 20");
    testnet.run("testnet start validator0");
    wait_for("the backlog to go", || {
        steps.insert(validator.status().ok()?.earliest_height);
        steps.last().filter(|&&earliest| earliest > BACKLOG - 100).map(drop)
    });
    assert!(steps.len() > 4, "{steps:?}");

    // The pruned validator answers alone, so CometBFT counts itself caught up.
    testnet.run("testnet stop archive0");
    let late = Node::init_with("archive", &flags);
    let (running, own) = (late.start(), Rpc::new(&late.rpc(), Duration::from_secs(10)).unwrap());
    wait_for("it to give up fetching in bulk", || own.status().ok().filter(|status| !status.catching_up));
    testnet.run("testnet start archive0");
    wait_for("it to catch up", || late.log().contains("to dial all of its peers again").then_some(()));
    assert!(late.advance() > BACKLOG && late.log().contains("in bulk"), "{}", late.log());
    stop(running);
}
