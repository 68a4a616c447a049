//! An archive's reply to each request.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use tamandua_dictionary::{Access, ReadProof, Source};
use tamandua_ledger::{Height, TxId};
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::{
    MAX_BATCH, MAX_BUCKET_SLOTS, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, Refusal, Reply, Request, Response,
};
use tamandua_replica::engine::{Engine, EngineError};

use crate::history::State;
use crate::{Archive, ArchiveError, modules};

/// What one request may have read and hashed, in bytes of receipts. The block that crosses it is the last.
const WORK_BYTES: usize = 4 << 20;

impl Archive {
    /// The encoded reply to any bytes from a wallet.
    pub fn answer(&self, engine: &dyn Engine, request: &[u8]) -> Vec<u8> {
        codec::encode(&self.decode(request).and_then(|request| self.reply(engine, request)))
    }

    pub(crate) fn decode(&self, request: &[u8]) -> Result<Request, Refusal> {
        self.requests.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let chain = self.replica.chain().hash;
        match codec::decode::<(Hash, Request)>(request, MAX_REQUEST_BYTES) {
            Ok((wanted, request)) if wanted == chain => Ok(request),
            Ok(_) => Err(Refusal::WrongChain(chain)),
            Err(error) => Err(Refusal::BadRequest(error.to_string())),
        }
    }

    pub(crate) fn reply(&self, engine: &dyn Engine, request: Request) -> Reply {
        let history = &self.shared.history;
        match request {
            Request::Head => {
                let block = engine.light_block(None).map_err(engine_refusal)?;
                let head = Height(block.height()).minus(1);
                Ok(Response::Head(block, history.summary_proof(head, head)?))
            }
            Request::Header { height } => {
                engine.light_block(Some(height)).map(Response::Header).map_err(engine_refusal)
            }
            Request::Value { head, height, key } | Request::SharedValue { head, height, key } => {
                self.read(head, height, |state| self.prover.value(state, &key))
            }
            Request::Listing { head, height, prefix, start, limit } => {
                self.read(head, height, |state| self.prover.listing(state, &prefix, &start, limit.into()))
            }
            Request::Receipts { head, mut ids } => {
                // Wallets ask after every block, and mostly about what is still waiting.
                self.shared.pool.lock().drop_waiting(&mut ids);
                Ok(self.receipts(head, &ids)?)
            }
            Request::Fate { head, id, first, last } => self.fate(head, id, first, last),
            Request::Blob { hash } => history.blob(hash)?.map(Response::Bytes).ok_or(Refusal::NotFound),
            Request::Submit { transactions } => Ok(Response::Submitted(
                self.admit(transactions)?.into_iter().map(|verdict| verdict.admission).collect(),
            )),
            Request::Module { prefix, query } => modules::answer(self, prefix, &query),
            Request::Buckets { height, first, count } => self.buckets(height, first, count),
            Request::Values { head, height, keys } => {
                let keys = keys.into_iter().map(|key| (key, Access::Read)).collect();
                self.read(head, height, |state| self.prover.values(state, &keys))
            }
            Request::Summary { head, height } => {
                check_order(height, head)?;
                Ok(Response::Summary(history.summary_proof(head, height)?))
            }
            Request::Predecessor { key, .. } if key.is_empty() => {
                Err(Refusal::BadRequest("nothing precedes the empty key".into()))
            }
            Request::Predecessor { head, height, key } => {
                self.read(head, height, |state| self.prover.value(state, &state.predecessor(&key)?.slot.key))
            }
            Request::Earliest => Ok(Response::Earliest(history.earliest_for_a_while())),
            Request::Activity { address, after, last } => {
                Ok(Response::Activity(history.activity(&address, after, last, MAX_BATCH)?))
            }
            Request::Archives => {
                Ok(Response::Archives(self.peers.iter().map(|peer| peer.to_vec()).collect()))
            }
            _ => Err(Refusal::BadRequest("it is of a kind that this archive does not serve".into())),
        }
    }

