//! A vault's proposal as a file, on its way from member to member.

use std::{path::Path, time::Duration};

use tamandua_client_core::wallet as core;
use tamandua_ledger::modules::vault::{Proposal, Record};
use tamandua_ledger::{Action, Address, Chain};
use tamandua_primitives::SigningKey;

use crate::host::{Native, block};
use crate::{Head, Wallet, WalletError};

/// A proposal for one chain, with the approvals that it has so far. Each of them is a true signature.
#[derive(Clone, Debug)]
pub struct ProposalFile(core::ProposalFile);

impl ProposalFile {
    /// Reads what [`save`](Self::save) wrote.
    pub fn load(path: &Path) -> Result<Self, WalletError> {
        block(core::ProposalFile::load(&Native::default(), path)).map(Self)
    }

    /// Writes it as JSON.
    pub fn save(&self, path: &Path) -> Result<(), WalletError> {
        block(self.0.save(&Native::default(), path))
    }

    /// The chain that the file names. An approval covers its hash alone.
    pub fn chain(&self) -> &Chain {
        self.0.chain()
    }

    /// What is signed.
    pub fn proposal(&self) -> &Proposal {
        self.0.proposal()
    }

    /// Who has approved it.
    pub fn approvers(&self) -> Vec<Address> {
        self.0.approvers()
    }

    /// Adds the approval of `key`. It needs no network.
    pub fn approve(&mut self, key: &SigningKey) -> Result<(), WalletError> {
        self.0.approve(key)
    }

    /// Adds the approvals in another copy of the same proposal.
    pub fn merge(&mut self, other: &Self) -> Result<(), WalletError> {
        self.0.merge(&other.0)
    }
}

impl Wallet {
    /// The proved record of a vault at the head.
    pub fn vault(&mut self, head: &Head, address: Address) -> Result<Record, WalletError> {
        block(self.core().vault(head, address))
    }

    /// The next proposal of `vault`, which expires after `lifetime`. The vault's funds are checked when it is sent.
    pub fn propose(
        &mut self,
        head: &Head,
        vault: Address,
        actions: Vec<Action>,
        lifetime: Duration,
    ) -> Result<ProposalFile, WalletError> {
        block(self.core().propose(head, vault, actions, lifetime)).map(ProposalFile)
    }

    /// The action that runs `file`, with as many of its present members' approvals as the vault needs. Any key may
    /// [`sign`](Self::sign) it.
    pub fn for_relayer(&mut self, head: &Head, file: &ProposalFile) -> Result<Action, WalletError> {
        block(self.core().for_relayer(head, &file.0))
    }
}
