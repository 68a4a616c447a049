//! Blocks, as their summaries and receipts.

use serde_json::{Value, json};
use tamandua_ledger::Height;
use tamandua_protocol::views;

use super::{Answer, Api, Params};
use crate::ArchiveError;

const MAX_BLOCKS: usize = 60;
const MAX_RECEIPTS: usize = 200;

fn block(api: &Api, height: Height) -> Result<Value, ArchiveError> {
    let summary = api.history().at(height)?.summary;
    Ok(views::joined(
        views::block(&summary),
        json!({ "transactions": api.history().count_receipts(height)? }),
    ))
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
    let time_ms = api.history().at(height)?.summary.time_ms;
    block["receipts"] = page.iter().map(|receipt| views::receipt(receipt, height, time_ms)).collect();
    Ok(block)
}
