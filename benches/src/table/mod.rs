//! The table of targets that `make bench` prints.
//!
//! A group of rows is a file here with a function `rows`, and a line in `GROUPS`.

mod archive;
mod arithmetic;
mod bench;
mod blocks;
mod kvstore;
mod log;
mod memory;
mod network;
mod payments;
mod peers;
mod program;
mod row;
mod scale;
mod state;
mod store;
mod telemetry;
mod validator;

use std::fmt;

use self::bench::Bench;
pub use self::memory::{REPLAY_FLAG, peak_bytes_of_replay};
use self::row::Row;
use crate::Error;

type Rows = fn(&Bench<'_>) -> Result<Vec<Row>, Error>;

/// This group takes half an hour and 30 GB of disk, so it runs only when it is named.
const LARGEST: &str = "largest";

const GROUPS: &[(&str, Rows)] = &[
    ("validator", validator::against_baseline),
    ("threads", validator::on_two_threads),
    ("bucket", validator::in_one_bucket),
    ("blocks", blocks::rows),
    ("archive", archive::rows),
    ("arithmetic", arithmetic::rows),
    ("verkle", peers::verkle),
    ("jmt", peers::jmt),
    ("scale", scale::rows),
    ("disk", store::rows),
    ("cache", network::archive_memory),
    ("network", network::against_kvstore),
    ("payments", payments::rows),
    ("state", state::rows),
    (LARGEST, state::largest),
    ("log", log::rows),
    ("telemetry", telemetry::rows),
];

/// The names of the groups of rows, in the table's order.
pub fn groups() -> impl Iterator<Item = &'static str> {
    GROUPS.iter().map(|(name, _)| *name)
}

/// Measured rows. As text it is a Markdown table.
pub struct Table(Vec<Row>);

impl Table {
    /// Measures the `named` groups, or all but `largest` if there are none, on a dictionary of `keys`.
    ///
    /// The peers' programs must be in the folder that `TAMANDUA_PEERS` names, and release 1's binary at
    /// `TAMANDUA_RELEASE_1`. The running program must answer [`REPLAY_FLAG`], with the `tamandua` binary beside it.
    pub fn measure(keys: usize, named: &[String], progress: &dyn Fn(&str)) -> Result<Self, Error> {
        if let Some(unknown) = named.iter().find(|name| !groups().any(|group| group == *name)) {
            return Err(Error::UnknownGroup(unknown.clone()));
        }
        let (bench, mut table) = (Bench::new(keys, progress)?, Vec::new());
        for (group, rows) in GROUPS {
            if named.is_empty() && *group != LARGEST || named.iter().any(|name| name == group) {
                progress(&format!("measuring the group {group}"));
                let rows = rows(&bench)?;
                // A later group may fail, and these took minutes.
                rows.iter().for_each(|row| progress(&row.to_string()));
                table.extend(rows);
            }
        }
        Ok(Self(table))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "| row | figure | target | result |\n|---|---|---|---|")?;
        self.0.iter().try_for_each(|row| write!(f, "\n{row}"))
    }
}
