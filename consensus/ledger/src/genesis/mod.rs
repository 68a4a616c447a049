//! A chain's first state: commitments and the tail, but not the accounts.

mod file;
mod successor;

use std::{fmt::Display, sync::Arc};

use tamandua_dictionary::{Changes, Digest, Height, Slot, Verifier, commitment_tree};
use tamandua_primitives::history::Frontier;
use tamandua_primitives::{Hash, vector::Point};

pub use self::successor::Predecessor;
use crate::limits::{MAX_FEE_PRICE, MAX_VALIDATORS};
use crate::modules::bank;
use crate::{Address, Amount, BlockRecord, Chain, ChainParams, InvalidRules};
use crate::{Inadmissible, Protocol, ReceiptTree, Rules, Snapshot, Summary};

const FORMAT: u32 = 1;
/// That of a genesis with a predecessor, which release 1 cannot start from.
const SUCCESSOR_FORMAT: u32 = 2;
/// The protocol version of a genesis of this format, whichever build reads it.
const FIRST_VERSION: u32 = 1;
const MAX_CHAIN_ID_LEN: usize = 50;
const MAX_PEER_LEN: usize = 300;
/// The start of the year 9999, past which a time has no RFC 3339 form.
const MAX_TIME_MS: u64 = 253_370_764_800_000;

/// Why a genesis cannot be made or read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GenesisError {
    /// A parameter is out of range.
    #[error("{0}")]
    Params(String),
    /// The validators or the price are unusable.
    #[error(transparent)]
    Rules(#[from] InvalidRules),
    /// An account is there twice, or out of order.
    #[error("the account {0} is listed twice or out of order")]
    RepeatedAccount(Address),
    /// An account has nothing in it.
    #[error("the account {0} has a balance of zero")]
    EmptyAccount(Address),
    /// The balances do not fit in an amount.
    #[error("the balances add up to more than {} TAM", Amount::MAX)]
    Supply,
    /// The file was written by a later version.
    #[error(
        "the genesis has format {0}, and this version reads formats up to {SUCCESSOR_FORMAT}: upgrade Tamandua"
    )]
    Format(u32),
    /// The file is not a genesis.
    #[error("this is not a valid genesis: {0}")]
    Malformed(String),
    /// A new chain may not have this account or voter.
    #[error(transparent)]
    Inadmissible(#[from] Inadmissible),
}

fn malformed(error: impl Display) -> GenesisError {
    GenesisError::Malformed(error.to_string())
}

/// What a chain's founders choose, beside the accounts.
#[derive(Clone, Debug)]
pub struct GenesisSpec {
    /// The name in the chain's headers.
    pub chain_id: String,
    /// The time of the first block, in milliseconds since 1970.
    pub time_ms: u64,
    /// The fixed parameters.
    pub params: ChainParams,
    /// The first validators and price.
    pub rules: Rules,
}

/// A chain's identity and first state.
#[derive(Clone, Debug)]
pub struct Genesis {
    chain: Chain,
    snapshot: Snapshot,
    summary: Summary,
    peers: Vec<String>,
    predecessor: Option<Predecessor>,
}

impl Genesis {
    /// Commits to `accounts`, which ascend by address. It holds only a few buckets in memory.
    #[doc(hidden)]
    pub fn new(
        spec: GenesisSpec,
        accounts: impl IntoIterator<Item = (Address, Amount)>,
    ) -> Result<Self, GenesisError> {
        check_founders(&spec.rules)?;
        let (mut supply, mut previous, mut refusal) = (Amount::ZERO, None, None);
        let mut entry = |(address, balance): (Address, Amount)| {
            if previous.replace(address) >= Some(address) {
                return Err(GenesisError::RepeatedAccount(address));
            }
            if balance == Amount::ZERO {
                return Err(GenesisError::EmptyAccount(address));
            }
            Protocol::latest().admits_address(address)?;
            supply = supply.checked_add(balance).ok_or(GenesisError::Supply)?;
            Ok(bank::account_entry(&address, balance))
        };
        let entries =
            accounts.into_iter().map_while(|account| entry(account).map_err(|e| refusal = Some(e)).ok());
        let state = Verifier::genesis(spec.params.scheme(), spec.params.dictionary(), entries)
            .map_err(malformed)?
            .snapshot();
        refusal.map_or_else(|| Self::assemble(spec, supply, (state.commitments, state.tail), None), Err)
    }