    fn read(
        &self,
        head: Height,
        height: Height,
        prove: impl FnOnce(&State<'_>) -> Result<ReadProof, ArchiveError>,
    ) -> Reply {
        check_order(height, head)?;
        let history = &self.shared.history;
        Ok(Response::Read(history.summary_proof(head, height)?, prove(&history.at(height)?)?))
    }

    fn buckets(&self, height: Height, first: u64, count: u16) -> Reply {
        let (state, bucket_size) =
            (self.shared.history.at(height)?, self.replica.chain().params.bucket_size());
        if usize::from(count) * bucket_size > MAX_BUCKET_SLOTS {
            return Err(Refusal::TooLarge);
        }
        let numbers = (first..state.buckets().min(first.saturating_add(count.into()))).into_par_iter();
        Ok(Response::Buckets(numbers.map(|bucket| state.refill(bucket)).collect::<Result<_, _>>()?))
    }

    fn receipts(&self, head: Height, ids: &[TxId]) -> Result<Response, ArchiveError> {
        let history = &self.shared.history;
        history.check_held(head)?;
        let mut by_height = BTreeMap::<_, Vec<_>>::new();
        for id in BTreeSet::from_iter(ids.iter().copied()) {
            if let Some(height) = history.height_of(id)?.filter(|&height| height <= head) {
                by_height.entry(height).or_default().push(id);
            }
        }
        // Half of a reply leaves room for the summaries and for one more receipt of any size.
        let (mut blocks, mut room) = (Vec::new(), MAX_REPLY_BYTES / 2);
        let mut work = 0;
        for (height, ids) in by_height {
            work += history.cost_of_receipts(height)?;
            let tree = history.receipts(height)?;
            let proofs = ids.into_iter().filter_map(|id| tree.prove(id)).take_while(|proof| {
                let had_room = room > 0;
                room = room.saturating_sub(codec::encoded_len(proof));
                had_room
            });
            blocks.push((history.summary_proof(head, height)?, proofs.collect()));
            if room == 0 || work >= WORK_BYTES {
                break;
            }
        }
        Ok(Response::Receipts(blocks))
    }

    fn fate(&self, head: Height, id: TxId, first: Height, last: Height) -> Reply {
        check_order(first, last).and(check_order(last, head))?;
        // No transaction's range is longer than τ.
        if last.0 - first.0 >= self.replica.chain().params.tau().min(MAX_BATCH as u64) {
            return Err(Refusal::TooLarge);
        }
        let history = &self.shared.history;
        history.check_held(head)?;
        // The index has only the start of an id, which a made-up one may share.
        if let Some(height) = history.height_of(id)?.filter(|&height| height <= head)
            && history.receipts(height)?.prove(id).is_some()
        {
            return Ok(self.receipts(head, &[id])?);
        }
        let (mut blocks, mut work) = (Vec::new(), 0);
        for height in (first.0..=last.0).map(Height) {
            work += history.cost_of_receipts(height)?;
            let proof = history.receipts(height)?.prove_absence(id);
            let proof = proof.ok_or(ArchiveError::Damaged("a receipt has no index".into()))?;
            blocks.push((history.summary_proof(head, height)?, proof));
            if work >= WORK_BYTES {
                break;
            }
        }
        Ok(Response::Absent(blocks))
    }
}

pub(crate) fn check_order(earlier: Height, later: Height) -> Result<(), Refusal> {
    if earlier <= later {
        Ok(())
    } else {
        Err(Refusal::BadRequest(format!("height {earlier} is past {later}")))
    }
}

fn engine_refusal(error: EngineError) -> Refusal {
    match error {
        EngineError::NoSuchHeight { earliest, latest } => {
            Refusal::NoSuchHeight { earliest: Height(earliest), latest: Height(latest) }
        }
        other => {
            tracing::debug!("{other}");
            Refusal::Failed("its consensus engine is not answering".into())
        }
    }
}

impl From<ArchiveError> for Refusal {
    fn from(error: ArchiveError) -> Self {
        match error {
            ArchiveError::NoSuchHeight { earliest, latest } => Self::NoSuchHeight { earliest, latest },
            ArchiveError::NoState => Self::Failed("it is still fetching the state".into()),
            ArchiveError::TooFar => Self::Failed(error.to_string()),
            // The cause may name this host's paths.
            other => {
                tracing::error!("{other}");
                Self::Failed("its store could not be read".into())
            }
        }
    }
}
