//! Both stores against a plain map, and what is particular to each.

use std::{
    collections::BTreeSet,
    env, fs,
    ops::{Bound, Bound::*, RangeBounds},
    os::unix::fs::MetadataExt,
    process::Command,
    thread,
};

use tamandua_store::{Batch, Direction, Fault, MemoryStore, RocksStore, Step, Store, StoreError};

const KEYS: [&[u8]; 7] = [b"", b"a", b"a\0", b"ab", b"c", b"e", b"\xff"];
const ALL: (Bound<&[u8]>, Bound<&[u8]>) = (Unbounded, Unbounded);

fn on_both(test: impl Fn(&dyn Store)) {
    test(&MemoryStore::new());
    let dir = tempfile::tempdir().unwrap();
    test(&RocksStore::open(dir.path().join("whole"), 1 << 20).unwrap());
    // Every letter is then apart from the lowest key and the highest.
    let parted = RocksStore::open(dir.path().join("parted"), 1 << 20).unwrap();
    parted.set_apart(b'a').unwrap();
    test(&parted);
}

fn batch(keys: &[&[u8]], value: &str) -> Batch {
    let mut batch = Batch::default();
    keys.iter().for_each(|key| batch.put(*key, value));
    batch
}

#[test]
fn a_batch_applies_in_order() {
    on_both(|store| {
        let mut batch = batch(&[b"a", b"b", b"c"], "old");
        batch.delete("a");
        batch.delete("b");
        batch.put("b", "new");
        batch.put("c", "");
        batch.delete("absent");
        store.write(batch).unwrap();
        assert_eq!(
            [b"a", b"b", b"c"].map(|key| store.get(key).unwrap()),
            [None, Some("new".into()), Some(vec![])]
        );
    });
}

/// Checks a scan that always asks to seek `target`, which counts as `Next` once it is reached.
fn check_scan(
    store: &dyn Store,
    range: (Bound<&[u8]>, Bound<&[u8]>),
    direction: Direction,
    target: Option<&[u8]>,
) {
    let mut expected: Vec<&[u8]> =
        KEYS.into_iter().filter(|key| RangeBounds::<&[u8]>::contains(&range, key)).collect();
    if direction == Direction::Backward {
        expected.reverse();
    }
    let first = expected.first().copied();
    let reached =
        |key: &[u8], target| if direction == Direction::Forward { key >= target } else { key <= target };
    expected.retain(|key| Some(*key) == first || target.is_none_or(|target| reached(key, target)));
    let mut seen = Vec::new();
    let mut visit = |key: &[u8], _: &[u8]| {
        seen.push(key.to_vec());
        target.map_or(Step::Next, |target| Step::Seek(target.to_vec()))
    };
    store.scan(range, direction, &mut visit).unwrap();
    assert_eq!(seen, expected, "{range:?} {direction:?} {target:?}");
}

#[test]
fn scans_keep_to_every_range_direction_and_seek() {
    let points: Vec<&[u8]> = KEYS.into_iter().chain([&b"b"[..], b"\xff\xff"]).collect();
    let bounds: Vec<_> =
        points.iter().flat_map(|key| [Included(*key), Excluded(*key)]).chain([Unbounded]).collect();
    on_both(|store| {
        store.write(batch(&KEYS, "")).unwrap();
        for range in bounds.iter().flat_map(|start| bounds.iter().map(|end| (*start, *end))) {
            for target in points.iter().copied().map(Some).chain([None]) {
                check_scan(store, range, Direction::Forward, target);
                check_scan(store, range, Direction::Backward, target);
            }
        }
    });
}

#[test]
fn a_scan_sees_whole_batches_and_may_read_the_store_while_another_thread_writes() {
    on_both(|store| {
        store.write(batch(&KEYS, "first")).unwrap();
        thread::scope(|scope| {
            let writer =
                scope.spawn(|| (0..30).for_each(|n| store.write(batch(&KEYS, &n.to_string())).unwrap()));
            while !writer.is_finished() {
                let mut values = BTreeSet::new();
                let mut visit = |key: &[u8], value: &[u8]| {
                    values.insert(value.to_vec());
                    assert!(store.get(key).unwrap().is_some());
                    store.scan(ALL, Direction::Backward, &mut |_, _| Step::Stop).unwrap();
                    Step::Next
                };
                store.scan(ALL, Direction::Forward, &mut visit).unwrap();
                assert_eq!(values.len(), 1);
            }
        });
    });
}

#[test]
fn a_fault_fails_one_write_before_or_after_it_takes_effect() {
    for (fault, stored) in [(Fault::BeforeWrite, false), (Fault::AfterWrite, true)] {
        let store = MemoryStore::new();
        store.clone().fail_next_write(fault);
        assert_eq!(store.write(batch(&[b"a"], "")), Err(StoreError::Injected));
        assert_eq!(store.clone().get(b"a").unwrap().is_some(), stored);
        assert_eq!(store.write(Batch::default()), Ok(()));
    }
}

#[test]
fn a_folder_has_one_writer_any_readers_and_survives_reopening() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("store");
    assert!(RocksStore::open_read_only(&path).is_err());
    let store = RocksStore::open(&path, 256 << 20).unwrap();
    store.write(batch(&[b"a"], "kept")).unwrap();
    let blocks: u64 =
        fs::read_dir(&path).unwrap().map(|file| file.unwrap().metadata().unwrap().blocks()).sum();
    assert!(blocks * 512 < 1 << 20, "nothing is preallocated");
    assert_eq!(RocksStore::open(&path, 0).err(), Some(StoreError::Locked(path.clone())));
    let reader = RocksStore::open_read_only(&path).unwrap();
    assert_eq!(reader.get(b"a").unwrap().unwrap(), b"kept");
    assert!(reader.write(batch(&[b"b"], "")).is_err());
    drop(store);
    assert_eq!(RocksStore::open(&path, 0).unwrap().get(b"a").unwrap().unwrap(), b"kept");
}

