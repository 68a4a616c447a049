//! Sending through a validator, as a bundle of one.

use tamandua_dictionary::Witness;
use tamandua_ledger::{Bundle, Item, Transaction};

use super::{Client, ClientError, Fault};
use crate::{Host, ValidatorLink};
use tamandua_protocol::{Broadcast, Refusal};

impl<H: Host> Client<H> {
    /// Offers a transaction to one validator's mempool, or the next. Each call starts with another validator,
    /// so that one that swallows it costs one offer.
    pub(crate) async fn relay(
        &mut self,
        transaction: &Transaction,
        witness: Witness,
    ) -> Result<(), ClientError> {
        let item = Item::Bundle(Bundle { transactions: vec![transaction.clone()], witness }).encode();
        let result = self
            .validators
            .first(async |validator| match validator.link.broadcast(&item).await.map_err(Fault::Silent)? {
                Broadcast::Accepted | Broadcast::AlreadyKnown => Ok(()),
                Broadcast::MempoolFull => Err(Fault::Refused(Refusal::Busy)),
                Broadcast::Refused { log, .. } => Err(Fault::Refused(Refusal::Transaction(log))),
            })
            .await;
        self.validators.rotate();
        result
    }
}
