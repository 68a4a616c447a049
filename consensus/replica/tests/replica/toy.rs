//! An application just rich enough to exercise an engine, and other things that the tests share.
//!
//! Its app hash chains every item. `[b'v', seed, power]` updates a validator, an item that starts with
//! `bad` fails CheckTx, and one that starts with `poison` fails ProcessProposal.

use std::sync::Arc;

use parking_lot::Mutex;
use tamandua_primitives::{Hash, SigningKey};
use tamandua_replica::engine::Sequencer;
use tendermint_abci::Application;
use tendermint_proto::v0_38::{abci::*, crypto};

pub(crate) const CHAIN: &str = "toy";
pub(crate) const GENESIS_MS: u64 = 1_700_000_000_000;

#[derive(Clone, Default)]
pub(crate) struct Toy(pub(crate) Arc<Mutex<ToyState>>);

#[derive(Default)]
pub(crate) struct ToyState {
    pub(crate) committed: (i64, Hash),
    pub(crate) finalized: (i64, Hash),
    pub(crate) evict: Vec<u8>,
    pub(crate) result_code: u32,
}

impl Application for Toy {
    fn info(&self, _: RequestInfo) -> ResponseInfo {
        let (last_block_height, hash) = self.0.lock().committed;
        ResponseInfo { last_block_height, last_block_app_hash: hash.0.to_vec().into(), ..Default::default() }
    }

    fn init_chain(&self, _: RequestInitChain) -> ResponseInitChain {
        ResponseInitChain { app_hash: vec![0; 32].into(), ..Default::default() }
    }

    fn check_tx(&self, request: RequestCheckTx) -> ResponseCheckTx {
        let evicted = request.r#type() == CheckTxType::Recheck && request.tx == self.0.lock().evict;
        let code = if evicted || request.tx.starts_with(b"bad") { 9 } else { 0 };
        ResponseCheckTx { code, log: "checked".to_owned(), ..Default::default() }
    }

    fn process_proposal(&self, request: RequestProcessProposal) -> ResponseProcessProposal {
        use response_process_proposal::ProposalStatus::{Accept, Reject};
        let poisoned = request.txs.iter().any(|item| item.starts_with(b"poison"));
        ResponseProcessProposal { status: if poisoned { Reject } else { Accept }.into() }
    }

    fn finalize_block(&self, request: RequestFinalizeBlock) -> ResponseFinalizeBlock {
        let mut state = self.0.lock();
        let hash =
            request.txs.iter().fold(state.committed.1, |hash, item| Hash::of("toy", &(hash, &item[..])));
        state.finalized = (request.height, hash);
        ResponseFinalizeBlock {
            app_hash: hash.0.to_vec().into(),
            tx_results: vec![
                ExecTxResult { code: state.result_code, ..Default::default() };
                request.txs.len()
            ],
            validator_updates: request.txs.iter().filter_map(|item| update(item)).collect(),
            ..Default::default()
        }
    }

    fn commit(&self) -> ResponseCommit {
        let mut state = self.0.lock();
        state.committed = state.finalized;
        ResponseCommit::default()
    }
}

fn update(item: &[u8]) -> Option<ValidatorUpdate> {
    let &[b'v', seed, power] = item else { return None };
    let sum = crypto::public_key::Sum::Ed25519(key(seed).public_key().0.to_vec());
    Some(ValidatorUpdate { pub_key: Some(crypto::PublicKey { sum: Some(sum) }), power: power.into() })
}

pub(crate) fn key(seed: u8) -> SigningKey {
    SigningKey::from_seed(&[seed; 32])
}

/// A sequencer whose validators have these seeds, and a power of 10 each.
pub(crate) fn sequencer(seeds: &[u8], apps: &[Toy]) -> Sequencer {
    let validators = seeds.iter().map(|seed| (key(*seed), 10)).collect();
    Sequencer::new(CHAIN, GENESIS_MS, validators, apps.to_vec()).unwrap()
}
