//! The keys that some transactions declare in advance (Aardvark §III-B).

use crate::Key;

/// The most that may be done to a key. Each kind allows the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Get.
    Read,
    /// Put.
    Write,
    /// Delete, which takes the key's predecessor too.
    Delete,
}

/// Distinct keys in order, each with the widest access that was declared for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeySet(Vec<(Key, Access)>);

impl KeySet {
    /// The keys in order.
    pub fn entries(&self) -> &[(Key, Access)] {
        &self.0
    }

    /// The access declared for `key`, if any.
    #[doc(hidden)]
    pub fn access(&self, key: &Key) -> Option<Access> {
        self.0.binary_search_by(|(known, _)| known.cmp(key)).ok().map(|place| self.0[place].1)
    }

    /// The most slots that a witness for these keys can need.
    pub fn max_slots(&self) -> usize {
        self.0.len() + self.0.iter().filter(|(_, access)| *access == Access::Delete).count()
    }
}

impl FromIterator<(Key, Access)> for KeySet {
    fn from_iter<I: IntoIterator<Item = (Key, Access)>>(keys: I) -> Self {
        let mut keys: Vec<_> = keys.into_iter().collect();
        keys.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)));
        keys.dedup_by(|later, widest| later.0 == widest.0);
        Self(keys)
    }
}
