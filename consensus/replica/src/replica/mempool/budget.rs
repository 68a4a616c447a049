//! Who answers for the time that goes into refused items, since those pay no fee.
//!
//! The engine checks items one after another, and commits no block until it is through with those that have come.
//! While refusals keep no commit waiting, every item is read. Once they do, the mempool is on guard for some blocks,
//! and turns a flood away unread: strangers share a small budget for each size of item. A bundler whose items were
//! admitted has earned a credit of its own, which no stranger can use up.
//!
//! Time is estimated, never measured, so that a replica needs no clock.

use std::collections::BTreeMap;
use std::time::Duration;

use tamandua_dictionary::WitnessProof;
use tamandua_ledger::{Item, Weight};
use tamandua_primitives::PublicKey;

use super::seal::{Seal, Serial};

/// Refusals may keep a commit waiting for this part of a block time.
const WAITING_PART: u32 = 20;
const GUARDED_BLOCKS: u32 = 16;
/// The longest items of each size but the last: a few payments, and an archive's bundle under light load.
const SIZES: [usize; 2] = [4 << 10, 128 << 10];
/// What those who share a budget may owe before they are turned away.
const MAX_DEBT_NS: u64 = 100_000_000;
/// They are forgiven this part of a block time at each block.
const FORGIVEN_PART: u32 = 10;
/// About the longest refusal. The modules' checks are left to items that are admitted.
const MAX_REFUSAL_NS: u64 = 250_000_000;
const MAX_CREDIT_NS: u64 = 4 * MAX_REFUSAL_NS;
const MAX_BUNDLERS: usize = 1024;
/// Credit can be saved up under many keys and spent at once, so all but this many first bundlers share a budget too.
const SENIORS: usize = 16;

/// Receiving and hashing `len` bytes.
pub(super) fn hashing_ns(len: usize) -> u64 {
    10_000 + 2 * len as u64
}

/// Decoding an item, and looking at its claims.
pub(super) fn reading_ns(weight: Weight) -> u64 {
    2 * weight.0
}

/// The same for `len` bytes that do not decode, and so have no weight.
pub(super) fn misreading_ns(len: usize) -> u64 {
    (50 * len as u64).min(MAX_REFUSAL_NS / 8)
}

pub(super) fn proof_ns(item: &Item) -> u64 {
    let (slots, each_ns) = match item {
        Item::Bundle(bundle) => {
            let is_single = matches!(bundle.witness.proof(), WitnessProof::Single(_));
            (bundle.witness.slots().len(), if is_single { 100_000 } else { 4_000 })
        }
        Item::Refill(refill) => (refill.slots.len(), 10_000),
        _ => (0, 0),
    };
    2_000_000 + each_ns * slots as u64
}

pub(super) fn signatures_ns(item: &Item) -> u64 {
    30_000 * item.transactions().iter().flat_map(|transaction| transaction.ids()).count() as u64
}

/// About the most that refusing `len` bytes takes.
fn risk_ns(len: usize) -> u64 {
    (1_000_000 + 150 * len as u64).min(MAX_REFUSAL_NS)
}

fn size_of(len: usize) -> usize {
    SIZES.partition_point(|&longest| longest < len)
}

/// Where an item comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// This node made it.
    Own,
    Bundler(PublicKey),
    Stranger,
}

struct Account {
    credit_ns: u64,
    /// A seal draws on the credit once, or anyone could spend it by sending old items again.
    used: Serial,
    is_senior: bool,
}

#[derive(Default)]
pub(in crate::replica) struct Budget {
    /// While a commit waits, the time that is left for refusals.
    patience_ns: Option<u64>,
    guarded_blocks: u32,
    strangers_ns: [u64; SIZES.len() + 1],
    juniors_ns: u64,
    bundlers: BTreeMap<PublicKey, Account>,
}

impl Budget {
    /// Who answers for an item of `len` bytes, if anyone can. `is_true` checks its seal.
    pub(super) fn source(
        &mut self,
        len: usize,
        seal: Option<&Seal>,
        is_true: impl FnOnce(&Seal) -> bool,
    ) -> Option<Source> {
        if let Some(seal) = seal
            && let Some(account) = self.bundlers.get_mut(&seal.bundler)
            && (account.is_senior || self.juniors_ns < MAX_DEBT_NS)
            && account.credit_ns >= risk_ns(len)
            && account.used < seal.serial
            && is_true(seal)
        {
            account.used = seal.serial;
            return Some(Source::Bundler(seal.bundler));
        }
        let has_budget = self.guarded_blocks == 0 || self.strangers_ns[size_of(len)] < MAX_DEBT_NS;
        (has_budget && self.patience_ns != Some(0)).then_some(Source::Stranger)
    }

