//! A vault's proposal as a file, on its way from member to member.
//!
//! The file holds the proposal's bytes and no description of them, so what a member is shown is what it signs.

use std::{path::Path, time::Duration};

use serde::{Deserialize, Serialize};
use tamandua_ledger::limits::MAX_TRANSACTION_BYTES;
use tamandua_ledger::modules::carrier;
use tamandua_ledger::modules::vault::{self, Approval, MAX_MEMBERS, Proposal};
use tamandua_ledger::{Action, Address, Chain, Transaction};
use tamandua_primitives::{Signature, SigningKey, codec};

use super::{Wallet, WalletError, stored};
use crate::{Files, Head, Host};

const KIND: &str = "vault's proposal";
/// A member with no network cannot tell who the others are, so there is room for some who are not.
const MAX_APPROVALS: usize = 4 * MAX_MEMBERS;
const MAX_FILE_BYTES: usize = 2 * MAX_TRANSACTION_BYTES + (32 << 10);

#[derive(Serialize, Deserialize)]
struct File {
    chain: Chain,
    #[serde(with = "hex")]
    proposal: Vec<u8>,
    approvals: Vec<Signed>,
}

#[derive(Serialize, Deserialize)]
struct Signed {
    member: Address,
    #[serde(with = "hex")]
    signature: [u8; 64],
}

/// A proposal for one chain, with the approvals that it has so far. Each of them is a true signature.
#[derive(Clone, Debug)]
pub struct ProposalFile {
    chain: Chain,
    proposal: Proposal,
    approvals: Vec<Approval>,
}

impl ProposalFile {
    /// Reads what [`save`](Self::save) wrote.
    pub async fn load(files: &impl Files, path: &Path) -> Result<Self, WalletError> {
        Self::from_text(&files.read_text(path, MAX_FILE_BYTES).await?, path)
    }

    /// Reads such a file's text. `path` is what to call it in a message.
    pub fn from_text(text: &str, path: &Path) -> Result<Self, WalletError> {
        if text.len() > MAX_FILE_BYTES {
            return Err(stored::damaged(path, format!("it is over the limit of {MAX_FILE_BYTES} bytes")));
        }
        let file: File = stored::from_text(text, path, KIND)?;
        let proposal = codec::decode(&file.proposal, MAX_TRANSACTION_BYTES)
            .map_err(|error| stored::damaged(path, error))?;
        let mut loaded = Self { chain: file.chain, proposal, approvals: Vec::new() };
        for Signed { member, signature } in file.approvals {
            loaded.add(Approval { member, signature: Signature(signature) })?;
        }
        if !loaded.proposal.is_signed(&loaded.chain, &loaded.approvals) {
            return Err(stored::damaged(path, "an approval in it is not for its proposal and chain"));
        }
        Ok(loaded)
    }

    /// Writes it as JSON.
    pub async fn save(&self, files: &impl Files, path: &Path) -> Result<(), WalletError> {
        Ok(files.write(path, self.to_text().as_bytes()).await?)
    }

    /// The text of its file.
    pub fn to_text(&self) -> String {
        let approvals =
            self.approvals.iter().map(|one| Signed { member: one.member, signature: one.signature.0 });
        let file = File {
            chain: self.chain.clone(),
            proposal: codec::encode(&self.proposal),
            approvals: approvals.collect(),
        };
        stored::to_text(KIND, &file)
    }

    /// The chain that the file names. An approval covers its hash alone.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// What is signed.
    pub fn proposal(&self) -> &Proposal {
        &self.proposal
    }

    /// Who has approved it.
    pub fn approvers(&self) -> Vec<Address> {
        self.approvals.iter().map(|approval| approval.member).collect()
    }

    /// Adds the approval of `key`.
    pub fn approve(&mut self, key: &SigningKey) -> Result<(), WalletError> {
        self.add(self.proposal.approve(&self.chain, key))
    }

    /// Adds the approvals in another copy of the same proposal.
    pub fn merge(&mut self, other: &Self) -> Result<(), WalletError> {
        if (self.chain.hash, &self.proposal) != (other.chain.hash, &other.proposal) {
            return Err(WalletError::OtherProposal);
        }
        other.approvals.iter().try_for_each(|approval| self.add(*approval))
    }

    fn add(&mut self, approval: Approval) -> Result<(), WalletError> {
        self.approvals.retain(|earlier| earlier.member != approval.member);
        if self.approvals.len() == MAX_APPROVALS {
            return Err(WalletError::TooManyApprovals(MAX_APPROVALS));
        }
        self.approvals.push(approval);
        Ok(())
    }
}

impl<H: Host> Wallet<'_, H> {
    /// The proved record of a vault at the head.
    pub async fn vault(&mut self, head: &Head, address: Address) -> Result<vault::Record, WalletError> {
        self.client.record(head, &vault::record_key(&address)).await?.ok_or(WalletError::NoSuchVault(address))
    }

    /// The next proposal of `vault`, which expires after `lifetime`. The vault's funds are checked when it is sent.
    pub async fn propose(
        &mut self,
        head: &Head,
        vault: Address,
        actions: Vec<Action>,
        lifetime: Duration,
    ) -> Result<ProposalFile, WalletError> {
        let sequence = self.vault(head, vault).await?.sequence;
        let expires_ms =
            head.header().time_ms().saturating_add(lifetime.as_millis().try_into().unwrap_or(u64::MAX));
        let proposal = Proposal { vault, sequence, expires_ms, actions };
        // Nobody should spend days on approving what no block could hold.
        let approvals = vec![Approval { member: vault, signature: Signature([0; 64]) }; MAX_MEMBERS];
        let largest = carrier::Action::Proposal(proposal.clone().into(), approvals);
        Transaction::new(self.body(head, vault, vec![largest.into()])?, Signature([0; 64]))?;
        self.check_members(head, &proposal.actions).await?;
        Ok(ProposalFile { chain: self.client.chain().clone(), proposal, approvals: Vec::new() })
    }

    /// The action that runs `file`, with as many of its present members' approvals as the vault needs. Any key may
    /// [`sign`](Self::sign) it.
    pub async fn for_relayer(&mut self, head: &Head, file: &ProposalFile) -> Result<Action, WalletError> {
        let expected = self.client.chain().hash;
        if file.chain.hash != expected {
            return Err(WalletError::WrongChain { expected, found: file.chain.hash });
        }
        let terms = self.open_vault(head, &file.proposal).await?.terms;
        let counted = file.approvals.iter().filter(|approval| terms.members().contains(&approval.member));
        let approvals = counted.take(terms.threshold()).copied().collect();
        Ok(carrier::Action::Proposal(file.proposal.clone().into(), approvals).into())
    }
}
