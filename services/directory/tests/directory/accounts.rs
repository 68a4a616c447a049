//! An honest operator's accounts, as a client sees them.

use std::sync::Arc;

use parking_lot::Mutex;
use tamandua_client::modules::directory::*;
use tamandua_directory::{ServiceError, User, create};
use tamandua_ozks::MAX_INSERTIONS;

use crate::world::*;

#[test]
fn an_account_lives_and_ends_and_no_name_or_key_reaches_the_chain() {
    let world = World::new().created(FOR_EVER_MS, &[("carol@example.org", 9)]);
    let (_operator, service) = world.operator();
    let mut reader = world.reader(service.clone());
    assert_eq!(keys_of(reader.lookup("Carol@Example.org")), keys(&[("phone", 9)]));
    assert_eq!(reader.lookup("alice").status, Status::Unregistered);

    // The updates of one account take an epoch each, in order, whichever of its names they use.
    let first = [
        set("alice", &[("phone", 1), ("laptop", 2)]),
        alias("alice", "Zoë Example"),
        set("ZOE\u{308} example", &[("phone", 3)]),
    ];
    assert_eq!(service.update(&first).unwrap(), [1, 2, 3].map(UpdateResult::Epoch));
    assert_eq!(apply(&service, &first[1..]), 3);
    assert_eq!(keys_of(reader.lookup("alice")), keys(&[("laptop", 2), ("phone", 3)]));
    let one =
        reader.directory.lookup(&mut reader.client, &user("zoë example"), Some(&device("phone"))).unwrap();
    assert_eq!((one.devices[&device("phone")].version, keys_of(one)), (2, keys(&[("phone", 3)])));
    let report = reader.directory.monitor(
        &mut reader.client,
        &user("alice"),
        &Expected::new(keys(&[("laptop", 2), ("phone", 3)])),
    );
    assert_eq!(report.map(|report| (report.findings.len(), report.earlier.len())).unwrap(), (0, 1));

    apply(&service, &[remove("alice", "laptop")]);
    assert_eq!(
        reader.monitor("alice", &[("laptop", 2), ("phone", 3)]),
        ["`laptop` was removed in epoch 4", "`laptop` is not among the account's devices"]
    );
    assert_eq!(reader.monitor("alice", &[("phone", 3)]).len(), 0);
    let events = reader.history("alice").events.into_iter();
    let events: Vec<_> =
        events.map(|event| (event.epoch, event.device, event.key.map(|version| version.key))).collect();
    let expected =
        [(1, "laptop", Some(2)), (1, "phone", Some(1)), (3, "phone", Some(3)), (4, "laptop", None)];
    assert_eq!(events, expected.map(|(epoch, name, number)| (epoch, device(name), number.map(key))));

    let many = Update::Set {
        username: user("alice"),
        devices: (0..32).map(|n| (device(&n.to_string()), key(n))).collect(),
    };
    let refused = [
        remove("alice", "laptop"),
        remove("bob", "phone"),
        alias("alice", "carol@example.org"),
        set("bob", &[]),
        many,
    ];
    assert_eq!(
        codes(&service, &refused),
        ["no_such_device", "no_such_user", "name_taken", "no_devices", "too_many_devices"]
    );
    assert_eq!(apply(&service, &[Update::Decommission { username: user("zoë example") }]), 5);
    assert_eq!(
        codes(&service, &[set("alice", &[("phone", 4)]), alias("alice", "other")]),
        ["decommissioned"; 2]
    );
    let closed = reader.lookup("alice");
    assert_eq!((closed.status, closed.devices.len()), (Status::Decommissioned(5), 0));

    reader.directory.refresh(&mut reader.client).unwrap();
    let audit =
        |reader: &mut Reader, since| reader.directory.audit(&mut reader.client, since, |_| ()).unwrap();
    let (all, last) = (audit(&mut reader, 0), audit(&mut reader, 3));
    assert_eq!((all.epoch, all.leaves, last.since, last.leaves), (5, 4 + 1 + 1 + 1 + 1, 3, 2));

    let blocks = world.items.lock().concat();
    let is_on_chain = |bytes: &[u8]| blocks.windows(bytes.len()).any(|window| window == bytes);
    assert!(
        is_on_chain(b"directory.invalid")
            && is_on_chain(&reader.directory.record().state.anchors.iter().next().unwrap().root.0)
    );
    assert!(
        !["alice", "zoë example", "carol", "phone", "laptop"].iter().any(|name| is_on_chain(name.as_bytes()))
    );
    assert!(
        ![1, 2, 3, 9]
            .map(key)
            .iter()
            .any(|key| is_on_chain(&key.as_bytes()[..8]) || is_on_chain(&key.to_string().as_bytes()[..8]))
    );
}

