//! kHyperLogLog against exact counts.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tamandua_telemetry::audit::{Estimate, Table};

const ROWS: usize = 1_000_000;
const PEOPLE: u32 = 200_000;
const VALUES: usize = 400_000;

#[track_caller]
fn assert_within(estimate: Estimate, exact: f64, stated: f64) {
    assert!((estimate.value - exact).abs() <= estimate.margin, "{estimate:?} against {exact}");
    assert!(estimate.margin > 0.0 && estimate.margin <= stated, "{estimate:?} is looser than {stated}");
}

#[test]
fn a_million_rows_are_within_the_stated_error_in_bounded_memory() {
    let (rng, mut table, mut pairs) =
        (&mut ChaCha8Rng::seed_from_u64(1), Table::default(), vec![Vec::new(); VALUES]);
    for _ in 0..ROWS {
        // Low values are common and high ones rare, and half of the rows repeat their value's last person.
        let value = (rng.random::<f64>().powi(3) * VALUES as f64) as usize;
        let person = pairs[value]
            .last()
            .copied()
            .filter(|_| rng.random())
            .unwrap_or_else(|| rng.random_range(..PEOPLE));
        pairs[value].push(person);
        table.add_row(Some(&person.to_string()), [("place", value.to_string().as_str())]);
    }
    let holders =
        pairs.into_iter().enumerate().filter(|(_, people)| !people.is_empty()).map(|(value, mut people)| {
            people.sort_unstable();
            people.dedup();
            (value, people.len() as u64)
        });
    let (holders, sketch): (Vec<_>, _) = (holders.collect(), table.column("place").unwrap());
    let share = |test: &dyn Fn(usize, u64) -> bool| {
        holders.iter().filter(|&&(value, people)| test(value, people)).count() as f64 / holders.len() as f64
    };
    assert_within(sketch.values(), holders.len() as f64, 0.047 * sketch.values().value);
    for most in [1, 2, 10, 50] {
        assert_within(sketch.share_held_by_at_most(most), share(&|_, people| people <= most), 0.024);
    }
    let mut other = Table::default();
    (0..VALUES).step_by(3).for_each(|value| other.add_row(None, [("code", value.to_string().as_str())]));
    assert_within(
        sketch.containment_in(other.column("code").unwrap()),
        share(&|value, _| value % 3 == 0),
        0.024,
    );
    assert!(sketch.bytes() <= 1_200_000);
}

#[test]
fn many_peoples_count_is_within_three_standard_errors_and_the_worst_case_is_within_the_bound() {
    for people in [33, 100, 700, 20_000] {
        let mut table = Table::default();
        (0..people).for_each(|person| table.add_row(Some(&person.to_string()), [("os", "linux")]));
        let share = |factor: f64| {
            table.column("os").unwrap().share_held_by_at_most((people as f64 * factor) as u64).value
        };
        assert_eq!((share(1.0 - 0.195), share(1.0 + 0.195)), (0.0, 1.0), "{people}");
    }
    let mut full = Table::default();
    (0..4100 * 33).for_each(|row| full.add_row(None, [("a", (row % 4100).to_string().as_str())]));
    assert!((1_000_000..=1_200_000).contains(&full.column("a").unwrap().bytes()));
}

#[test]
fn a_field_is_flagged_if_it_singles_people_out_or_joins_a_column_that_does() {
    let (mut ours, mut theirs) = (Table::default(), Table::default());
    for row in 0..200 {
        let (person, os) = ((row / 2).to_string(), ["linux", "bsd"][row / 2 % 2]);
        let (serial, order) = (format!("s{person}"), format!("é{}", row % 50));
        ours.add_row(Some(&person), [("os", os), ("serial", &serial), ("order", &order), ("blank", "")]);
        theirs.add_row(
            Some(&(row % 50).to_string()),
            [("system", os), ("invoice", &order.replace('é', "e\u{301}"))],
        );
    }
    let flagged = |other| {
        ours.findings(other, 0.5).into_iter().filter(|finding| finding.flagged).map(|finding| finding.field)
    };
    assert_eq!(flagged(None).collect::<Vec<_>>(), ["serial"]);
    assert_eq!(flagged(Some(&theirs)).collect::<Vec<_>>(), ["order", "serial"]);
    let order = ours.findings(Some(&theirs), 0.5).remove(0);
    let join = order.join.unwrap();
    assert_eq!((order.values.value, order.values.margin, order.uniqueness.value), (50.0, 0.0, 0.0));
    assert_eq!(
        (join.column.as_str(), join.containment.value, join.containment.margin),
        ("invoice", 1.0, 0.0)
    );
}
