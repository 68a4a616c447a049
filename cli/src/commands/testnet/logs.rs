//! `testnet logs`.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::atomic::Ordering;
use std::{thread, time::Duration};

use serde_json::json;
use tamandua_testnet::Testnet;

use crate::context::{Context, stop_flag};
use crate::failure::{OrFail, Result};
use crate::output;

const POLL: Duration = Duration::from_millis(200);
const MAX_LINE_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub(crate) struct Logs {
    /// validator0, archive0, …, or a service
    node: String,

    /// How many of the last lines to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 200)]
    lines: usize,

    /// Go on showing new lines until interrupted
    #[arg(long, short, conflicts_with = "json")]
    follow: bool,
}

impl Logs {
    pub(super) fn run(self, context: &Context, testnet: &Testnet) -> Result<()> {
        let (path, (lines, end)) = (testnet.log_path(&self.node)?, testnet.log_tail(&self.node, self.lines)?);
        context.print(&json!({ "name": self.node, "path": path, "lines": lines }), || lines.join("\n"))?;
        if !self.follow {
            return Ok(());
        }
        let (stop, mut log) =
            (stop_flag()?, BufReader::new(File::open(&path).or_fail("the node has no log yet")?));
        log.seek(SeekFrom::Start(end))?;
        while !stop.load(Ordering::Relaxed) {
            let mut line = Vec::new();
            match log.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? {
                0 => thread::sleep(POLL),
                _ if output::text(String::from_utf8_lossy(&line).trim_end())? => {}
                _ => break,
            }
        }
        Ok(())
    }
}
