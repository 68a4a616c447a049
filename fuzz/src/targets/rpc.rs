//! CometBFT's JSON replies, from a mock on loopback that gives the input as its answer to every call, and its log.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::{sync::Mutex, thread, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tamandua_client::light::{LightBlock, Trust};
use tamandua_client::protocol::ValidatorLink;
use tamandua_cometbft::{log::Event, rpc::Rpc};
use tamandua_primitives::codec;

use super::header::advance;
use crate::world::World;
use crate::{Case, case, leak, shown};

static BODY: Mutex<Vec<u8>> = Mutex::new(Vec::new());

pub fn cases() -> Vec<Case> {
    let (world, listener) = (World::new(), TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap());
    let rpc = leak(Rpc::new(&listener.local_addr().unwrap().to_string(), Duration::from_secs(20)).unwrap());
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(serve(&stream))));

    let block = world.header(5);
    let members = block.validators().members().into_iter().map(|(key, power)| {
        json!({ "pub_key": { "value": BASE64_STANDARD.encode(key.0) }, "voting_power": power.to_string() })
    });
    let commit = json!({ "signed_header": block.signed_header(), "validators": Value::from_iter(members), "total": "2" });
    let node = json!({ "id": "ab", "network": "fuzz", "moniker": "a" });
    let sync = json!({
        "latest_block_height": "5",
        "earliest_block_height": "1",
        "latest_block_time": block.signed_header().header.time,
        "latest_app_hash": block.app_hash(),
        "catching_up": false,
    });
    let gossip = json!({ "round_state": { "height": "5" }, "stats": { "block_parts": "1" } });
    let result = |result: Value| json!({ "result": result });
    vec![
        answering(result(commit), || {
            let block = shown(rpc.light_block(None))?;
            // A wallet saves what it comes to trust.
            let saved = codec::decode::<LightBlock>(&codec::encode(&block), LightBlock::MAX_BYTES);
            advance(world, Trust::of_genesis(&world.genesis), block)?;
            saved.map(drop).map_err(|error| panic!("a verified header cannot be read back: {error}")).ok()
        }),
        answering(result(json!({ "node_info": node, "sync_info": sync })), || shown(rpc.status())),
        answering(result(json!({ "peers": [{ "node_info": node, "remote_ip": "::1" }] })), || {
            shown(rpc.peers())
        }),
        answering(result(json!({ "peers": [{ "node_address": "a@b:1", "peer_state": gossip }] })), || {
            shown(rpc.suppliers_past(1))
        }),
        case(
            [
                "I[0] verified new evidence VoteA: Vote{0:0123456789AB ",
                "E[0] State sync failed err=a stack=b",
            ],
            |line| {
                Some(Event::of(str::from_utf8(line).ok()?)).filter(|event| *event != Event::Other).map(drop)
            },
        ),
        answering(result(json!({ "block": { "data": { "txs": ["AQA="] } } })), || shown(rpc.items(1))),
        answering(
            result(json!({ "response": { "code": 0, "log": "", "value": "AQA=", "height": "5" } })),
            || shown(rpc.query(&[])),
        ),
        answering(result(json!({ "code": 3, "log": "no" })), || shown(rpc.broadcast(&[]))),
        answering(json!({ "error": { "message": "", "data": "mempool is full" } }), || {
            shown(rpc.broadcast(&[]))
        }),
    ]
}

fn answering<T>(seed: Value, call: impl Fn() -> Option<T> + 'static) -> Case {
    case([seed.to_string()], move |input| {
        *BODY.lock().unwrap() = input.into();
        call().map(drop)
    })
}

fn serve(mut stream: &TcpStream) -> io::Result<()> {
    let (mut reader, mut length) = (BufReader::new(stream), 0);
    loop {
        let mut line = String::new();
        if reader.read_line(&mut line)? == 0 {
            return Ok(());
        } else if let Some(number) = line.strip_prefix("content-length:") {
            length = number.trim().parse().unwrap();
        } else if line == "\r\n" {
            reader.read_exact(&mut vec![0; length])?;
            let body = BODY.lock().unwrap().clone();
            let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", body.len());
            stream.write_all(&[head.into_bytes(), body].concat())?;
        }
    }
}
