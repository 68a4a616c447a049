//! Making a testnet, or getting an old one ready to resume.

use std::collections::BTreeMap;
use std::{fs, path::Path};

use tamandua_archive::Embedded;
use tamandua_client::light::Trust;
use tamandua_client::{Clock, Connection, SystemClock, Wallet, WalletError};
use tamandua_cometbft::Keys;
use tamandua_ledger::{Address, FeePrice, GenesisError, GenesisSpec, PROTOCOL_VERSION, Rules, Validator};
use tamandua_node::{Config, Home, Join};
use tamandua_os::files::{self, FileError};
use tamandua_primitives::Hash;

use crate::topology::{self, FORMAT, Manifest, Node, NodeFile};
use crate::upgrade::FOUNDER;
use crate::{Options, Role, TEST_KEYS, Testnet, TestnetError, accounts, keep_key, random_u64, test_key};

pub(crate) const POWER: u64 = 10;
const ACCOUNTS: &str = "accounts.bin";
/// Short, so that a node that is added has little to replay.
const SNAPSHOT_INTERVAL: u64 = 10;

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
        if options.protocol > testnet.manifest.protocol {
            testnet.manifest.protocol = options.protocol;
            testnet.save()?;
        }
        // Before the ports, which may be refused: once the old chain is gone, nothing else ties the wallet to it.
        testnet.connect_wallet(previous)?;
        testnet.assign_ports(options.base_port)?;
        testnet.connect_wallet(None)?;
        Ok(testnet)
    }

    fn create(home: &Path, options: &Options) -> Result<Self, TestnetError> {
        let (dir, params, nodes) =
            (topology::dir(home), options.params(options.default_params()?)?, options.nodes()?);
        let named = options.named_accounts(&nodes)?;
        // The keys and the accounts come first, and apart, so that options that make no genesis delete nothing.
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
        let protocol = options.protocol.unwrap_or(PROTOCOL_VERSION);
        if options.is_embedded {
            let voter = Address(test_key(if protocol > 1 { FOUNDER } else { TEST_KEYS[0] }).public_key());
            validators.push(Validator {
                consensus_key: Embedded::validator_key().public_key(),
                voter,
                power: POWER,
            });
        }
        let rules = Rules::new(validators, FeePrice::default()).map_err(GenesisError::from)?;
        let chain_id =
            format!("{}-{:08x}", if options.is_embedded { "dev" } else { "testnet" }, random_u64() as u32);
        accounts::write(&staging.join(ACCOUNTS), options.account_count(), &named)?;
        let spec = GenesisSpec { chain_id, time_ms: SystemClock.now_ms(), params, rules };
        let genesis = tamandua_archive::accounts::commit(&staging.join(ACCOUNTS), spec)?;

        clear(&dir)?;
        for name in nodes.iter().map(|node| node.name.as_str()).chain([ACCOUNTS]) {
            fs::rename(staging.join(name), dir.join(name))
                .map_err(|cause| FileError::new("create", dir.join(name), cause))?;
        }
        remove(&staging)?;
        files::write_atomic(dir.join("genesis.json"), genesis.to_json())?;
        files::write_atomic(dir.join("genesis.hash"), format!("{}\n", genesis.chain().hash))?;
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
            protocol: Some(protocol),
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
        Ok(TEST_KEYS.into_iter().try_for_each(|name| keep_key(&dir, name, &test_key(name)))?)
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
