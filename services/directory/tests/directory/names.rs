//! Names that change hands.

use tamandua_client::modules::directory::*;

use crate::world::*;

fn release(name: &str) -> Update {
    Update::Release { username: user(name) }
}

fn register(name: &str, devices: &[(&str, u8)]) -> Update {
    Update::Register { username: user(name), devices: keys(devices) }
}

#[test]
fn a_released_name_is_taken_again_and_each_client_learns_of_it() {
    let world = World::new().created(FOR_EVER_MS, &[("+1555", 1), ("bob", 2)]);
    let (_operator, service) = world.operator();
    let reader = || world.reader(service.clone()).map(|directory| directory.remembering(world.home.path()));
    let standing = |account: Account| (account.changed_hands, account.is_new_holder, keys_of(account));
    assert_eq!(standing(reader().lookup("+1555")), (None, false, keys(&[("phone", 1)])));
    assert_eq!(reader().monitor("+1555", &[("phone", 1)]).len(), 0);

    assert_eq!(apply(&service, &[alias("+1555", "alice"), release("+1555"), release("+1555")]), 2);
    assert_eq!(reader().lookup("+1555").status, Status::Unregistered);
    assert_eq!(keys_of(reader().lookup("alice")), keys(&[("phone", 1)]));
    let refused = [
        register("+1555", &[("phone", 1)]),
        release("nobody"),
        set("Tamandua: names change hands", &[("a", 1)]),
    ];
    assert_eq!(codes(&service, &refused), ["differs", "no_such_user", "name_taken"]);

    assert_eq!(apply(&service, &[set("+1555", &[("watch", 3)])]), 3);
    assert_eq!(standing(reader().lookup("+1555")), (Some(3), true, keys(&[("watch", 3)])));
    assert_eq!(standing(reader().lookup("+1555")), (Some(3), false, keys(&[("watch", 3)])));
    assert_eq!(reader().monitor("+1555", &[("phone", 1)])[0], "the name changed hands in epoch 2");
    assert_eq!(world.reader(service.clone()).monitor("+1555", &[("watch", 3)]).len(), 0);
    let mut reader = reader();
    assert_eq!(reader.history("+1555").handovers, [(2, false), (3, true)]);

    apply(&service, &[Update::Decommission { username: user("bob") }, release("bob"), alias("alice", "bob")]);
    assert_eq!(keys_of(reader.lookup("bob")), keys(&[("phone", 1)]));

    // Release 1 reads only proofs whose first byte is 1.
    let format = |name| &service.ask(&Query::new(user(name))).unwrap().to_text()[..2] == "AQ";
    assert_eq!(["alice", "nobody", "+1555", "bob"].map(format), [true, true, false, false]);

    let feed = service
        .clone()
        .with_token(&world.folder.token(tamandua_directory::TokenKind::Replica).unwrap())
        .unwrap();
    let refusal = feed.http().post("/v1/feed", "application/octet-stream", &[0], 1 << 20).unwrap_err();
    assert!(refusal.to_string().contains("replica of release 1"), "{refusal}");

    let dates = reader.directory.dates(&mut reader.client, &(0..=7).collect()).unwrap();
    assert!(dates.keys().copied().eq(0..=6) && dates.values().is_sorted_by(|a, b| a.height < b.height));
    assert_eq!(dates[&6].height, reader.directory.record().height);
    assert_eq!(dates[&0].time_ms, reader.directory.record().period_start_ms);
}

#[test]
fn registering_again_brings_back_no_key_and_no_device() {
    let world = World::new().created(FOR_EVER_MS, &[]);
    let (_operator, service) = world.operator();
    let file = ["alice", "bob", "carol"].map(|name| register(name, &[("phone", 1), ("laptop", 2)]));
    apply(&service, &file);
    let changes = [set("alice", &[("phone", 3)]), remove("bob", "laptop"), set("carol", &[("watch", 4)])];
    assert_eq!(codes(&service, &[changes, file].concat())[3..], ["differs", "differs", "taken"]);
    assert_eq!(service.progress().unwrap().written_epoch, 2);
}
