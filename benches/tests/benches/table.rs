//! The `table` binary.

use std::process::{Command, Output};

fn table(args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_table")).env_remove("TAMANDUA_PEERS").args(args).output().unwrap()
}

/// With 20,000 keys the deletions need refills.
#[cfg(target_os = "linux")]
#[test]
fn another_process_replays_each_workload() {
    let output = table(&["--keys", "2000", "scale"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(text.lines().filter(|line| line.starts_with("| ten times the keys")).count(), 7, "{text}");
}

#[test]
fn bad_arguments_are_explained() {
    let cases: [(&[&str], _); 4] = [
        (&["nothing"], "no group of rows named \"nothing\""),
        (&["--keys", "many"], "takes a number"),
        (&["--keys", "5"], "must be from 2000"),
        (&["jmt"], "use benches/run"),
    ];
    for (args, reason) in cases {
        let output = table(args);
        assert!(!output.status.success() && output.stdout.is_empty());
        assert!(String::from_utf8_lossy(&output.stderr).contains(reason), "{args:?}");
    }
}
