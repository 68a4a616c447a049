//! What issuers and holders do.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key};
use tamandua_primitives::codec;

use super::{AssetId, Terms, holding_key, record_key};
use crate::modules::{Context, Effects, Failure, Handler, SHORT_RECEIPT_BYTES, View};
use crate::{Address, Chain, Memo};

/// An empty output, and an event but for its memo: a holding's key, a length, a cause and an amount.
const EVENT_BYTES: usize = 4 + 67 + 4 + 1 + 8;

/// One step with one asset. Amounts are in its base units.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Action {
    /// Makes an asset with no supply, whose issuer is the signer. Its [id](AssetId::new) is the output.
    Create { salt: [u8; 16], terms: Terms },
    /// Makes new units for `to`. Only the issuer may.
    Mint { asset: AssetId, to: Address, units: u64, memo: Memo },
    /// Destroys some of the signer's own.
    Burn { asset: AssetId, units: u64 },
    /// Pays `units` to `to`, or with `None` all that the signer has at that point.
    Transfer { asset: AssetId, to: Address, units: Option<u64>, memo: Memo },
    /// Makes `issuer` the issuer, in the signer's place.
    Handover { asset: AssetId, issuer: Address },
    /// Freezes or thaws what `holder` has. Only the issuer of a freezable asset may.
    Freeze { asset: AssetId, holder: Address, is_frozen: bool },
}

impl Action {
    /// The asset that it is about, when `signer` takes it.
    pub fn asset(&self, signer: &Address) -> AssetId {
        match self {
            Self::Create { salt, terms } => AssetId::new(signer, salt, terms),
            Self::Mint { asset, .. }
            | Self::Burn { asset, .. }
            | Self::Transfer { asset, .. }
            | Self::Handover { asset, .. }
            | Self::Freeze { asset, .. } => *asset,
        }
    }
}

impl Handler for Action {
    type Checked = Box<(Address, Self)>;

    /// A transfer does not read the record: a holding exists only of an asset that does, and knows if it is frozen.
    fn keys(&self, signer: &Address) -> Vec<(Key, Access)> {
        let asset = self.asset(signer);
        let record = |access| (record_key(&asset), access);
        let holding = |holder, access| (holding_key(holder, &asset), access);
        match self {
            Self::Create { .. } | Self::Handover { .. } => vec![record(Access::Write)],
            Self::Mint { to, .. } => vec![record(Access::Write), holding(to, Access::Write)],
            Self::Burn { .. } => vec![record(Access::Write), holding(signer, Access::Delete)],
            Self::Transfer { to, .. } => vec![holding(signer, Access::Delete), holding(to, Access::Write)],
            Self::Freeze { holder, .. } => vec![record(Access::Read), holding(holder, Access::Delete)],
        }
    }

    fn since(&self) -> u32 {
        2
    }

    fn beneficiary(&self) -> Option<Address> {
        match self {
            Self::Mint { to, .. } | Self::Transfer { to, .. } | Self::Handover { issuer: to, .. } => {
                Some(*to)
            }
            Self::Create { .. } | Self::Burn { .. } | Self::Freeze { .. } => None,
        }
    }

    fn max_receipt_bytes(&self) -> usize {
        match self {
            Self::Mint { memo, .. } | Self::Transfer { memo, .. } => EVENT_BYTES + codec::encoded_len(memo),
            Self::Burn { .. } => EVENT_BYTES + codec::encoded_len(&Memo::default()),
            Self::Create { .. } | Self::Handover { .. } | Self::Freeze { .. } => SHORT_RECEIPT_BYTES,
        }
    }

    fn check(&self, _: &Chain, signer: &Address) -> Result<Self::Checked, Failure> {
        Ok(Box::new((*signer, self.clone())))
    }

    fn apply(checked: &Self::Checked, view: &mut View<'_>, _: &Context<'_>) -> Result<Effects, Failure> {
        checked.1.execute(&checked.0, view)
    }
}
