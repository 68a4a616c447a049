//! Vaults: accounts with no key, which act when enough of their members approve.
//!
//! Members sign a [`Proposal`] off chain, and anyone [carries](super::carrier) it to the chain. A vault's record
//! is never deleted, so its sequence number never repeats.

mod action;
mod proposal;
mod record;

pub use action::{Action, NO_SUCH_VAULT, VAULT_EXISTS};
pub(super) use proposal::Mandate;
pub use proposal::{Approval, BAD_APPROVAL, PROPOSAL_EXPIRED, Proposal, TOO_FEW_APPROVALS, WRONG_SEQUENCE};
pub use record::{InvalidTerms, MAX_MEMBERS, PREFIX, Record, Terms, address, record_key};
