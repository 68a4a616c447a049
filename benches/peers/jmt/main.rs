//! jmt on the benchmark's workload: bundles of 2,000 writes to random keys, proved and then verified by a
//! party that has only the roots. Takes the number of keys, and prints the medians as JSON.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use jmt::mock::MockTreeStore;
use jmt::proof::UpdateMerkleProof;
use jmt::{KeyHash, Sha256Jmt};
use sha2::Sha256;
use tamandua_peers::median;

const BUNDLE_KEYS: usize = 2_000;
const ROUNDS: u64 = 9;
/// A proof holds only the hash of an old value, and a transaction needs the value.
const VALUE_BYTES: usize = 8;

/// The keys are random already, so the tree takes them without hashing them again.
fn key(index: u64) -> KeyHash {
    KeyHash::with::<Sha256>(index.to_le_bytes())
}

fn value(number: u64) -> Option<Vec<u8>> {
    Some(number.to_le_bytes().to_vec())
}

fn random_writes(keys: u64, round: u64) -> Vec<(KeyHash, Option<Vec<u8>>)> {
    let (mut picked, mut draw) = (BTreeSet::new(), round << 32);
    while picked.len() < BUNDLE_KEYS {
        picked.insert(key(u64::from_le_bytes(key(draw).0.as_chunks().0[0]) % keys));
        draw += 1;
    }
    picked.into_iter().map(|key| (key, value(round))).collect()
}

fn main() -> Result<()> {
    let keys = std::env::args().nth(1).and_then(|keys| keys.parse::<u64>().ok());
    let keys = keys.filter(|keys| *keys >= BUNDLE_KEYS as u64).context("usage: jmt KEYS, at least 2000")?;
    let store = MockTreeStore::default();
    let tree = Sha256Jmt::new(&store);
    let entries = (0..keys).map(|index| (key(index), vec![0; VALUE_BYTES])).collect();
    let (roots, batch) = tree.batch_put_value_sets(vec![entries], None, 0)?;
    store.write_tree_update_batch(batch)?;

    let mut root = roots[0];
    let (mut sizes, mut proving, mut verifying) = (Vec::new(), Vec::new(), Vec::new());
    for round in 1..=ROUNDS {
        let writes = random_writes(keys, round);
        let input = writes.clone();
        let start = Instant::now();
        let (next, proof, batch) = tree.put_value_set_with_proof(input, round)?;
        let bytes = borsh::to_vec(&proof)?;
        proving.push(start.elapsed().as_secs_f64() * 1e3);
        store.write_tree_update_batch(batch)?;

        let decode = || borsh::from_slice::<UpdateMerkleProof<Sha256>>(&bytes);
        let start = Instant::now();
        decode()?.verify_update(root, next, &writes)?;
        verifying.push(start.elapsed().as_secs_f64() * 1e3);

        ensure!(decode()?.verify_update(root, root, &writes).is_err(), "a wrong root was accepted");
        ensure!(tree.get(writes[0].0, round)? == writes[0].1, "a write was lost");
        sizes.push(bytes.len() as f64 / BUNDLE_KEYS as f64 + VALUE_BYTES as f64);
        root = next;
    }
    let figures = serde_json::json!({
        "bytes_per_key": median(sizes),
        "prove_ms": median(proving),
        "verify_ms": median(verifying),
    });
    println!("{figures}");
    Ok(())
}
