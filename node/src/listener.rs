//! Passes CometBFT's log on, and acts on what it says nowhere else.

use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::thread;

use tamandua_cometbft::log::Event;
use tamandua_primitives::PublicKey;
use tamandua_replica::Replica;

use crate::joined::Joined;
use crate::observed::{End, Shared};
use crate::{Home, NodeError, evidence};

const MAX_LINE_BYTES: u64 = 64 << 10;

pub(crate) struct Listener {
    pub(crate) home: Home,
    pub(crate) replica: Replica,
    pub(crate) own_key: PublicKey,
    pub(crate) observed: Shared,
}

impl Listener {
    /// The thread ends when CometBFT has.
    pub(crate) fn start(self, output: PipeReader) -> io::Result<Joined> {
        let listen = move || {
            let (mut output, mut line, mut is_start) = (BufReader::new(output), Vec::new(), true);
            while output.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|read| read > 0)
            {
                let text = String::from_utf8_lossy(&line);
                // The rest of a long line may be a peer's words.
                let event = if is_start { Event::of(&text) } else { Event::Other };
                if !matches!(event, Event::Chatter | Event::Discovering) {
                    io::stderr().write_all(&line).ok();
                }
                self.hear(event, text.trim_end());
                is_start = line.ends_with(b"\n");
                line.clear();
            }
        };
        thread::Builder::new().name("listener".into()).spawn(listen).map(Joined::from)
    }

    fn hear(&self, event: Event, line: &str) {
        let joining = |stage: Option<String>| self.observed.lock().joining = stage;
        match event {
            Event::Failed(cause) => {
                self.observed.lock().end.get_or_insert(End::Failure(NodeError::CometFailed(cause)));
            }
            Event::SignedTwice(address) => {
                let members = self.replica.rules().map(|rules| rules.powers()).unwrap_or_default();
                let signers =
                    members.iter().filter(|(key, _)| tamandua_cometbft::address(key).starts_with(&address));
                signers.for_each(|&(key, _)| self.save(key, line));
            }
            Event::KeyInUseElsewhere => self.save(self.own_key, line),
            Event::Discovering => {
                let looking = || "no peer has offered a snapshot that it can use".into();
                self.observed.lock().joining.get_or_insert_with(looking);
            }
            Event::Unverified(cause) => {
                joining(Some(format!("it cannot verify a snapshot's headers: {cause}")))
            }
            Event::Fetching => joining(Some("it is fetching a snapshot".into())),
            Event::Restored => joining(None),
            Event::Chatter | Event::Other => {}
        }
    }

    fn save(&self, key: PublicKey, report: &str) {
        if let Err(error) = evidence::save(&self.home, key, report) {
            tracing::error!("{error}");
        }
    }
}
