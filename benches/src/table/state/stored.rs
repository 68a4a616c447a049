//! A stopped testnet's archive, driven in this process: the time for 2,000 writes, and the bytes that they leave.

use std::{fs, path::Path};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tamandua_archive::{Archive, Config, Embedded, SCALARS};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Body, Bundle, Item, Transaction};
use tamandua_node::{ConfigFile, Home};
use tamandua_primitives::codec;
use tamandua_protocol::Request;
use tamandua_replica::engine::Sequencer;
use tamandua_store::RocksStore;
use tamandua_testnet::account_key;

use crate::error::{Error, ensure, node};
use crate::timing::{ROUNDS, medians, timed};
use crate::workload::BUNDLE_OPS;

/// Each writes two slots.
const TRANSFERS: usize = BUNDLE_OPS / 2;
/// The blocks before those that are timed. With them there are enough transfers to weigh.
const EARLIER_BLOCKS: usize = 33;

#[derive(Clone, Copy)]
pub(super) struct Stored {
    /// To read, prove and commit one block's writes.
    pub(super) seconds: f64,
    pub(super) witness_bytes_per_write: f64,
    pub(super) bytes_per_account: f64,
    pub(super) bytes_per_transfer: f64,
    pub(super) transfers: usize,
}

pub(super) fn measure(home: &Home, accounts: u64) -> Result<Stored, Error> {
    let ((), before) = with_archive(home, |_| Ok(()))?;
    let ([seconds, witness_bytes], after) = with_archive(home, |driver| {
        let mut rng = ChaCha8Rng::seed_from_u64(5);
        (0..EARLIER_BLOCKS).try_for_each(|_| driver.block(accounts, &mut rng).map(drop))?;
        medians(|| driver.block(accounts, &mut rng))
    })?;
    let transfers = (EARLIER_BLOCKS + ROUNDS) * TRANSFERS;
    Ok(Stored {
        seconds,
        witness_bytes_per_write: witness_bytes / BUNDLE_OPS as f64,
        bytes_per_account: before / accounts as f64,
        bytes_per_transfer: (after - before) / transfers as f64,
        transfers,
    })
}

/// Also gives the size of the archive's files afterwards, once its window is empty and its store compacted.
fn with_archive<T>(home: &Home, work: impl FnOnce(&Driver) -> Result<T, Error>) -> Result<(T, f64), Error> {
    let file = ConfigFile::<Config>::read(home).map_err(node)?;
    let (archive, genesis) =
        tamandua_archive::open(home, &file.node, &file.archive.unwrap_or_default()).map_err(node)?;
    let (signers, apps) = (vec![(Embedded::validator_key(), 1)], [archive.replica().clone()]);
    let engine =
        Sequencer::new(&genesis.chain().id, genesis.summary().time_ms, signers, apps).map_err(node)?;
    let driver = Driver { archive, engine };
    let result = work(&driver)?;
    (0..genesis.chain().params.tau()).try_for_each(|_| driver.produce().map(drop))?;
    drop(driver);
    RocksStore::open(home.store(), 128 << 20).map_err(node)?.compact();
    Ok((result, (folder_bytes(&home.store())? + home.path().join(SCALARS).metadata()?.len()) as f64))
}

fn folder_bytes(path: &Path) -> Result<u64, Error> {
    fs::read_dir(path)?.map(|file| Ok(file?.metadata()?.len())).sum()
}

struct Driver {
    archive: Archive,
    engine: Sequencer,
}

impl Driver {
    fn produce(&self) -> Result<Vec<Vec<u8>>, Error> {
        Ok(self.engine.produce_block(self.archive.replica().tip().summary.time_ms + 1).map_err(node)?.items)
    }

    /// The seconds from a full pool to a stored block, and the bytes of its witness.
    fn block(&self, accounts: u64, rng: &mut ChaCha8Rng) -> Result<[f64; 2], Error> {
        let transactions = Vec::from_iter((0..TRANSFERS).map(|_| self.transfer(accounts, rng)));
        let fees = transactions.iter().map(|transfer| transfer.body().fee.0).sum::<u64>();
        let (replica, request) = (self.archive.replica(), Request::Submit { transactions });
        let supply = replica.tip().summary.supply;
        self.archive.answer(&self.engine, &codec::encode(&(replica.chain().hash, request)));
        let (items, seconds) =
            timed(|| self.archive.bundle(&self.engine).map_err(node).and_then(|_| self.produce()));
        ensure(supply.0 - replica.tip().summary.supply.0 == fees, "a transfer was not executed")?;
        let witness = |bytes: &Vec<u8>| match Item::decode(bytes)?.0 {
            Item::Bundle(bundle) => Ok(bundle.witness.encode(&Bundle::keys(&bundle.transactions)).len()),
            _ => Ok(0),
        };
        Ok([seconds, items?.iter().map(witness).sum::<Result<usize, Error>>()? as f64])
    }

    fn transfer(&self, accounts: u64, rng: &mut ChaCha8Rng) -> Transaction {
        let [payer, payee] = [(); 2].map(|()| account_key(rng.random_range(0..accounts)));
        let (summary, to) = (self.archive.replica().tip().summary, Address(payee.public_key()));
        let (next, actions) =
            (summary.height().next(), vec![bank::Action::Transfer { to, amount: Amount(1) }.into()]);
        let signer = Address(payer.public_key());
        // A mempool has little room for transactions that expire after the next block.
        let mut body =
            Body { signer, first: next, last: next.plus(3), fee: Amount::ZERO, salt: rng.random(), actions };
        body.fee = summary.fee_price.fee(body.weight());
        body.sign(self.archive.replica().chain(), &payer).expect("one transfer is within every limit")
    }
}

#[cfg(test)]
mod tests {
    use tamandua_testnet::{Options, Testnet};

    use super::*;

    #[test]
    fn block_of_transfers_is_executed_and_leaves_bytes() {
        let (folder, mut options) = (tempfile::tempdir().unwrap(), Options::default());
        (options.accounts, options.bucket_size, options.tau) = (Some(5000), Some(16), Some(4));
        let home = Home::new(Testnet::prepare(folder.path(), &options).unwrap().dir().join("archive0"));
        let ((), before) = with_archive(&home, |_| Ok(())).unwrap();
        let block = |driver: &Driver| driver.block(5000, &mut ChaCha8Rng::seed_from_u64(1));
        let ([_, witness_bytes], after) = with_archive(&home, block).unwrap();
        assert!(witness_bytes > 0.0 && after - before > 100.0 * TRANSFERS as f64, "{before} {after}");
    }
}
