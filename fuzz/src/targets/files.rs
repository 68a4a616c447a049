//! The files that wallets, reporters and nodes keep or exchange. A checksum is made anew for each input.

use std::fs;
use std::path::{Path, PathBuf};

use futures::executor::{block_on, block_on_stream};
use object_store::{ObjectStore, ObjectStoreExt, memory::InMemory};
use serde_json::json;
use tamandua_archive::backup;
use tamandua_client::keystore::Keystore;
use tamandua_client::light::Trust;
use tamandua_client::modules::directory::{Answer, Directory, DirectoryError, Expected, Operator, Query};
use tamandua_client::modules::telemetry::Reporter;
use tamandua_client::{Connection, Draft, Payment, PaymentRequest, RowStatus, Wallet};
use tamandua_ledger::{Amount, Height};
use tamandua_node::{ConfigFile, Home};
use tamandua_objects::Place;
use tamandua_primitives::{Hash, Hasher, SigningKey, codec};

use super::watch;
use crate::world::directory::USER;
use crate::world::{LAST, NEWCOMER, Wire, World, actions, address, key, name};
use crate::{Case, case, leak, scratch, shown};

const WALLET_FILE: &str = "tamandua/wallet/file";

pub fn cases() -> Vec<Case> {
    let world = World::new();
    let wire = leak(Wire::new(world, LAST));
    let mut cases = vec![
        keystore(),
        journal(world, wire),
        reporter(wire),
        directory(world, wire),
        manifest(world),
        stored_object("backups"),
        stored_object("repository"),
    ];
    cases.extend(connection(world));
    cases.extend(wallet(world, wire));
    cases.extend([settings(), proposal(world, wire), outbox(world, wire)]);
    cases
}

/// Has `read` read each input from `path`, where there is a valid file now.
fn file<T>(path: PathBuf, read: impl Fn() -> Option<T> + 'static) -> Case {
    let sound = fs::read(&path).unwrap();
    case([sound.clone()], move |input| {
        fs::write(&path, input).unwrap();
        let found = read().map(drop);
        fs::write(&path, &sound).unwrap();
        found
    })
}

/// The same for `format ‖ checksum ‖ content`, of which the input is the content.
fn summed<T>(domain: &'static str, path: PathBuf, read: impl Fn() -> Option<T> + 'static) -> Case {
    let Case { seeds, run } = file(path, read);
    case([&seeds[0][36..]], move |input| run(&with_checksum(domain, input)))
}

fn with_checksum(domain: &str, content: &[u8]) -> Vec<u8> {
    [&codec::encode(&(1u32, Hasher::new(domain).bytes(content).finish())), content].concat()
}

fn only_file(folder: &Path) -> PathBuf {
    fs::read_dir(folder).unwrap().next().unwrap().unwrap().path()
}

fn keystore() -> Case {
    let folder = scratch();
    let (keystore, path) = (Keystore::new(folder).with_work_factor(1), folder.join("key.json"));
    let scalar = SigningKey::from_scalar(&key(1).scalar()).unwrap();
    let seeds = [(key(1), None), (scalar, None), (key(1), Some("open"))].map(|(key, passphrase)| {
        fs::remove_file(&path).ok();
        keystore.add("key", &key, passphrase).unwrap();
        fs::read(&path).unwrap()
    });
    case(seeds, move |input| {
        fs::write(&path, input).unwrap();
        let stated = shown(keystore.info("key"))?.public_key;
        shown(keystore.unlock("key", Some("open"))).map(|key| assert_eq!(key.public_key(), stated))
    })
}

fn connection(world: &World) -> [Case; 2] {
    let folder = scratch();
    let archives = vec!["/ip4/127.0.0.1/tcp/1".parse().unwrap()];
    Connection::new(world.chain().clone(), archives)
        .save(folder, &Trust::of_genesis(&world.genesis))
        .unwrap();
    // Only read: a wallet that was opened on them would dial whatever they name.
    ["connection.json", "trust.json"].map(|name| file(folder.join(name), || shown(Connection::load(folder))))
}

