//! Quotas, reuse and retries.

use tamandua_ledger::modules::telemetry::Verdict::{Counted, OverLimit, OverTotal, Repeated};

use super::*;

#[test]
fn a_client_gets_its_quota_and_a_retried_fetch_counts_once() {
    let mut tenancy = Tenancy::opened();
    assert_eq!(
        tenancy.issue(&[(1, 1, 3), (1, 2, 3), (1, 3, 2), (2, 1, 6)]),
        [Counted, OverLimit, Counted, OverLimit]
    );
    assert_eq!(tenancy.issue(&[(1, 1, 3), (1, 4, 1), (2, 2, 5)]), [Repeated, OverLimit, Counted]);
    let epoch = tenancy.epoch(1).unwrap();
    assert_eq!((epoch.issued, epoch.counters), (10, 2));
}

#[test]
fn a_token_has_one_limit_across_collectors_and_each_use_is_first_for_only_one() {
    let mut tenancy = Tenancy::opened();
    tenancy.issue(&[(1, 1, 5)]);
    let mut used = |site, counts: &[_]| tenancy.count(site, 1, Tally::Used, counts).unwrap();
    assert_eq!(used(COLLECTOR, &[(1, 1, 1), (1, 1, 1)]), [Counted, Repeated]);
    assert_eq!(used(OTHER_COLLECTOR, &[(1, 1, 1), (1, 2, 1), (1, 3, 1)]), [Repeated, Counted, OverLimit]);
    assert_eq!(used(COLLECTOR, &[(1, 2, 1), (1, 3, 1)]), [Repeated, OverLimit]);
    assert_eq!(tenancy.epoch(1).unwrap().used, 2);
}

#[test]
fn uses_cannot_outnumber_what_was_issued() {
    let mut tenancy = Tenancy::opened();
    tenancy.issue(&[(1, 1, 1)]);
    let verdicts = tenancy.count(COLLECTOR, 1, Tally::Used, &[(1, 1, 1), (2, 1, 1), (3, 1, 1)]);
    assert_eq!(verdicts, Ok(vec![Counted, Counted, OverTotal]));
}

#[test]
fn each_site_counts_only_its_own_tally_and_only_in_shuffled_order() {
    let mut tenancy = Tenancy::opened();
    for (signer, tally) in [(COLLECTOR, Tally::Issued), (ISSUER, Tally::Used), (OWNER, Tally::Used)] {
        assert_eq!(tenancy.count(signer, 1, tally, &[(1, 1, 1)]), Err(NOT_AUTHORIZED));
    }
    for counts in [&[(2, 1, 1), (1, 1, 1)][..], &[(1, 1, 0)], &[(1, 1, 2)]] {
        assert_eq!(tenancy.count(COLLECTOR, 1, Tally::Used, counts), Err(INVALID_COUNTS));
    }
}

#[test]
fn new_limits_hold_from_the_next_epoch() {
    let mut tenancy = Tenancy::opened();
    tenancy.update(Settings { quota: 1, ..settings() });
    assert_eq!(tenancy.issue(&[(1, 1, 5)]), [Counted]);
    tenancy.time_ms += EPOCH_MS;
    tenancy.open(2).unwrap();
    assert_eq!(
        tenancy.count(ISSUER, 2, Tally::Issued, &[(1, 1, 2), (1, 2, 1)]),
        Ok(vec![OverLimit, Counted])
    );
}

#[test]
fn a_full_batch_fits_and_a_counter_outlasts_any_number_of_fetches() {
    let mut tenancy = Tenancy::new();
    tenancy.update(Settings { quota: 1000, ..settings() });
    tenancy.open(1).unwrap();
    let fetches: Vec<_> = (0..200).map(|request| (1, request, 1)).collect();
    assert_eq!(tenancy.issue(&fetches), [Counted; 200]);
    assert_eq!(tenancy.issue(&[(1, 168, 1), (1, 199, 1)]), [Repeated; 2]);

    let counts = (0..MAX_COUNTS as u128).map(|n| Count { tag: n.to_be_bytes(), request: [0; 16], amount: 1 });
    let batch = Action::Count(name(), Counts { epoch: 1, tally: Tally::Used, counts: counts.collect() });
    assert_eq!(verdicts(&tenancy.run(COLLECTOR, batch).unwrap()).unwrap(), [Counted; MAX_COUNTS]);
}