    fn assemble(
        spec: GenesisSpec,
        supply: Amount,
        (commitments, tail): (Vec<Point>, Vec<Arc<Slot>>),
        predecessor: Option<Predecessor>,
    ) -> Result<Self, GenesisError> {
        let GenesisSpec { chain_id, time_ms, params, mut rules } = spec;
        rules.set_version = predecessor.as_ref().map_or(rules.set_version, Predecessor::next_set_version);
        check_chain_id(&chain_id)?;
        if !(1..MAX_TIME_MS).contains(&time_ms) {
            return Err(GenesisError::Params("the genesis time must lie between 1970 and 9999".into()));
        }
        let tail_start = commitments.len().checked_sub(tail.len().div_ceil(params.bucket_size()));
        let tail_start = tail_start
            .filter(|_| !tail.is_empty())
            .ok_or(malformed("the tail does not fit the commitments"))?;
        let changes = Arc::new(Changes::default());
        let dictionary = Digest {
            height: Height(0),
            size: (tail_start * params.bucket_size() + tail.len()) as u64,
            tail_start: tail_start as u64,
            commitments: commitment_tree(&commitments).root(),
            changes: changes.hash(),
        };
        let hash =
            Hash::of("tamandua/genesis", &(FORMAT, &chain_id, time_ms, params, &rules, supply, dictionary));
        let mut summary = Summary {
            version: FIRST_VERSION,
            chain: hash,
            time_ms,
            fee_price: rules.fee_price,
            rules: rules.hash(),
            supply,
            dictionary,
            receipts: ReceiptTree::root_of(&[]),
        };
        predecessor.iter().try_for_each(|old| old.bequeath(&mut summary))?;
        let window =
            vec![BlockRecord { history: Frontier::default(), summary, changes, receipts: Vec::new() }];
        let snapshot = Snapshot { rules, commitments, tail, window };
        let chain = Chain { id: chain_id, hash: summary.chain, params };
        Ok(Self { chain, snapshot, summary, peers: Vec::new(), predecessor })
    }

    /// Adds where the first validators can be dialled, each as `ID@HOST:PORT`. The hash does not cover it, since
    /// addresses change and nothing that a peer says is trusted.
    #[doc(hidden)]
    pub fn with_peers(self, peers: Vec<String>) -> Result<Self, GenesisError> {
        if peers.len() > MAX_VALIDATORS || peers.iter().any(|peer| peer.len() > MAX_PEER_LEN) {
            return Err(malformed(format!(
                "it may list {MAX_VALIDATORS} peers, of {MAX_PEER_LEN} bytes each"
            )));
        }
        Ok(Self { peers, ..self })
    }

    /// The peers that every node of the chain starts with.
    pub fn peers(&self) -> &[String] {
        &self.peers
    }

    /// The chain that starts here.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// The summary of height 0, with the time and the supply.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// A validator's state at height 0.
    #[doc(hidden)]
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// The number of accounts, or for a successor that of all keys.
    pub fn accounts(&self) -> u64 {
        self.summary.dictionary.size - 1
    }

    /// The app hash in the first header.
    pub fn app_hash(&self) -> Hash {
        let mut history = Frontier::default();
        history.push(self.summary.leaf());
        history.root()
    }
}

/// Only a new chain is held to these, so that every genesis that was made can still be read.
fn check_founders(rules: &Rules) -> Result<(), GenesisError> {
    rules.validators.iter().try_for_each(|validator| Protocol::latest().admits_address(validator.voter))?;
    if rules.fee_price.0 > MAX_FEE_PRICE.0 {
        return Err(GenesisError::Params(format!("the fee price must be at most {}", MAX_FEE_PRICE.0)));
    }
    Ok(())
}

fn check_chain_id(id: &str) -> Result<(), GenesisError> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if (1..=MAX_CHAIN_ID_LEN).contains(&id.len()) && id.bytes().all(is_allowed) {
        return Ok(());
    }
    Err(GenesisError::Params(format!(
        "a chain id has 1 to {MAX_CHAIN_ID_LEN} letters, digits, '-', '_' or '.'"
    )))
}
