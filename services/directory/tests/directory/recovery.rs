//! An operator's bad days: a lost disk, a stolen key, a replica that is no longer trusted.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use tamandua_client::modules::directory::*;
use tamandua_directory::{
    Adopted, Config, Folder, Mirror, Running, ServiceError, Source, TokenKind, adopt, backup, restore,
};
use tamandua_objects::Place;
use tamandua_os::files;

use crate::world::*;

const PASSPHRASE: &str = "kept elsewhere";

fn restored(mirror: &Path, to: &Folder) -> u64 {
    let (repository, staging) =
        (Place::of_folder(mirror).unwrap().open(Some(PASSPHRASE)).unwrap(), tempfile::tempdir().unwrap());
    repository.fetch(&repository.find(None).unwrap(), |name| staging.path().join(name)).unwrap();
    restore(staging.path(), None, Some(&Mirror::new(repository)), |_| to.clone()).unwrap().epoch
}

#[test]
fn a_mirror_has_each_epoch_before_the_chain_and_an_old_store_does_not_spoil_it() {
    let (world, mut config) = (World::new().created(FOR_EVER_MS, &[("zebediah", 1)]), config());
    let (mirror, old) = (world.home.path().join("mirror"), Folder::new(world.home.path().join("old")));
    let start = |folder, config: &Config| Running::operator(folder, config, world.wallet(), signer());
    config.allow_one_disk = Some(false);
    assert!(matches!(start(&world.folder, &config), Err(ServiceError::OneDisk)));
    Mirror::set_up(&world.folder, &mut config, mirror.to_str().unwrap(), PASSPHRASE).unwrap();
    assert!(matches!(start(&world.folder, &config), Err(ServiceError::OneDisk)), "it is on the same disk");
    config.allow_one_disk = Some(true);
    backup(&world.folder, old.path()).unwrap();
    assert!(!old.path().join("mirror.passphrase").exists());

    let (operator, updates) = world.operator_in(&world.folder, &config);
    apply(&updates, &[set("zebediah", &[("phone", 2)])]);
    apply(&updates, &[set("zebediah", &[("phone", 3)])]);
    // While the mirror is away, the epoch stays off the chain.
    let away = world.home.path().join("unmounted");
    fs::rename(&mirror, &away).unwrap();
    fs::create_dir(&mirror).unwrap();
    assert_eq!(updates.update(&[set("zebediah", &[("laptop", 4)])]).unwrap(), [UpdateResult::Epoch(3)]);
    let mut client = world.chain.client();
    let later = client.head().unwrap().height().plus(8);
    wait_for("some blocks", || (client.head().unwrap().height() >= later).then_some(()));
    assert_eq!(updates.progress().unwrap().epoch, 2);
    fs::remove_dir_all(&mirror).and_then(|()| fs::rename(&away, &mirror)).unwrap();
    reach(&updates, 3);
    drop(operator);

    let damaged = mirror.join(format!("records/{:020}", 2));
    fs::write(&damaged, [0; 100]).unwrap();
    let operator = world.operator_in(&world.folder, &config);
    wait_for("a new backup", || (!damaged.exists()).then_some(()));
    apply(&operator.1, &[set("carol", &[("phone", 6)])]);
    drop(operator);
    fs::remove_dir_all(world.folder.path()).unwrap();

    Mirror::keep_passphrase(&old, PASSPHRASE).unwrap();
    assert!(matches!(
        start(&old, &config).unwrap().wait(&AtomicBool::new(false)),
        Err(ServiceError::Behind { .. })
    ));
    for (_, path) in files::tree(&mirror, Path::new("")).unwrap() {
        assert!(!fs::read(path).unwrap().windows(8).any(|bytes| bytes == b"zebediah"));
    }
    assert_eq!(restored(&mirror, &world.folder), 4);
    let (_heir, updates) = world.operator();
    apply(&updates, &[set("bob", &[("phone", 5)])]);
    assert_eq!(keys_of(world.reader(updates).lookup("zebediah")), keys(&[("laptop", 4), ("phone", 3)]));
}

