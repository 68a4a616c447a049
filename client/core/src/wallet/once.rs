//! Paying at most once for an id, with the chain as the only memory.
//!
//! The payment goes with an assertion that a marker is absent from the payer's `kv` namespace, and a put of that marker.
//! So of any number of attempts, from any number of homes, one can apply.
//!
//! ```text
//! name   = "once/" ‖ 40 hex digits of a hash of the id
//! marker = hash of the terms (32) ‖ first u64 ‖ last u64 ‖ salt (16) ‖ the fee as an option, none if sponsored
//! ```
//!
//! A marker cannot hold its own transaction's id. With the terms, it holds all that the id is a hash of.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Key, Value};
use tamandua_ledger::modules::{kv, read_record};
use tamandua_ledger::{Action, Address, Amount, Body, Height, Transaction, TxId};
use tamandua_primitives::{Hash, codec};

use super::signing::sponsored;
use super::{Payer, Wallet, WalletError};
use crate::{Head, Host, Landed, Order, TxStatus};

const MAX_ID_BYTES: usize = 128;

/// What became of a payment that is made at most once.
#[derive(Debug)]
pub enum Paid {
    /// This call sent it. Unless it is committed, the id is still free.
    Now(Transaction, TxStatus),
    /// An equal payment had been made, and nothing more was. Its receipt is missing if no archive shows it any more.
    Before(TxId, Option<Landed>),
    /// It was sent, and may still land. To call again is safe.
    Unknown(Transaction, WalletError),
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Marker {
    terms: Hash,
    first: Height,
    last: Height,
    salt: [u8; 16],
    fee: Option<Amount>,
}

/// One payment under one id.
pub(super) struct Once {
    id: String,
    payer: Address,
    name: kv::Name,
    order: Order,
    terms: Hash,
}

impl Once {
    /// `row` is its place in a batch, with a hash of that whole batch.
    pub(super) fn new(
        id: &str,
        payer: Address,
        order: Order,
        row: Option<(u64, Hash)>,
    ) -> Result<Self, WalletError> {
        if !(1..=MAX_ID_BYTES).contains(&id.len()) || id.trim() != id {
            return Err(WalletError::BadOnceId);
        }
        // A single payment shares the name of a batch's first row, so that one id cannot serve both.
        let hash = Hash::of("tamandua/wallet/once", &(id, row.map_or(0, |(place, _)| place)));
        let name =
            kv::Name::new(format!("once/{}", hex::encode(&hash.0[..20])).as_bytes()).expect("45 bytes fit");
        let terms = Hash::of("tamandua/wallet/once/terms", &(order, row));
        Ok(Self { id: id.into(), payer, name, order, terms })
    }

    /// What `body` pays once, if that is what it does. The id itself is not in it.
    pub(super) fn of(body: &Body) -> Option<Self> {
        let (payer, actions) =
            body.sponsored().map_or((body.signer, &body.actions), |(own, _)| (own.holder, &own.actions));
        let [_, Action::Kv(kv::Action::Put(name, value)), payment] = &actions[..] else { return None };
        let (marker, order) = (read_record::<Marker>(value)?, Order::of(payment)?);
        let once = Self { id: String::new(), payer, name: name.clone(), order, terms: marker.terms };
        (once.actions(&marker) == *actions).then_some(once)
    }

    fn key(&self) -> Key {
        kv::entry_key(&self.payer, &self.name)
    }

    fn actions(&self, marker: &Marker) -> Vec<Action> {
        let value = Value::new(&codec::encode(marker)).expect("a marker is short");
        let assertion = kv::Action::Assert(self.payer, self.name.clone(), kv::Condition::Absent);
        vec![assertion.into(), kv::Action::Put(self.name.clone(), value).into(), self.order.action()]
    }

    /// Actions that weigh what the true ones will.
    pub(super) fn blank(&self, is_sponsored: bool) -> Vec<Action> {
        let fee = (!is_sponsored).then_some(Amount::ZERO);
        self.actions(&Marker { terms: self.terms, first: Height(0), last: Height(0), salt: [0; 16], fee })
    }

