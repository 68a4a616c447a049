//! What each module sends, and what must hold of it afterwards. A new module is one file here, and one line in
//! [`all`].

mod bank;
mod directory;
mod escrow;
mod kv;
mod log;
mod telemetry;
mod validators;

use anyhow::Result;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tamandua_client::{Client, Head, Landed};
use tamandua_ledger::modules::Label;
use tamandua_ledger::{Action, Address, Chain, Height, Outcome, Transaction};
use tamandua_primitives::SigningKey;
use tamandua_testnet::account_key;

use crate::traffic::PAYERS;

/// So few that each comes back to what it has made.
const REGULARS: u64 = 16;

pub(crate) trait Workload: Send {
    /// How often it is drawn, beside the others.
    fn share(&self) -> u32 {
        30
    }

    /// Who signs its next transaction. By default that is one of many, with plenty to spend.
    fn signer(&self, rng: &mut ChaCha8Rng) -> SigningKey {
        account_key(rng.random_range(PAYERS))
    }

    /// The actions of one transaction of `signer`.
    fn actions(&self, rng: &mut ChaCha8Rng, chain: &Chain, signer: &Address) -> Vec<Action>;

    /// Checks one archive's state at `head`. `landed` is every transaction on the chain, of any module.
    fn audit(&self, client: &mut Client, head: &Head, landed: &[(Transaction, Landed)]) -> Result<()>;
}

pub(crate) fn all() -> Vec<Box<dyn Workload>> {
    vec![
        Box::new(bank::Bank),
        Box::new(kv::Kv),
        Box::new(log::Log),
        Box::new(directory::Directory),
        Box::new(escrow::Escrow),
        Box::new(telemetry::Telemetry),
        Box::new(validators::Validators),
    ]
}

fn regular(rng: &mut ChaCha8Rng) -> SigningKey {
    account_key(PAYERS.start + rng.random_range(..REGULARS))
}

/// The name of what `owner` makes.
fn name(owner: &Address) -> Label {
    owner.to_string()[..Label::MAX_LEN].parse().expect("an address is in lower case")
}

/// An action of a transaction that did not fail.
struct Applied<'a> {
    action: &'a Action,
    output: &'a [u8],
    signer: Address,
    height: Height,
}

fn applied(landed: &[(Transaction, Landed)]) -> Vec<Applied<'_>> {
    let mut all = Vec::new();
    for (transaction, landed) in landed {
        let (Outcome::Applied { outputs, .. }, body) = (&landed.receipt.outcome, transaction.body()) else {
            continue;
        };
        let (signer, height) = (body.signer, landed.height);
        all.extend(body.actions.iter().zip(outputs).map(|(action, output)| Applied {
            action,
            output,
            signer,
            height,
        }));
    }
    all
}
