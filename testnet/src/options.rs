//! What a testnet is asked to be.

use std::{collections::BTreeMap, time::Duration};

use tamandua_ledger::{Address, Amount, ChainParams, GenesisError};

use crate::topology::{Manifest, Node};
use crate::upgrade::FOUNDER;
use crate::{Role, TEST_KEYS, Testnet, TestnetError, test_key};

pub(crate) const MAX_NODES: usize = 32;
/// Small buckets need small tables, which is most of a start. τ is two minutes, as it is by default.
const EMBEDDED_BUCKET_SIZE: u32 = 64;
const EMBEDDED_BLOCK_TIME: Duration = Duration::from_millis(100);
const EMBEDDED_TAU: u64 = 1200;
const MAX_ACCOUNTS: u64 = 100_000_000;
const TEST_KEY_BALANCE: Amount = Amount(1_000_000 * Amount::TAM.0);

/// What `testnet up` was asked for. What is `None` has its default, or the value that the testnet has.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The number of validators: 4.
    pub validators: Option<usize>,
    /// The number of archives: 2.
    pub archives: Option<usize>,
    /// The number of accounts beside the test keys: 100,000.
    pub accounts: Option<u64>,
    /// The time between blocks.
    pub block_time: Option<Duration>,
    /// τ.
    pub tau: Option<u64>,
    /// B.
    pub bucket_size: Option<u32>,
    /// More accounts to fund.
    pub funds: Vec<(Address, Amount)>,
    /// How many blocks each validator keeps.
    pub retain_blocks: Option<u64>,
    /// The first of the consecutive ports to use, instead of any free ones.
    pub base_port: Option<u16>,
    /// Whether to run one archive on the embedded sequencer, with no CometBFT, short blocks and no other accounts.
    pub is_embedded: bool,
    /// The protocol version to vote it to: the latest for a new testnet, and for another the one that it was given.
    pub protocol: Option<u32>,
    /// Whether to delete the testnet that is there.
    pub reset: bool,
}

impl Options {
    pub(crate) fn params(&self, base: ChainParams) -> Result<ChainParams, GenesisError> {
        let bucket_size = self.bucket_size.unwrap_or(base.bucket_size() as u32);
        let (tau, block_time) =
            (self.tau.unwrap_or(base.tau()), self.block_time.unwrap_or(base.block_time()));
        ChainParams::new(bucket_size, tau, base.dictionary().tail_buckets(), block_time)
    }

    pub(crate) fn default_params(&self) -> Result<ChainParams, GenesisError> {
        let usual = ChainParams::default();
        if !self.is_embedded {
            return Ok(usual);
        }
        ChainParams::new(
            EMBEDDED_BUCKET_SIZE,
            EMBEDDED_TAU,
            usual.dictionary().tail_buckets(),
            EMBEDDED_BLOCK_TIME,
        )
    }

    pub(crate) fn nodes(&self) -> Result<Vec<Node>, TestnetError> {
        if self.is_embedded {
            return Ok(vec![Node { name: "archive0".into(), role: Role::Archive }]);
        }
        let mut nodes = Vec::new();
        for (role, count) in
            [(Role::Validator, self.validators.unwrap_or(4)), (Role::Archive, self.archives.unwrap_or(2))]
        {
            if !(1..=MAX_NODES).contains(&count) {
                return Err(TestnetError::Options(format!(
                    "--{}s must be from 1 to {MAX_NODES}",
                    role.name()
                )));
            }
            nodes.extend((0..count).map(|number| Node { name: format!("{}{number}", role.name()), role }));
        }
        Ok(nodes)
    }

    /// The accounts of a new testnet beside the numbered ones.
    pub(crate) fn named_accounts(&self, nodes: &[Node]) -> Result<BTreeMap<Address, Amount>, TestnetError> {
        if self.account_count() > MAX_ACCOUNTS {
            return Err(TestnetError::Options(format!("--accounts must be at most {MAX_ACCOUNTS}")));
        }
        let voters = nodes.iter().filter(|node| node.role == Role::Validator).map(|node| node.name.as_str());
        let named = TEST_KEYS
            .into_iter()
            .chain(voters)
            // It pays for the demos, also where it is no node.
            .chain(self.is_embedded.then_some(FOUNDER))
            .map(|name| (Address(test_key(name).public_key()), TEST_KEY_BALANCE));
        let accounts: BTreeMap<_, _> = named.chain(self.funds.iter().copied()).collect();
        if let Some((address, _)) = self.funds.iter().find(|(address, amount)| accounts[address] != *amount) {
            return Err(GenesisError::RepeatedAccount(*address).into());
        }
        Ok(accounts)
    }

    pub(crate) fn account_count(&self) -> u64 {
        self.accounts.unwrap_or(if self.is_embedded { 0 } else { 100_000 })
    }

    /// Refuses to resume a testnet that is not what was asked for.
    pub(crate) fn check_against(&self, testnet: &Testnet) -> Result<(), TestnetError> {
        let Manifest { chain, accounts, funds, .. } = &testnet.manifest;
        if testnet.manifest.is_embedded != self.is_embedded {
            let (home, maker) = (testnet.home.display(), if self.is_embedded { "testnet up" } else { "dev" });
            let advice = format!(
                "the chain in {home} is that of `tamandua {maker}`: run that, give another --home, or add --reset"
            );
            return Err(TestnetError::Options(advice));
        }
        let retain_blocks = testnet.config_of(&testnet.manifest.nodes[0])?.node.retain_blocks;
        let differs = [
            ("--retain-blocks", self.retain_blocks.is_some_and(|blocks| blocks != retain_blocks)),
            ("--validators", self.validators.is_some_and(|count| count != testnet.count(Role::Validator))),
            ("--archives", self.archives.is_some_and(|count| count != testnet.count(Role::Archive))),
            ("--accounts", self.accounts.is_some_and(|count| count != *accounts)),
            ("--block-time, --tau or --bucket-size", self.params(chain.params)? != chain.params),
            ("--protocol", self.protocol.is_some_and(|version| Some(version) < testnet.manifest.protocol)),
            ("--fund", self.funds.iter().any(|fund| !funds.contains(fund))),
        ];
        differs.into_iter().find(|(_, differs)| *differs).map_or(Ok(()), |(flag, _)| {
            Err(TestnetError::Options(format!(
                "the testnet in {} was made with another {flag}: leave it out to resume, or add --reset",
                testnet.home.display()
            )))
        })
    }
}