fn wallet(world: &'static World, wire: &'static Wire) -> [Case; 4] {
    let folder = scratch();
    let watched = watch::start_watching(world, folder);
    let (draft, request) = (leak(folder.join("draft.json")), leak(folder.join("request.json")));
    let mut earlier = Wallet::with_client(folder, Wire::new(world, LAST - 4).watcher()).unwrap();
    earlier.request(&address(NEWCOMER)).unwrap().save(request).unwrap();

    let open = || Wallet::with_client(folder, wire.watcher()).unwrap();
    let (mut wallet, sent) = (open(), &world.landed[2]);
    let head = wallet.head().unwrap();
    let mut unsigned = wallet.prepare(&head, address(1), vec![actions::transfer(2, 1)], Height(0)).unwrap();
    unsigned.sign(&key(1)).unwrap();
    unsigned.save(draft).unwrap();
    wallet.record(sent).unwrap();
    let payer = scratch();
    [
        file(draft.clone(), move || {
            let signed = shown(wallet.signed(&shown(Draft::load(draft))?))?;
            (signed.body().signer == address(1)).then(|| assert_eq!(signed.body(), unsigned.body()))
        }),
        file(request.clone(), move || {
            let request = shown(PaymentRequest::load(request))?;
            let mut wallet = Wallet::with_client(payer, wire.watcher()).unwrap();
            let result = shown(wallet.watch_payee(&request));
            wallet.unwatch(&request.payee(world.chain().hash).ok()?).unwrap();
            result
        }),
        summed(WALLET_FILE, only_file(&folder.join("sent")), move || shown(open().status(&head, sent.id()))),
        summed(WALLET_FILE, watched, move || watch::sync(wire, folder)),
    ]
}

fn proposal(world: &'static World, wire: &Wire) -> Case {
    let (folder, actions) = (scratch(), vec![actions::transfer(2, 1)]);
    let (mut wallet, path) =
        (Wallet::with_client(folder, wire.client()).unwrap(), leak(folder.join("proposal.json")));
    let head = wallet.head().unwrap();
    let mut sound =
        wallet.propose(&head, actions::vault(), actions, std::time::Duration::from_secs(60)).unwrap();
    sound.approve(&key(1)).unwrap();
    sound.save(path).unwrap();
    file(path.clone(), move || {
        let read = shown(tamandua_client::ProposalFile::load(path))?;
        let is_approved = read.approvers().contains(&address(1)) && read.chain().hash == world.chain().hash;
        is_approved.then(|| assert_eq!(read.proposal(), sound.proposal()))
    })
}

fn outbox(world: &'static World, wire: &'static Wire) -> Case {
    let folder = scratch();
    let open = || Wallet::with_client(folder, wire.client()).unwrap();
    open().record(&world.expired).unwrap();
    summed(WALLET_FILE, only_file(&only_file(&folder.join("outbox"))).join("0"), move || {
        let (mut wallet, mut feed) = (open(), tamandua_client::Feed::new(address(2), Default::default()));
        let head = wallet.head().unwrap();
        shown(wallet.payments(&head, &mut feed)).map(|page| assert!(page.is_complete))
    })
}

fn journal(world: &World, wire: &Wire) -> Case {
    let (folder, id, fee, height) = (scratch(), world.expired.id(), Amount(1), Height(1));
    let rows = vec![
        RowStatus::Pending(world.expired.clone()),
        RowStatus::Committed { id, height, fee },
        RowStatus::Failed { id, height, fee, code: "no".into() },
    ];
    let payments = vec![Payment { to: address(3), amount: Amount(1), reference: String::new() }; rows.len()];
    let digest = Hash::of("tamandua/wallet/batch", &(world.chain().hash, address(2), &payments));
    let wallet = Wallet::with_client(folder, wire.client()).unwrap();
    let open = move || shown(wallet.batch(Some("pay"), address(2), payments.clone()));
    open().unwrap();
    let path = only_file(&folder.join("batches")).join("pay.journal");
    fs::write(&path, with_checksum(WALLET_FILE, &codec::encode(&(digest, rows, fee)))).unwrap();
    summed(WALLET_FILE, path, move || open().filter(|batch| batch.fees_paid() > Amount::ZERO))
}

