//! Making a testnet, or getting an old one ready to resume.

use std::collections::BTreeMap;
use std::{fs, path::Path, time::Duration};

use rayon::prelude::*;
use tamandua_archive::Embedded;
use tamandua_client::files::{self, FileError};
use tamandua_client::keystore::KeystoreError;
use tamandua_client::light::Trust;
use tamandua_client::{Clock, Connection, SystemClock, Wallet, WalletError};
use tamandua_ledger::{
    Address, Amount, ChainParams, FeePrice, Genesis, GenesisError, GenesisSpec, Rules, Validator,
};
use tamandua_primitives::Hash;
use tamandua_replica::cometbft::Keys;
use tamandua_replica::node::{Config, Home, Join};

use crate::topology::{self, FORMAT, Manifest, Node, NodeFile};
use crate::{Role, TEST_KEYS, Testnet, TestnetError, account_key, random_u64, test_key};

pub(crate) const MAX_NODES: usize = 32;
pub(crate) const POWER: u64 = 10;
/// Short, so that a node that is added has little to replay.
const SNAPSHOT_INTERVAL: u64 = 10;
/// Small buckets need small tables, which is most of a start. τ is two minutes, as it is by default.
const EMBEDDED_BUCKET_SIZE: u32 = 64;
const EMBEDDED_BLOCK_TIME: Duration = Duration::from_millis(100);
const EMBEDDED_TAU: u64 = 1200;
const MAX_ACCOUNTS: u64 = 20_000_000;
const TEST_KEY_BALANCE: Amount = Amount(1_000_000 * Amount::TAM.0);
const ACCOUNT_BALANCE: Amount = Amount(1_000 * Amount::TAM.0);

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
    /// Whether to delete the testnet that is there.
    pub reset: bool,
}

impl Options {
    fn params(&self, base: ChainParams) -> Result<ChainParams, GenesisError> {
        let bucket_size = self.bucket_size.unwrap_or(base.bucket_size() as u32);
        let (tau, block_time) =
            (self.tau.unwrap_or(base.tau()), self.block_time.unwrap_or(base.block_time()));
        ChainParams::new(bucket_size, tau, base.dictionary().tail_buckets(), block_time)
    }

