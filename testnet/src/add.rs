//! A new node for a running testnet. It joins from a snapshot, as one on another host would.

use std::sync::atomic::AtomicBool;

use serde::Serialize;
use tamandua_client::{Client, TxStatus};
use tamandua_cometbft::rpc::Rpc;
use tamandua_ledger::modules::{bank, validators};
use tamandua_ledger::{Action, Address, Amount, Validator};
use tamandua_node::{Home, Join, NodeError, Pin};
use tamandua_os::files::FileError;
use tamandua_primitives::{PublicKey, SigningKey};

use crate::control::Command;
use crate::create::{POWER, write_node};
use crate::options::MAX_NODES;
use crate::status::RPC_TIMEOUT;
use crate::topology::Node;
use crate::{Role, Testnet, TestnetError, random_u64, test_key};

/// Enough for a new validator's votes.
const ALLOWANCE: Amount = Amount(10 * Amount::TAM.0);

/// A node that has joined.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Added {
    /// Its name.
    pub name: String,
    /// The blocks from the request until it signed one, or, for an archive, until it had caught up.
    pub blocks: u64,
}

impl Testnet {
    /// Adds a node and waits until it has caught up. A validator is then voted in, and waited for until it signs.
    pub fn add(&mut self, role: Role, stop: &AtomicBool) -> Result<Added, TestnetError> {
        if self.manifest.is_embedded {
            return Err(TestnetError::Options(
                "`dev` has one node and can have no more: use `testnet up`".into(),
            ));
        }
        self.command(Command::List)?;
        let adding = Home::new(self.dir().join("adding"));
        std::fs::create_dir_all(adding.path())
            .map_err(|cause| FileError::new("create", adding.path(), cause))?;
        let _lock = adding.lock()?;
        *self = Self::open(&self.home)?;
        if self.count(role) >= MAX_NODES {
            return Err(TestnetError::Options(format!("a testnet has at most {MAX_NODES} {}s", role.name())));
        }

        let mut client = self.connection()?.client(self.manifest.trust.clone());
        let header = *client.head()?.header();
        let node = Node { name: format!("{}{}", role.name(), self.count(role)), role };
        let join = Join { rpc: Vec::new(), trust: Pin { height: header.height(), hash: header.hash() } };
        let keys = write_node(
            &self.home_of(&node),
            &node,
            self.config_of(&self.manifest.nodes[0])?.node.retain_blocks,
            Some(join),
        )?;
        self.manifest.nodes.push(node.clone());
        self.wire_last()?;
        self.save()?;
        self.start(&node.name)?;
        self.wait_until_caught_up(&node, stop)?;

        let height = match role {
            Role::Archive => self.connect_wallet(None).and_then(|()| Ok(client.head()?.header().height()))?,
            Role::Validator => {
                self.vote_in(&mut client, &node, keys.consensus_key)?;
                self.wait_until_signing(&node, keys.consensus_key, stop)?
            }
        };
        Ok(Added { name: node.name, blocks: height.saturating_sub(header.height()) })
    }

    fn vote_in(
        &self,
        client: &mut Client,
        node: &Node,
        consensus_key: PublicKey,
    ) -> Result<(), TestnetError> {
        let head = client.head()?;
        let (rules, voter) = (client.rules(&head)?, Address(test_key(&node.name).public_key()));
        let sign = |key: &SigningKey, action: Action| {
            let salt = u128::from(random_u64()).to_le_bytes();
            let body = client.body(&head, Address(key.public_key()), vec![action], salt);
            body.sign(client.chain(), key).expect("one action is within every limit")
        };
        let proposal = validators::Proposal::Add(Validator { consensus_key, voter, power: POWER });
        let vote = validators::Action::Vote { set_version: rules.set_version, proposal };
        let keys = self.manifest.nodes.iter().map(|node| test_key(&node.name));
        let voters =
            keys.filter(|key| rules.validators.iter().any(|validator| validator.voter.0 == key.public_key()));
        let mut transactions: Vec<_> = voters.map(|key| sign(&key, vote.clone().into())).collect();
        let allowance = bank::Action::Transfer { to: voter, amount: ALLOWANCE };
        transactions.push(sign(&test_key(&self.manifest.nodes[0].name), allowance.into()));

        // The votes past two thirds fail, since the set has moved on by then.
        let mut has_passed = false;
        client.deliver(&transactions, |_, status| {
            let tally =
                if let TxStatus::Landed(landed) = status { validators::tally(&landed.receipt) } else { None };
            has_passed |= tally.is_some_and(|tally| tally.has_passed());
        })?;
        has_passed.then_some(()).ok_or_else(|| TestnetError::Outvoted(node.name.clone()))
    }

    /// Gives the height of a block that has the validator's signature.
    fn wait_until_signing(
        &self,
        node: &Node,
        key: PublicKey,
        stop: &AtomicBool,
    ) -> Result<u64, TestnetError> {
        let rpc =
            Rpc::new(&self.config_of(node)?.node.rpc.to_string(), RPC_TIMEOUT).map_err(NodeError::from)?;
        let mut signed = None;
        self.wait(&format!("{} to sign", node.name), stop, || {
            self.pid_of(&node.name)?;
            // The latest commit has only the votes that came first. The one before it is complete.
            let block =
                rpc.status().and_then(|status| rpc.light_block(Some(status.latest_height.saturating_sub(1))));
            signed = block.ok().filter(|block| {
                let mut votes =
                    block.validators().members().into_iter().zip(&block.signed_header().commit.signatures);
                votes.any(|((member, _), vote)| member == key && vote.is_commit())
            });
            Ok(signed.is_some())
        })?;
        Ok(signed.map_or(0, |block| block.height()))
    }
}