fn reporter(wire: &Wire) -> Case {
    let folder = scratch();
    let reporter = Reporter::new(folder, name());
    reporter.refresh(&mut wire.client()).unwrap();
    let report = json!({ "ms": 412 });
    reporter.report(&report).unwrap();
    summed("tamandua/telemetry/state", folder.join("demo/state"), move || {
        shown(reporter.report(&report).and_then(|()| reporter.stock()))
    })
}

impl Operator for &'static World {
    fn ask(&self, query: &Query) -> Result<Answer, DirectoryError> {
        Ok(self.operator.answer(query))
    }
}

/// What a monitor remembers of a user.
fn directory(world: &'static World, wire: &'static Wire) -> Case {
    let (folder, mut expected) = (scratch(), Expected::new(Default::default()));
    expected.accept = true;
    let monitor = move || {
        let client = &mut wire.client();
        let mut directory = Directory::open(client, name()).unwrap().through(world).remembering(folder);
        shown(directory.monitor(client, &USER.parse().unwrap(), &expected))
    };
    monitor().unwrap();
    file(only_file(&folder.join("directories")), monitor)
}

fn manifest(world: &World) -> Case {
    let (source, home) = (scratch(), Home::new(scratch().join("home")));
    let (genesis, settings) = (world.genesis.to_json(), "format = 1\n[node]\nname = \"a\"\n[archive]\n");
    let files =
        [("genesis.json", &*genesis), ("node.toml", settings), ("store/a", "a"), ("cometbft/data/a", "a")];
    let files = files.map(|(name, text)| {
        fs::create_dir_all(source.join(name).parent().unwrap()).unwrap();
        fs::write(source.join(name), text).unwrap();
        (name, Hasher::new("tamandua/backup/file").bytes(text.as_bytes()).finish())
    });
    let contents =
        backup::verify_store(std::sync::Arc::new(world.node.store.clone()), &world.genesis).unwrap();
    let path = source.join("backup.json");
    fs::write(&path, json!({ "format": 1, "contents": contents, "files": files }).to_string()).unwrap();
    file(path, move || {
        fs::remove_dir_all(home.path()).ok();
        shown(backup::restore(&home, source))
    })
}

/// The object below `prefix` of a repository that is not encrypted.
fn stored_object(prefix: &str) -> Case {
    let (store, folder) = (std::sync::Arc::new(InMemory::new()), scratch());
    let place = move |store| Place::new(store, "").unwrap();
    fs::write(folder.join("a"), "bytes").unwrap();
    place(store.clone())
        .open_or_create(None)
        .unwrap()
        .save("test", &(), &[("a".into(), folder.join("a"))])
        .unwrap();
    let mut names = block_on_stream(store.list(None)).map(|object| object.unwrap().location);
    let name = names.find(|name| name.as_ref().starts_with(prefix)).unwrap();
    let whole = block_on(async { store.get(&name).await?.bytes().await }).unwrap();
    case([whole], move |input| {
        block_on(store.put(&name, input.to_vec().into())).unwrap();
        let repository = shown(place(store.clone()).open(None))?;
        let backup = shown(repository.find(None))?;
        backup.names().for_each(|name| assert!(folder.join(name).starts_with(folder) && name.is_relative()));
        shown(repository.fetch(&backup, |_| folder.join("b"))).map(drop)
    })
}

fn settings() -> Case {
    let home = Home::new(scratch());
    let join = format!("[node.join]\nrpc = [\"localhost:1\"]\ntrust = \"5:{}\"\n", Hash::default());
    let archive = "[archive.http]\nlisten = \"127.0.0.1:1\"\ntrusted_proxies = [\"127.0.0.0/8\"]\n";
    fs::write(home.config(), format!("format = 1\n[node]\nname = \"a\"\n{join}{archive}")).unwrap();
    file(home.config(), move || shown(ConfigFile::<tamandua_archive::Config>::read(&home)))
}
