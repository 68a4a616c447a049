//! Crashes, backups and restores. A service writes nothing as it stops, so dropping one is a crash.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use parking_lot::Mutex;
use tamandua_client::modules::directory::*;
use tamandua_directory::{Folder, Running, ServiceError, TokenKind, backup, restore};
use tamandua_primitives::SigningKey;
use tamandua_store::{Fault, MemoryStore};

use crate::world::*;

const DEVICES: [&str; 3] = ["laptop", "phone", "tablet"];
const USERS: [&str; 3] = ["alice", "bob", "carol"];

/// Whichever service is up, if any.
#[derive(Clone)]
struct Current(Arc<Mutex<Service>>);

impl Current {
    fn get(&self) -> Service {
        self.0.lock().clone()
    }
}

impl Operator for Current {
    fn ask(&self, query: &Query) -> Result<Answer, DirectoryError> {
        self.get().ask(query)
    }
}

/// Sets a flag even if its thread panics.
struct Raise<'a>(&'a AtomicBool);

impl Drop for Raise<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

#[test]
fn through_crashes_no_reader_sees_half_an_update_and_none_is_lost() {
    let (mut world, store) = (World::new(), MemoryStore::new());
    world.folder = world.folder.clone().with_store(Arc::new(store.clone()));
    let world = world.created(FOR_EVER_MS, &[]);
    let (mut operator, first) = world.operator();
    let whole = |number| DEVICES.map(|device| (device, number));
    apply(&first, &USERS.map(|user| set(user, &whole(0))));
    let mut replica = world.replica(&operator);
    let (primary, copy) = (Current(Arc::new(first.into())), Current(Arc::new(service(&replica).into())));
    let (done, world) = (&AtomicBool::new(false), &world);

    let acknowledged = thread::scope(|scope| {
        let raise = Raise(done);
        let writers = USERS.map(|user| {
            let primary = primary.clone();
            scope.spawn(move || {
                let mut taken = Vec::new();
                for number in (1..=u8::MAX).take_while(|_| !done.load(Ordering::SeqCst)) {
                    let results =
                        wait_for("an answer", || primary.get().update(&[set(user, &whole(number))]).ok());
                    let [UpdateResult::Epoch(epoch)] = results[..] else { panic!("{results:?}") };
                    taken.push((number, epoch));
                }
                taken
            })
        });
        let readers = [&primary, &copy].map(|source| {
            let mut reader = world.reader(source.clone()).map(|directory| directory.fresh_for(100_000));
            scope.spawn(move || {
                let mut epochs = std::collections::BTreeSet::new();
                wait_for("the last crash", || {
                    for user in USERS {
                        let account = match reader.try_lookup(user) {
                            // A service that starts again may be an epoch back for a moment.
                            Err(DirectoryError::Http(_) | DirectoryError::Lied(Lie::Rollback { .. })) => {
                                continue;
                            }
                            account => account.unwrap(),
                        };
                        let versions: Vec<_> = account.devices.values().collect();
                        assert_eq!(versions, [versions[0]; 3]);
                        epochs.insert(account.epoch);
                    }
                    (done.load(Ordering::SeqCst) && epochs.len() > 1).then_some(())
                })
            })
        });
        for fault in [None, Some(Fault::BeforeWrite), Some(Fault::AfterWrite)].repeat(2) {
            reach(&copy.get(), primary.get().progress().unwrap().epoch + 1);
            if let Some(fault) = fault {
                store.fail_next_write(fault);
                wait_for("the fault", || operator.has_failed().then_some(()));
            }
            drop((operator, replica));
            (operator, *primary.0.lock()) = world.operator();
            replica = world.replica(&operator);
            *copy.0.lock() = service(&replica);
        }
        drop(raise);
        readers.into_iter().for_each(|reader| reader.join().unwrap());
        let acknowledged = writers.map(|writer| writer.join().unwrap());
        reach(&copy.get(), primary.get().progress().unwrap().written_epoch);
        let mut reader = world.reader(copy.clone());
        acknowledged.into_iter().zip(USERS.map(|user| reader.history(user))).collect::<Vec<_>>()
    });

    for (taken, history) in acknowledged {
        assert!(taken.len() >= 3);
        assert_eq!(history.events.len(), 3 * (taken.len() + 1));
        for ((number, epoch), events) in taken.into_iter().zip(history.events.chunks(3).skip(1)) {
            let landed = |event: &Event| event.key.as_ref().is_some_and(|version| version.key == key(number));
            assert!(
                events
                    .iter()
                    .all(|event| landed(event) && event.epoch == events[0].epoch && event.epoch <= epoch)
            );
        }
    }
}

