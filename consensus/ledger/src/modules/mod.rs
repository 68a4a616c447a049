//! The modules. Each owns the keys that start with its prefix, and defines its own actions.

pub mod asset;
pub mod bank;
pub mod carrier;
pub mod directory;
pub mod escrow;
mod failure;
mod interface;
pub mod kv;
mod label;
pub mod log;
pub mod telemetry;
pub mod validators;
pub mod vault;
mod view;

use std::ops::RangeInclusive;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key, Value};
use tamandua_primitives::Hash;

pub use self::failure::Failure;
pub(crate) use self::interface::{Context, Effects, Handler, SHORT_RECEIPT_BYTES};
pub use self::interface::{Event, blob_hash};
pub use self::label::{InvalidLabel, Label};
pub(crate) use self::view::View;
pub use self::view::read_record;
use crate::{Address, Amount, Chain, Protocol, Weight};

/// Defines [`Action`] and its dispatch. A module's byte is both its tag in a transaction and the first byte
/// of its keys, so the compiler refuses two modules with one prefix.
macro_rules! modules {
    ($($(#[$doc:meta])* $variant:ident($module:ident) = $prefix:literal,)*) => {
        /// One step of a transaction.
        #[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
        #[borsh(use_discriminant = true)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum Action {
            $($(#[$doc])* $variant($module::Action) = $prefix,)*
        }

        /// An action that passed its module's stateless check.
        pub(crate) enum Checked {
            $($variant(<$module::Action as Handler>::Checked),)*
        }

        /// Every module's byte. The floors above check their own tables against it.
        #[doc(hidden)]
        pub const PREFIXES: &[u8] = &[$($prefix),*];

        #[repr(u8)]
        enum Prefix {
            $($variant = $prefix,)*
        }

        $(impl From<$module::Action> for Action {
            fn from(action: $module::Action) -> Self {
                Self::$variant(action)
            }
        })*

        impl Action {
            pub(crate) fn keys(&self, signer: &Address) -> Vec<(Key, Access)> {
                match self { $(Self::$variant(action) => action.keys(signer),)* }
            }

            pub(crate) fn weight(&self) -> Weight {
                match self { $(Self::$variant(action) => action.weight(),)* }
            }

            pub(crate) fn added_key(&self, signer: &Address, protocol: &Protocol) -> Option<(Key, Access)> {
                match self { $(Self::$variant(action) => action.added_key(signer, protocol),)* }
            }

            pub(crate) fn since(&self) -> u32 {
                match self { $(Self::$variant(action) => action.since(),)* }
            }

            pub(crate) fn beneficiary(&self) -> Option<Address> {
                match self { $(Self::$variant(action) => action.beneficiary(),)* }
            }

            pub(crate) fn cost_ns(&self) -> u64 {
                match self { $(Self::$variant(action) => action.cost_ns(),)* }
            }

            pub(crate) fn max_receipt_bytes(&self) -> usize {
                match self { $(Self::$variant(action) => action.max_receipt_bytes(),)* }
            }

            pub(crate) fn spends(&self) -> RangeInclusive<Amount> {
                match self { $(Self::$variant(action) => action.spends(),)* }
            }

            pub(crate) fn check(&self, chain: &Chain, signer: &Address) -> Result<Checked, Failure> {
                match self { $(Self::$variant(action) => action.check(chain, signer).map(Checked::$variant),)* }
            }
        }

        /// The blobs that an entry of the dictionary names, which every archive must have.
        #[doc(hidden)]
        pub fn blobs_of(key: &Key, value: &Value) -> Vec<Hash> {
            match key.first() {
                $(Some($prefix) => $module::Action::blobs_of(key, value),)*
                _ => Vec::new(),
            }
        }

        impl Checked {
            pub(crate) fn apply(&self, view: &mut View<'_>, context: &Context<'_>) -> Result<Effects, Failure> {
                match self { $(Self::$variant(checked) => $module::Action::apply(checked, view, context),)* }
            }
        }
    };
}

modules! {
    /// A payment.
    Bank(bank) = 1,
    /// A read, write or assertion on named values.
    Kv(kv) = 2,
    /// A vote on the validators, the price or the protocol version, or a sweep of old ballots.
    Validators(validators) = 3,
    /// A step of a transparency log.
    Log(log) = 4,
    /// A step of a key-transparency directory.
    Directory(directory) = 5,
    /// A telemetry tenant's settings, keys or counts.
    Telemetry(telemetry) = 6,
    /// A receiver's key, or a secret key encrypted to it.
    Escrow(escrow) = 7,
    /// A new vault, or new members for one.
    Vault(vault) = 8,
    /// A step with an issued currency.
    Asset(asset) = 9,
    /// Another account's actions, whose fee the signer pays.
    Carrier(carrier) = 10,
}

/// Each action as its module checked it, or the first that failed.
pub(crate) type CheckedActions = Result<Vec<Checked>, (usize, Failure)>;

pub(crate) fn check_all(chain: &Chain, signer: &Address, actions: &[Action]) -> CheckedActions {
    let check = |(index, action): (usize, &Action)| action.check(chain, signer).map_err(|f| (index, f));
    actions.iter().enumerate().map(check).collect()
}

impl Action {
    pub(crate) fn as_carrier(&self) -> Option<&carrier::Action> {
        if let Self::Carrier(carrier) = self { Some(carrier) } else { None }
    }
}

/// Each of `actions` and each that those carry, with the account that takes it.
pub(crate) fn with_carried(signer: Address, actions: &[Action]) -> impl Iterator<Item = (Address, &Action)> {
    let carriers = actions.iter().filter_map(Action::as_carrier);
    let carried =
        carriers.flat_map(|carrier| carrier.actions().iter().map(|action| (carrier.actor(), action)));
    actions.iter().map(move |action| (signer, action)).chain(carried)
}
