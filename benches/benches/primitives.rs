//! The primitives, one operation at a time and on one thread.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tamandua_primitives::merkle::MerkleTree;
use tamandua_primitives::vector::{Change, Claim, Kzg, LibertYung, Query, Scalar, VectorCommitment};
use tamandua_primitives::{Hash, SigningKey, verify_signatures};

const BUCKET_SIZE: usize = 1024;
/// An aggregate proof opens two positions in each of these, as a bundle does in a large dictionary.
const BUCKETS: usize = 100;
const SIGNATURES: u64 = 1_000;

fn scalar(rng: &mut ChaCha8Rng) -> Scalar {
    Scalar::from_hash(Hash(rng.random()))
}

fn bucket(rng: &mut ChaCha8Rng) -> Vec<Scalar> {
    (0..BUCKET_SIZE).map(|_| scalar(rng)).collect()
}

fn changes(count: usize, rng: &mut ChaCha8Rng) -> Vec<Change> {
    let change = |_| Change { position: rng.random_range(..BUCKET_SIZE), old: scalar(rng), new: scalar(rng) };
    (0..count).map(change).collect()
}

fn one_bucket(criterion: &mut Criterion, name: &str, scheme: &impl VectorCommitment) {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let (values, changes) = (bucket(rng), changes(10, rng));
    let (commitment, opening) = (scheme.commit(&values), scheme.open(&values, 7));
    let mut group = criterion.benchmark_group(name);
    group.bench_function("commit", |b| b.iter(|| scheme.commit(black_box(&values))));
    group.bench_function("open", |b| b.iter(|| scheme.open(black_box(&values), 7)));
    group.bench_function("verify", |b| b.iter(|| assert!(scheme.verify(commitment, 7, values[7], opening))));
    group
        .bench_function("update_commitment", |b| b.iter(|| scheme.update_commitment(commitment, changes[0])));
    group.bench_function("update_opening/10", |b| b.iter(|| scheme.update_opening(opening, 7, &changes)));
}

fn many_buckets(criterion: &mut Criterion, name: &str, scheme: &impl VectorCommitment) {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let buckets: Vec<_> = (0..BUCKETS).map(|n| (bucket(rng), [n, BUCKETS + n])).collect();
    let queries: Vec<_> = buckets
        .iter()
        .map(|(values, positions)| Query { commitment: scheme.commit(values), values, positions })
        .collect();
    let claim = |query: &Query<'_>| Claim {
        commitment: query.commitment,
        entries: query.positions.iter().map(|&position| (position, query.values[position])).collect(),
    };
    let claims: Vec<_> = queries.iter().map(claim).collect();
    let proof = scheme.open_many(&queries);
    let updates: Vec<_> = queries.iter().map(|query| (query.commitment, changes(10, rng))).collect();
    let mut group = criterion.benchmark_group(name);
    group.sample_size(10);
    group.bench_function("open_many/200", |b| b.iter(|| scheme.open_many(black_box(&queries))));
    group.bench_function("verify_many/200", |b| b.iter(|| assert!(scheme.verify_many(&claims, &proof))));
    group.bench_function("update_commitments/1000", |b| b.iter(|| scheme.update_commitments(&updates)));
}

fn hashes(criterion: &mut Criterion) {
    let leaves: Vec<_> = (0..1_000u64).map(|n| Hash::of("bench", &n)).collect();
    let tree = MerkleTree::new(leaves.clone());
    let (root, path) = (tree.root(), tree.path(7).expect("the leaf exists"));
    criterion.bench_function("hash/75_bytes", |b| b.iter(|| Hash::of("bench", black_box(&[7u8; 75]))));
    criterion.bench_function("merkle/build/1000", |b| b.iter(|| MerkleTree::new(leaves.clone()).root()));
    criterion.bench_function("merkle/verify/1000", |b| {
        b.iter(|| assert_eq!(path.root(black_box(leaves[7]), 7, 1_000), Some(root)));
    });
}

fn signatures(criterion: &mut Criterion) {
    let sign = |n: u64| {
        let (key, digest) = (SigningKey::from_seed(&Hash::of("seed", &n).0), Hash::of("bench", &n));
        (key.public_key(), digest, key.sign(&digest.0))
    };
    let signed: Vec<_> = (0..SIGNATURES).map(sign).collect();
    let (key, (public_key, digest, signature)) = (SigningKey::from_seed(&[7; 32]), signed[0]);
    let mut group = criterion.benchmark_group("signature");
    group.bench_function("sign", |b| b.iter(|| key.sign(black_box(&digest.0))));
    group.bench_function("verify", |b| b.iter(|| assert!(public_key.verify(&digest.0, &signature))));
    group.throughput(Throughput::Elements(SIGNATURES));
    group.bench_function("verify_batch", |b| b.iter(|| assert!(verify_signatures(&signed))));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // On this very thread, so that no call pays for waking another.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let criterion = &mut Criterion::default().configure_from_args();
    let (kzg, libert_yung) = (Kzg::new(BUCKET_SIZE)?, LibertYung::from_entropy(BUCKET_SIZE, &mut [7; 32])?);
    one_bucket(criterion, "kzg", &kzg);
    many_buckets(criterion, "kzg", &kzg);
    one_bucket(criterion, "libert_yung", &libert_yung);
    many_buckets(criterion, "libert_yung", &libert_yung);
    hashes(criterion);
    signatures(criterion);
    criterion.final_summary();
    Ok(())
}
