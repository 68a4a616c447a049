//! Periods, on an operator and its replica.

use std::ops::Bound::Unbounded;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tamandua_client::modules::directory::*;
use tamandua_directory::{Running, ServiceError};
use tamandua_ledger::modules::directory::Set;
use tamandua_store::{Direction, MemoryStore, Step, Store};

use crate::world::*;

#[test]
fn periods_carry_the_latest_keys_and_forget_the_rest() {
    let (mut world, store) = (World::new(), MemoryStore::new());
    world.folder = world.folder.clone().with_store(Arc::new(store.clone()));
    let world = world.created(1000, &[("alice", 1), ("bob", 2), ("carol", 3)]);
    // Periods are so short that a slow replica would be left behind, unless the operator waits for it.
    let mut patient = config();
    patient.wait_for_replica = true;
    let (operator, updates) = world.operator_in(&world.folder, &patient);
    let replica = world.replica(&operator);
    let reader_of =
        |replica: &Running| world.reader(service(replica)).map(|directory| directory.fresh_for(100_000));
    let mut reader = reader_of(&replica);
    let first = reader.directory.record().state.anchors;
    let closing = Update::Decommission { username: user("bob") };
    let changes = [set("alice", &[("phone", 4), ("laptop", 5)]), closing, remove("carol", "phone")];
    reach(&service(&replica), apply(&updates, &changes));
    let period = reader.lookup("alice").period;

    // The replica answers all the way through two changes of period.
    let expected = [("laptop", 5), ("phone", 4)];
    let account = wait_for("two periods", || {
        Some(reader.lookup("alice")).filter(|account| {
            assert_eq!(keys_of(account.clone()), keys(&expected));
            account.period >= period + 2
        })
    });
    assert!(account.devices.values().all(|key| key.version == 1));
    assert!(reader.history("alice").events.iter().map(|event| event.kind).eq([EventKind::Carried; 4]));
    assert_eq!(reader.monitor("alice", &expected).len(), 0);
    assert!(matches!(reader.lookup("bob").status, Status::Decommissioned(_)));
    assert_eq!((reader.lookup("carol").status, reader.lookup("carol").devices.len()), (Status::Open, 0));
    let last = reader.directory.record().state.anchors;
    assert!(Set::ALL.iter().all(|&set| (first[set].key == last[set].key) == set.is_persistent()));
    assert!(reader.directory.audit(&mut reader.client, 0, |_| ()).unwrap().periods >= 2);

    let holds = |number| {
        let (key, mut found) = (key(number), false);
        let mut visit = |_: &[u8], row: &[u8]| {
            found |= row.windows(32).any(|bytes| bytes == key.as_bytes());
            Step::Next
        };
        store.scan((Unbounded, Unbounded), Direction::Forward, &mut visit).unwrap();
        found
    };
    wait_for("the old keys to go", || (![1, 2, 3].into_iter().any(holds)).then_some(()));
    assert!(holds(4));
    for folder in [&world.folder, &world.replica_folder()] {
        wait_for("the old secret to go", || (!folder.path().join("secrets/period-0").exists()).then_some(()));
    }

    // A replica that sleeps through two periods is told so, and a new copy has both of the present ones.
    drop((replica, operator));
    let (operator, updates) = world.operator();
    reach_period(&updates, updates.progress().unwrap().period + 4);
    let error = world.replica(&operator).wait(&AtomicBool::new(false)).unwrap_err();
    let ServiceError::LeftBehind(path) = error else { panic!("{error}") };
    std::fs::remove_dir_all(path).unwrap();
    let replica = world.replica(&operator);
    assert_eq!(reader_of(&replica).history("alice").events.len(), 4);
}

#[test]
fn updates_go_on_while_periods_turn_and_each_is_carried() {
    let names = Vec::from_iter((0..400).map(|number| format!("user{number}")));
    let world = World::new().created(1000, &Vec::from_iter(names.iter().map(|name| (&name[..], 0))));
    let mut patient = config();
    patient.wait_for_replica = true;
    let (operator, updates) = world.operator_in(&world.folder, &patient);
    let replica = world.replica(&operator);
    let (start, mut round, mut expected) =
        (updates.progress().unwrap().period, 0, std::collections::BTreeMap::new());
    // Sent without a pause, so that each period is prepared from accounts that then change.
    while updates.progress().unwrap().period < start + 3 {
        let (name, number) = (&names[round % names.len()][..], (round % 250) as u8 + 1);
        let batch = [set(name, &[("phone", number), ("laptop", 1)]), remove(name, "laptop")];
        assert_eq!(codes(&updates, &batch), ["taken"; 2]);
        expected.insert(name, number);
        round += 1;
    }
    let closing = expected.pop_first().unwrap().0;
    let period = {
        apply(&updates, &[Update::Decommission { username: user(closing) }]);
        updates.progress().unwrap().period
    };
    reach_period(&service(&replica), period + 1);
    let mut reader = world.reader(service(&replica)).map(|directory| directory.fresh_for(100_000));
    for (name, number) in expected {
        let history = reader.history(name);
        assert!(history.events.iter().all(|event| event.kind != EventKind::Miscarried));
        assert_eq!(keys_of(history.account), keys(&[("phone", number)]));
    }
    assert!(matches!(reader.lookup(closing).status, Status::Decommissioned(_)));
    drop((replica, operator));

    // A period that was being prepared is in no backup.
    let (copy, next) = (world.home.path().join("copy"), world.folder.path().join("secrets/period-999"));
    std::fs::write(next, [1; 32]).unwrap();
    tamandua_directory::backup(&world.folder, &copy).unwrap();
    assert!(copy.join("secrets/persistent").exists() && !copy.join("secrets/period-999").exists());
}
