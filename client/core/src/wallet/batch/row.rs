//! One payment of a batch, and where it stands.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::{Address, Amount, Height, Outcome, Transaction, TxId};

use crate::{Landed, TxStatus};

/// One row.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize)]
pub struct Payment {
    /// The payee.
    pub to: Address,
    /// What they get. In a row for an asset, it holds that asset's base units.
    pub amount: Amount,
    /// The payer's note. It stays off the chain, unless the row's [`Order`](crate::Order) has it too.
    pub reference: String,
}

/// Where a row stands, by its latest transaction.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum RowStatus {
    /// It was never signed.
    Unsent,
    /// Its transaction may have left, and may still land.
    Pending(Transaction),
    /// It is paid. The height is 0 if only its marker on the chain shows that, since archives have dropped its receipt.
    Committed { id: TxId, height: Height, fee: Amount },
    /// Its transaction paid the fee and nothing else, for the reason with this code.
    Failed { id: TxId, height: Height, fee: Amount, code: String },
    /// Its transaction is proved never to have landed.
    Expired { id: TxId },
}

impl RowStatus {
    /// `unsent`, `pending`, `committed`, `failed` or `expired`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unsent => "unsent",
            Self::Pending(_) => "pending",
            Self::Committed { .. } => "committed",
            Self::Failed { .. } => "failed",
            Self::Expired { .. } => "expired",
        }
    }

    /// Its transaction.
    pub fn id(&self) -> Option<TxId> {
        match self {
            Self::Unsent => None,
            Self::Pending(transaction) => Some(transaction.followed_id()),
            Self::Committed { id, .. } | Self::Failed { id, .. } | Self::Expired { id } => Some(*id),
        }
    }

    pub(super) fn of(transaction: &Transaction, status: TxStatus) -> Self {
        let id = transaction.followed_id();
        match status {
            TxStatus::Pending => Self::Pending(transaction.clone()),
            TxStatus::Expired => Self::Expired { id },
            TxStatus::Landed(Landed { receipt, height, .. }) => match receipt.outcome {
                Outcome::Applied { .. } => Self::Committed { id, height, fee: receipt.fee },
                Outcome::Failed { failure, .. } => {
                    Self::Failed { id, height, fee: receipt.fee, code: failure.code().to_owned() }
                }
            },
        }
    }

    /// Whether no transaction has paid it, and none can.
    pub(super) fn is_owed(&self) -> bool {
        !matches!(self, Self::Pending(_) | Self::Committed { .. })
    }
}
