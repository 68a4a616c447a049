//! The replica in ABCI's words.

use tamandua_ledger::Height;
use tamandua_primitives::{Hash, PublicKey};
use tendermint_abci::Application;
use tendermint_proto::google::protobuf::Timestamp;
use tendermint_proto::v0_38::abci::response_process_proposal::ProposalStatus;
use tendermint_proto::v0_38::abci::*;
use tendermint_proto::v0_38::{crypto, types::BlockIdFlag};

use crate::replica::{Applied, Arrival, Offer, SNAPSHOT_FORMAT};
use crate::{Replica, ReplicaError};

impl Replica {
    /// ABCI has no errors. After a halt the server sends no response, so the default is never seen.
    fn or_halt<T: Default>(&self, result: Result<T, ReplicaError>) -> T {
        result.unwrap_or_else(|error| {
            self.halt().raise(error.to_string());
            T::default()
        })
    }
}

impl Application for Replica {
    fn info(&self, _: RequestInfo) -> ResponseInfo {
        let tip = self.tip();
        ResponseInfo {
            data: "tamandua".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            // It is in every header, so it cannot differ between builds. The protocol version is in the app hash.
            app_version: 0,
            last_block_height: tip.summary.height().0 as i64,
            last_block_app_hash: tip.app_hash.0.to_vec().into(),
        }
    }

    /// The genesis state is stored when the replica opens, so this may be repeated at will.
    fn init_chain(&self, request: RequestInitChain) -> ResponseInitChain {
        let tip = self.tip();
        self.or_halt(if request.chain_id == self.chain().id && tip.summary.height() == Height(0) {
            Ok(ResponseInitChain { app_hash: tip.app_hash.0.to_vec().into(), ..Default::default() })
        } else {
            Err(ReplicaError::OutOfStep(format!("it is starting a new chain, {}", request.chain_id)))
        })
    }

    fn query(&self, request: RequestQuery) -> ResponseQuery {
        if request.path == tamandua_protocol::QUERY_PATH {
            return ResponseQuery { value: self.answer(&request.data).into(), ..Default::default() };
        }
        ResponseQuery {
            code: 1,
            log: format!("there is no query {:.40}", request.path),
            ..Default::default()
        }
    }

    fn check_tx(&self, request: RequestCheckTx) -> ResponseCheckTx {
        let is_recheck = request.r#type() == CheckTxType::Recheck;
        let arrival = if is_recheck { Arrival::Recheck(self.role()) } else { Arrival::New };
        match self.admit(&request.tx, arrival) {
            Ok(()) => ResponseCheckTx::default(),
            Err(refusal) => {
                ResponseCheckTx { code: refusal.code(), log: refusal.to_string(), ..Default::default() }
            }
        }
    }

    fn prepare_proposal(&self, request: RequestPrepareProposal) -> ResponsePrepareProposal {
        let items = self.propose(&request.txs, request.max_tx_bytes.try_into().unwrap_or(0));
        ResponsePrepareProposal { txs: items.into_iter().map(Into::into).collect() }
    }

    fn process_proposal(&self, request: RequestProcessProposal) -> ResponseProcessProposal {
        // A vote would vouch for a block under rules that this build does not know.
        if !self.can_execute() {
            return ResponseProcessProposal { status: ProposalStatus::Reject.into() };
        }
        let status = self.review(&request.txs).map_or_else(
            |rejection| {
                tracing::warn!(height = request.height, "rejected a proposal: {rejection}");
                ProposalStatus::Reject
            },
            |()| ProposalStatus::Accept,
        );
        ResponseProcessProposal { status: status.into() }
    }

