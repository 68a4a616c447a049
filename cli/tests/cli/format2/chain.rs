//! The blocks, and the nodes' stores, snapshot and answers.

use std::collections::BTreeSet;

use tamandua_ledger::modules::escrow;
use tamandua_ledger::{Action, Item};

use crate::frozen::Frozen;
use crate::frozen::replay::{assert_replays, variant};

fn kind(action: &Action) -> String {
    let kind = match action {
        Action::Bank(action) => variant(action),
        Action::Validators(action) => variant(action),
        Action::Log(action) => variant(&action.step),
        Action::Directory(action) => variant(action),
        Action::Escrow(escrow::Action::Deposit { sealed, .. }) => {
            format!("{:?}", sealed.claim.statement.kind())
        }
        Action::Vault(action) => variant(action),
        Action::Asset(action) => variant(action),
        Action::Carrier(action) => variant(action),
        _ => String::new(),
    };
    format!("{}:{kind}", variant(action))
}

#[test]
fn chain_goes_on_from_format_1_with_every_new_action() {
    let (earlier, frozen) = (Frozen::thaw(1).text("chain/blocks.txt"), Frozen::thaw(2));
    assert!(frozen.text("chain/blocks.txt").starts_with(&earlier));
    let mut found = BTreeSet::new();
    for bytes in frozen.blocks().into_iter().skip(earlier.lines().count()).flat_map(|block| block.items) {
        let (item, _) = Item::decode(&bytes).unwrap();
        assert_eq!(item.encode(), bytes);
        found
            .extend(item.transactions().iter().flat_map(|transaction| &transaction.body().actions).map(kind));
    }
    let new = "Bank:TransferWithMemo Validators:Sweep Log:Amend Directory:HandOver Directory:SetRecovery
        Escrow:X25519 Escrow:P384 Escrow:Aes256 Vault:Create Carrier:Proposal Carrier:Sponsored
        Asset:Create Asset:Mint Asset:Burn Asset:Handover Asset:Freeze";
    // The carriers hold the other two: the vault's `Replace`, and the asset's `Transfer`.
    assert_eq!(Vec::from_iter(new.split_whitespace().filter(|kind| !found.contains(*kind))), [""; 0]);
}

#[test]
fn replay_gives_every_app_hash_and_ends_where_the_stores_and_the_snapshot_are() {
    assert_replays(&Frozen::thaw(2), 2);
}
