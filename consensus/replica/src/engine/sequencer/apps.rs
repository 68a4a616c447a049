//! Makes each ABCI call on every application, and checks that they agree.

use prost::bytes::Bytes;
use tamandua_protocol::light::LightBlock;
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::{response_process_proposal::ProposalStatus, *};

use super::SequencerError;
use crate::engine::{EngineError, bytes_in_block};

/// Any [`Application`], so that one sequencer can drive several types of them. Make one with `App::from`.
pub struct App(Box<dyn Calls>);

impl<A: Application> From<A> for App {
    fn from(app: A) -> Self {
        Self(Box::new(app))
    }
}

/// `Application` requires `Clone`, so it cannot be a trait object itself.
trait Calls: Send {
    fn on_info(&self) -> ResponseInfo;
    fn on_init(&self, request: RequestInitChain) -> ResponseInitChain;
    fn on_check(&self, request: RequestCheckTx) -> ResponseCheckTx;
    fn on_prepare(&self, request: RequestPrepareProposal) -> ResponsePrepareProposal;
    fn on_process(&self, request: RequestProcessProposal) -> ResponseProcessProposal;
    fn on_finalize(&self, request: RequestFinalizeBlock) -> ResponseFinalizeBlock;
    fn on_commit(&self);
}

impl<A: Application> Calls for A {
    fn on_info(&self) -> ResponseInfo {
        self.info(RequestInfo::default())
    }

    fn on_init(&self, request: RequestInitChain) -> ResponseInitChain {
        self.init_chain(request)
    }

    fn on_check(&self, request: RequestCheckTx) -> ResponseCheckTx {
        self.check_tx(request)
    }

    fn on_prepare(&self, request: RequestPrepareProposal) -> ResponsePrepareProposal {
        self.prepare_proposal(request)
    }

    fn on_process(&self, request: RequestProcessProposal) -> ResponseProcessProposal {
        self.process_proposal(request)
    }

    fn on_finalize(&self, request: RequestFinalizeBlock) -> ResponseFinalizeBlock {
        self.finalize_block(request)
    }

    fn on_commit(&self) {
        self.commit();
    }
}

pub(super) struct Apps {
    proposer: App,
    others: Vec<App>,
}

impl Apps {
    pub(super) fn new(apps: Vec<App>) -> Result<Self, SequencerError> {
        let mut apps = apps.into_iter();
        let proposer =
            apps.next().ok_or_else(|| SequencerError::Invalid("it has no application".to_owned()))?;
        Ok(Self { proposer, others: apps.collect() })
    }

    /// The committed height and the app hash after it.
    pub(super) fn info(&self) -> Result<(i64, Bytes), SequencerError> {
        let info = |app: &dyn Calls| match app.on_info() {
            ResponseInfo { last_block_height: 0, .. } => (0, Bytes::new()),
            info => (info.last_block_height, info.last_block_app_hash),
        };
        self.agreed(info, |a, b| (a != b).then(|| "the last committed block".to_owned()))
    }

    pub(super) fn init_chain(&self, request: RequestInitChain) -> Result<ResponseInitChain, SequencerError> {
        self.agreed(|app| app.on_init(request.clone()), |a, b| (a != b).then(|| "the genesis".to_owned()))
    }

