//! Whether a block executes a transaction or skips it. A skip costs the payer nothing, and nothing that a
//! bundler does to a witness can lead to more than a skip.

use tamandua_dictionary::Witness;

use super::Ledger;
use crate::modules::bank;
use crate::{Amount, ChainParams, FeePrice, Height, Transaction};

/// Why a transaction is not executed. It may still land in a later block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Skip {
    /// It has been executed, or the sponsored body in it has.
    #[error("it has already been executed")]
    Duplicate,
    /// Its range is longer than validators remember ids.
    #[error("its range of heights is longer than {0} blocks")]
    RangeTooLong(u64),
    /// Its range has not begun.
    #[error("it is not valid before height {0}")]
    Early(Height),
    /// Its range is over.
    #[error("it was valid only until height {0}")]
    Late(Height),
    /// Its fee does not cover its weight.
    #[error("its fee is below the {0} TAM that it costs")]
    FeeTooLow(Amount),
    /// Its payer has less than its fee.
    #[error("its payer has {0} TAM, which does not cover the fee")]
    CannotPay(Amount),
    /// A slot that it needs is in neither the window nor the witness.
    #[error("the witness lacks a slot that it needs")]
    MissingSlot,
    /// The most that it could write is more than its block has room for.
    #[error("a block has no room for all that it could write")]
    NoRoom,
}

impl Transaction {
    /// Whether the range and the fee allow execution at `height`.
    #[doc(hidden)]
    pub fn check_terms(&self, params: &ChainParams, price: FeePrice, height: Height) -> Result<(), Skip> {
        let (body, least_fee) = (self.body(), price.fee(self.weight()));
        if body.last.0 - body.first.0 >= params.tau() {
            Err(Skip::RangeTooLong(params.tau()))
        } else if body.fee < least_fee {
            Err(Skip::FeeTooLow(least_fee))
        } else if height < body.first {
            Err(Skip::Early(body.first))
        } else if height > body.last {
            Err(Skip::Late(body.last))
        } else {
            Ok(())
        }
    }
}

/// What executing a transaction would find and leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    /// Its payer's balance.
    pub balance: Amount,
    /// About what it would add to the block's record.
    pub record_bytes: u64,
}

impl Ledger {
    /// How `transaction` stands, if the next block would execute it first and `witness` is true.
    pub fn standing(&self, transaction: &Transaction, witness: &Witness) -> Result<Standing, Skip> {
        transaction.check_terms(&self.chain.params, self.rules.fee_price, self.height().next())?;
        if transaction.ids().any(|id| self.seen.contains(id)) {
            return Err(Skip::Duplicate);
        }
        let keys = self.protocol().keys(transaction);
        self.dictionary.check_offered(&keys, witness).map_err(|_| Skip::MissingSlot)?;
        if !self.protocol().has_room(transaction, self.room()) {
            return Err(Skip::NoRoom);
        }
        let account = self.dictionary.claimed(&bank::account_key(&transaction.body().signer), witness);
        let balance = bank::balance(account.map_err(|_| Skip::MissingSlot)?).unwrap_or_default();
        if balance < transaction.body().fee {
            return Err(Skip::CannotPay(balance));
        }
        let covering = |key: &_| self.dictionary.claimed_slot(key, witness).ok();
        Ok(Standing { balance, record_bytes: transaction.likely_record_bytes(&keys, covering) })
    }
}