/// Counts the paths in the last answer.
struct Counting(Service, Arc<Mutex<u32>>);

impl Operator for Counting {
    fn ask(&self, query: &Query) -> Result<Answer, DirectoryError> {
        let answer = self.0.ask(query)?;
        let NameProof::Versions { proof: name, .. } = &answer.username else { panic!("{answer:?}") };
        let versions = answer
            .periods
            .iter()
            .flat_map(|period| period.keys.iter().chain([&period.devices]))
            .chain([name]);
        *self.1.lock() = u32::from(answer.decommissioned.is_some())
            + versions.map(|proof| proof.new_versions() + 1).sum::<u32>();
        Ok(answer)
    }
}

#[test]
fn an_unchanged_key_costs_one_proof_also_for_the_next_process() {
    let world = World::new().created(FOR_EVER_MS, &[("alice", 1)]);
    let ((_operator, service), count) = (world.operator(), Arc::new(Mutex::new(0)));
    let reader = || {
        world
            .reader(Counting(service.clone(), count.clone()))
            .map(|directory| directory.remembering(world.home.path()))
    };
    let cost = |number| {
        assert_eq!(keys_of(reader().lookup("alice")), keys(&[("phone", number)]));
        let lookup = *count.lock();
        assert_eq!(reader().monitor("alice", &[("phone", number)]).len(), 0);
        [lookup, *count.lock()]
    };
    // One each for the name, the key, the list, and not being decommissioned.
    assert_eq!([cost(1), cost(1)], [[7; 2], [4; 2]]);
    apply(&service, &[set("alice", &[("phone", 2)])]);
    assert_eq!([cost(2), cost(2)], [[5; 2], [4; 2]]);
}

#[test]
fn more_than_an_epoch_holds_is_split_between_updates() {
    let world = World::new().created(FOR_EVER_MS, &[]);
    let (_operator, service) = world.operator();
    let devices = [("a", 1), ("b", 2), ("c", 3), ("d", 4), ("e", 5), ("f", 6), ("g", 7)];
    let updates: Vec<_> = (0..300).map(|number| set(&format!("user{number}"), &devices)).collect();
    let results = service.update(&updates).unwrap();
    let fitting = MAX_INSERTIONS / (devices.len() + 2);
    assert_eq!(
        results,
        (0..300).map(|place| UpdateResult::Epoch(1 + u64::from(place >= fitting))).collect::<Vec<_>>()
    );
    reach(&service, 2);
    let account = world.reader(service).lookup(&format!("user{fitting}"));
    assert!(account.devices.len() == 7 && account.devices.values().all(|key| key.epoch == 2));
}

#[test]
fn creating_again_never_replaces_a_store() {
    let (home, chain) = (tempfile::tempdir().unwrap(), Default::default());
    let folder = tamandua_directory::Folder::new(home.path());
    let rows = [(user("alice"), keys(&[("phone", 1)])), (user("bob"), keys(&[("phone", 2)]))];
    let run = |rows: &[User]| create(&folder, chain, &name(), rows.iter().cloned().map(Ok));
    assert!(matches!(run(&[rows[0].clone(), rows[0].clone()]), Err(ServiceError::Input(_))));
    let anchors = run(&rows).unwrap();
    assert!(matches!(run(&rows[..1]), Err(ServiceError::Input(_))));
    assert_eq!(run(&rows).unwrap(), anchors);
}