    /// Every application sees the item, whatever the others say. The first refusal is the answer.
    pub(super) fn check(&self, item: &Bytes, kind: CheckTxType) -> Result<(), EngineError> {
        let request = RequestCheckTx { tx: item.clone(), r#type: kind.into() };
        let responses: Vec<_> = self.all().map(|app| app.on_check(request.clone())).collect();
        match responses.into_iter().find(|response| response.code != 0) {
            Some(ResponseCheckTx { code: tamandua_protocol::Broadcast::BUSY, .. }) => Err(EngineError::Busy),
            Some(ResponseCheckTx { code, log, .. }) => Err(EngineError::Refused { code, log }),
            None => Ok(()),
        }
    }

    pub(super) fn prepare(&self, request: RequestPrepareProposal) -> Result<Vec<Bytes>, SequencerError> {
        let room = request.max_tx_bytes as usize;
        let items = self.proposer.0.on_prepare(request).txs;
        let bytes: usize = items.iter().map(|item| bytes_in_block(item.len())).sum();
        if bytes > room {
            return Err(SequencerError::BrokenRule(format!(
                "it proposed {bytes} bytes, with room for {room}"
            )));
        }
        Ok(items)
    }

    pub(super) fn process(&self, header: &LightBlock, items: &[Bytes]) -> Result<(), SequencerError> {
        let RequestFinalizeBlock { txs, hash, height, time, next_validators_hash, proposer_address, .. } =
            finalize_request(header, items);
        let request = RequestProcessProposal {
            txs,
            hash,
            height,
            time,
            next_validators_hash,
            proposer_address,
            ..Default::default()
        };
        match self.all().position(|app| app.on_process(request.clone()).status() != ProposalStatus::Accept) {
            Some(app) => Err(SequencerError::Rejected { app, height: header.height() }),
            None => Ok(()),
        }
    }

    pub(super) fn finalize(
        &self,
        header: &LightBlock,
        items: &[Bytes],
    ) -> Result<ResponseFinalizeBlock, SequencerError> {
        let request = finalize_request(header, items);
        let outcome = self.agreed(
            |app| app.on_finalize(request.clone()),
            |a, b| difference(a, b).map(|part| format!("the {part} of height {}", header.height())),
        )?;
        let (results, items) = (outcome.tx_results.len(), items.len());
        if results != items {
            return Err(SequencerError::BrokenRule(format!("it gave {results} results for {items} items")));
        }
        Ok(outcome)
    }

    pub(super) fn commit(&self) {
        self.all().for_each(Calls::on_commit);
    }

    fn all(&self) -> impl Iterator<Item = &dyn Calls> {
        [&self.proposer].into_iter().chain(&self.others).map(|app| &*app.0)
    }

    /// The proposer's answer to `call`, if `differ` finds nothing between it and each other answer.
    fn agreed<T>(
        &self,
        call: impl Fn(&dyn Calls) -> T,
        differ: impl Fn(&T, &T) -> Option<String>,
    ) -> Result<T, SequencerError> {
        let first = call(&*self.proposer.0);
        for (app, other) in self.all().enumerate().skip(1) {
            if let Some(about) = differ(&first, &call(other)) {
                return Err(SequencerError::Diverged { app, about });
            }
        }
        Ok(first)
    }
}

fn finalize_request(block: &LightBlock, items: &[Bytes]) -> RequestFinalizeBlock {
    let header = &block.signed_header().header;
    RequestFinalizeBlock {
        txs: items.to_vec(),
        hash: Bytes::copy_from_slice(&block.hash().0),
        height: header.height.into(),
        time: Some(header.time.into()),
        next_validators_hash: Bytes::copy_from_slice(header.next_validators_hash.as_bytes()),
        proposer_address: Bytes::copy_from_slice(header.proposer_address.as_bytes()),
        ..Default::default()
    }
}

/// Compares what CometBFT hashes into headers. Logs and events may differ.
fn difference(a: &ResponseFinalizeBlock, b: &ResponseFinalizeBlock) -> Option<&'static str> {
    let hashed =
        |result: &ExecTxResult| (result.code, result.data.clone(), result.gas_wanted, result.gas_used);
    if a.app_hash != b.app_hash {
        Some("app hash")
    } else if !a.tx_results.iter().map(hashed).eq(b.tx_results.iter().map(hashed)) {
        Some("results")
    } else if a.validator_updates != b.validator_updates {
        Some("validator updates")
    } else {
        (a.consensus_param_updates != b.consensus_param_updates).then_some("consensus parameters")
    }
}
