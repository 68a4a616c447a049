//! NOMT from disk: it reads, proves and commits 2,000 writes to random keys, and a party that has only the roots
//! checks each proof. Takes the number of keys and an empty folder, and prints the medians as JSON.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use nomt::hasher::{Blake3Hasher, ValueHasher};
use nomt::proof::{MultiProof, verify_multi_proof, verify_multi_proof_update};
use nomt::trie::KeyPath;
use nomt::{KeyReadWrite, Nomt, Options, SessionParams, WitnessMode};
use tamandua_peers::median;

const BUNDLE_KEYS: usize = 2_000;
const LOADED_AT_ONCE: usize = 500_000;
/// The first rounds fill its caches, and are not counted.
const WARM_ROUNDS: u64 = 10;
const ROUNDS: u64 = 15;
/// A proof holds only the hash of an old value, and a transaction needs the value.
const VALUE_BYTES: usize = 8;

type Database = Nomt<Blake3Hasher>;

fn key(index: u64) -> KeyPath {
    Blake3Hasher::hash_value(&index.to_le_bytes())
}

fn random_keys(keys: u64, round: u64) -> BTreeSet<KeyPath> {
    let (mut picked, mut draw) = (BTreeSet::new(), round << 40);
    while picked.len() < BUNDLE_KEYS {
        picked.insert(key(u64::from_le_bytes(key(draw).as_chunks().0[0]) % keys));
        draw += 1;
    }
    picked
}

fn load(keys: u64, folder: &str) -> Result<Database> {
    let mut options = Options::new();
    options.path(format!("{folder}/nomt"));
    options.commit_concurrency(std::thread::available_parallelism()?.get());
    options.hashtable_buckets((keys / 8).max(64_000).try_into()?);
    options.preallocate_ht(false);
    options.warm_up(true);
    let database = Database::open(options)?;
    let mut all: Vec<_> = (0..keys).map(key).collect();
    all.sort_unstable();
    for part in all.chunks(LOADED_AT_ONCE) {
        let writes = part.iter().map(|key| (*key, KeyReadWrite::Write(Some(vec![0; VALUE_BYTES]))));
        database.begin_session(SessionParams::default()).finish(writes.collect())?.commit(&database)?;
    }
    Ok(database)
}

/// Gives the one proof of all the keys, which is much smaller than the witness that NOMT hands out.
fn write(database: &Database, keys: &BTreeSet<KeyPath>, value: &[u8]) -> Result<MultiProof> {
    let session = database.begin_session(SessionParams::default().witness_mode(WitnessMode::read_write()));
    keys.iter().for_each(|key| session.warm_up(*key));
    let access = |key: &KeyPath| {
        let old = session.read(*key)?.context("a key is missing")?;
        Ok((*key, KeyReadWrite::ReadThenWrite(Some(old), Some(value.to_vec()))))
    };
    let accesses = keys.iter().map(access).collect::<Result<_>>()?;
    let mut finished = session.finish(accesses)?;
    let mut paths = finished.take_witness().context("there is no witness")?.path_proofs;
    finished.commit(database)?;
    paths.sort_by(|a, b| a.path.path().cmp(b.path.path()));
    Ok(MultiProof::from_path_proofs(paths.into_iter().map(|path| path.inner).collect()))
}

fn main() -> Result<()> {
    const USAGE: &str = "usage: nomt KEYS FOLDER, with at least 2000 keys";
    let keys = std::env::args().nth(1).and_then(|keys| keys.parse::<u64>().ok());
    let keys = keys.filter(|keys| *keys >= BUNDLE_KEYS as u64).context(USAGE)?;
    let database = load(keys, &std::env::args().nth(2).context(USAGE)?)?;

    let (mut sizes, mut times) = (Vec::new(), Vec::new());
    for round in 1..=WARM_ROUNDS + ROUNDS {
        let (picked, value, root) = (random_keys(keys, round), round.to_le_bytes(), database.root());
        let start = Instant::now();
        let proof = write(&database, &picked, &value)?;
        let bytes = borsh::to_vec(&proof)?;
        let took = start.elapsed();

        let verified = verify_multi_proof::<Blake3Hasher>(&proof, root.into_inner());
        let writes = picked.iter().map(|key| (*key, Some(Blake3Hasher::hash_value(&value)))).collect();
        let verified = verified.map_err(|error| anyhow!("{error:?}"))?;
        let next = verify_multi_proof_update::<Blake3Hasher>(&verified, writes);
        ensure!(next.ok() == Some(database.root().into_inner()), "the proof leads to another root");
        if round > WARM_ROUNDS {
            times.push(took.as_secs_f64() * 1e3);
            sizes.push(bytes.len() as f64 / BUNDLE_KEYS as f64 + VALUE_BYTES as f64);
        }
    }
    println!("{}", serde_json::json!({ "bytes_per_key": median(sizes), "commit_ms": median(times) }));
    Ok(())
}