    fn default_params(&self) -> Result<ChainParams, GenesisError> {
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

    fn nodes(&self) -> Result<Vec<Node>, TestnetError> {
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

    /// Every account of a new testnet, in order.
    fn accounts(&self, nodes: &[Node]) -> Result<Vec<(Address, Amount)>, TestnetError> {
        if self.account_count() > MAX_ACCOUNTS {
            return Err(TestnetError::Options(format!("--accounts must be at most {MAX_ACCOUNTS}")));
        }
        let voters = nodes.iter().filter(|node| node.role == Role::Validator).map(|node| node.name.as_str());
        let named = TEST_KEYS
            .into_iter()
            .chain(voters)
            // It pays for the demos, also where it is no node.
            .chain(self.is_embedded.then_some("validator0"))
            .map(|name| (Address(test_key(name).public_key()), TEST_KEY_BALANCE));
        let numbered = (0..self.account_count())
            .into_par_iter()
            .map(|n| (Address(account_key(n).public_key()), ACCOUNT_BALANCE));
        let mut accounts: BTreeMap<_, _> = numbered.collect();
        accounts.extend(named.chain(self.funds.iter().copied()));
        if let Some((address, _)) = self.funds.iter().find(|(address, amount)| accounts[address] != *amount) {
            return Err(GenesisError::RepeatedAccount(*address).into());
        }
        Ok(accounts.into_iter().collect())
    }

    fn account_count(&self) -> u64 {
        self.accounts.unwrap_or(if self.is_embedded { 0 } else { 100_000 })
    }

    /// Refuses to resume a testnet that is not what was asked for.
    fn check_against(&self, testnet: &Testnet) -> Result<(), TestnetError> {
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

impl Testnet {
    /// Creates the testnet in `home` or checks the one that is there, gives its nodes free ports, and
    /// connects the home's wallet. It starts nothing.
    pub fn prepare(home: &Path, options: &Options) -> Result<Self, TestnetError> {
        let _lock = topology::lock(home)?;
        let existing = Self::open(home);
        let previous = existing.as_ref().ok().map(|testnet| testnet.chain().hash);
        let mut testnet = match existing {
            Ok(testnet) if !options.reset => options.check_against(&testnet).map(|()| testnet)?,
            Err(error) if !options.reset && !matches!(error, TestnetError::Missing(_)) => return Err(error),
            _ => Self::create(home, options)?,
        };
        // Before the ports, which may be refused: once the old chain is gone, nothing else ties the wallet to it.
        testnet.connect_wallet(previous)?;
        testnet.assign_ports(options.base_port)?;
        testnet.connect_wallet(None)?;
        Ok(testnet)
    }

    fn create(home: &Path, options: &Options) -> Result<Self, TestnetError> {
        let (dir, params, nodes) =
            (topology::dir(home), options.params(options.default_params()?)?, options.nodes()?);
        let accounts = options.accounts(&nodes)?;
        // The keys come first, and apart, so that options that make no genesis delete nothing.
        let staging = dir.join("new");
        remove(&staging)?;
        let (mut validators, retain_blocks) =
            (Vec::new(), options.retain_blocks.unwrap_or(Config::default().retain_blocks));
        for node in &nodes {
            let keys = write_node(&Home::new(staging.join(&node.name)), node, retain_blocks, None)?;
            let voter = Address(test_key(&node.name).public_key());
            validators.extend((node.role == Role::Validator).then_some(Validator {
                consensus_key: keys.consensus_key,
                voter,
                power: POWER,
            }));
        }
        if options.is_embedded {
            let voter = Address(test_key(TEST_KEYS[0]).public_key());
            validators.push(Validator {
                consensus_key: Embedded::validator_key().public_key(),
                voter,
                power: POWER,
            });
        }
        let rules = Rules::new(validators, FeePrice::default()).map_err(GenesisError::from)?;
        let chain_id =
            format!("{}-{:08x}", if options.is_embedded { "dev" } else { "testnet" }, random_u64() as u32);
        let genesis = Genesis::new(
            GenesisSpec { chain_id, time_ms: SystemClock.now_ms(), params, rules },
            accounts.iter().copied(),
        )?;

        clear(&dir)?;
        for name in nodes.iter().map(|node| &node.name) {
            fs::rename(staging.join(name), dir.join(name))
                .map_err(|cause| FileError::new("create", dir.join(name), cause))?;
        }
        remove(&staging)?;
        files::write_atomic(dir.join("genesis.json"), genesis.to_json())?;
        tamandua_archive::accounts::write(&dir.join("accounts.bin"), accounts)?;
        let (chain, trust, funds) =
            (genesis.chain().clone(), Trust::of_genesis(&genesis), options.funds.clone());
        let manifest = Manifest {
            format: FORMAT,
            chain,
            trust,
            accounts: options.account_count(),
            funds,
            nodes,
            is_embedded: options.is_embedded,
            services: BTreeMap::new(),
        };
        let testnet = Self { home: home.to_owned(), manifest };
        testnet.save()?;
        Ok(testnet)
    }

    /// Points the home's wallet at this testnet, unless it follows some other chain than the `previous` one.
    pub(crate) fn connect_wallet(&self, previous: Option<Hash>) -> Result<(), TestnetError> {
        let dir = Wallet::dir(&self.home);
        let trust = match Connection::load(&dir) {
            Ok((connection, trust)) if connection.chain == *self.chain() => trust,
            Ok((connection, _)) if Some(connection.chain.hash) != previous => {
                let chain = connection.chain.id;
                tracing::warn!(
                    "the wallet in this home stays connected to {chain}; give the testnet a --home of its own"
                );
                return Ok(());
            }
            Ok(_) | Err(WalletError::NotConnected(_)) => self.manifest.trust.clone(),
            Err(error) => return Err(error.into()),
        };
        self.connection()?.save(&dir, &trust)?;
        for name in TEST_KEYS {
            match Wallet::keystore(&dir).add(name, &test_key(name), None) {
                Ok(_) | Err(KeystoreError::Exists(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

/// Gives a node its keys and its configuration, but not yet its ports.
pub(crate) fn write_node(
    home: &Home,
    node: &Node,
    retain_blocks: u64,
    join: Option<Join>,
) -> Result<Keys, TestnetError> {
    let (mut config, mut archive) = (Config::default(), tamandua_archive::Config::default());
    (config.name, config.genesis, config.private_network) =
        (node.name.clone(), "../genesis.json".into(), true);
    (config.retain_blocks, config.snapshot_interval, config.join) = (retain_blocks, SNAPSHOT_INTERVAL, join);
    archive.accounts = "../accounts.bin".into();
    archive.http = Some(tamandua_http::Config::new(archive.listen));
    NodeFile::new(config, (node.role == Role::Archive).then_some(archive)).write(home)?;
    Ok(Keys::ensure(&home.cometbft())?)
}

/// Deletes an old testnet, its manifest first, so that half of one is never resumed.
fn clear(dir: &Path) -> Result<(), FileError> {
    remove(&dir.join("testnet.json"))?;
    let entries = fs::read_dir(dir).map_err(|cause| FileError::new("list", dir, cause))?;
    let is_ours = |name: &str| {
        [Role::Validator, Role::Archive]
            .iter()
            .any(|role| name.strip_prefix(role.name()).is_some_and(|number| number.parse::<usize>().is_ok()))
    };
    entries
        .flatten()
        .filter(|entry| entry.file_name().to_str().is_some_and(is_ours))
        .try_for_each(|entry| remove(&entry.path()))
}

fn remove(path: &Path) -> Result<(), FileError> {
    let result = match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    result.map_err(|cause| FileError::new("delete", path, cause))
}
