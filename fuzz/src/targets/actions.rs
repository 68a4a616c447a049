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
        Transaction::are_signed(world.chain(), [&transaction]).then_some(())?;
        let record = world.try_out(world.bundle(vec![transaction.clone()]));
        let (own, carried): (Vec<_>, Vec<_>) =
            record.receipts.iter().partition(|one| one.id == transaction.id());
        let [receipt] = own[..] else { panic!("a paid transaction with a true witness was skipped") };
        assert_eq!(receipt.fee, transaction.body().fee);
        let carrier = transaction.body().carrier().map(|carrier| (carrier.id(), carrier.actor()));
        assert!(
            carried.iter().all(|one| Some((one.id, one.signer)) == carrier),
            "a receipt came from nowhere"
        );
        if let (Outcome::Failed { .. }, []) = (&receipt.outcome, &carried[..]) {
            assert_eq!(record.changes.writes.len(), 1, "a failed transaction did more than pay its fee");
            return None;
        }
        Some(())
    })]
}
