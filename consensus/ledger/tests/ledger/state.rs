//! Genesis, snapshots and rules.

use std::sync::Arc;

use tamandua_ledger::*;

use crate::fixture::*;

#[test]
fn genesis_survives_its_file_which_lists_only_the_tail() {
    let genesis = Fixture::new().genesis;
    let json = genesis.to_json();
    let read = Genesis::from_json(&json).unwrap();
    assert_eq!(
        (read.chain(), read.app_hash(), read.accounts()),
        (genesis.chain(), genesis.app_hash(), FUNDED.into())
    );
    let listed: Vec<u8> =
        (0..FUNDED).filter(|&number| json.contains(&key(number).public_key().to_string())).collect();
    assert_eq!(listed, funded()[39..]);
}

#[test]
fn unusable_genesis_names_the_cause() {
    let json = Fixture::new().genesis.to_json();
    let edits = [
        ("\"format\": 1", "\"format\": 3", "upgrade"),
        ("\"bucket_size\": 4", "\"bucket_size\": 5", "power of two"),
        ("\"tau\": 6", "\"tau\": 1", "tau must be"),
        ("\"power\": 1", "\"power\": 0", "power"),
        ("\"supply\"", "\"suply\"", "suply"),
        ("\"test\"", "\"a b\"", "chain id"),
    ];
    for (from, to, cause) in edits {
        let error = Genesis::from_json(&json.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn genesis_refuses_repeated_empty_and_overflowing_accounts() {
    let [low, high] = [0, 1].map(|place| address(funded()[place]));
    let error = |accounts: [(Address, Amount); 2]| Genesis::new(spec("test"), accounts).err();
    assert_eq!(error([(low, START), (low, START)]), Some(GenesisError::RepeatedAccount(low)));
    assert_eq!(error([(low, START), (high, Amount::ZERO)]), Some(GenesisError::EmptyAccount(high)));
    assert_eq!(error([(low, START), (high, Amount::MAX)]), Some(GenesisError::Supply));
}

#[test]
fn snapshot_with_any_part_altered_is_refused() {
    let mut fixture = Fixture::new();
    (0..TAU).for_each(|_| drop(fixture.run(1, vec![transfer(99, 5)])));
    let alterations: [fn(&mut Snapshot); 9] = [
        |snapshot| snapshot.rules.validators[0].power += 1,
        |snapshot| snapshot.commitments.swap(0, 1),
        |snapshot| Arc::make_mut(&mut snapshot.tail[0]).value = 1.into(),
        |snapshot| snapshot.window[0].receipts.clear(),
        |snapshot| snapshot.window[1].receipts[0].fee = Amount(1),
        |snapshot| snapshot.window[1].summary.time_ms += 1,
        |snapshot| snapshot.window[1].history = snapshot.window[0].history.clone(),
        |snapshot| {
            Arc::make_mut(&mut snapshot.window[0].changes).old_commitments[0].1 = snapshot.commitments[0]
        },
        |snapshot| drop(snapshot.window.remove(0)),
    ];
    assert!(fixture.restore(fixture.snapshot()).is_ok());
    for (number, alter) in alterations.into_iter().enumerate() {
        let mut snapshot = fixture.snapshot();
        alter(&mut snapshot);
        assert!(fixture.restore(snapshot).is_err(), "alteration {number}");
    }
    let other = Fixture::named("other").genesis.chain().clone();
    let error = Ledger::restore(other, fixture.snapshot(), fixture.ledger.app_hash()).err();
    assert_eq!(error, Some(SnapshotError::WrongChain(fixture.genesis.chain().hash)));
}

#[test]
fn validator_updates_are_one_net_difference() {
    let rules = |set: &[(u8, u64)]| {
        Rules::new(set.iter().map(|&(n, power)| validator(n, power)).collect(), FeePrice(1))
    };
    let (before, after) =
        (rules(&[(1, 5), (2, 5), (3, 5)]).unwrap(), rules(&[(1, 5), (2, 7), (4, 1)]).unwrap());
    let mut expected = [(2, 7), (3, 0), (4, 1)].map(|(number, power)| (key(number).public_key(), power));
    expected.sort();
    assert_eq!(after.updates_since(&before), expected);
    assert_eq!(after.updates_since(&after), []);
    assert_eq!(rules(&[]), Err(InvalidRules::Count));
    assert_eq!(rules(&[(1, 1), (1, 2)]), Err(InvalidRules::Repeated(key(1).public_key())));
    assert_eq!(rules(&[(1, limits::MAX_TOTAL_POWER), (2, 1)]), Err(InvalidRules::Power));
}
