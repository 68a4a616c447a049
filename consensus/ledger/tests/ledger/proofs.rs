//! Receipts, and their absence.

use tamandua_ledger::*;
use tamandua_primitives::Hash;

use crate::fixture::*;

#[test]
fn each_id_has_a_proof_of_its_receipt_or_of_its_absence_and_never_both() {
    let mut fixture = Fixture::new();
    let nothing = ReceiptTree::new(vec![]).prove_absence(TxId(Hash::default())).unwrap();
    for count in 0..7 {
        let transactions: Vec<_> = (0..count).map(|n| fixture.transaction(n, vec![transfer(9, 1)])).collect();
        let (_, receipts) =
            fixture.block(&transactions.chunks(7).map(|all| fixture.bundle(all)).collect::<Vec<_>>());
        let (tree, summary) = (ReceiptTree::new(receipts.clone()), fixture.ledger.summary());

        let strangers = (0..=255).step_by(15).map(|byte| TxId(Hash([byte; 32])));
        let absences: Vec<_> = strangers.map(|id| (id, tree.prove_absence(id).unwrap())).collect();
        assert!(absences.iter().all(|(id, proof)| proof.verify(summary, *id) && tree.prove(*id).is_none()));

        for (place, receipt) in receipts.iter().enumerate() {
            assert_eq!(tree.prove(receipt.id).unwrap().verify(summary).as_ref(), Some(receipt));
            assert_eq!(tree.prove(receipt.id).unwrap().verify(fixture.genesis.summary()), None);
            assert!(tree.prove_absence(receipt.id).is_none());

            let others = ReceiptTree::new([&receipts[..place], &receipts[place + 1..]].concat());
            let lies = [others.prove_absence(receipt.id).unwrap(), nothing.clone()];
            assert!(
                !absences
                    .iter()
                    .map(|(_, proof)| proof)
                    .chain(&lies)
                    .any(|proof| proof.verify(summary, receipt.id))
            );
        }
    }
}
