//! Every module's actions, signed and bundled here, so that whatever decodes is executed.

use tamandua_ledger::{Action, Outcome, Protocol, Transaction};
use tamandua_primitives::codec;

use crate::world::{SIGNERS, World, actions};
use crate::{Case, canonical, case, shown};

pub fn cases() -> Vec<Case> {
    let world = World::new();
    let seeds = actions::next(world.chain()).into_iter().map(|actions| codec::encode(&(0u8, actions)));
    vec![case(seeds, |input| {
        let (signer, actions): (u8, Vec<Action>) = canonical(input)?;
        let transaction = world.sign(signer % SIGNERS, actions)?;
        assert_eq!(canonical::<Transaction>(&codec::encode(&transaction)).as_ref(), Some(&transaction));
        shown(Protocol::latest().admits(&transaction))?;
        let record = world.try_out(world.bundle(vec![transaction.clone()]));
        let [receipt] = &record.receipts[..] else {
            panic!("a paid transaction with a true witness was skipped")
        };
        assert_eq!((receipt.id, receipt.fee), (transaction.id(), transaction.body().fee));
        if let Outcome::Failed { .. } = receipt.outcome {
            assert_eq!(record.changes.writes.len(), 1, "a failed transaction did more than pay its fee");
            return None;
        }
        Some(())
    })]
}
