//! What a client makes of a dishonest operator.

use tamandua_client::modules::directory::*;
use tamandua_client_core::modules::directory::{NOTICE_ACCOUNT, notice};
use tamandua_ledger::modules::directory::Set;
use tamandua_ozks::{Error, Tree};

use crate::liar::{Liar, decommission, key_of, list, username};
use crate::world::{Reader, device, key, keys, keys_of, set, wait_for};

const ALL_IS_WELL: [&str; 0] = [];

fn notice_of_changes() -> crate::liar::Version {
    (Set::Usernames, notice().as_str().into(), 1, NOTICE_ACCOUNT.0.into())
}

#[track_caller]
fn lie(reader: &mut Reader) -> Lie {
    match reader.try_lookup("alice") {
        Err(DirectoryError::Lied(lie)) => lie,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_swapped_key_either_does_not_verify_or_is_there_for_its_owner_to_see() {
    let mut liar = Liar::new();
    let mut owner = liar.reader();
    assert_eq!(owner.monitor("alice", &[("phone", 1)]), ALL_IS_WELL);

    liar.tell(|story| {
        story.add(&[key_of("phone", 2, 66)]);
        story.state.epoch = 0;
    });
    assert_eq!(lie(&mut liar.reader()), Lie::Proof(Error::Path));
    liar.tell(|story| drop(story.add(&[key_of("phone", 2, 66)])));
    assert_eq!(lie(&mut liar.reader()), Lie::Unpublished { epoch: 1, latest: 0 });

    // For one epoch a contact gets the wrong key and a device too many. Then all looks as it did.
    liar.publish(&[key_of("phone", 2, 66), key_of("ghost", 1, 67), list(2, &["ghost", "phone"])]);
    assert_eq!(keys_of(liar.reader().lookup("alice")), keys(&[("ghost", 67), ("phone", 66)]));
    let swapped = [("ghost", 67), ("phone", 66)]
        .map(|(name, number)| format!("`{name}` was given the key {} in epoch 1", key(number)));
    assert_eq!(owner.monitor("alice", &[("phone", 1)]), swapped);
    liar.publish(&[key_of("phone", 3, 1), list(3, &["phone"])]);
    // Her own look-up must not make her monitor skip those versions.
    assert_eq!(keys_of(owner.lookup("alice")), keys(&[("phone", 1)]));
    assert_eq!(owner.monitor("alice", &[("phone", 1)]), swapped);
    assert_eq!(liar.reader().monitor("alice", &[("phone", 1)]), swapped);

    let mut expected = Expected::new(keys(&[("phone", 1)]));
    expected.allowed.push((device("ghost"), key(67)));
    assert_eq!(owner.check("alice", &expected), swapped[1..]);
    expected.accept = true;
    assert_eq!(owner.check("alice", &expected), swapped[1..]);
    assert_eq!(owner.monitor("alice", &[("phone", 1)]), ALL_IS_WELL);

    // A device that comes back with its old key adds no version of that key.
    liar.publish(&[list(4, &["ghost", "phone"])]);
    liar.publish(&[list(5, &["phone"])]);
    assert_eq!(owner.monitor("alice", &[("phone", 1)]), [swapped[0].replace("epoch 1", "epoch 3")]);
}

#[test]
fn the_newest_version_cannot_be_hidden_nor_a_user_denied() {
    let mut liar = Liar::new();
    let (old, mut cached) = (liar.truth.parts.clone(), liar.reader());
    cached.lookup("alice");
    liar.publish(&[key_of("phone", 2, 2), key_of("laptop", 1, 3), list(2, &["laptop", "phone"])]);
    for set in [Set::Keys, Set::Devices] {
        liar.tell(|story| story.parts[set] = old[set].clone());
        assert_eq!([lie(&mut liar.reader()), lie(&mut cached)], [Error::Path, Error::Path].map(Lie::Proof));
    }
    let omissions: [fn(&mut Answer); 3] = [
        |answer| drop(answer.periods[0].keys.pop()),
        |answer| answer.periods.clear(),
        |answer| answer.username = NameProof::Known,
    ];
    for edit in omissions {
        liar.tell(|story| story.edit = edit);
        assert_eq!(lie(&mut liar.reader()), Lie::Incomplete);
    }
    liar.tell(|story| story.edit = |answer| answer.periods[0].keys.reverse());
    assert_eq!(lie(&mut liar.reader()), Lie::Proof(Error::Vrf));

    liar.tell(|story| story.parts[Set::Usernames].tree = Tree::default());
    assert_eq!(lie(&mut liar.reader()), Lie::Proof(Error::Path));
    liar.tell(|_| ());
    assert_eq!(cached.lookup("bob").status, Status::Unregistered);
    assert_eq!(cached.monitor("bob", &[("phone", 1)]), ["the username is not registered"]);
}

#[test]
fn an_old_epoch_passes_only_while_it_is_fresh_and_never_after_a_newer_one() {
    let mut liar = Liar::new();
    let old = liar.truth.clone();
    liar.publish(&[key_of("phone", 2, 2)]);
    liar.publish(&[key_of("phone", 3, 3)]);
    let lenient = || liar.reader().map(|directory| directory.fresh_for(100_000));
    let (mut informed, mut new) = (lenient(), liar.reader());
    assert_eq!(informed.lookup("alice").epoch, 2);

    liar.tell(|story| *story = old);
    assert_eq!(keys_of(lenient().lookup("alice")), keys(&[("phone", 1)]));
    assert_eq!(lie(&mut informed), Lie::Rollback { epoch: 0, seen: 2 });
    let error = wait_for("the answer to go stale", || new.try_lookup("alice").err());
    assert!(
        matches!(error, DirectoryError::Lied(Lie::Stale { epoch: 0, latest: 2, blocks: FRESH_BLOCKS })),
        "{error}"
    );
}

#[test]
fn a_wrong_key_in_a_new_period_is_found_and_so_is_a_period_that_was_missed() {
    let mut liar = Liar::new();
    let (mut owner, mut absent) = (liar.reader(), liar.reader());
    assert_eq!(
        [&mut owner, &mut absent].map(|reader| reader.monitor("alice", &[("phone", 1)]).len()),
        [0, 0]
    );

    liar.begin_period(&[list(1, &["phone"]), key_of("phone", 1, 66)]);
    let wrong = [format!(
        "period 1 began with the key {} for `phone`, which the one before did not end with",
        key(66)
    )];
    assert_eq!(owner.monitor("alice", &[("phone", 1)]), wrong);
    liar.publish(&[key_of("phone", 2, 1)]);
    assert_eq!(
        [&mut owner, &mut liar.reader()].map(|reader| reader.monitor("alice", &[("phone", 1)])),
        [wrong.clone(), wrong]
    );
    assert!(liar.reader().history("alice").events.iter().any(|event| event.kind == EventKind::Miscarried));

    liar.begin_period(&[]);
    assert_eq!(lie(&mut liar.reader()), Lie::Dropped);
    let findings = absent.monitor("alice", &[("phone", 1)]);
    assert!(findings[0].contains("last check was in period 0") && findings[0].contains("cannot be verified"));
    assert!(findings.contains(&"`phone` was not carried into period 2".into()), "{findings:?}");
}

#[test]
fn a_decommissioned_account_cannot_be_revived() {
    let mut liar = Liar::new();
    let (open, mut cached) = (liar.truth.parts[Set::Decommissioned].clone(), liar.reader());
    cached.lookup("alice");
    liar.publish(&[decommission()]);
    liar.begin_period(&[list(1, &["phone"]), key_of("phone", 1, 66)]);

    liar.tell(|story| story.parts[Set::Decommissioned] = open);
    assert_eq!([lie(&mut liar.reader()), lie(&mut cached)], [Error::Path, Error::Path].map(Lie::Proof));
    liar.tell(|story| story.edit = |answer| answer.decommissioned = None);
    assert_eq!(lie(&mut cached), Lie::Incomplete);
    liar.tell(|_| ());
    for account in [cached.lookup("alice"), liar.reader().history("alice").account] {
        assert_eq!((account.status, account.devices.len()), (Status::Decommissioned(1), 0));
    }
}

#[test]
fn a_first_check_finds_a_device_that_stood_beside_the_users_own_and_one_with_no_key() {
    let mut liar = Liar::new();
    liar.publish(&[key_of("ghost", 1, 66), list(2, &["ghost", "phone"])]);
    liar.publish(&[key_of("phone", 2, 2)]);
    liar.publish(&[key_of("phone", 3, 3), list(3, &["phone"])]);
    let ghost = format!("`ghost` was given the key {} in epoch 1", key(66));
    assert!(liar.reader().monitor("alice", &[("phone", 2)]).contains(&ghost));
    // It had gone by the time of this key, so it is only listed with the earlier ones.
    let mut owner = liar.reader();
    assert_eq!(owner.monitor("alice", &[("phone", 3)]), ALL_IS_WELL);

    liar.publish(&[list(4, &["hollow", "phone"])]);
    assert_eq!(lie(&mut liar.reader()), Lie::Dropped);
    assert_eq!(
        owner.monitor("alice", &[("phone", 3)]),
        ["`hollow` was listed without a key in epoch 4, which makes look-ups fail"]
    );
}

#[test]
fn an_operator_of_release_1_is_believed_only_while_no_name_has_changed_hands() {
    let mut liar = Liar::new();
    let mut cached = liar.reader();
    liar.tell(|story| story.is_old = true);
    assert_eq!(keys_of(cached.lookup("alice")), keys(&[("phone", 1)]));

    liar.publish(&[notice_of_changes(), username("alice", 2, false)]);
    assert_eq!(liar.reader().lookup("alice").status, Status::Unregistered);
    liar.tell(|story| story.is_old = true);
    assert_eq!([lie(&mut liar.reader()), lie(&mut cached)], [Lie::Outdated, Lie::Outdated]);
}

#[test]
fn a_name_cannot_change_hands_without_the_notice_nor_behind_its_owners_back() {
    let mut silent = Liar::new();
    // A user may have taken that name under release 1.
    silent.publish(&[username(notice().as_str(), 1, true)]);
    silent.tell(|story| story.is_old = true);
    assert_eq!(silent.reader().lookup("alice").status, Status::Open);
    silent.publish(&[username("alice", 2, false)]);
    assert_eq!(lie(&mut silent.reader()), Lie::Incomplete);

    let mut liar = Liar::new();
    let (mut owner, before) = (liar.reader(), liar.truth.parts[Set::Usernames].clone());
    assert_eq!(owner.monitor("alice", &[("phone", 1)]), ALL_IS_WELL);
    liar.publish(&[notice_of_changes(), username("alice", 2, false)]);
    liar.publish(&[username("alice", 3, true)]);
    assert_eq!(
        owner.monitor("alice", &[("phone", 1)]),
        [1, 2].map(|epoch| format!("the name changed hands in epoch {epoch}"))
    );
    assert_eq!(liar.reader().monitor("alice", &[("phone", 1)]).len(), 2);
    liar.tell(|story| story.parts[Set::Usernames] = before);
    assert_eq!(lie(&mut liar.reader()), Lie::Proof(Error::Path));
}

#[test]
fn an_update_is_confirmed_only_by_a_proof_of_its_own_epoch() {
    let mut liar = Liar::new();
    liar.publish(&[key_of("phone", 2, 2)]);
    liar.publish(&[key_of("phone", 3, 3)]);
    let Reader { mut directory, mut client } = liar.reader();
    let mut confirm = |update: Update, epoch| match directory.confirm(&mut client, &update, epoch) {
        Err(DirectoryError::Lied(Lie::NotApplied { .. })) => false,
        outcome => outcome.map(|()| true).unwrap(),
    };
    assert_eq!(
        [(2, 1), (2, 2), (3, 2), (9, 2)].map(|(key, epoch)| confirm(set("alice", &[("phone", key)]), epoch)),
        [true, false, true, false]
    );
    let username = crate::world::user("alice");
    for update in [
        set("bob", &[("phone", 1)]),
        crate::world::remove("alice", "phone"),
        crate::world::alias("alice", "al"),
        Update::Decommission { username: username.clone() },
        Update::Release { username },
    ] {
        assert!(!confirm(update, 2));
    }
}
