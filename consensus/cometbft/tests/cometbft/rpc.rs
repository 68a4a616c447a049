use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    thread,
    time::Duration,
};

use serde_json::{Value, json};
use tamandua_cometbft::rpc::{Broadcast, Rpc, RpcError};

/// A client of a server that gives these responses, one a connection.
fn serving(responses: Vec<String>) -> Rpc {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let rpc = Rpc::new(&listener.local_addr().unwrap().to_string(), Duration::from_secs(30)).unwrap();
    thread::spawn(move || {
        for response in responses {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let head: Vec<_> =
                (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let len = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            stream.read_exact(&mut vec![0; len.parse().unwrap()]).unwrap();
            let _ = stream.get_mut().write_all(response.as_bytes());
        }
    });
    rpc
}

fn http(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn result(result: Value) -> String {
    http("200 OK", &json!({ "jsonrpc": "2.0", "id": 1, "result": result }).to_string())
}

fn error(data: &str) -> String {
    http(
        "200 OK",
        &json!({ "error": { "code": -32603, "message": "Internal error", "data": data } }).to_string(),
    )
}

#[test]
fn the_outcomes_of_a_broadcast_are_told_apart() {
    let outcome = |response| serving(vec![response]).broadcast(b"item");
    assert_eq!(outcome(result(json!({ "code": 0, "log": "" }))), Ok(Broadcast::Accepted));
    let refused = Broadcast::Refused { code: 7, log: "no [2Jfunds".to_owned() };
    assert_eq!(outcome(result(json!({ "code": 7, "log": "no\u{1b}[2Jfunds" }))), Ok(refused));
    assert_eq!(outcome(error("tx already exists in cache")), Ok(Broadcast::AlreadyKnown));
    assert_eq!(outcome(error("mempool is full: number of txs 1 (max: 1)")), Ok(Broadcast::MempoolFull));
    assert_eq!(outcome(error("mempool is still rechecking after a new block")), Ok(Broadcast::MempoolFull));
    assert!(matches!(
        outcome(error("Tx too large.")),
        Ok(Broadcast::Refused { code: Broadcast::TOO_LARGE, .. })
    ));
    assert!(matches!(outcome(error("something else")), Err(RpcError::Node { .. })));
}

#[test]
fn a_pruned_height_is_answered_with_the_range_held() {
    let status = json!({
        "node_info": { "id": "", "network": "test", "moniker": "" },
        "sync_info": {
            "latest_block_height": "90", "earliest_block_height": "40", "latest_app_hash": "",
            "latest_block_time": "2026-01-01T00:00:00Z", "catching_up": false,
        },
    });
    let rpc = serving(vec![error("height 3 is not available, lowest height is 40"), result(status)]);
    assert_eq!(rpc.light_block(Some(3)), Err(RpcError::NoSuchHeight { earliest: 40, latest: 90 }));
}

#[test]
fn an_answer_that_is_not_cometbfts_or_is_too_large_is_malformed() {
    let huge = result(json!({ "peers": [], "padding": " ".repeat(17 << 20) }));
    for response in [http("404 Not Found", "<html>"), result(json!(3)), huge] {
        assert!(matches!(serving(vec![response]).peers(), Err(RpcError::Malformed { .. })));
    }
}

#[test]
fn a_query_that_is_refused_without_a_reason_still_has_a_message() {
    let rpc = serving(vec![result(json!({ "response": { "code": 7, "log": "" } }))]);
    assert!(rpc.abci_query("/any", &[]).unwrap().unwrap_err().contains("code 7"));
}

#[test]
fn a_signature_with_a_wrong_padding_is_malformed() {
    let vote = json!({ "signature": format!("{}g==", "A".repeat(86)) });
    let reply = result(json!({ "signed_header": { "commit": { "signatures": [vote] } } }));
    let error = serving(vec![reply]).light_block(None).unwrap_err();
    assert!(matches!(error, RpcError::Malformed { .. }) && error.to_string().contains("Base64"), "{error}");
}

#[test]
fn a_redirect_is_not_followed() {
    let target = serving(vec![result(json!({ "peers": [] }))]);
    let redirect = http(&format!("302 Found\r\nlocation: {}", target.url()), "");
    assert!(matches!(serving(vec![redirect]).peers(), Err(RpcError::Malformed { .. })));
    assert_eq!(target.peers(), Ok(vec![]));
}

#[test]
fn a_silent_node_is_unreachable() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let rpc =
        Rpc::new(&format!("tcp://{}", listener.local_addr().unwrap()), Duration::from_millis(50)).unwrap();
    assert!(matches!(rpc.status(), Err(RpcError::Unreachable { .. })));
}

#[test]
fn an_address_that_is_not_plain_http_is_refused() {
    for url in ["", "ftp://127.0.0.1:1", "http://", "two words"] {
        assert!(matches!(Rpc::new(url, Duration::ZERO), Err(RpcError::BadUrl(_))), "{url}");
    }
}
