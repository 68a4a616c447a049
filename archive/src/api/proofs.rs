//! Proofs, in the encodings of the archives' protocol, each with the signed header that it leads to.

use borsh::BorshSerialize;
use serde_json::{Value, json};
use tamandua_ledger::{Height, SummaryProof};
use tamandua_primitives::codec;
use tamandua_protocol::light::LightBlock;
use tamandua_protocol::{Refusal, Request, Response};

use super::{Answer, Api, Params};

/// The newest header, and the height whose app hash it carries.
pub(super) fn head(api: &Api) -> Result<(LightBlock, Height), Refusal> {
    let Response::Head(header, _) = api.ask(Request::Head)? else { return Err(Refusal::NotFound) };
    let height = Height(header.height()).minus(1);
    Ok((header, height))
}

fn proved(header: &LightBlock, summary: &SummaryProof, proof: &impl BorshSerialize) -> Value {
    json!({ "header": in_hex(header), "summary": in_hex(summary), "proof": in_hex(proof) })
}

fn in_hex(value: &impl BorshSerialize) -> String {
    hex::encode(codec::encode(value))
}

pub(super) fn value(api: &Api, params: &Params) -> Answer {
    let (key, (header, head)) = (params.key("key")?, head(api)?);
    match api.ask(Request::Value { head, height: params.height(head)?, key })? {
        Response::Read(summary, proof) => Ok(proved(&header, &summary, &proof)),
        _ => Err(Refusal::NotFound),
    }
}

pub(super) fn receipt(api: &Api, params: &Params) -> Answer {
    let (id, (header, head)) = (params.required("id")?, head(api)?);
    let Response::Receipts(blocks) = api.ask(Request::Receipts { head, ids: vec![id] })? else {
        return Err(Refusal::NotFound);
    };
    blocks
        .first()
        .and_then(|(summary, proofs)| Some(proved(&header, summary, proofs.first()?)))
        .ok_or(Refusal::NotFound)
}

pub(super) fn header(api: &Api, params: &Params) -> Answer {
    match api.ask(Request::Header { height: params.required("height")? })? {
        Response::Header(header) => Ok(json!({ "height": header.height(), "header": in_hex(&header) })),
        _ => Err(Refusal::NotFound),
    }
}

/// That the blocks from `first` on have no receipt of `id`. It may stop before `last`, but not before `first`.
pub(super) fn expiry(api: &Api, params: &Params) -> Answer {
    let (id, (header, head)) = (params.required("id")?, head(api)?);
    let (first, last) = (Height(params.required("first")?), Height(params.required("last")?));
    let Response::Absent(blocks) = api.ask(Request::Fate { head, id, first, last })? else {
        return Err(Refusal::NotFound);
    };
    let blocks =
        blocks.iter().map(|(summary, proof)| json!({ "summary": in_hex(summary), "proof": in_hex(proof) }));
    Ok(json!({ "header": in_hex(&header), "blocks": Value::from_iter(blocks) }))
}
