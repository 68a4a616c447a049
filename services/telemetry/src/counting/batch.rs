//! One transaction of counts, and the journal that carries its rows through a crash.
//!
//! The signed transaction and its rows are synced before it leaves. Once its receipt or its expiry is proved,
//! one atomic write stores the rows that were counted and deletes the entry. So at any moment a counted
//! report is in exactly one journal or store. The proof can be had however late the service comes back, even
//! after its counters are swept.
//!
//! ```text
//! 'j' ‖ transaction id → 0x01 ‖ transaction ‖ one optional row for each count      in Borsh
//! ```

use std::ops::Bound;
use std::time::Instant;

use tamandua_client::TxStatus;
use tamandua_ledger::modules::telemetry::{self, Count, Verdict};
use tamandua_ledger::{Action, Outcome, Transaction};
use tamandua_primitives::codec;
use tamandua_store::{Direction, Step, Store};

use super::{Reply, Row, Scope};
use crate::Error;
use crate::refusal::Refusal;

const JOURNAL: u8 = b'j';
const FORMAT: u8 = 1;
const MAX_ENTRY_BYTES: usize = 16 << 20;

pub(super) struct Batch {
    pub(super) transaction: Transaction,
    pub(super) scope: Scope,
    pub(super) counts: Vec<Count>,
    rows: Vec<Option<Row>>,
    /// One for each count, or none after a restart.
    pub(super) replies: Vec<Reply>,
    /// When it was last handed to an archive.
    pub(super) offered: Option<Instant>,
}

impl Batch {
    /// `None` unless the transaction ends in as many counts as there are rows.
    pub(super) fn new(transaction: Transaction, rows: Vec<Option<Row>>) -> Option<Self> {
        let Action::Telemetry(telemetry::Action::Count(name, counts)) = transaction.body().actions.last()?
        else {
            return None;
        };
        let (scope, counts) = ((name.clone(), counts.epoch), counts.counts.clone());
        (counts.len() == rows.len()).then(|| Self {
            transaction,
            scope,
            counts,
            rows,
            replies: Vec::new(),
            offered: None,
        })
    }

    pub(super) fn recover(store: &dyn Store) -> Result<Vec<Self>, Error> {
        let mut batches = Vec::new();
        let range = (Bound::Included(&[JOURNAL][..]), Bound::Excluded(&[JOURNAL + 1][..]));
        store.scan(range, Direction::Forward, &mut |_, value| {
            batches.push(match codec::decode(value, MAX_ENTRY_BYTES) {
                Ok((FORMAT, transaction, rows)) => Self::new(transaction, rows),
                _ => None,
            });
            Step::Next
        })?;
        batches.into_iter().collect::<Option<_>>().ok_or_else(|| Error::bad_row("a batch"))
    }

    fn key(&self) -> Vec<u8> {
        codec::encode(&(JOURNAL, self.transaction.id()))
    }

    /// An issuer's counts have no rows and need no journal: a client that got no answer asks again.
    fn has_rows(&self) -> bool {
        self.rows.iter().any(Option::is_some)
    }

    pub(super) fn journal(&self, writes: &mut tamandua_store::Batch) {
        if self.has_rows() {
            writes.put(self.key(), codec::encode(&(FORMAT, &self.transaction, &self.rows)));
        }
    }

    /// Each count's verdict, from the transaction's proved fate.
    pub(super) fn verdicts(&self, status: &TxStatus) -> Result<Vec<Verdict>, Refusal> {
        let TxStatus::Landed(landed) = status else {
            return Err(Refusal::Unavailable("the count did not reach a block in time"));
        };
        match &landed.receipt.outcome {
            Outcome::Failed { failure, .. } => Err(Refusal::of_failure(failure)),
            Outcome::Applied { outputs, .. } => {
                (outputs.last().and_then(|output| telemetry::verdicts(output)))
                    .filter(|verdicts| verdicts.len() == self.counts.len())
                    .ok_or_else(|| Refusal::internal("a receipt's verdicts cannot be read; upgrade Tamandua"))
            }
        }
    }

    /// Moves the rows that were counted from the journal into the store.
    pub(super) fn close(&self, verdicts: &[Verdict], writes: &mut tamandua_store::Batch) {
        let counted = self.rows.iter().zip(verdicts).filter(|(_, verdict)| **verdict == Verdict::Counted);
        for (key, value) in counted.filter_map(|(row, _)| row.clone()) {
            writes.put(key, value);
        }
        if self.has_rows() {
            writes.delete(self.key());
        }
    }
}
