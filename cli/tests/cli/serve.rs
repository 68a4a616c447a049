//! `wallet serve`, and the example shop on top of it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::{fs, thread, time::Duration};

use serde_json::{Value, json};
use tamandua_ledger::{Address, Amount, Payee};
use tamandua_primitives::{Hash, PublicKey};
use ureq::http::{Request, Response};
use ureq::{Agent, Body};

use crate::dev::dev;
use crate::harness::*;

const SHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/shop/shop.py");
const CUSTOMERS: u64 = 37;

/// A child that is killed when it is dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn serve(home: &Home, flags: &str) -> (Process, Value) {
    let mut child =
        tethered(home, &format!("wallet serve --json {flags}")).stdout(Stdio::piped()).spawn().unwrap();
    let said = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (Process(child), serde_json::from_str(&said).unwrap())
}

struct Api {
    url: String,
    bearer: String,
}

impl Api {
    fn of(started: &Value) -> Self {
        let token = fs::read_to_string(text(&started["token_file"])).unwrap();
        Self { url: text(&started["url"]).into(), bearer: format!("Bearer {token}") }
    }

    /// A later header takes the place of the token.
    fn call(&self, path: &str, headers: &[(&'static str, &str)], body: Option<&Value>) -> Response<Body> {
        let request =
            Request::builder().method(body.map_or("GET", |_| "POST")).uri(format!("{}{path}", self.url));
        let mut request = request.body(body.map_or(String::new(), Value::to_string)).unwrap();
        for (name, value) in [("authorization", &*self.bearer)].iter().chain(headers) {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .new_agent()
            .run(request)
            .unwrap()
    }

    fn json(&self, path: &str, headers: &[(&'static str, &str)], body: Option<&Value>) -> (u16, Value) {
        let mut response = self.call(path, headers, body);
        (
            response.status().as_u16(),
            serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap(),
        )
    }
}

#[test]
fn service_answers_only_local_programs_and_pays_once_for_a_key() {
    let home = Home::new();
    let _chain = Process(dev(&home));
    let ((_paying, started), (_reading, read_only)) =
        (serve(&home, "--listen 127.0.0.1:0 --from alice"), serve(&home, "--listen 127.0.0.1:0"));
    let (api, key) = (Api::of(&started), [("idempotency-key", "order-1")]);
    let link =
        api.json("/v1/addresses/bob?tag=7&amount=2&reference=a%20b%26%C3%A9", &[], None).1["link"].take();
    let (order, other) = (json!({ "to": link }), json!({ "to": "bob", "amount": "2" }));

    let mut follower =
        tethered(&home, "wallet payments bob --follow --json").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let _follower = Process(follower);
    let [first, second] = [(); 2].map(|()| api.json("/v1/sends", &key, Some(&order)).1);
    assert_eq!(
        [&first["repeated"], &second["repeated"], &second["id"], &second["reference"]],
        [&json!(false), &json!(true), &first["id"], &json!("a b&é")]
    );
    assert_eq!(api.json("/v1/balances/bob", &[], None).1["balance"], "1000002");
    assert_eq!(api.json(&format!("/v1/transactions/{}", text(&first["id"])), &[], None).1["tag"], "7");
    let payment = api.json("/v1/payments/bob", &[], None).1["payments"][0].take();
    assert_eq!(
        (&payment["id"], &serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()),
        (&first["id"], &payment)
    );

    let events =
        api.call("/v1/payments/bob/events?after=0", &[("last-event-id", text(&payment["cursor"]))], None);
    let next = api.json("/v1/sends", &[("idempotency-key", "order-2")], Some(&other)).1;
    let mut lines = BufReader::new(events.into_body().into_reader()).lines().map(Result::unwrap);
    assert!(
        lines
            .find(|line| line.starts_with("data:") && line.contains("amount"))
            .unwrap()
            .contains(text(&next["id"]))
    );

    let reader = format!("Bearer {}", fs::read_to_string(text(&started["read_token_file"])).unwrap());
    assert_eq!(api.json("/v1/status", &[("authorization", &reader)], None).0, 200);
    for (api, path, headers, body, status, code) in [
        (&api, "/v1/status", &[("authorization", "Bearer guess")][..], None, 401, "unauthorized"),
        (&api, "/v1/payments/bob/events", &[("authorization", "")], None, 401, "unauthorized"),
        (&api, "/v1/status", &[("origin", "http://localhost")], None, 403, "wrong_origin"),
        (&api, "/v1/status", &[("host", "localhost.example")], None, 403, "wrong_host"),
        (&api, "/v1/payments/bob?afer=3", &[], None, 400, "bad_request"),
        (&api, "/v1/sends", &[], Some(&order), 400, "bad_input"),
        (&api, "/v1/sends", &[key[0], ("authorization", &reader)], Some(&order), 403, "read_only"),
        (&api, "/v1/sends", &key, Some(&json!({ "to": "bob", "amount": 0.1 })), 400, "bad_input"),
        (&api, "/v1/sends", &key, Some(&other), 422, "once_reused"),
        (
            &api,
            "/v1/sends",
            &[("idempotency-key", "big")],
            Some(&json!({ "to": "bob", "amount": "9999999" })),
            409,
            "insufficient_funds",
        ),
        (&Api::of(&read_only), "/v1/sends", &key, Some(&order), 403, "read_only"),
    ] {
        let (found, answer) = api.json(path, headers, body);
        assert_eq!((found, text(&answer["error"]["code"])), (status, code), "{path} {headers:?}");
    }
}

fn seeded(purpose: &str, number: u64) -> Hash {
    Hash::of(purpose, &number)
}

struct Shop {
    home: Home,
    port: u16,
}

impl Shop {
    fn command(&self, line: &str) -> Command {
        let mut command = self.home.command(&format!("tether {} python3", std::process::id()));
        command.arg(SHOP).arg("--home").arg(self.home.path());
        command.args(format!("--url http://127.0.0.1:{} {line}", self.port).split(' '));
        command
    }

    fn start_wallet(&self) -> Process {
        serve(&self.home, &format!("--listen 127.0.0.1:{} --from shop", self.port)).0
    }

    fn start(&self) -> Process {
        Process(self.command("run").stderr(Stdio::null()).spawn().unwrap())
    }

    fn owe(&self, payout: u64) {
        let line = format!(
            "payout {payout} {} {}",
            Address(PublicKey(seeded("payee", payout).0)),
            Amount(1000 + payout)
        );
        assert!(self.command(&line).status().unwrap().success());
    }

    fn report(&self) -> Value {
        serde_json::from_slice(&self.command("report").output().unwrap().stdout).unwrap()
    }

    fn copy_to(&self, other: &Home) {
        fs::remove_dir_all(other.path()).unwrap();
        assert!(
            Command::new("cp").arg("-a").args([self.home.path(), other.path()]).status().unwrap().success()
        );
    }
}

/// Each round brings 20 deposits and 2 payouts, and ends with a kill of the shop, its wallet or both.
fn shop_survives(rounds: u64) {
    let testnet =
        Testnet::up("--validators 1 --archives 2 --accounts 10 --bucket-size 16 --block-time 200ms --tau 40");
    let (shop, backup) = (Shop { home: Home::new(), port: free_port() }, Shop { home: Home::new(), port: 0 });
    let address: Address =
        text(&shop.home.run("wallet new shop --no-passphrase")["address"]).parse().unwrap();
    shop.home.run(&testnet.connect_line());
    testnet.run(&format!("wallet send --from bob --to {address} --amount 10"));
    let mut expected = BTreeMap::from([("untagged".to_owned(), 10_000_000)]);

    let (mut wallet, mut running) = (None, None);
    for round in 0..rounds {
        let mut rows = "address,amount\n".to_owned();
        for deposit in 20 * round..20 * (round + 1) {
            let (tag, units) = (deposit % CUSTOMERS, 1000 + deposit % 7);
            *expected.entry(tag.to_string()).or_default() += units;
            rows += &format!("{},{}\n", Payee { address, tag: Some(tag) }, Amount(units));
        }
        let line = format!(
            "wallet send --from alice --batch {} --batch-id r{round}",
            testnet.file("deposits.csv", rows)
        );
        let mut deposits =
            tethered(&testnet, &line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        (2 * round..2 * round + 2).for_each(|payout| shop.owe(payout));
        wallet.get_or_insert_with(|| shop.start_wallet());
        running.get_or_insert_with(|| shop.start());
        // The seeded pause only chooses the point of the kill; nothing waits on it.
        let [pause, victims, ..] = seeded("kill", round).0;
        thread::sleep(Duration::from_millis(12 * u64::from(pause)));
        let stops_both = [rounds / 3, 2 * rounds / 3].contains(&round);
        running.take_if(|_| stops_both || victims % 3 != 0);
        wallet.take_if(|_| stops_both || victims % 3 != 1);
        assert!(deposits.wait().unwrap().success());

        if round == rounds / 3 {
            shop.copy_to(&backup.home);
        } else if round == 2 * rounds / 3 {
            let paid = |shop: &Shop| {
                shop.report()["payouts"].as_object().unwrap().values().filter(|id| id.is_string()).count()
            };
            let _both = (shop.start_wallet(), shop.start());
            wait_for("a payout that the copy does not know of", || {
                (paid(&shop) > paid(&backup)).then_some(())
            });
            drop(_both);
            backup.copy_to(&shop.home);
            (0..2 * round + 2).for_each(|payout| shop.owe(payout));
        }
    }
    let _both = (wallet.unwrap_or_else(|| shop.start_wallet()), running.unwrap_or_else(|| shop.start()));
    for payout in 0..2 * rounds {
        wait_for("a payout", || shop.report()["payouts"][payout.to_string()].as_str().map(drop));
    }
    let sum =
        |customers: &Value| customers.as_object().unwrap().values().filter_map(Value::as_u64).sum::<u64>();
    let credited = wait_for("the deposits", || {
        Some(shop.report()["customers"].take()).filter(|all| sum(all) >= expected.values().sum())
    });
    assert_eq!(credited, json!(expected));

    // Whatever a killed wallet had sent can land no later than this.
    testnet.wait_until_past("archive0", testnet.height_of("archive0") + 41);
    let (history, report) = (shop.home.run("wallet history shop"), shop.report());
    let paid =
        history["entries"].as_array().unwrap().iter().filter(|entry| text(&entry["amount"]).starts_with('-'));
    let mut paid = Vec::from_iter(
        paid.map(|entry| (text(&entry["amount"])[1..].parse::<Amount>().unwrap(), &entry["id"])),
    );
    paid.sort_by_key(|(amount, _)| *amount);
    assert_eq!(
        paid,
        Vec::from_iter(
            (0..2 * rounds).map(|payout| (Amount(1000 + payout), &report["payouts"][payout.to_string()]))
        )
    );
}

#[test]
fn shop_credits_and_pays_once_through_6_kills_and_an_older_home() {
    shop_survives(6);
}

#[test]
#[ignore = "it takes minutes: `make shop` runs it"]
fn shop_credits_1000_deposits_and_makes_100_payouts_once_through_50_kills_and_an_older_home() {
    shop_survives(50);
}
