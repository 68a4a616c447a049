//! Who is on the chain. Each part has accounts of its own, so that none can spend another's money.

use std::ops::Range;
use std::sync::LazyLock;

use tamandua_ledger::modules::bank;
use tamandua_ledger::{
    Action, Address, Amount, ChainParams, FeePrice, Genesis, GenesisSpec, Rules, Validator,
};
use tamandua_primitives::SigningKey;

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
/// It signs every header.
pub(crate) const NOTARY: usize = 28;

pub(crate) const GENESIS_MS: u64 = 1_700_000_000_000;
const START: Amount = Amount(1_000_000);

static KEYS: LazyLock<Vec<SigningKey>> =
    LazyLock::new(|| (0..=NOTARY as u64).map(tamandua_testnet::account_key).collect());

pub(crate) fn key(who: usize) -> &'static SigningKey {
    &KEYS[who]
}

pub(crate) fn address(who: usize) -> Address {
    Address(key(who).public_key())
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

pub(crate) fn genesis(params: ChainParams) -> Genesis {
    let validator = Validator { consensus_key: key(NOTARY).public_key(), voter: address(NOTARY), power: 1 };
    let rules = Rules::new(vec![validator], FeePrice::default()).expect("one validator is a set");
    let spec = GenesisSpec { chain_id: "simulation".into(), time_ms: GENESIS_MS, params, rules };
    Genesis::new(spec, accounts()).expect("the accounts are in order")
}