#[test]
fn a_mirror_restores_across_periods() {
    let (world, mut config) = (World::new().created(1000, &[("alice", 1)]), config());
    let mirror = world.home.path().join("mirror");
    Mirror::set_up(&world.folder, &mut config, mirror.to_str().unwrap(), PASSPHRASE).unwrap();
    let (operator, updates) = world.operator_in(&world.folder, &config);
    apply(&updates, &[set("alice", &[("phone", 2)])]);
    reach_period(&updates, updates.progress().unwrap().period + 2);
    let served = updates.progress().unwrap().epoch;
    drop(operator);
    fs::remove_dir_all(world.folder.path()).unwrap();
    assert!(restored(&mirror, &world.folder) >= served);
    let (_heir, updates) = world.operator();
    apply(&updates, &[set("alice", &[("laptop", 3)])]);
    assert_eq!(keys_of(world.reader(updates).lookup("alice")), keys(&[("laptop", 3), ("phone", 2)]));
}

#[test]
fn a_thiefs_epochs_are_adopted_and_no_key_of_theirs_is_served() {
    let world = World::new().created(FOR_EVER_MS, &[("alice", 1), ("bob", 2)]);
    let stolen = Folder::new(world.home.path().join("stolen"));
    backup(&world.folder, stolen.path()).unwrap();
    let mut held_back = config();
    held_back.wait_for_replica = true;
    let own = [set("bob", &[("phone", 3)]), set("carol", &[("phone", 4)])];
    let (operator, updates) = world.operator_in(&world.folder, &held_back);
    assert_eq!(codes(&updates, &own), ["taken"; 2]);
    drop(operator);
    let (thief, updates) = world.operator_in(&stolen, &config());
    apply(&updates, &[set("alice", &[("phone", 66)]), set("alice", &[("phone", 67)])]);
    drop(thief);

    let adopted = || adopt(&world.folder, &mut world.chain.client()).unwrap();
    assert_eq!(
        [adopted(), adopted()],
        [Adopted { since: 0, adopted: 2, dropped: 1 }, Adopted { since: 2, adopted: 0, dropped: 0 }]
    );
    let (operator, updates) = world.operator();
    let again = [own[0].clone(), set("alice", &[("phone", 5)]), own[1].clone()];
    assert_eq!(codes(&updates, &again), ["taken", "blocked", "taken"]);
    let replica = world.replica(&operator);
    reach(&service(&replica), 3);
    let mut reader = world.reader(service(&replica));
    assert_eq!(keys_of(reader.lookup("bob")), keys(&[("phone", 3)]));
    assert!(matches!(reader.try_lookup("alice"), Err(DirectoryError::Http(_))));
    assert_eq!(backup(&world.folder, &world.home.path().join("copy")).unwrap().epoch, 3);
}

#[test]
fn a_replicas_own_token_is_revoked_at_once_and_the_feed_keeps_to_its_networks() {
    let (world, name) = (World::new().created(FOR_EVER_MS, &[]), "east".parse().unwrap());
    let copies = |operator: &Running, token: &str| {
        let (folder, mut config) = (tempfile::tempdir().unwrap(), config());
        config.operator = Some(Source { url: operator.url(), ca: None });
        let replica = Folder::new(folder.path());
        files::write_secret(replica.token_path(TokenKind::Replica), token).unwrap();
        Running::replica(&replica, &config, world.wallet(), &crate::world::name())
            .map(drop)
            .map_err(|error| error.to_string())
    };
    let (operator, _) = world.operator();
    world.folder.admit_replica(&name).unwrap();
    let token = fs::read_to_string(world.folder.replica_token_path(&name)).unwrap();
    assert_eq!(copies(&operator, &token), Ok(()));
    fs::remove_file(world.folder.replica_token_path(&name)).unwrap();
    assert!(copies(&operator, &token).unwrap_err().contains("token"));
    drop(operator);

    let mut config = config();
    config.replicas_from = Some(vec!["192.0.2.0/24".parse().unwrap()]);
    let (operator, _) = world.operator_in(&world.folder, &config);
    assert!(
        copies(&operator, &world.folder.token(TokenKind::Replica).unwrap())
            .unwrap_err()
            .contains("not open to your address")
    );
}
