//! Who is on the chain. Each part has accounts of its own, so that none can spend another's money.

use std::ops::Range;
use std::sync::LazyLock;

use tamandua_ledger::modules::bank;
use tamandua_ledger::{
    Action, Address, Amount, ChainParams, FeePrice, Genesis, GenesisSpec, Rules, Validator,
};
use tamandua_primitives::SigningKey;

use crate::dice::Dice;

/// They send the workloads' transactions at the same time, and never look back.
pub(crate) const CROWD: Range<usize> = 0..4;
/// The wallet that pays a batch.
pub(crate) const TREASURER: usize = 4;
/// The wallet that sends the workloads' transactions, and reads.
pub(crate) const SENDER: usize = 5;
/// The wallet whose payments must get through.
pub(crate) const PROBE: usize = 6;
pub(crate) const ATTACKER: usize = 7;
pub(crate) const MISER: usize = 8;
pub(crate) const SPOILER: usize = 9;
/// Accounts that are there to be deleted.
pub(crate) const DRIFTERS: Range<usize> = 10..18;
/// It has no account, like all that follow.
pub(crate) const PAUPER: usize = 18;
/// Payees of the workloads.
pub(crate) const STRANGERS: Range<usize> = 19..25;
/// Payees of the batch, one a row.
pub(crate) const STAFF: Range<usize> = 25..28;
/// The consensus keys that votes can seat. The first is the one validator of genesis.
pub(crate) const NOTARIES: Range<usize> = 28..32;

pub(crate) const GENESIS_MS: u64 = 1_700_000_000_000;
/// Enough for many deposits, whose fees are the highest.
const START: Amount = Amount(100_000_000);

static KEYS: LazyLock<Vec<SigningKey>> =
    LazyLock::new(|| (0..NOTARIES.end as u64).map(tamandua_testnet::account_key).collect());

pub(crate) fn key(who: usize) -> &'static SigningKey {
    &KEYS[who]
}

pub(crate) fn address(who: usize) -> Address {
    Address(key(who).public_key())
}

pub(crate) fn one_of_crowd(dice: &mut Dice) -> usize {
    CROWD.start + dice.place(CROWD.len())
}

pub(crate) fn transfer(to: usize, amount: u64) -> Action {
    bank::Action::Transfer { to: address(to), amount: Amount(amount) }.into()
}

pub(crate) fn transfer_all(to: usize) -> Action {
    bank::Action::TransferAll { to: address(to) }.into()
}

/// The genesis accounts, in order.
pub(crate) fn accounts() -> Vec<(Address, Amount)> {
    let mut accounts: Vec<_> = (0..PAUPER).map(|who| (address(who), START)).collect();
    accounts.sort();
    accounts
}

/// One of the crowd speaks for it, so that the workloads can vote.
pub(crate) fn first_validator() -> Validator {
    Validator { consensus_key: key(NOTARIES.start).public_key(), voter: address(CROWD.start), power: 2 }
}

pub(crate) fn genesis(params: ChainParams) -> Genesis {
    let rules = Rules::new(vec![first_validator()], FeePrice::default()).expect("one validator is a set");
    let spec = GenesisSpec { chain_id: "simulation".into(), time_ms: GENESIS_MS, params, rules };
    Genesis::new(spec, accounts()).expect("the accounts are in order")
}
