//! The log under the workloads of its paper's §4, and the cost of a proof as it grows.

mod growth;
mod workload;

use std::time::Duration;

use tamandua_client::{Client, TxStatus};
use tamandua_ledger::modules::log;
use tamandua_ledger::{Address, Outcome, Transaction};
use tamandua_testnet::{Options, test_key};

use self::workload::{Case, Users};
use super::bench::Bench;
use super::network::on_testnet;
use super::row::{Row, Target};
use crate::error::{Error, ensure, node};

/// The paper's signer runs every 50 ms.
const BLOCK_TIME: Duration = Duration::from_millis(250);
const PAPERS_BEST: f64 = 731.14;
/// The paper's Table 2, for 5 clients: the share of writes, whether they come in bursts, and its leaves a second
/// with 3 devices and with 9.
const TABLE: [(f64, bool, [f64; 2]); 5] = [
    (0.05, false, [93.70, 101.21]),
    (0.05, true, [93.14, 94.89]),
    (0.30, false, [323.52, 418.52]),
    (0.30, true, [315.65, 393.77]),
    (0.80, false, [481.75, PAPERS_BEST]),
];
/// §4.4 gives no numbers for these, but says that its rate falls from the one for 5 clients.
const MORE_CLIENTS: [usize; 4] = [10, 20, 40, 80];

pub(super) fn rows(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let mut options = Options::default();
    options.block_time = Some(BLOCK_TIME);
    on_testnet(
        options,
        |_| (),
        |testnet| {
            let client = || Ok::<_, Error>(testnet.clients().map_err(node)?.remove(0));
            let (mut rows, mut best) = (Vec::new(), 0f64);
            for (column, devices) in [3, 9].into_iter().enumerate() {
                let mut users = Users::bind(&mut client()?, devices)?;
                let few = TABLE.map(|(writes, is_bursty, paper)| {
                    (Case { clients: 5, writes, is_bursty }, paper[column])
                });
                let many = MORE_CLIENTS.map(|clients| (Case { clients, ..few[3].0 }, few[3].1));
                for (case, paper) in few.into_iter().chain(many.into_iter().filter(|_| column == 0)) {
                    let report =
                        users.run(case, (0..case.clients).map(|_| client()).collect::<Result<_, _>>()?)?;
                    let (rate, [p50_ms, p99_ms]) = (report.leaves_per_second, report.latency_ms);
                    let detail = format!(
                        "{rate:.0} against {paper:.0}; latency {p50_ms} ms, 99th percentile {p99_ms} ms"
                    );
                    let row = Row::ratio(
                        format!("log, {devices} devices, {case}: leaves a second over the paper's"),
                        rate / paper,
                        detail,
                        Target::Peer,
                    );
                    (bench.progress)(&row.to_string());
                    rows.push(row);
                    best = best.max(rate);
                }
            }
            let detail = format!("{best:.0} against {PAPERS_BEST:.0}");
            rows.push(Row::ratio(
                "log: best rate over the paper's best",
                best / PAPERS_BEST,
                detail,
                Target::AtLeast(10.0),
            ));
            rows.push(growth::row(&mut client()?)?);
            Ok(rows)
        },
    )
}

/// Signs as the logs' owner. `salt` tells like transactions apart.
fn signer(
    client: &mut Client,
) -> Result<impl Fn(log::Action, usize) -> Result<Transaction, Error> + use<>, Error> {
    let (key, head, chain) = (test_key("alice"), client.head().map_err(node)?, client.chain().clone());
    let template = client.body(&head, Address(key.public_key()), Vec::new(), [0; 16]);
    Ok(move |action: log::Action, salt: usize| {
        let mut body = template.clone();
        (body.actions, body.salt) = (vec![action.into()], (salt as u128).to_le_bytes());
        body.fee = head.summary().fee_price.fee(body.weight());
        body.sign(&chain, &key).map_err(node)
    })
}

/// Sends each action in a transaction of its own, and waits until all have applied.
fn land(client: &mut Client, actions: impl IntoIterator<Item = log::Action>) -> Result<(), Error> {
    let (sign, mut have_applied) = (signer(client)?, true);
    let transactions: Vec<_> =
        actions.into_iter().zip(0..).map(|(action, salt)| sign(action, salt)).collect::<Result<_, _>>()?;
    let settled = |_, status| {
        have_applied &= matches!(status, TxStatus::Landed(landed) if matches!(landed.receipt.outcome, Outcome::Applied { .. }));
    };
    client.deliver(&transactions, settled).map_err(node)?;
    ensure(have_applied, "a log's transaction did not apply")
}
