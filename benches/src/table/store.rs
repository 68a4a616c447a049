//! What a bucket costs a validator on disk.

use std::{fs, sync::Arc};

use tamandua_ledger::{Address, Amount, ChainParams, FeePrice, Genesis, GenesisSpec, Rules, Validator};
use tamandua_primitives::{Hash, PublicKey};
use tamandua_replica::Replica;
use tamandua_store::RocksStore;
use tamandua_testnet::test_key;

use super::bench::Bench;
use super::row::{Row, Target};
use crate::error::{Error, ensure, node};

const CACHE_BYTES: usize = 32 << 20;

/// Two stores with the same window and tail differ by their commitments alone.
pub(super) fn rows(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let params = ChainParams::default();
    let few = params.dictionary().tail_buckets() as usize;
    let many = few + bench.keys.div_ceil(params.bucket_size());
    let (small, large) = (table_bytes(params, few)?, table_bytes(params, many)?);
    Ok(vec![Row {
        name: "validator state on disk beyond window and tail, for a bucket".into(),
        figure: (large - small) / (many - few) as f64,
        unit: " bytes",
        detail: format!("{:.0} kB for {} more buckets", (large - small) / 1e3, many - few),
        target: Target::AtMost(64.0),
    }])
}

/// The size of RocksDB's tables, with their indexes and filters, for a genesis of full buckets.
fn table_bytes(params: ChainParams, buckets: usize) -> Result<f64, Error> {
    let address = |number: usize| Address(PublicKey(Hash::of("tamandua/bench/address", &(number as u64)).0));
    let mut addresses: Vec<_> = (1..buckets * params.bucket_size()).map(address).collect();
    addresses.sort();
    let key = test_key("validator").public_key();
    let validator = Validator { consensus_key: key, voter: Address(key), power: 1 };
    let rules = Rules::new(vec![validator], FeePrice::default()).map_err(node)?;
    let spec = GenesisSpec { chain_id: "bench".into(), time_ms: 1, params, rules };
    let genesis =
        Genesis::new(spec, addresses.into_iter().map(|address| (address, Amount::TAM))).map_err(node)?;

    // The second opening moves the log into tables, and checks them against the app hash.
    let folder = tempfile::tempdir()?;
    for _ in 0..2 {
        let store = RocksStore::open(folder.path(), CACHE_BYTES).map_err(node)?;
        Replica::open(Arc::new(store), &genesis, None).map_err(node)?;
    }
    let mut bytes = 0;
    for file in fs::read_dir(folder.path())? {
        let path = file?.path();
        let (kind, length) = (path.extension().unwrap_or_default(), path.metadata()?.len());
        ensure(kind != "log" || length == 0, "some of the state is still in the log")?;
        bytes += if kind == "sst" || kind == "blob" { length } else { 0 };
    }
    Ok(bytes as f64)
}
