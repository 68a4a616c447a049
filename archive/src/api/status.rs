//! The chain as a whole.

use serde_json::json;
use tamandua_dictionary::{SlotIndex, Source};
use tamandua_protocol::{light::Trust, views};

use super::{Answer, Api, Params};
use crate::test_money::FAUCET;
use crate::{ArchiveError, test_key};

const MAX_BUCKETS: usize = 2048;

pub(super) fn status(api: &Api, _: &Params) -> Answer {
    let (chain, summary) = (api.archive.replica.chain(), api.latest()?.summary);
    let (digest, bucket_size) = (summary.dictionary, chain.params.bucket_size());
    Ok(json!({
        "chain_id": chain.id,
        "genesis_hash": chain.hash,
        "protocol_version": summary.version,
        "height": summary.height().0,
        "earliest_height": api.history().earliest().0,
        "time_ms": summary.time_ms,
        "supply": summary.supply,
        "fee_price": summary.fee_price,
        "block_time_ms": chain.params.block_time().as_millis() as u64,
        "tau": chain.params.tau(),
        "bucket_size": bucket_size,
        "slots": digest.size,
        "buckets": digest.buckets(bucket_size),
        "tail_start": digest.tail_start,
        "tail_slots": digest.size.saturating_sub(SlotIndex::first_of(digest.tail_start, bucket_size).0),
    }))
}

pub(super) fn validators(api: &Api, _: &Params) -> Answer {
    Ok(views::validators(&api.archive.replica.rules().map_err(ArchiveError::from)?))
}

/// What this archive's own pages start from. They come from it, so they may as well take its newest header.
pub(super) fn config(api: &Api, _: &Params) -> Answer {
    let (chain, (header, _)) = (api.archive.replica.chain(), super::proofs::head(api)?);
    let trust = Trust::pinned(&chain.id, header.height(), header.hash());
    let faucet = api.archive.has_test_money.then(|| test_key(FAUCET).seed()).flatten();
    Ok(tamandua_web::config(chain, &trust, &[".".into()], faucet.as_deref()))
}

pub(super) fn buckets(api: &Api, params: &Params) -> Answer {
    let (state, first) = (api.latest()?, params.optional("first")?.unwrap_or(0));
    let bucket = |number| {
        let (commitment, written) = (state.commitment(number)?, state.written(number));
        Ok(json!({ "bucket": number, "commitment": commitment.to_string(), "written": written.0 }))
    };
    let buckets = (first..state.buckets()).take(params.limit(100, MAX_BUCKETS)?).map(bucket);
    Ok(
        json!({ "height": state.summary.height().0, "buckets": buckets.collect::<Result<Vec<_>, ArchiveError>>()? }),
    )
}