    fn finalize_block(&self, request: RequestFinalizeBlock) -> ResponseFinalizeBlock {
        let (height, time_ms) = (Height(request.height as u64), request.time.map_or(0, to_ms));
        self.attend(request.decided_last_commit.iter().flat_map(|commit| &commit.votes).filter_map(|vote| {
            Some((&vote.validator.as_ref()?.address[..], vote.block_id_flag() != BlockIdFlag::Absent))
        }));
        self.or_halt(self.finalize(height, time_ms, &request.txs).map(|block| {
            let results = block.verdicts.into_iter().map(|verdict| match verdict {
                Ok(()) => ExecTxResult::default(),
                Err(rejection) => {
                    ExecTxResult { code: rejection.code(), log: rejection.to_string(), ..Default::default() }
                }
            });
            ResponseFinalizeBlock {
                tx_results: results.collect(),
                validator_updates: block.validator_updates.into_iter().map(validator_update).collect(),
                app_hash: block.app_hash.0.to_vec().into(),
                ..Default::default()
            }
        }))
    }

    fn commit(&self) -> ResponseCommit {
        self.or_halt(self.commit_block().map(|()| ResponseCommit { retain_height: self.retained().0 as i64 }))
    }

    fn list_snapshots(&self) -> ResponseListSnapshots {
        let announce = |offer: Offer| Snapshot {
            height: offer.height.0,
            format: SNAPSHOT_FORMAT,
            chunks: offer.chunks.len() as u32,
            hash: Hash::of("tamandua/snapshot", &offer.chunks).0.to_vec().into(),
            metadata: offer.metadata().into(),
        };
        ResponseListSnapshots { snapshots: self.or_halt(self.offers()).into_iter().map(announce).collect() }
    }

    fn load_snapshot_chunk(&self, request: RequestLoadSnapshotChunk) -> ResponseLoadSnapshotChunk {
        let chunk = self
            .chunk(Height(request.height), request.chunk as usize)
            .filter(|_| request.format == SNAPSHOT_FORMAT);
        ResponseLoadSnapshotChunk { chunk: chunk.unwrap_or_default().into() }
    }

    fn offer_snapshot(&self, request: RequestOfferSnapshot) -> ResponseOfferSnapshot {
        use response_offer_snapshot::Result::{Accept, Reject, RejectFormat};
        let snapshot = request.snapshot.unwrap_or_default();
        let offer = Offer::from_metadata(Height(snapshot.height), &snapshot.metadata);
        let offer = offer.filter(|offer| offer.chunks.len() == snapshot.chunks as usize);
        let result = match (offer, request.app_hash[..].try_into()) {
            _ if snapshot.format != SNAPSHOT_FORMAT => RejectFormat,
            (Some(offer), Ok(app_hash)) => {
                if self.accept(offer, Hash(app_hash)) {
                    Accept
                } else {
                    Reject
                }
            }
            _ => Reject,
        };
        ResponseOfferSnapshot { result: result.into() }
    }

    fn apply_snapshot_chunk(&self, request: RequestApplySnapshotChunk) -> ResponseApplySnapshotChunk {
        use response_apply_snapshot_chunk::Result::{Accept, RejectSnapshot, Retry};
        self.or_halt(self.apply_chunk(request.index as usize, &request.chunk).map(|applied| {
            let (result, refetch_chunks, reject_senders) = match applied {
                Applied::Taken => (Accept, vec![], vec![]),
                Applied::BadChunk => (Retry, vec![request.index], vec![request.sender]),
                Applied::Unexpected => (RejectSnapshot, vec![], vec![]),
                // The engine takes the highest offer first, so a liar who stayed would never run out of them.
                Applied::BadSnapshot => (RejectSnapshot, vec![], vec![request.sender]),
            };
            ResponseApplySnapshotChunk { result: result.into(), refetch_chunks, reject_senders }
        }))
    }
}

fn to_ms(time: Timestamp) -> u64 {
    time.seconds
        .saturating_mul(1000)
        .saturating_add(i64::from(time.nanos) / 1_000_000)
        .try_into()
        .unwrap_or(0)
}

pub(crate) fn validator_update((key, power): (PublicKey, u64)) -> ValidatorUpdate {
    let sum = Some(crypto::public_key::Sum::Ed25519(key.0.to_vec()));
    ValidatorUpdate { pub_key: Some(crypto::PublicKey { sum }), power: power as i64 }
}
