//! The HTTP API, over loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use borsh::BorshDeserialize;
use serde_json::{Value, json};
use tamandua_archive::Service;
use tamandua_client::TxStatus;
use tamandua_client::light::LightBlock;
use tamandua_dictionary::ReadProof;
use tamandua_fetch::{Http, HttpError};
use tamandua_ledger::modules::{bank, vault};
use tamandua_ledger::{AbsenceProof, Amount, Height, ReceiptProof, Summary, SummaryProof};
use tamandua_primitives::codec;
use tamandua_protocol::{MAX_REQUEST_BYTES, Refusal, Reply, Request};

use crate::network::*;

struct Api {
    http: Http,
    url: String,
    _service: Service,
}

impl Api {
    fn of(network: &Arc<Network>) -> Self {
        let any = ([127, 0, 0, 1], 0).into();
        let mut service =
            Service::start(network.archive.clone(), network.engine.clone(), any, &key(99)).unwrap();
        let url = service.serve_http(&tamandua_http::Config::new(any), ".".as_ref()).unwrap();
        Self { http: Http::new(&url, None, Duration::from_secs(60)).unwrap(), url, _service: service }
    }

    /// A successful answer, which must have just the fields that the OpenAPI file gives for `route`.
    #[track_caller]
    fn get(&self, route: &str, path: &str) -> Value {
        let [answer, file]: [Value; 2] = [path, "/openapi.json"]
            .map(|path| serde_json::from_slice(&self.http.get(path, 1 << 20).unwrap()).unwrap());
        assert_conforms(
            &file,
            &file["paths"][route]["get"]["responses"]["200"]["content"]["application/json"]["schema"],
            &answer,
        );
        answer
    }

    fn post(&self, body: &Value) -> Result<Value, HttpError> {
        let answer =
            self.http.post("/v1/transactions", "application/json", body.to_string().as_bytes(), 1 << 20)?;
        Ok(serde_json::from_slice(&answer).unwrap())
    }
}

/// The fields that `schema` gives an object.
fn fields<'a>(file: &'a Value, schema: &'a Value) -> Vec<(&'a String, &'a Value)> {
    let referred = schema["$ref"].as_str().map(|path| file.pointer(&path[1..]).unwrap());
    let parts =
        ["allOf", "oneOf"].iter().filter_map(|word| schema[word].as_array()).flatten().chain(referred);
    parts
        .flat_map(|part| fields(file, part))
        .chain(schema["properties"].as_object().into_iter().flatten())
        .collect()
}

fn assert_conforms(file: &Value, schema: &Value, value: &Value) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| assert_conforms(file, &schema["items"], item)),
        Value::Object(_) if schema["oneOf"][0] == json!({ "type": "object" }) => {}
        Value::Object(found) => {
            let described = fields(file, schema);
            assert_eq!(described.len(), found.len(), "{value} against {schema}");
            described.into_iter().for_each(|(name, schema)| assert_conforms(file, schema, &found[name]));
        }
        _ => assert_eq!(value.is_number(), schema["type"] == "integer", "{value} against {schema}"),
    }
}

fn decode<T: BorshDeserialize>(text: &Value) -> T {
    codec::decode(&hex::decode(text.as_str().unwrap()).unwrap(), 1 << 20).unwrap()
}

fn verified_summary(network: &Arc<Network>, proof: &Value) -> Summary {
    let header: LightBlock = decode(&proof["header"]);
    assert_eq!(header.hash(), network.client().head().unwrap().header().hash());
    *decode::<SummaryProof>(&proof["summary"]).verify(header.app_hash(), Height(header.height() - 1)).unwrap()
}

#[test]
fn submitted_payment_shows_everywhere_and_its_proofs_verify() {
    let network = Network::new();
    let (api, payment) = (Api::of(&network), network.sign(1, transfer(200, 1_500_000)));
    let (id, unfunded) = (payment.id(), network.sign(201, transfer(1, 1)));
    let results = api
        .post(
            &json!({ "transactions": ([&payment, &unfunded].map(|sent| hex::encode(codec::encode(sent)))) }),
        )
        .unwrap();
    assert_eq!([&results["results"][0]["status"], &results["results"][1]["status"]], ["accepted", "refused"]);
    assert_eq!(
        [&results["results"][0]["code"], &results["results"][1]["code"]],
        [&Value::Null, &json!("cannot_pay_fee")]
    );
    // The service's own thread bundles it.
    tamandua_testing::wait_for("the bundle", || (network.engine.pending() > 0).then_some(()));
    let height = network.block().height;
    network.block();

    let receipt = api.get("/v1/receipts/{id}", &format!("/v1/receipts/{id}"));
    assert_eq!(receipt["payments"], json!([{ "to": address(200), "amount": "1.5" }]));
    assert_eq!(api.get("/v1/blocks/{height}", &format!("/v1/blocks/{height}"))["receipts"], json!([receipt]));
    assert_eq!(api.get("/v1/blocks", "/v1/blocks?limit=2")["blocks"][1]["transactions"], 1);
    assert_eq!(api.get("/v1/status", "/v1/status")["slots"], FUNDED + 2);
    assert_eq!(
        api.get("/v1/validators", "/v1/validators")["validators"][0]["voter"],
        json!(address(VALIDATOR))
    );
    assert_eq!(api.get("/v1/buckets", "/v1/buckets?first=15")["buckets"][0]["written"], height);
    let account =
        |query: &str| api.get("/v1/accounts/{address}", &format!("/v1/accounts/{}{query}", address(200)));
    assert_eq!([&account("")["balance"], &account("?height=0")["balance"]], ["1.5", "0"]);
    assert_eq!(account("")["transactions"], json!([{ "height": height, "id": id }]));

    let proof = api.get(
        "/v1/proofs/values/{key}",
        &format!("/v1/proofs/values/{}", account("")["key"].as_str().unwrap()),
    );
    let scheme = network.genesis.chain().params.scheme();
    let read = decode::<ReadProof>(&proof["proof"])
        .verify(&scheme, &verified_summary(&network, &proof).dictionary)
        .unwrap();
    assert_eq!(bank::balance(read.get(&bank::account_key(&address(200))).unwrap()), Some(Amount(1_500_000)));
    let proof = api.get("/v1/proofs/receipts/{id}", &format!("/v1/proofs/receipts/{id}"));
    assert_eq!(
        decode::<ReceiptProof>(&proof["proof"]).verify(&verified_summary(&network, &proof)).unwrap().id,
        id
    );
}

