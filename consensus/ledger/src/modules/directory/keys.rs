//! `prefix ‖ 0 ‖ name` holds a directory's record.

use tamandua_dictionary::Key;

use crate::modules::{Label, Prefix};

/// The key of the [`Record`](super::Record) of the directory `name`.
pub fn record_key(name: &Label) -> Key {
    name.key(Prefix::Directory, 0, &[])
}
