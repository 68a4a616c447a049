//! What wallets send to archives and validators, and the frames that carry it.

use futures::executor::block_on;
use libp2p::{StreamProtocol, request_response::Codec};
use tamandua_client::modules::log;
use tamandua_client::protocol::*;
use tamandua_dictionary::Key;
use tamandua_ledger::modules::{self, bank};
use tamandua_ledger::{Height, TxId};
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::modules::log::Ask;

use crate::world::{LAST, World, actions, address, name};
use crate::{Case, canonical, case};

pub fn cases() -> Vec<Case> {
    let world = World::new();
    let (archive, chain) = (&world.node.archive, world.chain().hash);
    let (height, bucket) = (Height(LAST - 1), world.node.tip().dictionary.tail_start);
    let queries = [
        Query::Summary { height },
        Query::Record { height, offset: 1 },
        Query::Scalars { height, bucket },
        Query::Commitment { height, bucket },
    ];
    vec![
        case(requests(world).iter().map(codec::encode), move |input| {
            canonical::<Request>(input);
            let reply = archive.answer(&*world.node.engine, &[&chain.0, input].concat());
            assert!(reply.len() <= MAX_REPLY_BYTES);
            served(canonical::<Reply>(&reply).unwrap())
        }),
        case(queries.iter().map(codec::encode), move |input| {
            match &archive.replica().answer(&[&chain.0, input].concat())[..] {
                [0, refusal @ ..] => served(Err::<(), _>(canonical(refusal).unwrap())),
                _ => Some(()),
            }
        }),
        case([codec::encode("a frame")], |input| {
            let protocol = StreamProtocol::new(PROTOCOL);
            let request = block_on(Frames.read_request(&protocol, &mut &*input));
            let reply = block_on(Frames.read_response(&protocol, &mut &*input)).ok()?;
            assert!(input.starts_with(&codec::encode(&reply)));
            assert_eq!(request.unwrap().ok(), Some(reply).filter(|reply| reply.len() <= MAX_REQUEST_BYTES));
            Some(())
        }),
    ]
}

/// A node logs an error whenever it says `Failed`, so no request may lead a sound one to.
fn served<T>(reply: Result<T, Refusal>) -> Option<()> {
    reply.map(drop).inspect_err(|refusal| assert!(!matches!(refusal, Refusal::Failed(_)), "{refusal}")).ok()
}

fn requests(world: &World) -> Vec<Request> {
    let (head, height, key) = (Height(LAST - 1), Height(5), bank::account_key(&address(1)));
    let (prefix, rules) = (Key::new(&[modules::kv::PREFIX]).unwrap(), world.node.tip().rules);
    let on_log = |ask| {
        let query = codec::encode(&log::Query { log: name(), height, size: 13, ask });
        Request::Module { prefix: modules::log::PREFIX, query }
    };
    let blob = tamandua_ledger::blob_hash(&codec::encode(&actions::settings()));
    vec![
        Request::Head,
        Request::Header { height: 3 },
        Request::Value { head, height, key: key.clone() },
        Request::SharedValue { head, height, key: key.clone() },
        Request::Values { head, height, keys: vec![key.clone(), prefix.clone()] },
        Request::Predecessor { head, height, key },
        Request::Listing { head, height, prefix: prefix.clone(), start: prefix, limit: 5 },
        Request::Receipts { head, ids: vec![world.landed[6].id(), world.expired.id()] },
        Request::Fate { head, id: world.expired.id(), first: Height(1), last: height },
        Request::Blob { hash: blob },
        Request::Submit { transactions: vec![world.sign(1, vec![actions::transfer(2, 1)]).unwrap()] },
        Request::Module { prefix: modules::validators::PREFIX, query: codec::encode(&rules) },
        on_log(Ask::Inclusion { indexes: vec![0, 12] }),
        on_log(Ask::Consistency { old: 5 }),
        on_log(Ask::Leaves { first: 3 }),
        Request::Buckets { height, first: 1, count: 2 },
        Request::Summary { head, height },
        Request::Earliest,
        Request::Activity { address: address(1), after: (Height(0), TxId(Hash::default())), last: head },
        Request::Archives,
    ]
}
