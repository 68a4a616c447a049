//! `tamandua bench`.

use tamandua_benches::dictionary::{self, Options};

use crate::context::Context;
use crate::failure::Result;
use crate::output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Time the Aardvark paper's workload beside the paper's own algorithm
    Dictionary {
        /// The size of the dictionary
        #[arg(long, value_name = "N", default_value_t = 1_000_000)]
        keys: usize,
        /// The threads for Tamandua's side; the baseline always has one
        #[arg(long, value_name = "N", default_value_t = 1)]
        threads: usize,
    },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let Self::Dictionary { keys, threads } = self;
        let report = dictionary::run(&Options { keys, threads }, &mut output::note)?;
        context.print(&report, || report.to_string())
    }
}
