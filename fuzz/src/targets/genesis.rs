//! `genesis.json` and `accounts.bin`, up to a chain that has started from them.

use std::{fs, sync::Arc};

use tamandua_archive::{Archive, accounts};
use tamandua_ledger::{Genesis, Ledger};
use tamandua_store::MemoryStore;

use crate::{Case, case, json, leak, scratch, shown, world};

pub fn cases() -> Vec<Case> {
    let (genesis, path) = (leak(world::genesis()), leak(scratch().join("accounts.bin")));
    accounts::write(path, world::accounts().into_iter().map(Ok::<_, tamandua_archive::ArchiveError>))
        .unwrap();
    let truth = leak(fs::read(path).unwrap());
    let text = genesis.clone().with_peers(vec!["00@localhost:1".into()]).unwrap().to_json();
    vec![
        case([json(&text.parse::<serde_json::Value>().unwrap())], |input| {
            let genesis = shown(Genesis::from_json(str::from_utf8(input).ok()?))?;
            let again = Genesis::from_json(&genesis.to_json()).unwrap();
            assert_eq!((again.chain(), again.accounts()), (genesis.chain(), genesis.accounts()));
            let mut ledger = shown(Ledger::genesis(&genesis))?;
            assert_eq!(ledger.app_hash(), genesis.app_hash());
            ledger.execute(genesis.summary().time_ms, []);
            Some(())
        }),
        case([&truth[..]], move |input| {
            fs::write(path, input).unwrap();
            shown(Archive::open(
                Arc::new(MemoryStore::new()),
                genesis,
                tamandua_archive::Options::in_memory(0),
                || accounts::read(path),
            ))?;
            assert_eq!(input, *truth, "false accounts were loaded");
            Some(())
        }),
    ]
}