#[test]
#[ignore = "a part that another test gives to a process"]
fn as_the_second_process() {
    let Some(path) = env::var_os("STORE") else { return };
    assert_eq!(RocksStore::open(&path, 0).err(), Some(StoreError::Locked(path.into())));
}

#[test]
fn a_second_process_is_told_that_the_store_is_in_use() {
    let dir = tempfile::tempdir().unwrap();
    let _store = RocksStore::open(dir.path(), 0).unwrap();
    let mut second = Command::new(env::current_exe().unwrap());
    second.args(["--exact", "as_the_second_process", "--ignored"]).env("STORE", dir.path());
    let report = String::from_utf8(second.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}

#[test]
fn ingested_tables_outlast_a_reopening_until_they_are_cleared() {
    let (dir, rows) = (tempfile::tempdir().unwrap(), 30_000u32);
    let table = |first: u8| {
        let mut batch = Batch::default();
        (0..rows).for_each(|number| batch.put([&[first][..], &number.to_be_bytes()].concat(), [first]));
        batch
    };
    let count = |store: &RocksStore| {
        let mut count = 0;
        let mut visit = |key: &[u8], value: &[u8]| {
            count += u32::from(key[..1] == *value);
            Step::Next
        };
        store.scan(ALL, Direction::Backward, &mut visit).map(|()| count).unwrap()
    };
    let store = RocksStore::open(dir.path(), 1 << 20).unwrap();
    store.set_apart(0x30).unwrap();
    store.ingest(vec![table(0x11), table(0x30)]).unwrap();
    // As after a crash between linking a table and deleting its first name.
    let ingested = fs::read_dir(dir.path()).unwrap().map(|file| file.unwrap().path());
    let ingested = ingested.filter(|path| path.extension().is_some_and(|kind| kind == "sst")).min().unwrap();
    fs::hard_link(ingested, dir.path().join("ingesting-31")).unwrap();
    store.ingest(vec![table(0x30), table(0x31)]).unwrap();
    drop(store);
    assert_eq!(count(&RocksStore::open_read_only(dir.path()).unwrap()), 3 * rows);
    let store = RocksStore::open(dir.path(), 1 << 20).unwrap();
    [0x11, 0x30].into_iter().for_each(|table| store.clear(table).unwrap());
    assert_eq!(count(&store), rows);
}

/// A store whose log has three synced writes, and that log.
fn logged() -> (tempfile::TempDir, std::path::PathBuf) {
    let dir = tempfile::tempdir().unwrap();
    let store = RocksStore::open(dir.path(), 1 << 20).unwrap();
    [b"a", b"b", b"c"].iter().for_each(|key| store.write(batch(&[*key], "value")).unwrap());
    let mut files = fs::read_dir(dir.path()).unwrap().map(|entry| entry.unwrap().path());
    let log = files.find(|path| path.extension().is_some_and(|kind| kind == "log")).unwrap();
    (dir, log)
}

#[test]
fn a_flipped_bit_anywhere_in_the_log_loses_nothing_in_silence() {
    let (dir, log) = logged();
    let whole = fs::read(&log).unwrap();
    for (place, bit) in (0..whole.len()).flat_map(|place| (0..8).map(move |bit| (place, bit))) {
        let mut flipped = whole.clone();
        flipped[place] ^= 1 << bit;
        fs::write(&log, &flipped).unwrap();
        assert!(RocksStore::open(dir.path(), 1 << 20).is_err(), "bit {bit} of byte {place}");
        assert_eq!(fs::read(&log).unwrap(), flipped, "refusing altered the log");
    }
    let refusal = RocksStore::open_read_only(dir.path()).err().unwrap().to_string();
    assert!(refusal.contains("echo 0 >"), "{refusal}");
    // A store of release 1 has no mark.
    fs::remove_file(dir.path().join("ACKNOWLEDGED")).unwrap();
    assert!(RocksStore::open(dir.path(), 1 << 20).is_err());
    fs::write(dir.path().join("ACKNOWLEDGED"), "0\n").unwrap();
    let store = RocksStore::open(dir.path(), 1 << 20).unwrap();
    assert_eq!([b"b", b"c"].map(|key| store.get(key).unwrap().is_some()), [true, false]);
}

#[test]
fn a_write_that_a_crash_tore_is_dropped() {
    let tears: [&[u8]; 4] = [&[7], &[7, 7, 7, 7, 200, 0, 1, 9], &[7, 7, 7, 7, 1, 0, 1, 9], &[0; 64]];
    for tear in tears {
        let (dir, log) = logged();
        fs::write(&log, [&fs::read(&log).unwrap(), tear].concat()).unwrap();
        assert!(RocksStore::open(dir.path(), 1 << 20).unwrap().get(b"c").unwrap().is_some(), "{tear:?}");
    }
}

#[test]
fn clearing_a_range_leaves_both_neighbours() {
    on_both(|store| {
        let keys: [&[u8]; 5] = [b"a", b"b", b"b\xff\xff", b"x", b"x\0"];
        store.write(batch(&keys, "")).unwrap();
        store.clear_range(b"b", b"x\0").unwrap();
        assert_eq!(keys.map(|key| store.get(key).unwrap().is_some()), [true, false, false, false, true]);
    });
}
