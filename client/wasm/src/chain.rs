//! The chain as a whole, and its receipts.

use serde_json::{Value, json};
use tamandua_client_core::{Complaint, Landed};
use tamandua_protocol::views;

use crate::{Args, Failure, Result, Session};

pub(crate) fn landed(Landed { receipt, height, time_ms, .. }: &Landed) -> Value {
    views::receipt(receipt, *height, *time_ms)
}

pub(crate) async fn call(session: &Session, method: &str, args: &Args) -> Result<Value> {
    let client = &mut *session.client.lock().await;
    let liar = |liar: &Complaint| json!({ "archive": liar.name, "lie": liar.fault.to_string() });
    match method {
        "identity" => return Ok(json!(client.chain())),
        "liars" => return Ok(client.liars().iter().map(liar).collect()),
        _ => {}
    }
    let head = session.head(client).await?;
    Ok(match method {
        "head" => {
            let (summary, header) = (head.summary(), head.header());
            let more = json!({
                "protocol_version": summary.version, "fee_price": summary.fee_price,
                "tail_start": summary.dictionary.tail_start, "trust": format!("{}:{}", header.height(), header.hash()),
            });
            views::joined(views::block(summary), more)
        }
        "receipts" => client.receipts(&head, &args.list("ids")?).await?.iter().map(landed).collect(),
        _ => return Err(Failure::no_method(method)),
    })
}
