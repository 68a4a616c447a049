//! What members sign, and when that lets a vault act.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::{Hash, Signature, SigningKey, verify_signatures};

use super::{NO_SUCH_VAULT, Record, record_key};
use crate::modules::{Failure, View, carrier};
use crate::{Action, Address, Chain, TxId};

/// An approval is not its member's signature of this proposal on this chain.
pub const BAD_APPROVAL: Failure = Failure::new("bad_approval");
/// Fewer of the vault's present members approved than its threshold.
pub const TOO_FEW_APPROVALS: Failure = Failure::new("too_few_approvals");
/// A proposal with this sequence number has run, or one with an earlier number has yet to.
pub const WRONG_SEQUENCE: Failure = Failure::new("wrong_sequence");
/// The block is dated after the proposal's expiry.
pub const PROPOSAL_EXPIRED: Failure = Failure::new("proposal_expired");

/// Actions for a vault to take, all or none.
///
/// Running it uses its sequence number up, **also if an action then fails**. So it never waits for funds, to surprise
/// its signers later. One with no actions only cancels the others of its number.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Proposal {
    /// The vault.
    pub vault: Address,
    /// It runs only while the vault's record has this.
    pub sequence: u64,
    /// The last block time at which it may run, in milliseconds since 1970.
    pub expires_ms: u64,
    /// Any module's, but none that carries others.
    #[borsh(deserialize_with = "carrier::read_carried")]
    pub actions: Vec<Action>,
}

/// One member's signature of a proposal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Approval {
    /// The member.
    pub member: Address,
    /// Of the genesis hash and the proposal's id.
    pub signature: Signature,
}

impl Proposal {
    /// The id of the receipt that it gets when it runs.
    pub fn id(&self) -> TxId {
        TxId(Hash::of("tamandua/proposal", self))
    }

    /// Signs it for one chain.
    pub fn approve(&self, chain: &Chain, key: &SigningKey) -> Approval {
        Approval { member: Address(key.public_key()), signature: key.sign(&self.digest(chain).0) }
    }

    /// Whether each of `approvals` is a true signature of it for `chain`. They may be anybody's.
    pub fn is_signed(&self, chain: &Chain, approvals: &[Approval]) -> bool {
        let digest = self.digest(chain);
        verify_signatures(&Vec::from_iter(approvals.iter().map(|one| (one.member.0, digest, one.signature))))
    }

    fn digest(&self, chain: &Chain) -> Hash {
        Hash::of("tamandua/proposal/signature", &(chain.hash, self.id()))
    }
}

/// A proposal's conditions, with those whose signatures of it are true.
pub(crate) struct Mandate {
    vault: Address,
    sequence: u64,
    expires_ms: u64,
    signers: Vec<Address>,
}

impl Mandate {
    pub(in crate::modules) fn check(
        chain: &Chain,
        proposal: &Proposal,
        approvals: &[Approval],
    ) -> Result<Self, Failure> {
        proposal.is_signed(chain, approvals).then_some(()).ok_or(BAD_APPROVAL)?;
        let Proposal { vault, sequence, expires_ms, .. } = *proposal;
        Ok(Self { vault, sequence, expires_ms, signers: approvals.iter().map(|one| one.member).collect() })
    }

    /// Uses the sequence number up, if the vault as it now stands has approved.
    pub(in crate::modules) fn exercise(&self, view: &mut View<'_>, time_ms: u64) -> Result<(), Failure> {
        let key = record_key(&self.vault);
        let Record { terms, sequence } = view.record(&key)?.ok_or(NO_SUCH_VAULT)?;
        let next = sequence.checked_add(1).filter(|_| sequence == self.sequence).ok_or(WRONG_SEQUENCE)?;
        if time_ms > self.expires_ms {
            return Err(PROPOSAL_EXPIRED);
        }
        if terms.count(&self.signers) < terms.threshold() {
            return Err(TOO_FEW_APPROVALS);
        }
        view.put_record(&key, &Record { terms, sequence: next })
    }
}
