//! Many payments, each made once however often the batch is interrupted and run again.
//!
//! Each row is a transaction of its own. It is in the journal, and the journal is synced, before it leaves. A
//! row is signed anew only once the journal's transaction is proved expired or failed. So at any moment a row has
//! at most one transaction that can still pay it. An outcome that a crash keeps from the journal is proved again.

mod row;
mod run;

use std::collections::BTreeMap;
use std::path::PathBuf;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::modules::carrier;
use tamandua_ledger::{Action, Address, Amount, Currency};
use tamandua_primitives::{Hash, Signature};

pub use self::row::{Payment, RowStatus};
use super::once::Once;
use super::signing::sponsored;
use super::{Folder, WalletError, stored};
use crate::{Client, Files, Head, Host, Order};

const MAX_JOURNAL_BYTES: usize = 64 << 20;

/// How a batch is paid.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BatchOptions {
    /// Names its journal. The default follows from `once`, or else from the payer and the rows.
    pub id: Option<String>,
    /// Has the chain remember each row under this id, so that no other home pays it again.
    pub once: Option<String>,
    /// Who pays its fees, if not the payer.
    pub sponsor: Option<Address>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Journal {
    /// Of the chain, the payer and the rows.
    digest: Hash,
    rows: Vec<RowStatus>,
    /// All fees that were paid, those of failed attempts too.
    fees: Amount,
}

/// A batch with its journal. While it is open, nobody else can open it.
pub struct Batch<H: Files> {
    id: String,
    payer: Address,
    sponsor: Option<Address>,
    payments: Vec<Payment>,
    /// One for each payment.
    orders: Vec<Order>,
    /// Likewise, or none.
    markers: Vec<Once>,
    totals: BTreeMap<Currency, u64>,
    journal: Journal,
    path: PathBuf,
    has_sent: bool,
    _lock: H::Lock,
}

impl<H: Host> Batch<H> {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Each row with where it stands.
    pub fn rows(&self) -> impl Iterator<Item = (&Payment, &RowStatus)> {
        self.payments.iter().zip(&self.journal.rows)
    }

    /// What each row puts on the chain.
    pub fn orders(&self) -> &[Order] {
        &self.orders
    }

    /// The sum of all rows that are in TAM.
    pub fn total(&self) -> Amount {
        Amount(self.totals.get(&Currency::Tam).copied().unwrap_or(0))
    }

    /// The sum of the rows in each currency, in its base units.
    pub fn totals(&self) -> &BTreeMap<Currency, u64> {
        &self.totals
    }

    /// The fees that it has paid so far, over all its runs.
    pub fn fees_paid(&self) -> Amount {
        self.journal.fees
    }

    /// Whether a transaction has left since it was opened, or one from before may still land.
    pub fn is_under_way(&self) -> bool {
        self.has_sent || self.journal.rows.iter().any(|row| matches!(row, RowStatus::Pending(_)))
    }

    /// The TAM and the fees of the rows that are neither paid nor on their way.
    pub fn cost(&self, client: &Client<H>, head: &Head) -> (Amount, Amount) {
        self.places(RowStatus::is_owed).into_iter().fold(
            (Amount::ZERO, Amount::ZERO),
            |(amounts, fees), place| {
                let is_tam = self.orders[place].currency == Currency::Tam;
                let amount = if is_tam { self.payments[place].amount } else { Amount::ZERO };
                (amounts.saturating_add(amount), fees.saturating_add(self.fee(client, head, place)))
            },
        )
    }

    fn fee(&self, client: &Client<H>, head: &Head, place: usize) -> Amount {
        let blank = self.markers.get(place).map(|once| once.blank(self.sponsor.is_some()));
        let body = client.body(head, self.payer, blank.unwrap_or_else(|| self.actions(place)), [0; 16]);
        let Some(sponsor) = self.sponsor else { return body.fee };
        let carrier = carrier::Action::Sponsored(sponsored(body).into(), Signature([0; 64]));
        client.body(head, sponsor, vec![carrier.into()], [0; 16]).fee
    }

    fn actions(&self, place: usize) -> Vec<Action> {
        vec![self.orders[place].action()]
    }

    fn places(&self, wanted: impl Fn(&RowStatus) -> bool) -> Vec<usize> {
        (0..self.payments.len()).filter(|&place| wanted(&self.journal.rows[place])).collect()
    }

