//! Prints the table of targets. `benches/run` builds the peers first, and then runs this.

use std::{env, error::Error, path::Path, process::ExitCode, time::Instant};

use tamandua_benches::table::{self, REPLAY_FLAG, Table};

const DEFAULT_KEYS: usize = 1_000_000;

fn usage() -> String {
    let groups = table::groups().collect::<Vec<_>>().join(" ");
    format!("usage: table [--keys {DEFAULT_KEYS}] [GROUP]...\ngroups, all but largest by default: {groups}")
}

fn run(args: &[String]) -> Result<String, Box<dyn Error>> {
    let (keys, groups) = match args {
        [flag] if flag == "--help" || flag == "-h" => return Ok(usage()),
        [flag, path] if flag == REPLAY_FLAG => {
            return Ok(table::peak_bytes_of_replay(Path::new(path))?.to_string());
        }
        [flag, keys, groups @ ..] if flag == "--keys" => {
            (keys.parse().map_err(|_| format!("--keys takes a number, not {keys:?}"))?, groups)
        }
        groups => (DEFAULT_KEYS, groups),
    };
    let start = Instant::now();
    let progress = |step: &str| eprintln!("{:4} s  {step}", start.elapsed().as_secs());
    Ok(Table::measure(keys, groups, &progress)?.to_string())
}

fn main() -> ExitCode {
    match run(&env::args().skip(1).collect::<Vec<_>>()) {
        Ok(output) => {
            println!("{output}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}\n{}", usage());
            ExitCode::FAILURE
        }
    }
}