#[test]
fn pages_of_records_cover_their_kind_and_no_other() {
    let network = Network::new();
    network.land(1, vec![put("greeting", "hello")]);
    let (api, mut start, mut addresses) = (Api::of(&network), Some(String::new()), Vec::new());
    while let Some(key) = start {
        let page = api.get("/v1/records/{kind}", &format!("/v1/records/accounts?limit=25&start={key}"));
        addresses.extend(
            page["records"].as_array().unwrap().iter().map(|record| record["fields"]["address"].clone()),
        );
        start = page["next"].as_str().map(str::to_owned);
    }
    assert_eq!(addresses, Vec::from_iter(accounts().iter().map(|(address, _)| json!(address))));
    let values =
        |query| api.get("/v1/records/{kind}", &format!("/v1/records/values{query}"))["records"].take();
    assert_eq!(values("")[0]["fields"], json!({ "owner": address(1), "key": "greeting", "value": "hello" }));
    assert_eq!(values("?height=0"), json!([]));
}

#[test]
fn pages_of_a_blocks_receipts_cover_it_in_order_of_id() {
    let network = Network::new();
    let payments = Vec::from_iter((1..=5).map(|payer| network.sign(payer, transfer(9, 5))));
    let TxStatus::Landed(landed) = deliver(&mut network.client(), &payments).remove(0) else { panic!() };
    let (api, mut ids) = (Api::of(&network), Vec::from_iter(payments.iter().map(|payment| payment.id())));
    ids.sort();
    for (first, expected) in [(0, &ids[..2]), (2, &ids[2..4]), (4, &ids[4..]), (usize::MAX, &[])] {
        let path = format!("/v1/blocks/{}?limit=2&first={first}", landed.height);
        let page = api.get("/v1/blocks/{height}", &path)["receipts"].take();
        let found = Value::from_iter(page.as_array().unwrap().iter().map(|receipt| receipt["id"].clone()));
        assert_eq!(found, json!(expected));
    }
}

#[test]
fn vaults_assets_and_one_holders_holdings_are_listed() {
    let (network, euro) = crate::feed::with_asset();
    let terms = vault::Terms::new(vec![address(3)], 1).unwrap();
    let order = tamandua_client::Order::new(address(3).into(), euro, 150);
    let id = network
        .land(2, vec![vault::Action::Create { salt: [0; 16], terms }.into(), order.action()])
        .receipt
        .id;
    let api = Api::of(&network);
    let fields = |path: &str| {
        let page = api.get("/v1/records/{kind}", &format!("/v1/records/{path}"));
        Vec::from_iter(page["records"].as_array().unwrap().iter().map(|record| record["fields"].clone()))
    };
    assert_eq!(
        [&fields("vaults")[0]["members"], &fields("assets")[0]["supply"]],
        [&json!([address(3)]), &json!("10")]
    );
    let holding = json!({ "holder": address(3), "asset": euro.asset(), "balance": "1.5", "frozen": false });
    assert_eq!(
        (fields("holdings").len(), fields(&format!("holdings?holder={}", address(3)))),
        (2, vec![holding])
    );
    assert_eq!(api.get("/v1/receipts/{id}", &format!("/v1/receipts/{id}"))["movements"][0]["amount"], "1.5");
}

