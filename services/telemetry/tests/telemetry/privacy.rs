//! A search of everything that is kept: both services' folders, the log, the metrics and the blocks.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::{fs, path::Path};

use parking_lot::Mutex;
use serde_json::json;
use tamandua_client_core::modules::telemetry::Order;
use tamandua_ledger::modules::telemetry::Tally;
use tracing_subscriber::EnvFilter;

use crate::fixture::*;

const HOST: [u8; 4] = [203, 0, 113, 77];
const AGENT: &str = "telltale-agent/1.0";
const EVENT: &str = "telltale-event";
/// Two random values share no run of this many bytes by chance.
const RUN: usize = 8;

/// Every line of every service in this process, at the most talkative level.
static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn bytes_under(path: &Path) -> Vec<u8> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| bytes_under(&entry.unwrap().path())).collect(),
        Err(_) => fs::read(path).unwrap(),
    }
}

/// Whether `place` has the start of `value`, as it is or in hex.
fn holds(place: &[u8], value: &[u8]) -> bool {
    let start = &value[..value.len().min(RUN)];
    [start, hex::encode(start).as_bytes()]
        .iter()
        .any(|form| place.windows(form.len()).any(|window| window == *form))
}

fn runs(values: &[Vec<u8>]) -> BTreeSet<&[u8]> {
    values.iter().flat_map(|value| value.windows(RUN)).collect()
}

#[test]
fn nothing_kept_has_an_address_on_the_collectors_side_or_ties_an_issuance_to_a_use() {
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new("tamandua=trace,axum=trace"))
        .with_writer(|| Log)
        .init();
    let network = Network::new();
    let order = Order::new(1, 3, fresh());
    let fetch = network.signed(&app(), CLIENT, order.request(&app()));
    let issued = network.ask(&app(), &fetch).unwrap();
    let tokens = order.finalize(&app(), &network.profile(&app()).master_key, None, &issued).unwrap();
    let uploads: Vec<_> = tokens.iter().map(|token| upload(token, json!({ "event": EVENT }))).collect();
    let (agent, host) = (
        ureq::Agent::config_builder().proxy(None).build().new_agent(),
        HOST.map(|part| part.to_string()).join("."),
    );
    let send = |body: &[u8]| {
        let request = agent.post(format!("{}/v1/tenants/app/reports", network.collector_url(0)));
        request.header("x-forwarded-for", &host).header("user-agent", AGENT).send(body).is_ok()
    };
    assert!(uploads.iter().all(|upload| send(&serde_json::to_vec(upload).unwrap())) && !send(b"{"));

    let counts: Vec<_> = network.blocks.lock().iter().flat_map(counts_in).collect();
    let on_chain = |tally| -> Vec<_> {
        let counts = counts.iter().filter(|counts| counts.tally == tally).flat_map(|counts| &counts.counts);
        counts.flat_map(|count| [count.tag.to_vec(), count.request.to_vec()]).collect()
    };
    let (issued_on_chain, used_on_chain) = (on_chain(Tally::Issued), on_chain(Tally::Used));
    assert_eq!((issued_on_chain.len(), used_on_chain.len()), (2, 6));
    let client = [address(CLIENT).0.0.to_vec(), address(CLIENT).to_string().as_bytes()[4..].to_vec()];
    let caller = [HOST.to_vec(), host.clone().into_bytes(), b"agent/1.0".to_vec()];
    let mut issuance: Vec<_> =
        fetch.blinded.iter().chain(&issued.evaluated).map(|bytes| bytes.0.to_vec()).collect();
    issuance.extend([fetch.signature.unwrap().0.to_vec(), issued.proof.0.to_vec()]);
    let uses = uploads
        .iter()
        .flat_map(|upload| [&upload.token.nonce.0[..], &upload.token.proof.0, &upload.id.0, &upload.mac.0]);
    let (uses, report): (Vec<_>, _) = (uses.map(<[u8]>::to_vec).collect(), [EVENT.as_bytes().to_vec()]);

    let [at_issuer, at_collector] =
        [ISSUER, COLLECTORS[0]].map(|number| bytes_under(network.folder(number).path()));
    let blocks: Vec<u8> = network.blocks.lock().iter().flat_map(|block| block.items.concat()).collect();
    let metrics = [network.issuer_url(), network.collector_url(0)]
        .map(|url| http(&url).get("/metrics", 1 << 20).unwrap());
    let said = [LOG.lock().clone(), metrics.concat()].concat();
    let forbidden = [
        (
            "the collector's folder",
            &at_collector,
            [&caller[..], &client, &issuance, &issued_on_chain, &uses].concat(),
        ),
        (
            "the issuer's folder",
            &at_issuer,
            [&caller[..], &issuance, &uses, &used_on_chain, &report].concat(),
        ),
        ("the blocks", &blocks, [&caller[..], &client, &issuance, &uses, &report].concat()),
        (
            "the log or the metrics",
            &said,
            [&caller[..], &client, &issuance, &issued_on_chain, &uses, &used_on_chain, &report].concat(),
        ),
    ];
    for (name, place, values) in forbidden {
        assert_eq!(values.iter().find(|value| holds(place, value)).map(hex::encode), None, "it is in {name}");
    }
    let (before, after) =
        ([&client[..], &issuance, &issued_on_chain].concat(), [uses, used_on_chain.clone()].concat());
    assert!(
        runs(&before).is_disjoint(&runs(&after)),
        "even all that both services saw has nothing in common"
    );

    // The search does find what should be there.
    assert!(holds(&at_collector, &report[0]) && holds(&at_issuer, &client[1]));
    assert!(
        holds(&blocks, &used_on_chain[0])
            && holds(&said, b"serving the tenant")
            && holds(&said, b"balance_tam")
    );
}
