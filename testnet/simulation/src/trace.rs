//! All that happened, as a hash to compare replays by and as counts of what was reached.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};

use tamandua_primitives::{Hash, Hasher};

pub(crate) type Counts = BTreeMap<String, u64>;

pub(crate) struct Trace {
    hasher: Hasher,
    is_printed: bool,
    pub(crate) counts: Counts,
}

impl Trace {
    pub(crate) fn new(is_printed: bool) -> Self {
        Self { hasher: Hasher::new("tamandua/simulation/trace"), is_printed, counts: Counts::new() }
    }

    /// Records an event. `what` is counted, so all that varies belongs in `detail`.
    pub(crate) fn note(&mut self, at_ms: u64, what: &str, detail: impl Display) {
        let line = format!("{at_ms:>7} ms  {what}  {detail}");
        self.hasher.value(&line);
        *self.counts.entry(what.to_owned()).or_default() += 1;
        if self.is_printed {
            // A reader such as `head` may have gone.
            writeln!(io::stdout(), "{}", line.trim_end()).ok();
        }
    }

    /// Records a message, which is not worth a line.
    pub(crate) fn absorb(&mut self, bytes: &[u8]) {
        self.hasher.bytes(&bytes.len().to_le_bytes()).bytes(bytes);
    }

    pub(crate) fn hash(&self) -> Hash {
        self.hasher.finish()
    }
}
