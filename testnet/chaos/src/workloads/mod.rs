//! What each module sends, and what must hold of it afterwards. A new module is one file here, and one line in
//! [`all`].

mod bank;
mod kv;
mod log;

use anyhow::Result;
use rand_chacha::ChaCha8Rng;
use tamandua_client::{Client, Head, Landed};
use tamandua_ledger::{Action, Address, Transaction};

pub(crate) trait Workload: Send {
    /// The actions of one transaction of `signer`, who is one of many with plenty to spend.
    fn actions(&self, rng: &mut ChaCha8Rng, signer: &Address) -> Vec<Action>;

    /// Checks one archive's state at `head`. `landed` is every transaction on the chain, of any module.
    fn audit(&self, client: &mut Client, head: &Head, landed: &[(Transaction, Landed)]) -> Result<()>;
}

pub(crate) fn all() -> Vec<Box<dyn Workload>> {
    vec![Box::new(bank::Bank), Box::new(kv::Kv), Box::new(log::Log)]
}