    /// `body` with the true actions in place of the blank ones.
    pub(super) fn stamp(&self, body: Body, is_sponsored: bool) -> Body {
        let Body { first, last, salt, fee, .. } = body;
        let marker = Marker { terms: self.terms, first, last, salt, fee: (!is_sponsored).then_some(fee) };
        Body { actions: self.actions(&marker), ..body }
    }

    /// The id of the payment that left `value`.
    fn first_id(&self, value: &Value) -> Result<TxId, WalletError> {
        let marker = read_record::<Marker>(value).filter(|marker| marker.terms == self.terms);
        let marker = marker.ok_or_else(|| WalletError::OnceReused(self.id.clone()))?;
        let (Marker { first, last, salt, fee, .. }, actions) = (&marker, self.actions(&marker));
        let body = Body {
            signer: self.payer,
            first: *first,
            last: *last,
            fee: fee.unwrap_or_default(),
            salt: *salt,
            actions,
        };
        Ok(if fee.is_some() { body.id() } else { sponsored(body).id() })
    }
}

impl<H: Host> Wallet<'_, H> {
    /// Makes `order` unless the payer has ever made it under `id`, from this wallet or any other. The same id with other
    /// terms is refused. An error means that this call paid nothing.
    pub async fn pay_once(&mut self, payer: Payer<'_>, id: &str, order: Order) -> Result<Paid, WalletError> {
        let transaction = match self.begin_once(payer, id, order).await? {
            Paid::Now(transaction, _) => transaction,
            before => return Ok(before),
        };
        let status = match self.deliver(&transaction).await {
            Ok(status) if status.name() == "committed" => return Ok(Paid::Now(transaction, status)),
            Ok(status) => status,
            Err(error) => return Ok(Paid::Unknown(transaction, error)),
        };
        // To lose a race to an equal payment is success.
        let once = Once::new(id, payer.address(), order, None)?;
        let rival = async {
            let head = self.head().await?;
            self.first_payment(&head, &once).await
        };
        match rival.await {
            Ok(rival) => Ok(rival.unwrap_or(Paid::Now(transaction, status))),
            Err(reused @ WalletError::OnceReused(_)) => Err(reused),
            Err(error) => Ok(Paid::Unknown(transaction, error)),
        }
    }

    /// [`pay_once`](Self::pay_once) up to the sending: a new transaction is signed, recorded and pending.
    pub async fn begin_once(
        &mut self,
        payer: Payer<'_>,
        id: &str,
        order: Order,
    ) -> Result<Paid, WalletError> {
        let once = Once::new(id, payer.address(), order, None)?;
        let head = self.head().await?;
        if let Some(before) = self.first_payment(&head, &once).await? {
            return Ok(before);
        }
        let transaction = self.signed(&head, payer, Vec::new(), Some(&once))?;
        self.check(&head, &transaction).await?;
        self.folder().record(&transaction).await?;
        Ok(Paid::Now(transaction, TxStatus::Pending))
    }

    /// Where a payment stands whose own transaction has the status `lost`.
    pub(super) async fn status_after_losing(
        &mut self,
        head: &Head,
        once: &Once,
        lost: TxStatus,
    ) -> Result<Option<TxStatus>, WalletError> {
        match self.first_payment(head, once).await {
            Ok(Some(Paid::Before(_, landed))) => Ok(landed.map(TxStatus::Landed)),
            Ok(_) | Err(WalletError::OnceReused(_)) => Ok(Some(lost)),
            Err(error) => Err(error),
        }
    }

    async fn first_payment(&mut self, head: &Head, once: &Once) -> Result<Option<Paid>, WalletError> {
        let Some(marker) = self.client.get(head, head.height(), &once.key()).await? else { return Ok(None) };
        let id = once.first_id(&marker)?;
        Ok(Some(Paid::Before(id, self.client.receipt(head, id).await?)))
    }

    /// For each of `all`, the id of the payment that its marker stands for.
    pub(super) async fn first_ids(
        &mut self,
        head: &Head,
        all: &[&Once],
    ) -> Result<Vec<Option<TxId>>, WalletError> {
        let markers = self.client.values(head, &Vec::from_iter(all.iter().map(|once| once.key()))).await?;
        all.iter()
            .zip(markers)
            .map(|(once, marker)| marker.map(|marker| once.first_id(&marker)).transpose())
            .collect()
    }
}