#[test]
fn an_epoch_that_is_written_but_not_on_chain_is_hidden_and_lands_after_a_crash() {
    let world = World::new().created(FOR_EVER_MS, &[("alice", 1)]);
    let (operator, service) = world.operator();
    apply(&service, &[set("alice", &[("phone", 2)])]);
    let still = world.items.lock();
    for number in [3, 4] {
        assert_eq!(
            service.update(&[set("alice", &[("phone", number)])]).unwrap(),
            [UpdateResult::Epoch(u64::from(number) - 1)]
        );
    }
    drop(operator);
    let (_operator, service) = world.operator();
    assert_eq!(keys_of(world.reader(service.clone()).lookup("alice")), keys(&[("phone", 2)]));
    drop(still);
    reach(&service, 3);
    assert_eq!(keys_of(world.reader(service).lookup("alice")), keys(&[("phone", 4)]));
}

#[test]
fn a_replicas_backup_takes_over_and_an_old_backup_cannot() {
    let world = World::new().created(FOR_EVER_MS, &[("alice", 1)]);
    let path = |name: &str| world.home.path().join(name);
    let restored = |from: &str, to: &str| {
        restore(&path(from), None, None, |_| Folder::new(path(to))).map(|_| Folder::new(path(to)))
    };
    let (operator, updates) = world.operator();
    let replica = world.replica(&operator);
    assert_eq!(backup(&world.folder, &path("old")).unwrap().epoch, 0);
    reach(&service(&replica), apply(&updates, &[set("alice", &[("phone", 2)])]));
    drop(operator);
    assert_eq!(keys_of(world.reader(service(&replica)).lookup("alice")), keys(&[("phone", 2)]));
    assert_eq!(backup(&world.replica_folder(), &path("new")).unwrap().epoch, 1);
    let mode = |name| fs::metadata(path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(["new", "new/secrets/persistent"].map(mode), [0o700, 0o600]);
    assert!(["update", "replica", "lookup"].iter().all(|kind| !path(&format!("old/{kind}.token")).exists()));

    let failure = |folder: &Folder, key| {
        Running::operator(folder, &config(), world.wallet(), key)
            .unwrap()
            .wait(&AtomicBool::new(false))
            .unwrap_err()
    };
    assert!(matches!(
        failure(&restored("old", "stale").unwrap(), signer()),
        ServiceError::Behind { written: 0, chain: 1 }
    ));
    let folder = restored("new", "heir").unwrap();
    assert!(matches!(failure(&folder, SigningKey::from_seed(&[2; 32])), ServiceError::NotTheOperator(_)));
    let (_heir, updates) = world.operator_in(&folder, &config());
    assert_eq!(apply(&updates, &[set("alice", &[("laptop", 3)])]), 2);
    assert_eq!(keys_of(world.reader(updates).lookup("alice")), keys(&[("laptop", 3), ("phone", 2)]));

    let refusal = |from, to| restored(from, to).err().unwrap().to_string();
    assert!(
        refusal("new", "heir").contains("not empty")
            && refusal("operator", "other").contains("not a finished backup")
    );
    fs::write(path("new/secrets/period-0"), [0; 32]).unwrap();
    assert!(refusal("new", "other").contains("damaged") && !path("other").exists());
}

#[test]
fn an_operator_can_hold_each_epoch_back_until_a_replica_has_that_very_one() {
    let (world, mut config) = (World::new().created(FOR_EVER_MS, &[]), config());
    config.wait_for_replica = true;
    // A backup that is made while epoch 1 is held back stands for a replica that copied it.
    let spare = Folder::new(world.home.path().join("spare"));
    backup(&world.folder, spare.path()).unwrap();
    fs::copy(world.folder.token_path(TokenKind::Replica), spare.token_path(TokenKind::Replica)).unwrap();
    let write = |folder, number| {
        let (operator, updates) = world.operator_in(folder, &config);
        assert_eq!(updates.update(&[set("alice", &[("phone", number)])]).unwrap(), [UpdateResult::Epoch(1)]);
        (operator, updates)
    };
    drop(write(&world.folder, 1));
    backup(&world.folder, world.replica_folder().path()).unwrap();

    let ((operator, updates), mut client) = (write(&spare, 2), world.chain.client());
    let (stray, later) = (world.replica(&operator), client.head().unwrap().height().plus(8));
    wait_for("some blocks", || (client.head().unwrap().height() >= later).then_some(()));
    assert_eq!(world.reader(updates.clone()).directory.record().state.epoch, 0);
    drop(stray);
    fs::remove_dir_all(world.replica_folder().path()).unwrap();
    let _replica = world.replica(&operator);
    reach(&updates, 1);
    assert_eq!(keys_of(world.reader(updates).lookup("alice")), keys(&[("phone", 2)]));
}
