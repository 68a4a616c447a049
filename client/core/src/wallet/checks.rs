//! What would fail, found on proved state before it costs a fee.

use tamandua_ledger::modules::vault::{self, Proposal};
use tamandua_ledger::modules::{asset, bank, carrier};
use tamandua_ledger::{Action, Address, Amount, Transaction, spending};

use super::{Wallet, WalletError};
use crate::{Head, Host};

impl<H: Host> Wallet<'_, H> {
    pub(super) async fn check(&mut self, head: &Head, transaction: &Transaction) -> Result<(), WalletError> {
        let body = transaction.body();
        if let Some(carrier) = body.carrier() {
            self.check_consent(head, carrier).await?;
            let own_fee = if carrier.actor() == body.signer { body.fee } else { Amount::ZERO };
            self.check_actions(head, carrier.actor(), carrier.actions(), own_fee).await?;
        }
        self.check_actions(head, body.signer, &body.actions, body.fee).await
    }

    /// Proves that `actor` can take `actions` one after another, and pay `fees` too.
    pub(super) async fn check_actions(
        &mut self,
        head: &Head,
        actor: Address,
        actions: &[Action],
        fees: Amount,
    ) -> Result<(), WalletError> {
        let needed = fees.saturating_add(*spending(actions).start());
        if needed > Amount::ZERO {
            let balance = self.client.get_balance(head, head.height(), &actor).await?.unwrap_or_default();
            if balance < needed {
                return Err(WalletError::InsufficientFunds { payer: actor, balance, needed });
            }
        }
        self.check_members(head, actions).await?;
        self.check_assets(head, actor, actions).await
    }

    async fn check_assets(
        &mut self,
        head: &Head,
        actor: Address,
        actions: &[Action],
    ) -> Result<(), WalletError> {
        let rehearsal = asset::Rehearsal::new(actor, actions);
        let values = self.client.values(head, &rehearsal.keys()).await?;
        let Err((asset, failure)) = rehearsal.run(values) else { return Ok(()) };
        if failure != bank::INSUFFICIENT_FUNDS && failure != bank::ZERO_AMOUNT {
            return Err(WalletError::WouldFail { asset, failure });
        }
        self.client
            .asset(head, &asset)
            .await?
            .ok_or(WalletError::WouldFail { asset, failure: asset::NO_SUCH_ASSET })?;
        let units = self.client.holding(head, head.height(), &actor, &asset).await?.units;
        Err(WalletError::InsufficientHolding { payer: actor, asset, units })
    }

    /// A vault has no key, so as a member it could never approve.
    pub(super) async fn check_members(&mut self, head: &Head, actions: &[Action]) -> Result<(), WalletError> {
        for action in actions {
            if let Action::Vault(vault::Action::Create { terms, .. } | vault::Action::Replace(terms)) = action
            {
                let keys = Vec::from_iter(terms.members().iter().map(vault::record_key));
                let records = self.client.values(head, &keys).await?;
                if let Some((member, _)) =
                    terms.members().iter().zip(records).find(|(_, record)| record.is_some())
                {
                    return Err(WalletError::VaultAsMember(*member));
                }
            }
        }
        Ok(())
    }

    async fn check_consent(&mut self, head: &Head, carrier: &carrier::Action) -> Result<(), WalletError> {
        carrier.is_signed(self.client.chain()).then_some(()).ok_or(WalletError::FalseConsent)?;
        let carrier::Action::Proposal(proposal, approvals) = carrier else { return Ok(()) };
        let terms = self.open_vault(head, proposal).await?.terms;
        let approved = terms.count(&Vec::from_iter(approvals.iter().map(|approval| approval.member)));
        if approved < terms.threshold() {
            return Err(WalletError::TooFewApprovals { approved, threshold: terms.threshold() });
        }
        Ok(())
    }

    /// The record of the proposal's vault, if the proposal is its next and has not expired.
    pub(super) async fn open_vault(
        &mut self,
        head: &Head,
        proposal: &Proposal,
    ) -> Result<vault::Record, WalletError> {
        let record = self.vault(head, proposal.vault).await?;
        if record.sequence < proposal.sequence {
            return Err(WalletError::FutureSequence { proposal: proposal.sequence, vault: record.sequence });
        }
        if record.sequence > proposal.sequence {
            return Err(WalletError::WrongSequence { proposal: proposal.sequence, vault: record.sequence });
        }
        // The next block is dated no earlier than the header.
        (head.header().time_ms() < proposal.expires_ms).then_some(record).ok_or(WalletError::ProposalExpired)
    }
}
