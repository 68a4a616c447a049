//! The test vectors of `docs/reference/encodings.md`, which were worked out from that page alone.

use tamandua_dictionary::Key;
use tamandua_ledger::modules::{asset, bank, carrier, vault};
use tamandua_ledger::*;
use tamandua_primitives::{Hash, codec};

use crate::fixture::*;

#[test]
fn published_vectors_are_what_the_ledger_computes() {
    let mut chain = Fixture::new().genesis.chain().clone();
    chain.hash = Hash([2; 32]);
    let (own, salt, first, last, fee) = (address(1), [3; 16], Height(10), Height(20), Amount(2000));
    let (amount, memo) = (Amount(1_500_000), Memo { tag: Some(7), reference: "é".parse().unwrap() });
    let actions = vec![bank::Action::TransferWithMemo { to: own, amount: Some(amount), memo }.into()];
    let transaction =
        Body { signer: own, first, last, fee, salt, actions: actions.clone() }.sign(&chain, &key(1)).unwrap();
    let vault = vault::address(&own, &salt, &vault::Terms::new(vec![own], 1).unwrap());
    let proposal = vault::Proposal { vault, sequence: 0, expires_ms: 5, actions: actions.clone() };
    let sponsored = carrier::Sponsored { holder: own, first, last, salt, actions };
    let events =
        [(bank::account_key(&own), codec::encode(&amount)), (Key::new(&[1]).unwrap(), codec::encode(&memo))];
    let outcome = Outcome::Applied {
        outputs: vec![vec![]],
        events: events.map(|(subject, data)| Event { subject, data }).into(),
    };
    let receipt = Receipt { id: transaction.id(), signer: own, fee, outcome };
    assert_eq!(receipt.movements()[0].memo, memo);

    let computed = [
        own.to_string(),
        Payee { address: own, tag: memo.tag }.to_string(),
        transaction.id().to_string(),
        hex::encode(codec::encode(&transaction)),
        vault.to_string(),
        asset::AssetId::new(&own, &salt, &asset::Terms::new("EUR", 2, true).unwrap()).to_string(),
        proposal.id().to_string(),
        hex::encode(proposal.approve(&chain, &key(1)).signature.0),
        sponsored.id().to_string(),
        hex::encode(codec::encode(&sponsored.sign(&chain, &key(1)).unwrap())),
        ReceiptTree::new(vec![receipt]).root().to_string(),
    ];
    let page = include_str!("../../../../docs/reference/encodings.md")
        .rsplit("```text\n")
        .next()
        .unwrap()
        .replace("\n  ", "");
    let published = page.lines().filter_map(|line| Some(line.split_once(':')?.1.replace(' ', "")));
    assert_eq!(Vec::from_iter(published), computed);
}
