//! The action that carries others. Its own `apply` only decides whether they may run; the ledger then runs them.

use std::io::{self, Read};

use borsh::de::EnumExt;
use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key};
use tamandua_primitives::{Signature, codec};

use super::{PREFIX, Sponsored};
use crate::limits::MAX_ACTIONS;
use crate::load::{RECEIPT_BYTES, SIGNATURE_NS, cost_of_actions_ns};
use crate::modules::vault::{self, Approval, MAX_MEMBERS, Mandate, Proposal};
use crate::modules::{
    CheckedActions, Context, Effects, Failure, Handler, SHORT_RECEIPT_BYTES, View, bank, check_all,
};
use crate::{Address, Amount, Chain, InvalidTransaction, TxId, Weight};

/// A signature, and a share of the second receipt.
const SIGNATURE: u64 = 1000;
/// Approvals are checked in a batch of their own, which is too small to save time.
const APPROVAL_NS: u64 = 3 * SIGNATURE_NS;

/// Another account's actions, with its consent.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Action {
    /// Runs a vault's proposal. Every approval must be true, and those of others than its members count for nothing.
    Proposal(Box<Proposal>, #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_MEMBERS>")] Vec<Approval>),
    /// Runs a holder's body. Its signature is checked with the transaction's own, so a false one gets into no block.
    Sponsored(Box<Sponsored>, Signature),
}

/// What a carrier holds, once it is checked.
pub(crate) struct Cargo {
    pub(crate) id: TxId,
    pub(crate) actor: Address,
    pub(crate) actions: CheckedActions,
    mandate: Option<Mandate>,
}

impl Action {
    /// The id of the receipt that the carried actions get.
    pub fn id(&self) -> TxId {
        match self {
            Self::Proposal(proposal, _) => proposal.id(),
            Self::Sponsored(body, _) => body.id(),
        }
    }

    /// The vault or the holder.
    pub fn actor(&self) -> Address {
        match self {
            Self::Proposal(proposal, _) => proposal.vault,
            Self::Sponsored(body, _) => body.holder,
        }
    }

    /// Whether each signature in it is true for `chain`. It says nothing of who a vault's members are.
    pub fn is_signed(&self, chain: &Chain) -> bool {
        match self {
            Self::Proposal(proposal, approvals) => proposal.is_signed(chain, approvals),
            Self::Sponsored(body, signature) => body.holder.0.verify(&body.digest(chain).0, signature),
        }
    }

    /// What that account does.
    pub fn actions(&self) -> &[crate::Action] {
        match self {
            Self::Proposal(proposal, _) => &proposal.actions,
            Self::Sponsored(body, _) => &body.actions,
        }
    }
}

impl Handler for Action {
    type Checked = Box<Cargo>;

    fn keys(&self, _: &Address) -> Vec<(Key, Access)> {
        let (actor, actions) = (self.actor(), self.actions());
        let mut keys = Vec::from_iter(actions.iter().flat_map(|action| action.keys(&actor)));
        if actions.iter().any(|action| *action.spends().end() > Amount::ZERO) {
            keys.push((bank::account_key(&actor), Access::Delete));
        }
        if let Self::Proposal(..) = self {
            keys.push((vault::record_key(&actor), Access::Write));
        }
        keys
    }

    fn since(&self) -> u32 {
        2
    }

    fn weight(&self) -> Weight {
        let signatures = if let Self::Proposal(_, approvals) = self { approvals.len() as u64 } else { 1 };
        Weight(SIGNATURE * signatures)
            + Weight::of_actions(self.actions().len())
            + self.actions().iter().map(crate::Action::weight).sum()
    }

    fn cost_ns(&self) -> u64 {
        let signatures_ns = match self {
            Self::Proposal(_, approvals) => APPROVAL_NS * approvals.len() as u64,
            Self::Sponsored(..) => SIGNATURE_NS,
        };
        signatures_ns + cost_of_actions_ns(self.actions())
    }

    fn max_receipt_bytes(&self) -> usize {
        let carried: usize = self.actions().iter().map(crate::Action::max_receipt_bytes).sum();
        SHORT_RECEIPT_BYTES + RECEIPT_BYTES + carried
    }

    fn check(&self, chain: &Chain, _: &Address) -> Result<Box<Cargo>, Failure> {
        let mandate = match self {
            Self::Proposal(proposal, approvals) => Some(Mandate::check(chain, proposal, approvals)?),
            Self::Sponsored(..) => None,
        };
        let (id, actor) = (self.id(), self.actor());
        Ok(Box::new(Cargo { id, actor, actions: check_all(chain, &actor, self.actions()), mandate }))
    }

    fn apply(cargo: &Box<Cargo>, view: &mut View<'_>, context: &Context<'_>) -> Result<Effects, Failure> {
        cargo.mandate.iter().try_for_each(|mandate| mandate.exercise(view, context.time_ms))?;
        Ok(Effects { output: cargo.id.0.0.to_vec(), ..Effects::default() })
    }
}

/// Reads a transaction's actions, of which only a lone one may be a carrier.
pub(crate) fn read_own<R: Read>(reader: &mut R) -> io::Result<Vec<crate::Action>> {
    read_actions(reader, true)
}

/// Reads what a carrier holds, which is never another.
pub(crate) fn read_carried<R: Read>(reader: &mut R) -> io::Result<Vec<crate::Action>> {
    read_actions(reader, false)
}

/// A carrier is refused by its first byte. So no input makes the decoder recurse, or build over one full list.
fn read_actions<R: Read>(reader: &mut R, may_carry: bool) -> io::Result<Vec<crate::Action>> {
    let count = u32::deserialize_reader(reader)? as usize;
    if count > MAX_ACTIONS {
        return Err(codec::invalid(format!("a length of {count} is over the limit of {MAX_ACTIONS}")));
    }
    let read = |_| match u8::deserialize_reader(reader)? {
        PREFIX if !may_carry || count > 1 => Err(codec::invalid(InvalidTransaction::Carrier.to_string())),
        module => crate::Action::deserialize_variant(reader, module),
    };
    (0..count).map(read).collect()
}
