//! Signing, sending, and what became of it. A transaction is saved when it is signed, and leaves only in `deliver`.

use serde_json::{Value, json};
use tamandua_client_core::wallet::{Folder, Paid, Payer};
use tamandua_client_core::{Delivery, Host, TxStatus};
use tamandua_ledger::{Action, Amount, Height, Transaction, TxId};
use tamandua_protocol::views;

use crate::session::Client;
use crate::{Args, Failure, Result, Session, chain, offline};

fn status(id: TxId, status: Option<&TxStatus>) -> Value {
    match status {
        Some(TxStatus::Landed(landed)) => chain::landed(landed),
        _ => json!({ "id": id, "status": status.map_or("unknown", TxStatus::name) }),
    }
}

pub(crate) async fn call(session: &Session, method: &str, args: &Args) -> Result<Value> {
    if method == "deliver" {
        return deliver(session, args.required("id")?).await;
    }
    let client = &mut *session.client.lock().await;
    match method {
        "sign" => match args.text("once")? {
            Some(once) => sign_once(session, client, args, once).await,
            None => sign(session, client, args, args.order()?.action()).await,
        },
        "status" => look(session, client, args.required("id")?).await,
        "quote" => {
            let order = args.order()?;
            Ok(views::joined(offline::order(&order), quote(session, client, args, order.action()).await?))
        }
        _ => Err(Failure::no_method(method)),
    }
}

pub(crate) async fn quote(
    session: &Session,
    client: &mut Client,
    args: &Args,
    action: Action,
) -> Result<Value> {
    let (from, head) = (args.required("from")?, session.head(client).await?);
    Ok(
        json!({ "fee": session.wallet(client).prepare(&head, from, vec![action], Height(0)).await?.body().fee }),
    )
}

pub(crate) async fn sign(
    session: &Session,
    client: &mut Client,
    args: &Args,
    action: Action,
) -> Result<Value> {
    let (key, sponsor) = (args.signer()?, args.key(1));
    let transaction = session.wallet(client).sign(Payer::new(&key, sponsor.as_ref()), vec![action]).await?;
    let signed = within_fee(&transaction, args)?;
    Folder::of(client, &session.dir).record(&transaction).await?;
    Ok(signed)
}

async fn sign_once(session: &Session, client: &mut Client, args: &Args, once: &str) -> Result<Value> {
    let (key, sponsor) = (args.signer()?, args.key(1));
    match session.wallet(client).begin_once(Payer::new(&key, sponsor.as_ref()), once, args.order()?).await? {
        Paid::Now(transaction, _) | Paid::Unknown(transaction, _) => within_fee(&transaction, args),
        Paid::Before(id, landed) => {
            let before = landed.as_ref().map_or_else(|| json!({ "id": id, "status": "paid" }), chain::landed);
            Ok(json!({ "id": id, "fee": Amount::ZERO, "before": before }))
        }
    }
}

fn within_fee(transaction: &Transaction, args: &Args) -> Result<Value> {
    let fee = transaction.body().fee;
    if args.optional("maxFee")?.is_some_and(|most| fee > most) {
        return Err(Failure::new("fee_too_high", format!("the fee is now {fee} TAM; nothing was sent")));
    }
    Ok(json!({ "id": transaction.followed_id(), "fee": fee }))
}

async fn look(session: &Session, client: &mut Client, id: TxId) -> Result<Value> {
    let head = session.head(client).await?;
    Ok(status(id, session.wallet(client).status(&head, id).await?.as_ref()))
}

async fn recorded(session: &Session, id: TxId) -> Result<Transaction> {
    let client = session.client.lock().await;
    let found = Folder::of(&client, &session.dir).recorded(id).await?;
    found.ok_or_else(|| Failure::input(format!("no transaction {id} was signed with this storage")))
}

async fn deliver(session: &Session, id: TxId) -> Result<Value> {
    let (transaction, mut delivery, mut own) =
        (recorded(session, id).await?, Delivery::new(), TxStatus::Pending);
    let is_plain = transaction.id() == id;
    delivery.add(transaction);
    loop {
        let mut client = session.client.lock().await;
        let pause = client.advance(&mut delivery, |_, status| own = status).await?;
        if is_plain && own.name() == "committed" {
            return Ok(status(id, Some(&own)));
        }
        if delivery.is_done() {
            // A carrier's fate is not its cargo's, and a payment that failed may have lost a race to its equal.
            let found = look(session, &mut client, id).await?;
            let is_hidden = own.name() == "committed" && found["status"] != "committed";
            return Ok(if is_hidden { status(id, Some(&own)) } else { found });
        }
        let platform = client.host().clone();
        drop(client);
        platform.sleep(pause).await;
    }
}
