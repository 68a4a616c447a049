//! What the dictionary holds. Neither record ever changes.

use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tamandua_primitives::Hash;
use tamandua_verenc::{Fingerprint, Kind, Scheme, Sealed};

use crate::modules::Label;
use crate::{Address, Height};

/// A key that secrets can be deposited to.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Receiver {
    /// Its name.
    pub name: Label,
    /// Who registered it.
    pub owner: Address,
    /// The key's kind.
    pub kind: Kind,
    /// The key's fingerprint.
    pub fingerprint: Fingerprint,
    /// Whether the owner proved that it holds the key's secret. An ML-KEM key has no way to.
    pub is_held: bool,
    /// The blob with the encoded key, which may be longer than a value.
    pub key: Hash,
    /// When it was registered.
    pub height: Height,
}

/// Names a deposit. It is known before the deposit is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize, Serialize)]
pub struct DepositId(pub Hash);

impl DepositId {
    /// The id of this deposit to `receiver`.
    pub fn of(receiver: &Label, sealed: &Sealed) -> Self {
        Self(Hash::of("tamandua/escrow/deposit", &(receiver, sealed)))
    }
}

impl fmt::Display for DepositId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for DepositId {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

/// A secret whose proof the validators verified.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Deposit {
    /// Its id.
    pub id: DepositId,
    /// Who deposited it.
    pub owner: Address,
    /// Who can recover it.
    pub receiver: Label,
    /// What the owner said that it is for.
    pub label: String,
    /// How it was proved.
    pub scheme: Scheme,
    /// The secret's kind.
    pub kind: Kind,
    /// The statement's fingerprint. The statement itself may be longer than a value, and is in the backup.
    pub fingerprint: Fingerprint,
    /// The blob with the encoded [`Backup`](tamandua_verenc::Backup).
    pub backup: Hash,
    /// When it was deposited.
    pub height: Height,
}
