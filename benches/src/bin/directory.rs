//! A directory end to end: RocksDB, HTTP, libp2p, and a chain with one-second blocks whose one validator is in this
//! process. The callers share the machine with all of that.
//!
//! `target/release/directory [LOG2_USERS]`

use std::error::Error;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use tamandua_archive::Embedded;
use tamandua_client::modules::directory::{
    Device, DeviceKey, Directory, MAX_UPDATES, Operator, Query, Service, Update, UpdateResult, Username,
};
use tamandua_client::{Client, Wallet};
use tamandua_directory::{Config, Folder, Running, TokenKind, create};
use tamandua_ledger::modules::directory::{Action, Step};
use tamandua_ledger::{Address, Amount, ChainParams};
use tamandua_primitives::{Hash, SigningKey, codec};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CALLERS: u64 = 8;
const LOOKUPS: u64 = 1 << 13;
const UPDATE_REQUESTS: u64 = 24;

fn user(number: u64) -> Username {
    format!("user{number:08}@example.org").parse().expect("it is a username")
}

fn key(number: u64, version: u32) -> DeviceKey {
    DeviceKey::new(Hash::of("key", &(number, version)).0.into()).expect("it is a key")
}

/// The seconds that `callers` threads take for the numbers below `count`.
fn in_parallel(callers: u64, count: u64, work: impl Fn(u64) + Sync) -> f64 {
    let (next, start) = (AtomicU64::new(0), Instant::now());
    thread::scope(|scope| {
        for _ in 0..callers {
            scope.spawn(|| {
                std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                    .take_while(|&n| n < count)
                    .for_each(&work)
            });
        }
    });
    start.elapsed().as_secs_f64()
}

fn main() -> Result<()> {
    let users: u64 = 1 << env::args().find_map(|argument| argument.parse().ok()).unwrap_or(20).clamp(15, 26);
    let (home, signer, name) = (tempfile::tempdir()?, SigningKey::from_seed(&[1; 32]), "bench".parse()?);
    let chain = Embedded::in_memory(
        ChainParams::default(),
        vec![(Address(signer.public_key()), Amount(1 << 40))],
        |_| (),
    )?;
    let (folder, phone) = (Folder::new(home.path().join("operator")), "phone".parse::<Device>()?);

    let rows = (0..users as u32)
        .map(u64::from)
        .map(|number| Ok((user(number), [(phone.clone(), key(number, 1))].into())));
    let start = Instant::now();
    let anchors = create(&folder, chain.connection().0.chain.hash, &name, rows)?.into();
    println!("{users} users with one device each\ncreated in {:.1?}", start.elapsed());
    let mut wallet = Wallet::with_client(&home.path().join("wallet"), chain.client())?;
    let action =
        Action::Create { name: name.clone(), url: "http://localhost".parse()?, period_ms: u64::MAX, anchors };
    let transaction = wallet.sign(&signer, vec![action.into()])?;
    assert_eq!(wallet.deliver(&transaction)?.name(), "committed");
    let start = Instant::now();
    let mut config = Config::new(([127, 0, 0, 1], 0).into());
    config.allow_one_disk = Some(true);
    let operator = Running::operator(&folder, &config, wallet, signer)?;
    println!("started in {:.1?}", start.elapsed());

    let service = Service::new(&operator.url(), None)?.with_token(&folder.token(TokenKind::Update)?)?;
    let mut client = chain.client();
    let mut directory = Directory::open(&mut client, name)?.through(service.clone());
    look_ups(&operator, &mut directory, &mut client, users)?;

    let update = |request: u64| {
        let numbers = (0..MAX_UPDATES as u64).map(|place| request * MAX_UPDATES as u64 + place);
        let updates: Vec<_> = numbers
            .map(|n| Update::Set { username: user(n), devices: [(phone.clone(), key(n, 2))].into() })
            .collect();
        assert!(
            service
                .update(&updates)
                .expect("it answers")
                .iter()
                .all(|result| matches!(result, UpdateResult::Epoch(_)))
        );
    };
    let (start, count) = (Instant::now(), (UPDATE_REQUESTS * MAX_UPDATES as u64) as f64);
    let acknowledged = in_parallel(CALLERS, UPDATE_REQUESTS, update);
    let epochs = service.progress()?.written_epoch;
    while service.progress()?.epoch < epochs {
        thread::sleep(Duration::from_millis(10));
    }
    let landed = start.elapsed().as_secs_f64();
    println!(
        "new keys a second: {:.0} acknowledged, {:.0} on chain and served",
        count / acknowledged,
        count / landed
    );
    println!(
        "{epochs} epochs of {:.0} leaves, one every {:.2} s",
        count / epochs as f64,
        landed / epochs as f64
    );
    assert_eq!(directory.lookup(&mut client, &user(0), None)?.devices[&phone].key, key(0, 2));
    validators_cost(&directory, &mut client)
}

fn look_ups(operator: &Running, directory: &mut Directory, client: &mut Client, users: u64) -> Result<()> {
    // One for each caller, so that each keeps its connection.
    thread_local!(static SERVICE: std::cell::OnceCell<Service> = const { std::cell::OnceCell::new() });
    let (url, bytes, asked) = (operator.url(), AtomicU64::new(0), |place: u64| place * (users / LOOKUPS));
    let ask = |place| {
        let mut query = Query::new(user(asked(place)));
        query.name_versions = Some(0);
        let answer = SERVICE
            .with(|own| own.get_or_init(|| Service::new(&url, None).expect("it is a URL")).ask(&query));
        bytes.fetch_add(codec::encoded_len(&answer.expect("it answers")) as u64, Ordering::Relaxed);
    };
    let [cold, warm] = [(); 2].map(|()| LOOKUPS as f64 / in_parallel(CALLERS, LOOKUPS, ask));
    let bytes = bytes.into_inner() / (2 * LOOKUPS);
    println!(
        "full look-ups a second: {cold:.0} with a cold VRF cache, {warm:.0} with a warm one; {bytes} bytes of proof"
    );

    for memory in ["no", "a warm"] {
        let start = Instant::now();
        for number in (0..1000).map(asked) {
            assert!(
                directory
                    .lookup(client, &user(number), None)?
                    .devices
                    .values()
                    .map(|found| &found.key)
                    .eq([&key(number, 1)])
            );
        }
        println!("one verified look-up by a client with {memory} cache: {:.2?}", start.elapsed() / 1000);
    }
    Ok(())
}

/// Replays the epochs, with the code that validators run.
fn validators_cost(directory: &Directory, client: &mut Client) -> Result<()> {
    let (mut record, mut time, mut leaves, mut bytes, mut fees) =
        (directory.record().clone(), Duration::ZERO, 0, 0, 0);
    while let Some(hash) = record.step {
        let step: Step = codec::decode(&client.blob(hash)?, usize::MAX)?;
        let start = Instant::now();
        assert_eq!(step.audit(record.height, 0), Ok(record));
        time += start.elapsed();
        (leaves, bytes) = (leaves + step.epoch.leaves(), bytes + codec::encoded_len(&step.epoch));
        let action = Action::Publish(directory.name().clone(), step.epoch.into());
        fees += client.body(directory.head(), step.before.operator, vec![action.into()], [0; 16]).fee.0;
        record = step.before;
    }
    let fee = Amount(fees / leaves as u64);
    println!(
        "a leaf costs validators {:.1?} and {} bytes, and the operator {fee} TAM",
        time / leaves as u32,
        bytes / leaves
    );
    Ok(())
}
