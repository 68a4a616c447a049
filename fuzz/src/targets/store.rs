//! An archive's store with one row damaged, as `archive verify` and a start read it.

use std::sync::Arc;

use tamandua_archive::{Archive, backup::verify_store};

use crate::world::{World, rows, store_of};
use crate::{Case, case, leak, shown};

pub fn cases() -> Vec<Case> {
    let world = World::new();
    let sound = leak(rows(&world.node.store));
    let truth = leak(verify_store(Arc::new(store_of(sound)), &world.genesis).unwrap());
    let keys = Vec::from_iter(sound.keys());
    // A key's first byte is its table.
    let tables = keys.chunk_by(|a, b| a[0] == b[0]);
    let damage = |key: &'static Vec<u8>| {
        case([&sound[key][..]], move |input| {
            let mut rows = sound.clone();
            rows.insert(key.clone(), input.into());
            let store = Arc::new(store_of(&rows));
            shown(Archive::joining(
                store.clone(),
                &world.genesis,
                tamandua_archive::Options::in_memory(0),
                Vec::new(),
            ))?;
            let contents = shown(verify_store(store, &world.genesis))?;
            assert_eq!((contents.height, contents.app_hash), (truth.height, truth.app_hash));
            Some(())
        })
    };
    tables.flat_map(|table| table.iter().copied().step_by(table.len().div_ceil(4))).map(damage).collect()
}
