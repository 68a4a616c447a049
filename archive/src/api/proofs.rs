//! Proofs, in the encodings of the archives' protocol, each with the signed header that it leads to.

use borsh::BorshSerialize;
use serde_json::{Value, json};
use tamandua_ledger::{Height, SummaryProof};
use tamandua_primitives::codec;
use tamandua_protocol::light::LightBlock;
use tamandua_protocol::{Refusal, Request, Response};

use super::{Answer, Api, Params};

/// The newest header, and the height whose app hash it carries.
fn head(api: &Api) -> Result<(LightBlock, Height), Refusal> {
    let Response::Head(header, _) = api.ask(Request::Head)? else { return Err(Refusal::NotFound) };
    let height = Height(header.height()).minus(1);
    Ok((header, height))
}

fn proved(header: &LightBlock, summary: &SummaryProof, proof: &impl BorshSerialize) -> Value {
    json!({ "header": hex::encode(codec::encode(header)), "summary": hex::encode(codec::encode(summary)), "proof": hex::encode(codec::encode(proof)) })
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