    /// Notes what refusing an item of `len` bytes took.
    pub(super) fn charge(&mut self, source: Source, len: usize, spent_ns: u64) {
        let spent_ns = spent_ns.min(MAX_REFUSAL_NS);
        match source {
            Source::Own => {}
            Source::Stranger => {
                self.strangers_ns[size_of(len)] += if self.guarded_blocks > 0 { spent_ns } else { 0 };
                self.patience_ns = self.patience_ns.map(|left| left.saturating_sub(spent_ns));
            }
            Source::Bundler(key) => {
                let Some(account) = self.bundlers.get_mut(&key) else { return };
                account.credit_ns = account.credit_ns.saturating_sub(spent_ns);
                self.juniors_ns += if account.is_senior { 0 } else { spent_ns };
            }
        }
    }

    /// Credits a true seal's bundler with the cost of an item that was admitted. So it can waste about as much as it
    /// has had fees paid for.
    pub(super) fn credit(&mut self, seal: &Seal, cost_ns: u64) {
        if self.bundlers.len() >= MAX_BUNDLERS && !self.bundlers.contains_key(&seal.bundler) {
            let poorest =
                self.bundlers.iter().min_by_key(|(_, account)| (account.is_senior, account.credit_ns));
            poorest.map(|(key, _)| *key).and_then(|key| self.bundlers.remove(&key));
        }
        let new = Account { credit_ns: 0, used: seal.serial, is_senior: self.bundlers.len() < SENIORS };
        let account = self.bundlers.entry(seal.bundler).or_insert(new);
        account.credit_ns = (account.credit_ns + cost_ns).min(MAX_CREDIT_NS);
        account.used = account.used.max(seal.serial);
    }

    /// Notes that a block has been executed, so that the engine now waits to commit it.
    pub(in crate::replica) fn commit_is_due(&mut self, block_time: Duration) {
        self.patience_ns = Some((block_time / WAITING_PART).as_nanos() as u64);
    }

    pub(in crate::replica) fn committed(&mut self, block_time: Duration) {
        let was_held_up = self.patience_ns.take() == Some(0);
        self.guarded_blocks =
            if was_held_up { GUARDED_BLOCKS } else { self.guarded_blocks.saturating_sub(1) };
        let forgiven_ns = (block_time / FORGIVEN_PART).as_nanos() as u64;
        for debt in self.strangers_ns.iter_mut().chain([&mut self.juniors_ns]) {
            *debt = debt.saturating_sub(forgiven_ns);
        }
    }
}

#[cfg(test)]
mod tests {
    use tamandua_ledger::Height;
    use tamandua_primitives::{Hash, SigningKey};

    use super::super::seal::{Sealer, open};
    use super::*;

    const BLOCK_TIME: Duration = Duration::from_secs(1);

    /// How many of a thousand strangers' items are read, if refusing each takes a millisecond.
    fn flood(budget: &mut Budget) -> usize {
        let read = |_: &u32| {
            budget.source(300, None, |_| false).map(|source| budget.charge(source, 300, 1_000_000)).is_some()
        };
        (0..1000).filter(read).count()
    }

    #[test]
    fn flood_is_read_until_it_holds_up_a_commit_and_is_then_rationed_for_a_while() {
        let mut budget = Budget::default();
        assert_eq!(flood(&mut budget), 1000);
        budget.commit_is_due(BLOCK_TIME);
        assert_eq!(flood(&mut budget), 50);
        let read = [(); GUARDED_BLOCKS as usize + 1].map(|()| {
            budget.committed(BLOCK_TIME);
            flood(&mut budget)
        });
        assert_eq!(read, [&[100; GUARDED_BLOCKS as usize][..], &[1000]].concat()[..]);
    }

    #[test]
    fn credit_that_was_saved_under_many_keys_cannot_be_spent_at_once() {
        let (mut budget, hash) = (Budget::default(), Hash::default());
        let seal = |sealer: &mut Sealer| open(&sealer.seal((hash, Height(1)), Vec::new(), hash)).0.unwrap();
        let mut sealers =
            Vec::from_iter((0..100).map(|seed| Sealer::new(SigningKey::from_seed(&[seed; 32]))));
        sealers.iter_mut().for_each(|sealer| budget.credit(&seal(sealer), MAX_CREDIT_NS));
        let heard = sealers.iter_mut().rev().filter_map(|sealer| {
            let source = budget
                .source(1 << 20, Some(&seal(sealer)), |_| true)
                .filter(|source| *source != Source::Stranger)?;
            budget.charge(source, 1 << 20, MAX_REFUSAL_NS);
            Some(source)
        });
        assert_eq!(heard.count(), 1 + SENIORS);
    }
}
