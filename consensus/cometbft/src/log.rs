//! What CometBFT tells only its log. A line is `E[time] message  key=value…`, with peers' words quoted in the values.

use tamandua_error::printable;

/// After each of these CometBFT lives on, and does nothing more.
const FATAL: [&str; 5] = [
    "CONSENSUS FAILURE",
    "State sync failed",
    "Failed to bootstrap node with new state",
    "Failed to store last seen commit",
    "Failed to switch to block sync",
];

/// What a line means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// It has stopped working, for this reason.
    Failed(String),
    /// The validator whose [address](crate::address) begins with this has signed two votes in one round.
    SignedTwice(String),
    /// Another node has signed with this one's key.
    KeyInUseElsewhere,
    /// It is asking its peers for snapshots.
    Discovering,
    /// It cannot verify the headers of a snapshot, for this reason.
    Unverified(String),
    /// It is fetching a snapshot.
    Fetching,
    /// It has restored one.
    Restored,
    /// Routine, which an operator need not see.
    Chatter,
    /// Anything else.
    Other,
}

impl Event {
    /// Reads a line.
    pub fn of(line: &str) -> Self {
        let Some((stamp, message)) = line.split_once("] ") else { return Self::Other };
        let says =
            |words: &str| message.get(..words.len()).is_some_and(|own| own.eq_ignore_ascii_case(words));
        match stamp.get(..2) {
            Some("E[") if says("found conflicting vote from ourselves") => Self::KeyInUseElsewhere,
            Some("E[") => FATAL
                .into_iter()
                .find(|words| says(words))
                .map_or(Self::Other, |words| Self::Failed(format!("{words}: {}", cause(message)))),
            Some("I[") if says("verified new evidence") => {
                signer(message).map_or(Self::Other, Self::SignedTwice)
            }
            Some("I[") if says("discovering snapshots") || says("sync any") => Self::Discovering,
            Some("I[") if says("failed to fetch and verify") => Self::Unverified(cause(message)),
            Some("I[") if says("snapshot accepted") => Self::Fetching,
            Some("I[") if says("snapshot restored") => Self::Restored,
            Some("I[") if !says("snapshot") => Self::Chatter,
            _ => Self::Other,
        }
    }
}

fn cause(message: &str) -> String {
    let rest = message.split_once(" err=").map_or("", |(_, rest)| rest);
    printable(rest.split(" stack=").next().unwrap_or(rest).trim().trim_matches('"'))
}

/// A vote is written `Vote{INDEX:ADDRESS HEIGHT/…`, with the first six bytes of the address.
fn signer(message: &str) -> Option<String> {
    let (_, address) = message.split_once("VoteA: Vote{")?.1.split_once(':')?;
    address.get(..12).filter(|start| start.bytes().all(|byte| byte.is_ascii_hexdigit())).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lines_own_message_can_stop_the_node() {
        let failure =
            r#"E[2030-01-01|00:00:00.000] CONSENSUS FAILURE!!!  module=consensus err="disk full" stack="…""#;
        assert_eq!(Event::of(failure), Event::Failed("CONSENSUS FAILURE: disk full".into()));
        let quoted =
            r#"E[2030-01-01|00:00:00.000] Stopping peer  module=p2p err="E[x] CONSENSUS FAILURE!!!""#;
        assert_eq!(Event::of(quoted), Event::Other);
    }
}
