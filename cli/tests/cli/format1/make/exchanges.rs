//! A request of every kind, with its reply.

use tamandua_client::modules::log;
use tamandua_dictionary::Key;
use tamandua_ledger::modules::{bank, telemetry};
use tamandua_ledger::{Action, Height, Item, TxId, blob_hash};
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::modules::log::Ask;
use tamandua_protocol::{Query, Reply, Request};

use crate::frozen::host::{Host, address};

const VALIDATORS: u8 = 3;
const LOG: u8 = 4;

pub(super) fn record(host: &Host) -> String {
    let (chain, summary) = (host.validator.chain().hash, host.validator.tip().summary);
    let mut lines = String::new();
    let mut add = |node, request: Vec<u8>, reply: Vec<u8>| {
        lines += &format!("{node} {} {}\n", hex::encode(request), hex::encode(reply));
    };
    let height = summary.height().minus(1);
    for request in requests(host, height) {
        let bytes = codec::encode(&(chain, &request));
        let reply = host.archive.answer(&*host.engine, &bytes);
        let decoded: Reply = codec::decode(&reply, reply.len()).unwrap();
        assert_eq!(decoded.is_err(), request == Request::Header { height: 0 }, "{request:?}: {decoded:?}");
        add("archive", bytes, reply);
    }
    let bucket = summary.dictionary.tail_start + 1;
    for query in [
        Query::Summary { height },
        Query::Record { height, offset: 0 },
        Query::Scalars { height, bucket },
        Query::Commitment { height, bucket },
    ] {
        let bytes = codec::encode(&(chain, query));
        let reply = host.validator.answer(&bytes);
        assert_eq!(reply[0], 1, "{query:?} was refused");
        add("validator", bytes, reply);
    }
    lines
}

fn requests(host: &Host, head: Height) -> Vec<Request> {
    let blocks = host.blocks();
    let items = blocks.iter().flat_map(|block| &block.items).filter_map(|item| Item::decode(item).ok());
    let transactions: Vec<_> = items.flat_map(|(item, _)| item.transactions().to_vec()).collect();
    let transaction = transactions[0].clone();
    let (height, nothing) = (head.minus(1), TxId(Hash::default()));
    let [alice, nobody] = ["alice", "nobody"].map(|name| bank::account_key(&address(name)));
    let prefix = Key::new(&alice[..1]).unwrap();
    let log = |ask| {
        let query = log::Query { log: "keys".parse().unwrap(), height, size: 7, ask };
        Request::Module { prefix: LOG, query: codec::encode(&query) }
    };
    let actions = || transactions.iter().flat_map(|transaction| &transaction.body().actions);
    let master_key = actions().find_map(|action| match action {
        Action::Telemetry(telemetry::Action::Create(_, founding)) => Some(blob_hash(&founding.master_key)),
        _ => None,
    });
    vec![
        Request::Head,
        Request::Header { height: 1 },
        Request::Header { height: 0 },
        Request::Value { head, height, key: alice.clone() },
        Request::Value { head, height: Height(0), key: nobody.clone() },
        Request::Listing { head, height, prefix: prefix.clone(), start: prefix, limit: 3 },
        Request::Receipts { head, ids: vec![transaction.id()] },
        Request::Fate { head, id: nothing, first: height.minus(1), last: height },
        Request::Blob { hash: master_key.unwrap() },
        Request::Submit { transactions: vec![transaction] },
        Request::Module { prefix: VALIDATORS, query: codec::encode(&host.validator.tip().summary.rules) },
        log(Ask::Inclusion { indexes: vec![1, 6] }),
        log(Ask::Consistency { old: 3 }),
        log(Ask::Leaves { first: 0 }),
        Request::Buckets { height, first: 1, count: 1 },
        Request::Summary { head, height: Height(1) },
        Request::Predecessor { head, height, key: alice.clone() },
        Request::Earliest,
        Request::Activity { address: address("erin"), after: (Height(0), nothing), last: head },
        Request::Archives,
        Request::Values { head, height, keys: vec![alice, nobody] },
    ]
}
