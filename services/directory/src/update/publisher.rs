//! The one thread that takes written epochs to the chain, each once the one before has landed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tamandua_client::modules::directory::DirectoryError;
use tamandua_client::{Head, Landed, TxStatus, Wallet};
use tamandua_ledger::modules::directory::{Action, Epoch, Record, record_key};
use tamandua_ledger::{Address, Failure, Outcome, Transaction};
use tamandua_primitives::SigningKey;

use crate::shared::Shared;
use crate::{Config, ServiceError};

/// How old the record and the balance may get while nothing is published.
const MAX_AGE: Duration = Duration::from_secs(15);
const POLLS_PER_BLOCK: u32 = 10;
/// A transaction that has not landed in this many blocks is offered again.
const PATIENCE_BLOCKS: u32 = 5;

pub(crate) struct Publisher {
    shared: Arc<Shared>,
    wallet: Wallet,
    key: SigningKey,
    waits_for_replica: bool,
    has_mirror: bool,
    block_time: Duration,
    record: Option<(Record, Instant)>,
    /// It is kept across errors, so that an outage costs no second fee.
    sent: Option<Transaction>,
    /// The epoch whose transaction failed last, and why.
    refused: Option<(u64, Failure)>,
}

impl Publisher {
    pub(crate) fn new(shared: Arc<Shared>, mut wallet: Wallet, key: SigningKey, config: &Config) -> Self {
        let (waits_for_replica, has_mirror) = (config.wait_for_replica, config.mirror.is_some());
        let block_time = wallet.client().chain().params.block_time();
        Self {
            shared,
            wallet,
            key,
            waits_for_replica,
            has_mirror,
            block_time,
            record: None,
            sent: None,
            refused: None,
        }
    }

    pub(crate) fn run(mut self) -> Result<(), ServiceError> {
        self.shared.clone().persist(self.block_time, || self.step())
    }

    fn step(&mut self) -> Result<(), ServiceError> {
        if let Some(transaction) = self.sent.clone() {
            return self.land(&transaction);
        }
        let head = self.wallet.head()?;
        let (record, read) = match self.record.take().filter(|(_, read)| read.elapsed() < MAX_AGE) {
            Some(known) => known,
            None => (self.read(&head)?, Instant::now()),
        };
        let is_over = head.summary().time_ms >= record.period_end_ms();
        self.shared.set_periods_over(record.state.period + u64::from(is_over));

        let number = record.state.epoch + 1;
        let next = || {
            let may_go = (!self.waits_for_replica || self.shared.is_copied(number))
                && (!self.has_mirror || *self.shared.mirrored.lock() >= Some(number));
            self.shared.epochs.next().filter(|next| may_go && next.epoch.number == number)
        };
        match next() {
            Some(next) => self.sign(next.epoch.clone())?,
            None => {
                self.shared.wait(self.block_time, || next().is_some());
                self.record = Some((record, read));
            }
        }
        Ok(())
    }

    /// Reads the record and the balance, and serves the epoch that the chain is at.
    fn read(&mut self, head: &Head) -> Result<Record, ServiceError> {
        let (epochs, client) = (&self.shared.epochs, self.wallet.client());
        let record = client.record::<Record>(head, &record_key(&epochs.name))?;
        let record = record.ok_or_else(|| DirectoryError::NoSuchDirectory(epochs.name.clone()))?;
        if record.operator != Address(self.key.public_key()) {
            return Err(ServiceError::NotTheOperator(record.operator));
        }
        if !epochs.confirm(&record.state)? {
            return Err(ServiceError::Behind {
                written: epochs.tip().state.epoch,
                chain: record.state.epoch,
            });
        }
        self.shared.wake();
        // A failure is harmless if the same epoch, sent before a crash, came first. Any other would only repeat.
        if let Some((epoch, failure)) = self.refused.take().filter(|(epoch, _)| *epoch > record.state.epoch) {
            return Err(ServiceError::Refused { epoch, failure });
        }
        self.shared
            .metrics
            .set_balance(client.get_balance(head, head.height(), &record.operator)?.unwrap_or_default());
        Ok(record)
    }

    fn sign(&mut self, epoch: Epoch) -> Result<(), ServiceError> {
        let action = Action::Publish(self.shared.epochs.name.clone(), epoch.into());
        self.sent = Some(self.wallet.sign(&self.key, vec![action.into()])?);
        Ok(())
    }

    /// Offers `transaction`, and follows it for a few blocks.
    fn land(&mut self, transaction: &Transaction) -> Result<(), ServiceError> {
        // An archive that refuses it has still seen it, so only a receipt or its expiry settles it.
        let offer = self.wallet.client().submit(std::slice::from_ref(transaction));
        let mut height = None;
        for _ in 0..PATIENCE_BLOCKS * POLLS_PER_BLOCK {
            if !self.shared.wait(self.block_time / POLLS_PER_BLOCK, || false) {
                break;
            }
            let head = self.wallet.head()?;
            if height.replace(head.height()) == Some(head.height()) {
                continue;
            }
            match self.wallet.client().status(&head, transaction)? {
                TxStatus::Pending => continue,
                TxStatus::Expired => {}
                TxStatus::Landed(Landed { receipt, .. }) => {
                    self.shared.metrics.count_fee(receipt.fee);
                    if let Outcome::Failed { failure, .. } = receipt.outcome {
                        self.refused = Some((self.shared.epochs.served().state.epoch + 1, failure));
                    }
                }
            }
            self.sent = None;
            return Ok(());
        }
        Ok(offer.map(drop)?)
    }
}
