//! One column: the K values with the least hashes, and the people who have each.

use std::collections::BTreeMap;

use serde::Serialize;

use super::people::People;

const K: usize = 4096;
/// A margin is this many standard errors, and so holds about 997 times in 1,000.
const SIGMAS: f64 = 3.0;

/// A figure from a sample.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The best guess.
    pub value: f64,
    /// How far off that may be: three standard errors, or 0 if nothing was left out.
    pub margin: f64,
}

/// A column's sketch. It takes at most 1.2 MB, whatever the number of rows.
#[derive(Clone, Debug, Default)]
pub struct Sketch {
    sample: BTreeMap<u64, People>,
    /// The greatest hash in the sample, once some value has had no room. A value that is in the sample has
    /// been so since its first row, for this only falls.
    cut: Option<u64>,
}

impl Sketch {
    pub(super) fn add(&mut self, value: u64, person: u64) {
        if self.cut.is_some_and(|cut| value > cut) {
            return;
        }
        self.sample.entry(value).or_insert_with(|| People::Few(Vec::new())).add(person);
        if self.sample.len() > K {
            self.sample.pop_last();
            self.cut = self.sample.last_key_value().map(|(hash, _)| *hash);
        }
    }

    /// How many different values the column has, to within 4.7%.
    pub fn values(&self) -> Estimate {
        let Some(cut) = self.cut else { return Estimate { value: self.sample.len() as f64, margin: 0.0 } };
        let value = ((K - 1) as f64 * u64::MAX as f64 / cut as f64).round();
        Estimate { value, margin: (SIGMAS * value / ((K - 2) as f64).sqrt()).ceil() }
    }

    /// The share of its values that at most `people` people have, to within 0.024. Past 32 people, each
    /// value's own count is an estimate too, with a standard error of 6.5%.
    pub fn share_held_by_at_most(&self, people: u64) -> Estimate {
        let few = self.sample.values().filter(|holders| holders.count() <= people as f64).count();
        share(few, self.sample.len(), self.cut.is_none())
    }

    /// The share of its values that `other` has too. Only hashes that both samples reach can be compared, so
    /// the margin grows when `other` has many more values.
    pub fn containment_in(&self, other: &Self) -> Estimate {
        let comparable = self.sample.range(..=other.cut.unwrap_or(u64::MAX));
        let shared = comparable.clone().filter(|(hash, _)| other.sample.contains_key(hash)).count();
        let compared = comparable.count();
        share(shared, compared, self.cut.is_none() && compared == self.sample.len())
    }

    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.sample.values().map(|people| size_of::<(u64, People)>() + people.heap_bytes()).sum()
    }
}

/// `hits` of `sample`. The margin is that of the worst share, a half, so that a small sample never looks sure.
fn share(hits: usize, sample: usize, is_whole: bool) -> Estimate {
    let margin = if is_whole { 0.0 } else { (SIGMAS * 0.5 / (sample as f64).sqrt()).min(1.0) };
    Estimate { value: hits as f64 / sample.max(1) as f64, margin }
}
