//! `genesis.json`, `accounts.bin` and a predecessor's state, up to a chain that has started from them.

use std::{fs, sync::Arc};

use tamandua_archive::export::{Preamble, export_store};
use tamandua_archive::{Archive, Options, accounts, backup};
use tamandua_ledger::{Genesis, GenesisSpec, Ledger};
use tamandua_store::MemoryStore;

use crate::{Case, case, json, leak, scratch, shown, world};

pub fn cases() -> Vec<Case> {
    let (genesis, path) = (leak(world::genesis()), leak(scratch().join("accounts.bin")));
    accounts::write(path, world::accounts().into_iter().map(Ok::<_, tamandua_archive::ArchiveError>))
        .unwrap();
    let truth = leak(fs::read(path).unwrap());
    let text = genesis.clone().with_peers(vec!["00@localhost:1".into()]).unwrap().to_json();
    let (world, exported) = (world::World::new(), leak(scratch().join("state.bin")));
    let preamble = export_store(Arc::new(world.node.store.clone()), &world.genesis, None, exported).unwrap();
    let next = leak(successor(preamble).unwrap());
    vec![
        case([fs::read(exported).unwrap()], move |input| {
            fs::write(exported, input).unwrap();
            shown(Preamble::read(exported)).and_then(successor);
            let store = Arc::new(MemoryStore::new());
            shown(Archive::from_file(store.clone(), next, Options::in_memory(0), exported))?;
            backup::verify_store(store, next).expect("a false state was loaded");
            Some(())
        }),
        case([text, next.to_json()].map(|text| json(&text.parse::<serde_json::Value>().unwrap())), |input| {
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
            shown(Archive::open(Arc::new(MemoryStore::new()), genesis, Options::in_memory(0), || {
                accounts::read(path)
            }))?;
            assert_eq!(input, *truth, "false accounts were loaded");
            Some(())
        }),
    ]
}

fn successor(Preamble { chain, predecessor, commitments, tail }: Preamble) -> Option<Genesis> {
    let rules = world::genesis().snapshot().rules.clone();
    let spec =
        GenesisSpec { chain_id: "next".into(), time_ms: world::time_ms(100), params: chain.params, rules };
    let genesis = shown(Genesis::successor(spec, predecessor, commitments, tail))?;
    shown(Ledger::genesis(&genesis)).map(|_| genesis)
}