    async fn save(&self, files: &H) -> Result<(), WalletError> {
        stored::write(files, &self.path, &self.journal).await?;
        // The folders may be new too, and a journal that vanished with them would have every row paid again.
        for folder in self.path.ancestors().skip(2).take(2) {
            files.sync_folder(folder).await?;
        }
        Ok(())
    }
}

/// Rows of plain TAM keep the digest that release 1 gave them. Whether the notes also go on the chain is no part of it, or
/// to change that would pay everyone again.
fn digest(chain: Hash, payer: Address, payments: &[Payment], orders: &[Order]) -> Hash {
    let plain = Hash::of("tamandua/wallet/batch", &(chain, payer, payments));
    let more = Vec::from_iter(orders.iter().map(|order| (order.currency, order.memo.tag)));
    if more.iter().all(|more| *more == (Currency::Tam, None)) {
        plain
    } else {
        Hash::of("tamandua/wallet/batch/more", &(plain, more))
    }
}

fn totals(orders: &[Order]) -> Result<BTreeMap<Currency, u64>, WalletError> {
    let mut totals = BTreeMap::<_, u64>::new();
    for order in orders {
        let total = totals.entry(order.currency).or_default();
        *total = order.units.and_then(|units| total.checked_add(units)).ok_or(WalletError::BatchTooLarge)?;
    }
    Ok(totals)
}

fn is_valid_id(id: &str) -> bool {
    id.len() <= 64
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

impl<H: Host> Folder<'_, H> {
    /// Opens a batch, new or begun. Each row has an amount, and a note that stays off the chain. Nothing is recorded
    /// until it is run.
    pub async fn batch(
        &self,
        payer: Address,
        rows: Vec<(Order, String)>,
        options: &BatchOptions,
    ) -> Result<Batch<H>, WalletError> {
        let orders = Vec::from_iter(rows.iter().map(|(order, _)| *order));
        let payment = |(order, reference): (Order, String)| {
            Some(Payment { to: order.to, amount: Amount(order.units?), reference })
        };
        let payments =
            rows.into_iter().map(payment).collect::<Option<Vec<_>>>().ok_or(WalletError::BatchTooLarge)?;
        let (plain, totals) = (digest(self.chain.hash, payer, &payments, &orders), totals(&orders)?);
        let (mut digest, mut default) = (plain, plain);
        let folder = self.dir.join("batches").join(self.tag());
        if let Some(once) = &options.once {
            // Rows that were paid with no marker would be paid again by another home, so the two kinds never mix.
            let begun = hex::encode(&plain.0[..8]);
            let journal =
                stored::read(self.host, &folder.join(format!("{begun}.journal")), MAX_JOURNAL_BYTES).await?;
            if journal
                .is_some_and(|journal: Journal| journal.rows.iter().any(|row| row.name() != "committed"))
            {
                return Err(WalletError::BatchBegun(begun));
            }
            digest = Hash::of("tamandua/wallet/batch/marked", &(plain, once));
            default = Hash::of("tamandua/wallet/batch/once", &(payer, once));
        }
        let id = options.id.clone().unwrap_or_else(|| hex::encode(&default.0[..8]));
        if !is_valid_id(&id) {
            return Err(WalletError::BadBatchId);
        }
        let whole = Hash::of("tamandua/wallet/batch/orders", &orders);
        let markers = options.once.iter().flat_map(|once| {
            (0..).zip(&orders).map(move |(place, order)| Once::new(once, payer, *order, Some((place, whole))))
        });
        let (markers, sponsor) = (markers.collect::<Result<_, _>>()?, options.sponsor);
        let lock = self.host.try_lock(&folder.join(format!("{id}.lock"))).await?;
        let lock = lock.ok_or_else(|| WalletError::BatchInUse(id.clone()))?;
        let path = folder.join(format!("{id}.journal"));
        let fresh = || Journal { digest, rows: vec![RowStatus::Unsent; payments.len()], fees: Amount::ZERO };
        let journal = stored::read(self.host, &path, MAX_JOURNAL_BYTES).await?.unwrap_or_else(fresh);
        if journal.digest != digest || journal.rows.len() != payments.len() {
            return Err(WalletError::BatchChanged(id));
        }
        Ok(Batch {
            id,
            payer,
            sponsor,
            payments,
            orders,
            markers,
            totals,
            journal,
            path,
            has_sent: false,
            _lock: lock,
        })
    }
}
