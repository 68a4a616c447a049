//! Making a vault, and replacing its members.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key};

use super::{Record, Terms, address, record_key};
use crate::modules::{Context, Effects, Failure, Handler, View};
use crate::{Address, Chain};

/// The signer has made a vault with this salt and these terms before.
pub const VAULT_EXISTS: Failure = Failure::new("vault_exists");
/// The address is not a vault's.
pub const NO_SUCH_VAULT: Failure = Failure::new("no_such_vault");

/// A change to a vault's record.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Action {
    /// Makes a vault, whose [`address`] is the output. The signer gets no right over it.
    Create {
        /// Tells apart vaults that are otherwise the same.
        salt: [u8; 16],
        /// Its first members and threshold.
        terms: Terms,
    },
    /// In a vault's proposal: gives that vault other members or another threshold.
    Replace(Terms),
}

impl Action {
    fn vault(&self, signer: &Address) -> Address {
        match self {
            Self::Create { salt, terms } => address(signer, salt, terms),
            Self::Replace(_) => *signer,
        }
    }
}

impl Handler for Action {
    type Checked = (Address, Self);

    fn keys(&self, signer: &Address) -> Vec<(Key, Access)> {
        vec![(record_key(&self.vault(signer)), Access::Write)]
    }

    fn since(&self) -> u32 {
        2
    }

    fn check(&self, _: &Chain, signer: &Address) -> Result<Self::Checked, Failure> {
        Ok((self.vault(signer), self.clone()))
    }

    fn apply(
        (vault, action): &Self::Checked,
        view: &mut View<'_>,
        _: &Context<'_>,
    ) -> Result<Effects, Failure> {
        let key = record_key(vault);
        let (terms, sequence, output) = match (action, view.record::<Record>(&key)?) {
            (Self::Create { terms, .. }, None) => (terms, 0, vault.0.0.to_vec()),
            (Self::Create { .. }, Some(_)) => return Err(VAULT_EXISTS),
            (Self::Replace(terms), Some(record)) => (terms, record.sequence, Vec::new()),
            (Self::Replace(_), None) => return Err(NO_SUCH_VAULT),
        };
        view.put_record(&key, &Record { terms: terms.clone(), sequence })?;
        Ok(Effects { output, ..Effects::default() })
    }
}
