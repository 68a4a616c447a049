use tamandua_ledger::limits::MAX_ITEM_BYTES;
use tamandua_primitives::Hash;
use tamandua_replica::engine::{Engine, EngineError, Sequencer, SequencerError};

use crate::toy::{CHAIN, GENESIS_MS, Toy, key, sequencer};

fn simple() -> Sequencer {
    sequencer(&[1], &[Toy::default()])
}

#[test]
fn the_app_hash_after_a_block_is_in_the_next_header() {
    let chain = simple();
    assert_eq!(chain.light_block(None), Err(EngineError::NoSuchHeight { earliest: 0, latest: 0 }));
    for item in ["b", "a", "b"] {
        chain.submit(item.into()).unwrap();
    }
    let [first, second] = [(); 2].map(|()| chain.produce_block(GENESIS_MS).unwrap());
    assert_eq!((first.items, second.items.len()), (vec![b"b".to_vec(), b"a".to_vec()], 0));
    assert_eq!((first.time_ms, second.time_ms), (GENESIS_MS, GENESIS_MS + 1));
    assert_eq!(chain.light_block(Some(1)).unwrap().app_hash(), Hash::default());
    assert_eq!(chain.light_block(None).unwrap().app_hash(), first.app_hash);
    for height in [0, 3] {
        assert_eq!(
            chain.light_block(Some(height)),
            Err(EngineError::NoSuchHeight { earliest: 1, latest: 2 })
        );
    }
}

#[test]
fn the_mempool_refuses_fills_and_evicts() {
    let apps = [Toy::default(), Toy::default()];
    let chain = sequencer(&[1], &apps);
    chain.limit_mempool(2, 100);
    assert_eq!(chain.submit("bad".into()), Err(EngineError::Refused { code: 9, log: "checked".into() }));
    assert!(matches!(chain.submit(vec![0; MAX_ITEM_BYTES + 1]), Err(EngineError::Refused { .. })));
    assert_eq!(chain.submit(vec![0; 101]), Err(EngineError::Busy));
    assert_eq!(
        ["a", "b", "c"].map(|item| chain.submit(item.into())),
        [Ok(()), Ok(()), Err(EngineError::Busy)]
    );
    apps[1].0.lock().evict = "a".into();
    chain.force_block(GENESIS_MS, vec![]).unwrap();
    assert_eq!(chain.produce_block(GENESIS_MS).unwrap().items, [b"b"]);
    assert_eq!(chain.submit(vec![0; 100]), Ok(()));
}

#[test]
fn what_does_not_fit_in_a_block_waits_for_the_next() {
    let chain = simple();
    (0..4).for_each(|fill| chain.submit(vec![fill; MAX_ITEM_BYTES]).unwrap());
    assert_eq!([(); 2].map(|()| chain.produce_block(GENESIS_MS).unwrap().items.len()), [3, 1]);
}

#[test]
fn a_rejected_proposal_makes_no_block_unless_it_is_forced() {
    let chain = simple();
    chain.submit("poison".into()).unwrap();
    assert_eq!(chain.produce_block(GENESIS_MS).unwrap_err(), SequencerError::Rejected { app: 0, height: 1 });
    assert_eq!(chain.force_block(GENESIS_MS, vec!["poison".into()]).unwrap().height, 1);
    assert_eq!(chain.pending(), 0);
}

#[test]
fn applications_that_disagree_commit_nothing() {
    let faults: [fn(&Toy); 2] =
        [|app| app.0.lock().result_code = 1, |app| app.0.lock().committed.1 = Hash([1; 32])];
    for fault in faults {
        let apps = [Toy::default(), Toy::default()];
        let chain = sequencer(&[1], &apps);
        fault(&apps[1]);
        let outcome = chain.force_block(GENESIS_MS, vec!["a".into()]);
        assert!(matches!(outcome, Err(SequencerError::Diverged { app: 1, .. })));
        assert_eq!((chain.height(), apps[0].0.lock().committed.0), (0, 0));
    }
}

#[test]
fn a_validator_update_applies_two_blocks_later() {
    let chain = simple();
    chain.force_block(GENESIS_MS, vec![vec![b'v', 2, 10]]).unwrap();
    chain.produce_block(GENESIS_MS).unwrap();
    assert_eq!(chain.produce_block(GENESIS_MS).unwrap_err(), SequencerError::NoQuorum { height: 3 });
    chain.add_key(key(2));
    chain.produce_block(GENESIS_MS).unwrap();
    let sizes = [1, 2, 3].map(|height| chain.light_block(Some(height)).unwrap().validators().members().len());
    assert_eq!(sizes, [1, 1, 2]);
}

#[test]
fn updates_that_would_halt_cometbft_are_errors() {
    for items in [vec![[b'v', 2, 1], [b'v', 2, 2]], vec![[b'v', 2, 0]], vec![[b'v', 1, 0]]] {
        let outcome = simple().force_block(GENESIS_MS, items.into_iter().map(Vec::from).collect());
        assert!(matches!(outcome, Err(SequencerError::BrokenRule(_))));
    }
}

#[test]
fn a_new_sequencer_resumes_where_its_applications_are() {
    let app = [Toy::default()];
    let last = sequencer(&[1], &app).force_block(GENESIS_MS, vec!["a".into()]).unwrap();
    let behind = Sequencer::new(CHAIN, GENESIS_MS, vec![(key(1), 1)], [app[0].clone(), Toy::default()]);
    assert!(matches!(behind, Err(SequencerError::Diverged { app: 1, .. })));
    let chain = sequencer(&[1], &app);
    chain.produce_block(GENESIS_MS + 1).unwrap();
    assert_eq!(chain.light_block(Some(2)).unwrap().app_hash(), last.app_hash);
}