#[test]
fn page_in_another_language_gets_its_preflight_a_fee_a_header_and_a_proof_of_expiry() {
    let network = Network::new();
    let (api, unsent) = (Api::of(&network), network.sign(1, transfer(2, 5)));
    let (mut stream, mut answer) = (TcpStream::connect(&api.url["http://".len()..]).unwrap(), String::new());
    stream.write_all(b"OPTIONS /v1/transactions HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 204") && answer.contains("allow-headers: content-type"), "{answer}");

    let (body, id) = (unsent.body(), unsent.id());
    let blank = json!({ "body": hex::encode(codec::encode(&tamandua_ledger::Body { fee: Amount::ZERO, ..body.clone() })) });
    let fee = api.http.post("/v1/fees", "application/json", blank.to_string().as_bytes(), 1 << 20).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&fee).unwrap()["fee"], json!(body.fee));

    (0..=TAU).for_each(|_| drop(network.block()));
    assert_eq!(decode::<LightBlock>(&api.get("/v1/headers/{height}", "/v1/headers/3")["header"]).height(), 3);
    let path = format!("/v1/proofs/expiries/{id}?first={}&last={}", body.first, body.last);
    let proof = api.get("/v1/proofs/expiries/{id}", &path);
    let proved = proof["blocks"].as_array().unwrap().iter().map(|block| {
        let summary =
            verified_summary(&network, &json!({ "header": proof["header"], "summary": block["summary"] }));
        decode::<AbsenceProof>(&block["proof"]).verify(&summary, id).then_some(summary.height().0)
    });
    assert!(proved.eq((body.first.0..=body.last.0).map(Some)));
}

#[test]
fn cursor_reaches_each_of_an_accounts_transactions_once_also_within_a_block() {
    let network = Network::new();
    let payments = Vec::from_iter((1..=5).map(|payer| network.sign(payer, transfer(200, 5))));
    deliver(&mut network.client(), &payments);
    let (api, mut found, mut before) = (Api::of(&network), Vec::new(), Some(String::new()));
    while let Some(cursor) = before {
        let page =
            api.get("/v1/accounts/{address}", &format!("/v1/accounts/{}?limit=2{cursor}", address(200)));
        found.extend(page["transactions"].as_array().unwrap().iter().map(|entry| entry["id"].clone()));
        before = page["next"].as_str().map(|next| format!("&before={next}"));
    }
    let mut ids = Vec::from_iter(payments.iter().map(|payment| payment.id()));
    ids.sort_by(|a, b| b.cmp(a));
    assert_eq!(json!(found), json!(ids));
}

#[test]
fn wallets_protocol_has_the_same_replies_and_limit_over_http() {
    let network = Network::new();
    let api = Api::of(&network);
    let post =
        |body: &[u8]| api.http.post("/v1/protocol", "application/octet-stream", body, 1 << 20).unwrap();
    for request in
        [codec::encode(&(network.archive.replica().chain().hash, Request::Head)), b"nonsense".into()]
    {
        assert_eq!(post(&request), network.archive.answer(&*network.engine, &request));
    }
    assert_eq!(post(&vec![0; MAX_REQUEST_BYTES + 1]), codec::encode(&Reply::Err(Refusal::TooLarge)));
}

#[test]
fn archive_that_is_no_testnets_offers_no_test_money() {
    let (network, alice) = (Network::new(), address(1));
    let api = Api::of(&network);
    let config = api.get("/config.json", "/config.json");
    assert_eq!(
        (&config["faucet"], &config["chain"]),
        (&Value::Null, &json!(network.archive.replica().chain()))
    );
    let account = api.get("/v1/records/{kind}/{id}", &format!("/v1/records/accounts/{alice}"));
    assert_eq!(account["fields"]["address"], json!(alice));
}

#[test]
fn bad_request_names_its_cause() {
    let api = Api::of(&Network::new());
    let refusal = |error| {
        if let HttpError::Refused { status, message, .. } = error {
            (status, message)
        } else {
            panic!("{error}")
        }
    };
    for (path, status, cause) in [
        ("/v1/blocks/99", 404, "holds heights 0 to 1"),
        ("/v1/blocks/-1", 400, "`height`"),
        ("/v1/blocks?limit=61", 400, "from 1 to 60"),
        ("/v1/accounts/tam1oops", 400, "`address`"),
        ("/v1/accounts/%ff", 400, "UTF-8"),
        (&format!("/v1/receipts/{}", "00".repeat(32)), 404, "no such"),
        (&format!("/v1/proofs/values/{}", "00".repeat(97)), 400, "`key`"),
        ("/v1/proofs/values/01?height=99", 400, "past"),
        (&format!("/v1/accounts/{}?before=7", address(1)), 400, "`before`"),
        ("/v1/records/logs/none", 404, "no such"),
        ("/v1/records/logs?receiver=a", 400, "at most one of"),
        ("/v1/logs/No/leaves", 400, "`name`"),
        ("/v1/records/secrets", 404, "no such"),
    ] {
        let found = refusal(api.http.get(path, 1 << 20).unwrap_err());
        assert!(found.0 == status && found.1.contains(cause), "{path}: {found:?}");
    }
    for (body, cause) in
        [(json!({ "transactions": ["00"] }), "transaction 0"), (json!({ "tx": [] }), "unknown field `tx`")]
    {
        let found = refusal(api.post(&body).unwrap_err());
        assert!(found.0 == 400 && found.1.contains(cause), "{found:?}");
    }
}
