//! A vault's proposals, as the text of their files.

use std::{path::Path, time::Duration};

use serde_json::{Value, json};
use tamandua_client_core::describe;
use tamandua_client_core::wallet::ProposalFile;

use crate::{Args, Failure, Result, Session, sending};

fn read(args: &Args) -> Result<ProposalFile> {
    ProposalFile::from_text(args.required_text("proposal")?, Path::new("the proposal"))
        .map_err(Failure::input)
}

/// All that an approval covers, decoded from the bytes that it signs.
pub(crate) fn show(args: &Args) -> Result<Value> {
    let file = read(args)?;
    let signed = file.proposal();
    Ok(json!({
        "id": signed.id(), "chain": file.chain().hash, "vault": signed.vault, "sequence": signed.sequence,
        "expires_ms": signed.expires_ms, "approvals": file.approvers(),
        "actions": Value::from_iter(signed.actions.iter().map(describe::action)),
    }))
}

pub(crate) fn approve(args: &Args) -> Result<Value> {
    let mut file = read(args)?;
    file.approve(&args.signer()?)?;
    Ok(json!(file.to_text()))
}

pub(crate) async fn call(session: &Session, method: &str, args: &Args) -> Result<Value> {
    let client = &mut *session.client.lock().await;
    let head = session.head(client).await?;
    match method {
        "propose" => {
            let (actions, lifetime) =
                (vec![args.order()?.action()], Duration::from_millis(args.required_number("lifetimeMs")?));
            Ok(json!(
                session
                    .wallet(client)
                    .propose(&head, args.required("vault")?, actions, lifetime)
                    .await?
                    .to_text()
            ))
        }
        "quote" => {
            let action = session.wallet(client).for_relayer(&head, &read(args)?).await?;
            sending::quote(session, client, args, action).await
        }
        "sign" => {
            let action = session.wallet(client).for_relayer(&head, &read(args)?).await?;
            sending::sign(session, client, args, action).await
        }
        _ => Err(Failure::no_method(method)),
    }
}
