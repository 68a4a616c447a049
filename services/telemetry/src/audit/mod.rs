//! Whether a field could identify someone: kHyperLogLog (Chia and others, 2019), as DIT §III-C uses it.
//!
//! One pass over a table makes a [`Sketch`] of each column: a uniform sample of its distinct values, each with
//! a count of the people who have it. A value that only one person has singles that person out. Two columns
//! whose samples overlap could be joined.
//!
//! ```
//! use tamandua_telemetry::audit::Table;
//!
//! let mut table = Table::default();
//! for (person, os, serial) in [("a", "linux", "01"), ("b", "linux", "02"), ("a", "linux", "01")] {
//!     table.add_row(Some(person), [("os", os), ("serial", serial)]);
//! }
//! let flagged = table.findings(None, 0.5).into_iter().filter(|finding| finding.flagged);
//! assert_eq!(flagged.map(|finding| finding.field).collect::<Vec<_>>(), ["serial"]);
//! ```

mod people;
mod sketch;

use std::collections::BTreeMap;

use serde::Serialize;
use tamandua_primitives::Hasher;
use unicode_normalization::UnicodeNormalization;

pub use self::sketch::{Estimate, Sketch};

/// The sketches of one table's columns.
#[derive(Clone, Debug, Default)]
pub struct Table {
    columns: BTreeMap<String, Sketch>,
    rows: u64,
    unnamed_rows: u64,
}

/// What is known of one field.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its name.
    pub field: String,
    /// How many different values it has.
    pub values: Estimate,
    /// The share of those that only one person has.
    pub uniqueness: Estimate,
    /// The share that at most ten have.
    pub rarity: Estimate,
    /// Its most telling overlap with the other table.
    pub join: Option<Join>,
    /// Whether its uniqueness, or both figures of its join, are over the threshold.
    pub flagged: bool,
}

/// A field's overlap with one column of another table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Join {
    /// That column.
    pub column: String,
    /// The share of the field's values that it has too.
    pub containment: Estimate,
    /// That column's own uniqueness. A join on values that many people share, such as a country, names nobody.
    pub uniqueness: Estimate,
}

impl Join {
    fn risk(&self) -> f64 {
        self.containment.value.min(self.uniqueness.value)
    }
}

impl Table {
    /// Adds one row of `person`'s. A row of nobody known counts as a person of its own, which can only make
    /// values look less unique than they are. Empty cells are no values.
    pub fn add_row<'a>(&mut self, person: Option<&str>, cells: impl IntoIterator<Item = (&'a str, &'a str)>) {
        self.rows += 1;
        let person = match person.filter(|person| !person.is_empty()) {
            Some(person) => hash("tamandua/audit/person", person.as_bytes()),
            None => {
                self.unnamed_rows += 1;
                hash("tamandua/audit/row", &self.rows.to_le_bytes())
            }
        };
        for (column, value) in cells.into_iter().filter(|(_, value)| !value.is_empty()) {
            // Two spellings of one accented letter would join all the same.
            let composed = (!value.is_ascii()).then(|| value.nfc().collect::<String>());
            let value = hash("tamandua/audit/value", composed.as_deref().unwrap_or(value).as_bytes());
            match self.columns.get_mut(column) {
                Some(sketch) => sketch.add(value, person),
                None => self.columns.entry(column.to_owned()).or_default().add(value, person),
            }
        }
    }

    /// How many rows it has seen.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// How many of them were of nobody known.
    pub fn unnamed_rows(&self) -> u64 {
        self.unnamed_rows
    }

    /// The sketch of a column that has had a value.
    pub fn column(&self, name: &str) -> Option<&Sketch> {
        self.columns.get(name)
    }

    /// A finding for each column, in order of name.
    pub fn findings(&self, other: Option<&Self>, threshold: f64) -> Vec<Finding> {
        let finding = |(field, sketch): (&String, &Sketch)| {
            let joins = other.into_iter().flat_map(|other| &other.columns).map(|(column, theirs)| Join {
                column: column.clone(),
                containment: sketch.containment_in(theirs),
                uniqueness: theirs.share_held_by_at_most(1),
            });
            let rank = |join: &Join| (join.risk(), join.containment.value);
            let join = joins
                .filter(|join| join.containment.value > 0.0)
                .reduce(|a, b| if rank(&b) > rank(&a) { b } else { a });
            let uniqueness = sketch.share_held_by_at_most(1);
            let flagged =
                uniqueness.value > threshold || join.as_ref().is_some_and(|join| join.risk() > threshold);
            let (values, rarity) = (sketch.values(), sketch.share_held_by_at_most(10));
            Finding { field: field.clone(), values, uniqueness, rarity, join, flagged }
        };
        self.columns.iter().map(finding).collect()
    }
}

fn hash(domain: &str, bytes: &[u8]) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = Hasher::new(domain).bytes(bytes).finish().0;
    u64::from_le_bytes([a, b, c, d, e, f, g, h])
}
