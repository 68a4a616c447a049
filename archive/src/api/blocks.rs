//! Blocks, as their summaries and receipts.

use serde_json::{Value, json};
use tamandua_ledger::Height;

use super::transactions::describe;
use super::{Answer, Api, Params};
use crate::ArchiveError;

const MAX_BLOCKS: usize = 60;
const MAX_RECEIPTS: usize = 200;

fn block(api: &Api, height: Height) -> Result<Value, ArchiveError> {
    let summary = api.history().at(height)?.summary;
    Ok(json!({
        "height": height.0,
        "time_ms": summary.time_ms,
        "transactions": api.history().count_receipts(height)?,
        "slots": summary.dictionary.size,
        "supply": summary.supply,
        "commitments_root": summary.dictionary.commitments,
        "receipts_root": summary.receipts,
    }))
}

pub(super) fn list(api: &Api, params: &Params) -> Answer {
    let last = params.height(api.history().latest())?;
    api.history().check_held(last)?;
    let heights = (api.history().earliest().0..=last.0).rev().take(params.limit(20, MAX_BLOCKS)?);
    Ok(json!({ "blocks": heights.map(|height| block(api, Height(height))).collect::<Result<Vec<_>, _>>()? }))
}

pub(super) fn one(api: &Api, params: &Params) -> Answer {
    let (height, first) = (Height(params.required("height")?), params.optional("first")?.unwrap_or(0));
    let mut block = block(api, height)?;
    let page = api.history().list_receipts(height, first, params.limit(50, MAX_RECEIPTS)?)?;
    block["receipts"] = page.iter().map(|receipt| describe(receipt, height)).collect();
    Ok(block)
}
