//! Deleting expired epochs from the dictionary. It works from the chain alone, so a crash loses nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use tamandua_client::{TxStatus, Wallet};
use tamandua_dictionary::Key;
use tamandua_ledger::Outcome;
use tamandua_ledger::modules::telemetry::{
    Action, Epoch, MAX_COUNTS, Sweep, Tag, Tally, counter_of, counters_prefix, epoch_of, epochs_prefix,
};
use tamandua_ledger::modules::{Label, read_record};
use tamandua_replica::halt::Halt;

use super::Keys;
use crate::service::{Shared, spawn};
use crate::tenants::{Served, Tenants};
use crate::{Error, Setup};

/// The most counters in one round, which leaves most of the account's share of a bundler to its counts.
const MAX_ROUND: usize = 16 * MAX_COUNTS;
const MAX_LISTED: usize = 100_000;
const RETRY_BLOCKS: u32 = 30;

struct Sweeper {
    setup: Setup,
    halt: Halt,
}

/// The thread is not waited for, since it may be following a transaction. It holds no store.
pub(super) fn start(shared: &Shared, tenants: Tenants<Keys>) -> Result<(), Error> {
    let (sweeper, block_time) =
        (Sweeper { setup: shared.setup.clone(), halt: shared.halt.clone() }, shared.block_time);
    spawn("sweep", move || sweeper.run(&tenants, block_time)).map(drop)
}

impl Sweeper {
    fn run(&self, tenants: &Tenants<Keys>, block_time: Duration) {
        let (mut swept_in, mut pause) = (BTreeMap::new(), block_time);
        while self.halt.wait_timeout(std::mem::replace(&mut pause, block_time)).is_none() {
            for served in tenants.all() {
                let (name, epoch) = (&served.profile.name, served.profile.epoch());
                if swept_in.get(name) == Some(&epoch) {
                    continue;
                }
                match self.sweep(&served) {
                    Ok(()) => drop(swept_in.insert(name.clone(), epoch)),
                    Err(error) => {
                        tracing::warn!("the sweep of {name} will be tried again: {error}");
                        pause = block_time * RETRY_BLOCKS;
                    }
                }
            }
        }
    }

    /// Goes on until no expired epoch is left.
    fn sweep(&self, served: &Served<Keys>) -> Result<(), Error> {
        let (mut wallet, name) = (Wallet::open(&self.setup.wallet)?, &served.profile.name);
        let mut part = 0;
        while self.halt.wait_timeout(Duration::ZERO).is_none() {
            let head = wallet.head()?;
            let epochs = wallet.client().list(&head, head.height(), &epochs_prefix(name), MAX_LISTED)?;
            let oldest =
                epochs.first().and_then(|(key, value)| Some((epoch_of(key)?, read_record::<Epoch>(value)?)));
            let Some((epoch, record)) = oldest.filter(|(epoch, _)| served.profile.has_expired(*epoch)) else {
                break;
            };
            let counters = some_counters(record.counters, &mut part, |start| {
                let prefix =
                    Key::join(&[&counters_prefix(name, epoch), start]).expect("a counter's key is longer");
                let entries = wallet.client().list(&head, head.height(), &prefix, MAX_LISTED);
                entries.map(|entries| entries.iter().filter_map(|(key, _)| counter_of(key)).collect())
            })?;
            self.delete(&mut wallet, name, epoch, &counters)?;
        }
        Ok(())
    }

    fn delete(
        &self,
        wallet: &mut Wallet,
        name: &Label,
        epoch: u32,
        counters: &[(Tally, Tag)],
    ) -> Result<(), Error> {
        // No more are paid for at once than the tail is sure to hold.
        let params = wallet.client().chain().params;
        let tail =
            (params.dictionary().tail_buckets() as usize).saturating_sub(1).max(1) * params.bucket_size();
        let rounds = counters.chunks(tail.min(MAX_ROUND)).chain(counters.is_empty().then_some(counters));
        for round in rounds {
            let head = wallet.head()?;
            let sweeps = round.chunks(MAX_COUNTS).chain(round.is_empty().then_some(round)).map(|counters| {
                let sweep = Action::Sweep(name.clone(), Sweep { epoch, counters: counters.to_vec() });
                self.setup.sign(wallet.client(), &head, vec![sweep.into()])
            });
            let (transactions, mut result) = (sweeps.collect::<Result<Vec<_>, _>>()?, Ok(()));
            wallet.client().deliver(&transactions, |_, status| match status {
                TxStatus::Landed(landed) => {
                    if let Outcome::Failed { failure, .. } = landed.receipt.outcome {
                        result = Err(Error::Failed(failure));
                    }
                }
                _ => result = Err(Error::Expired),
            })?;
            result?;
        }
        Ok(())
    }
}

/// Some of an epoch's `count` counters: all if they are few, and otherwise the next parts of their range
/// after `part`. `list` gives those whose tally and tag start with some bytes.
fn some_counters<T, E>(
    count: u64,
    part: &mut u32,
    mut list: impl FnMut(&[u8]) -> Result<Vec<T>, E>,
) -> Result<Vec<T>, E> {
    if count <= MAX_LISTED as u64 {
        return list(&[]);
    }
    // A part is a tally and a tag's first byte, or its first two if one would leave too many.
    let (width, mut counters) = (if count <= 128 * MAX_LISTED as u64 { 1 } else { 2 }, Vec::new());
    let parts = 2u32 << (8 * width);
    for _ in 0..parts {
        *part = (*part + 1) % parts;
        counters.extend(list(&part.to_be_bytes()[3 - width..])?);
        if counters.len() >= MAX_ROUND {
            break;
        }
    }
    Ok(counters)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn more_counters_than_one_listing_holds_are_all_reached() {
        for claimed_factor in [1, 1000] {
            let key = |n: u32| [(n % 2) as u8, (n >> 1) as u8, (n >> 9) as u8, (n >> 17) as u8];
            let (mut left, mut part) = ((0..150_000).map(key).collect::<BTreeSet<_>>(), 0);
            while !left.is_empty() {
                let list = |start: &[u8]| {
                    let first: [u8; 4] = std::array::from_fn(|place| start.get(place).copied().unwrap_or(0));
                    let listed =
                        Vec::from_iter(left.range(first..).take_while(|key| key.starts_with(start)).copied());
                    if listed.len() <= MAX_LISTED { Ok(listed) } else { Err("too many") }
                };
                let some = some_counters(claimed_factor * left.len() as u64, &mut part, list).unwrap();
                assert!(!some.is_empty() && some.iter().all(|key| left.remove(key)));
            }
        }
    }
}
