//! What goes into the next header, and the keys that sign it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
};

use prost::bytes::Bytes;
use tamandua_ledger::limits::MAX_BLOCK_BYTES;
use tamandua_primitives::{Hash, Hasher, PublicKey, SigningKey};
use tamandua_protocol::light::{LightBlock, Validators, time_from_ms};
use tendermint::{
    Time, Vote,
    block::{self, Commit, CommitSig, Header, header::Version, signed_header::SignedHeader},
    chain, vote,
};
use tendermint_proto::v0_38::{abci::*, crypto};

use super::SequencerError;
use crate::abci::validator_update;

/// The version of CometBFT 0.38's blocks.
const BLOCK_PROTOCOL: u64 = 11;

pub(super) struct Chain {
    id: chain::Id,
    keys: BTreeMap<PublicKey, SigningKey>,
    height: u64,
    last_block_id: Option<block::Id>,
    earliest_time_ms: u64,
    app_hash: Hash,
    /// Those who sign `height + 1`.
    validators: Validators,
    /// Those who sign `height + 2`.
    next_validators: Validators,
}

impl Chain {
    pub(super) fn new(
        id: &str,
        time_ms: u64,
        validators: Vec<(SigningKey, u64)>,
    ) -> Result<Self, SequencerError> {
        let members: Vec<_> = validators.iter().map(|(key, power)| (key.public_key(), *power)).collect();
        let set = Validators::new(&members).map_err(invalid)?;
        Ok(Self {
            id: id.parse().map_err(|_| invalid("a chain id has 1 to 50 letters, digits, `-`, `_` or `.`"))?,
            keys: validators.into_iter().map(|(key, _)| (key.public_key(), key)).collect(),
            height: 0,
            last_block_id: None,
            earliest_time_ms: time_ms,
            app_hash: Hash::default(),
            validators: set.clone(),
            next_validators: set,
        })
    }

    pub(super) fn height(&self) -> u64 {
        self.height
    }

    pub(super) fn add_key(&mut self, key: SigningKey) {
        self.keys.insert(key.public_key(), key);
    }

    pub(super) fn init_request(&self) -> Result<RequestInitChain, SequencerError> {
        Ok(RequestInitChain {
            time: Some(self.next_time(0)?.into()),
            chain_id: self.id.to_string(),
            validators: self.validators.members().into_iter().map(validator_update).collect(),
            initial_height: 1,
            ..Default::default()
        })
    }

    pub(super) fn begin(&mut self, response: ResponseInitChain) -> Result<(), SequencerError> {
        self.app_hash = app_hash(&response.app_hash)?;
        if !response.validators.is_empty() {
            self.validators = updated(Vec::new(), &response.validators)?;
            self.next_validators = self.validators.clone();
        }
        Ok(())
    }

    pub(super) fn resume(&mut self, height: i64, last_app_hash: &[u8]) -> Result<(), SequencerError> {
        self.height = height.try_into().map_err(|_| broken("its height is negative"))?;
        self.app_hash = app_hash(last_app_hash)?;
        Ok(())
    }

    /// CometBFT's `MaxDataBytes`: a block less its framing, its header and the commit before it.
    pub(super) fn max_items_bytes(&self) -> usize {
        MAX_BLOCK_BYTES - 11 - 626 - (94 + 111 * self.validators.set().validators().len())
    }

    pub(super) fn prepare_request(
        &self,
        time_ms: u64,
        txs: Vec<Bytes>,
    ) -> Result<RequestPrepareProposal, SequencerError> {
        let header = self.header(time_ms, &[])?;
        Ok(RequestPrepareProposal {
            max_tx_bytes: self.max_items_bytes() as i64,
            txs,
            height: header.height.into(),
            time: Some(header.time.into()),
            next_validators_hash: Bytes::copy_from_slice(header.next_validators_hash.as_bytes()),
            proposer_address: Bytes::copy_from_slice(header.proposer_address.as_bytes()),
            ..Default::default()
        })
    }

    /// The signed header of a next block with these items.
    pub(super) fn sign(&self, time_ms: u64, items: &[Bytes]) -> Result<LightBlock, SequencerError> {
        let members = self.validators.members();
        let power: u64 =
            members.iter().filter(|(key, _)| self.keys.contains_key(key)).map(|(_, power)| power).sum();
        if 3 * power <= 2 * self.validators.set().total_voting_power().value() {
            return Err(SequencerError::NoQuorum { height: self.height + 1 });
        }
        let header = self.header(time_ms, items)?;
        let part_set_header = block::parts::Header::new(1, header.hash()).map_err(invalid)?;
        let block_id = block::Id { hash: header.hash(), part_set_header };
        let signers = members.iter().zip(self.validators.set().validators());
        let signatures = signers.map(|((key, _), info)| match self.keys.get(key) {
            Some(key) => precommit(key, info.address, &header, block_id),
            None => CommitSig::BlockIdFlagAbsent,
        });
        let commit =
            Commit { height: header.height, round: 0u8.into(), block_id, signatures: signatures.collect() };
        let signed_header = SignedHeader::new(header, commit).map_err(invalid)?;
        LightBlock::new(signed_header, self.validators.clone(), self.next_validators.clone()).map_err(invalid)
    }

