//! Ways to guess a report's sender from all that was pooled.

use std::collections::BTreeMap;

use super::world::{Call, Pooled};

/// A guess at the sender of an upload, given the calls that it may be tied to.
type Attack = fn(&Pooled, &Call) -> Option<usize>;

const ATTACKS: [(&str, Attack); 7] = [
    ("address", |_, upload| upload.address),
    ("read before", |seen, upload| before(&seen.reads, upload)),
    ("read after", |seen, upload| after(&seen.reads, upload)),
    ("fetch before", |seen, upload| before(&seen.fetches, upload)),
    ("fetch after", |seen, upload| after(&seen.fetches, upload)),
    // If the sizes of a client's fetches and uploads went together, their ranks would.
    ("size", |seen, upload| {
        let rank = seen.uploads.iter().filter(|(other, _)| other.bytes < upload.bytes).count();
        let mut fetches = seen.fetches.clone();
        fetches.sort_by_key(|fetch| fetch.bytes);
        fetches[rank * fetches.len() / seen.uploads.len()].address
    }),
    ("epoch", |seen, upload| seen.fetches.iter().find(|fetch| fetch.epoch == upload.epoch)?.address),
];

fn before(calls: &[Call], upload: &Call) -> Option<usize> {
    calls[..calls.partition_point(|call| call.time_ms <= upload.time_ms)].last()?.address
}

fn after(calls: &[Call], upload: &Call) -> Option<usize> {
    calls.get(calls.partition_point(|call| call.time_ms < upload.time_ms))?.address
}

#[derive(Debug)]
pub(super) struct Score {
    pub(super) hits: f64,
    /// The hits that the same guesses would have on average if the reports were dealt to their senders at random.
    pub(super) chance: f64,
}

impl Score {
    /// Whether the hits are within four standard deviations of that.
    pub(super) fn is_chance(&self) -> bool {
        self.hits <= self.chance + 4.0 * self.chance.sqrt()
    }
}

/// Each attack's score. `sender` is the truth about a report's text, which no attack is told.
pub(super) fn scores(seen: &Pooled, sender: impl Fn(&str) -> usize) -> BTreeMap<&'static str, Score> {
    let senders = Vec::from_iter(seen.uploads.iter().map(|(_, upload)| sender(&upload.report)));
    let share =
        |client| senders.iter().filter(|sender| **sender == client).count() as f64 / senders.len() as f64;
    let score = |attack: Attack| {
        let mut score = Score { hits: 0.0, chance: 0.0 };
        for ((call, _), sender) in seen.uploads.iter().zip(&senders) {
            let Some(guess) = attack(seen, call) else { continue };
            score.hits += f64::from(guess == *sender);
            score.chance += share(guess);
        }
        score
    };
    ATTACKS.into_iter().map(|(name, attack)| (name, score(attack))).collect()
}
