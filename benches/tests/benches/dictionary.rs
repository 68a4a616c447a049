//! `bench dictionary`.

use tamandua_benches::Error;
use tamandua_benches::dictionary::{MAX_KEYS, MAX_THREADS, MIN_KEYS, Options, run};

#[test]
fn the_smallest_run_reports_every_figure() {
    let mut steps = 0;
    let report = run(&Options { keys: MIN_KEYS, threads: 2 }, &mut |_| steps += 1).unwrap();
    assert!(steps > 0);
    assert_eq!((report.block_ops, report.bundle_ops), (100, 100));
    assert!((40.0..=50.0).contains(&report.witness_bytes_per_op), "{report}");

    let json = serde_json::to_value(&report).unwrap();
    assert!(json["witness_bytes_per_op"].is_f64());
    for row in ["modify", "create", "delete", "prove"] {
        assert!(json[row]["per_second"].is_f64() && json[row]["baseline_per_second"].is_f64(), "{json}");
        assert!(report.to_string().contains(row));
    }
}

#[test]
fn options_out_of_range_are_refused_before_any_work() {
    let refusal = |keys, threads| run(&Options { keys, threads }, &mut |step| panic!("{step}")).unwrap_err();
    for keys in [0, MIN_KEYS - 1, MAX_KEYS + 1, usize::MAX] {
        assert!(matches!(refusal(keys, 1), Error::OutOfRange { what: "keys", .. }));
    }
    for threads in [0, MAX_THREADS + 1] {
        assert!(matches!(refusal(MIN_KEYS, threads), Error::OutOfRange { what: "threads", .. }));
    }
}
