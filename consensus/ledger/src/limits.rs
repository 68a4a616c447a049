//! The protocol's limits.

use crate::{FeePrice, Weight};

/// The largest encoded transaction.
pub const MAX_TRANSACTION_BYTES: usize = 1 << 20;
/// The most distinct keys that a transaction touches, its payer's account included.
pub const MAX_TRANSACTION_KEYS: usize = 400;
/// The most actions in a transaction.
pub const MAX_ACTIONS: usize = 1024;
/// The heaviest transaction. With its witness it fits in a bundle.
pub const MAX_TRANSACTION_WEIGHT: Weight = Weight(8_000_000);

/// The largest encoded bundle or refill.
#[doc(hidden)]
pub const MAX_ITEM_BYTES: usize = 2 << 20;
/// The most transactions in a bundle.
pub(crate) const MAX_BUNDLE_TRANSACTIONS: usize = 8192;
/// The most slots in a witness that has a proof for each: what the largest transaction can need. A mempool
/// checks them before anyone has paid.
pub(crate) const MAX_SINGLE_PROOFS: usize = 2 * MAX_TRANSACTION_KEYS;
/// The heaviest bundle or refill.
pub(crate) const MAX_ITEM_WEIGHT: Weight = Weight(16_000_000);

/// The largest block, with its header and the commit of the block before.
#[doc(hidden)]
pub const MAX_BLOCK_BYTES: usize = 8 << 20;
/// The heaviest block, counting witnesses and skipped transactions.
#[doc(hidden)]
pub const MAX_BLOCK_WEIGHT: Weight = Weight(32_000_000);
/// The highest cost of a block, from protocol 2 on: half of a one-second block time on two cores.
pub(crate) const MAX_BLOCK_COST_NS: u64 = 1_000_000_000;
/// The most bytes of writes and receipts in a block, from protocol 2 on.
pub(crate) const MAX_RECORD_BYTES: u64 = 5 << 20;

/// The highest price of a new chain, and that a vote sets from protocol 2 on. A vote then costs about 4 TAM.
pub const MAX_FEE_PRICE: FeePrice = FeePrice(1_000_000);

/// The most validators.
pub const MAX_VALIDATORS: usize = 150;
/// The most voting power in all. CometBFT halts past it.
pub const MAX_TOTAL_POWER: u64 = i64::MAX as u64 / 8;
