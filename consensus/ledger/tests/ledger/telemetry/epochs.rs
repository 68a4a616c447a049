//! Keys, expiry and the sweep.

use super::*;

#[test]
fn validators_refuse_a_key_that_is_not_derived_from_the_master_key() {
    let mut tenancy = Tenancy::new();
    let (honest, foreign, later) = (opening(&master(1), 1), opening(&master(2), 1), opening(&master(1), 2));
    let forgeries = [
        foreign.clone(),
        Opening { master_key: honest.master_key.clone(), ..foreign.clone() },
        Opening { key: foreign.key, ..honest.clone() },
        Opening { epoch: 1, ..later },
    ];
    for forged in forgeries {
        assert_eq!(tenancy.run(ISSUER, Action::Open(name(), forged)), Err(UNDERIVED_KEY));
    }
    assert_eq!(tenancy.run(COLLECTOR, Action::Open(name(), honest.clone())), Err(NOT_AUTHORIZED));
    assert_eq!(tenancy.epoch(1), None);
    tenancy.open(1).unwrap();
    assert_eq!(tenancy.epoch(1).unwrap().key, honest.key);
}

#[test]
fn a_tenant_with_hashed_attributes_opens_its_epochs() {
    let (mut tenancy, other) = (Tenancy::new(), "other".parse::<Label>().unwrap());
    let master = MasterSecret::from_seed(Scheme::hashed(256).unwrap(), &[1; 32]);
    tenancy.run(OWNER, create(other.clone(), &master)).unwrap();
    tenancy.run(ISSUER, Action::Open(other.clone(), opening(&master, 1))).unwrap();
    assert!(tenancy.chain.get(&epoch_key(&other, 1)).is_some());
}

#[test]
fn an_epoch_counts_from_its_opening_until_the_next_one_ends() {
    let mut tenancy = Tenancy::new();
    assert_eq!(tenancy.count(ISSUER, 1, Tally::Issued, &[(1, 1, 1)]), Err(UNOPENED_EPOCH));
    assert_eq!((tenancy.open(0), tenancy.open(2)), (Err(EXPIRED_EPOCH), Err(FUTURE_EPOCH)));
    tenancy.open(1).unwrap();
    tenancy.issue(&[(1, 1, 2)]);
    tenancy.open(1).unwrap();
    assert_eq!(tenancy.epoch(1).unwrap().issued, 2, "opening again resets nothing");

    tenancy.time_ms += 2 * EPOCH_MS - 1;
    assert_eq!(tenancy.count(COLLECTOR, 1, Tally::Used, &[(1, 1, 1)]), Ok(vec![Verdict::Counted]));
    assert_eq!(
        tenancy.run(STRANGER, Action::Sweep(name(), Sweep { epoch: 1, counters: vec![] })),
        Err(LIVE_EPOCH)
    );
    tenancy.time_ms += 1;
    assert_eq!(tenancy.count(COLLECTOR, 1, Tally::Used, &[(2, 1, 1)]), Err(EXPIRED_EPOCH));
}

#[test]
fn sweeps_bring_the_dictionary_back_to_its_size_however_short_the_tail() {
    let mut tenancy = Tenancy::new();
    let size = |tenancy: &Tenancy| tenancy.chain.ledger.summary().dictionary.size;
    let before = size(&tenancy);
    tenancy.open(1).unwrap();
    let counts: Vec<_> = (0..20).map(|tag| (tag, 1, 1)).collect();
    tenancy.issue(&counts);
    tenancy.count(COLLECTOR, 1, Tally::Used, &counts).unwrap();
    assert_eq!(size(&tenancy), before + 41);

    tenancy.time_ms += 2 * EPOCH_MS;
    let sweep = |tenancy: &mut Tenancy, counters| {
        tenancy.run(STRANGER, Action::Sweep(name(), Sweep { epoch: 1, counters })).unwrap();
    };
    sweep(&mut tenancy, vec![(Tally::Used, [0; 16]), (Tally::Used, [0; 16]), (Tally::Used, [99; 16])]);
    assert_eq!(tenancy.epoch(1).unwrap().counters, 39, "only what was there is taken off");
    let all: Vec<_> =
        (0..20).flat_map(|tag| [(Tally::Issued, [tag; 16]), (Tally::Used, [tag; 16])]).collect();
    let rounds = (1..40).find(|_| {
        sweep(&mut tenancy, all.clone());
        tenancy.epoch(1).is_none()
    });
    assert!(rounds.unwrap() > 1, "the tail holds fewer slots than were swept");
    assert_eq!(size(&tenancy), before);
    assert_eq!(tenancy.open(1), Err(EXPIRED_EPOCH));
}