    /// Moves past `block`, and returns the app hash after it. An error leaves the chain as it was.
    pub(super) fn advance(
        &mut self,
        block: &LightBlock,
        outcome: &ResponseFinalizeBlock,
    ) -> Result<Hash, SequencerError> {
        let after_next = updated(self.next_validators.members(), &outcome.validator_updates)?;
        self.app_hash = app_hash(&outcome.app_hash)?;
        self.validators = std::mem::replace(&mut self.next_validators, after_next);
        self.height = block.height();
        self.earliest_time_ms = block.time_ms() + 1;
        self.last_block_id = Some(block.signed_header().commit.block_id);
        Ok(self.app_hash)
    }

    fn next_time(&self, time_ms: u64) -> Result<Time, SequencerError> {
        time_from_ms(time_ms.max(self.earliest_time_ms)).ok_or_else(|| invalid("the time is out of range"))
    }

    /// Fields that no light client reads are left empty.
    fn header(&self, time_ms: u64, items: &[Bytes]) -> Result<Header, SequencerError> {
        let mut data = Hasher::new("tamandua/sequencer/items");
        for item in items {
            data.value::<[u8]>(item);
        }
        let proposer = self.validators.set().validators().first().expect("a validator set is never empty");
        Ok(Header {
            version: Version { block: BLOCK_PROTOCOL, app: 0 },
            chain_id: self.id.clone(),
            height: (self.height + 1).try_into().map_err(invalid)?,
            time: self.next_time(time_ms)?,
            last_block_id: self.last_block_id,
            last_commit_hash: None,
            data_hash: Some(tendermint::Hash::Sha256(data.finish().0)),
            validators_hash: self.validators.set().hash(),
            next_validators_hash: self.next_validators.set().hash(),
            consensus_hash: tendermint::Hash::None,
            app_hash: self.app_hash.0.to_vec().try_into().map_err(invalid)?,
            last_results_hash: None,
            evidence_hash: None,
            proposer_address: proposer.address,
        })
    }
}

fn precommit(
    key: &SigningKey,
    address: tendermint::account::Id,
    header: &Header,
    block_id: block::Id,
) -> CommitSig {
    let vote = Vote {
        vote_type: vote::Type::Precommit,
        height: header.height,
        round: 0u8.into(),
        block_id: Some(block_id),
        timestamp: Some(header.time),
        validator_address: address,
        validator_index: 0u32.try_into().expect("0 is an index, and the index is not signed"),
        signature: None,
        extension: Vec::new(),
        extension_signature: None,
    };
    let signature = key.sign(&vote.into_signable_vec(header.chain_id.clone()));
    let signature = tendermint::Signature::new(signature.0).expect("an Ed25519 signature has 64 bytes");
    CommitSig::BlockIdFlagCommit { validator_address: address, timestamp: header.time, signature }
}

/// Applies validator updates, refusing those that halt CometBFT for good.
fn updated(
    members: Vec<(PublicKey, u64)>,
    updates: &[ValidatorUpdate],
) -> Result<Validators, SequencerError> {
    let mut members = BTreeMap::from_iter(members);
    let mut seen = BTreeSet::new();
    for update in updates {
        let key = ed25519_key(update).ok_or_else(|| broken("a validator's key is not Ed25519"))?;
        let power = u64::try_from(update.power).map_err(|_| broken("a validator's power is negative"))?;
        if !seen.insert(key) {
            return Err(broken(format!("it updated validator {key} twice in one block")));
        }
        if power > 0 {
            members.insert(key, power);
        } else if members.remove(&key).is_none() {
            return Err(broken(format!("it removed {key}, which is not a validator")));
        }
    }
    Validators::new(&Vec::from_iter(members)).map_err(broken)
}

fn ed25519_key(update: &ValidatorUpdate) -> Option<PublicKey> {
    match update.pub_key.as_ref()?.sum.as_ref()? {
        crypto::public_key::Sum::Ed25519(bytes) => bytes.as_slice().try_into().ok().map(PublicKey),
        _ => None,
    }
}

fn app_hash(bytes: &[u8]) -> Result<Hash, SequencerError> {
    bytes.try_into().map(Hash).map_err(|_| broken("its app hash is not 32 bytes"))
}

fn invalid(reason: impl Display) -> SequencerError {
    SequencerError::Invalid(reason.to_string())
}

fn broken(rule: impl Display) -> SequencerError {
    SequencerError::BrokenRule(rule.to_string())
}
