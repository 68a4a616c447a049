use std::{
    env, fs,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, test_kill_process};
use tamandua_os::process::{Child, Launch, ProcessError, tether};
use tamandua_testing::wait_for;

const STUBBORN: &str = "trap '' TERM; echo ready $$; exec sleep 600";
const OBEDIENT: &str = "echo ready $$; exec sleep 600";

fn beside(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/os").join(name)
}

fn shell(script: &str, log: &Path) -> Child {
    let launch = Launch {
        launcher: beside("launcher"),
        program: "sh".into(),
        args: vec!["-c".into(), script.into()],
        env: vec![("TEST_BINARY".into(), env::current_exe().unwrap().into())],
        log: Some(log.to_owned()),
    };
    Child::spawn(&launch).unwrap()
}

/// The pid of the script that writes to `log`, once it runs.
fn ready(log: &Path) -> u32 {
    let pid = || fs::read_to_string(log).ok()?.split_once("ready ")?.1.strip_suffix('\n')?.parse().ok();
    wait_for("the script to start", pid)
}

#[test]
#[ignore = "a part that other tests give to a process"]
fn as_the_launcher() {
    let [Ok(parent), Ok(program), Ok(script)] = ["PARENT", "PROGRAM", "SCRIPT"].map(env::var) else { return };
    panic!("{}", tether(parent.parse().unwrap(), program, ["-c", &script]));
}

#[test]
#[ignore = "a part that other tests give to a process"]
fn as_the_parent() {
    let Some(log) = env::var_os("CHILD_LOG") else { return };
    let _child = shell(STUBBORN, log.as_ref());
    let _ = std::io::stdin().read_line(&mut String::new());
}

#[test]
fn output_is_appended_and_the_exit_is_reported() {
    let log = tempfile::NamedTempFile::new().unwrap();
    fs::write(&log, "earlier\n").unwrap();
    let mut child = shell("echo out; echo err >&2; exit 3", log.path());
    assert_eq!(wait_for("the exit", || child.exited()).code(), Some(3));
    assert_eq!(child.kill().unwrap().code(), Some(3));
    let text = fs::read_to_string(&log).unwrap();
    assert!(text.starts_with("earlier\n") && text.ends_with("out\nerr\n"), "{text}");
}

#[test]
fn stop_asks_first_and_then_kills() {
    for (script, grace_ms, signal) in [(OBEDIENT, 60_000, Signal::TERM), (STUBBORN, 20, Signal::KILL)] {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut child = shell(script, log.path());
        assert_eq!(ready(log.path()), child.pid());
        assert_eq!(child.stop(Duration::from_millis(grace_ms)).unwrap().signal(), Some(signal.as_raw()));
    }
}

#[test]
fn a_child_outlives_the_thread_that_started_it() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let start = || (shell(OBEDIENT, log.path()), ready(log.path())).0;
    let mut child = thread::scope(|scope| scope.spawn(start).join().unwrap());
    assert_eq!(child.stop(Duration::from_secs(60)).unwrap().signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn dropping_a_child_reaps_it() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let child = shell(STUBBORN, log.path());
    let pid = Pid::from_raw(ready(log.path()) as i32).unwrap();
    drop(child);
    assert!(test_kill_process(pid).is_err());
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_dies_with_a_parent_that_is_killed() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut parent = Command::new(env::current_exe().unwrap());
    parent.args(["--exact", "process::as_the_parent", "--ignored"]).env("CHILD_LOG", log.path());
    let mut parent = parent.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let stat = format!("/proc/{}/stat", ready(log.path()));
    parent.kill().unwrap();
    parent.wait().unwrap();
    let is_dead = || fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z "));
    wait_for("the child to die", || is_dead().then_some(()));
}

#[test]
fn a_missing_launcher_is_named() {
    let outcome = Child::spawn(&Launch { launcher: beside("absent"), ..Launch::default() });
    assert!(matches!(outcome, Err(ProcessError::File(error)) if error.path() == beside("absent")));
}
