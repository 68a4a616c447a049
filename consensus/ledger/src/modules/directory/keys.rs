//! `prefix ‖ 0 ‖ name` holds a directory's record, and `prefix ‖ 1 ‖ name` the address that may recover it.

use tamandua_dictionary::Key;

use crate::modules::{Label, Prefix};

/// The key of the [`Record`](super::Record) of the directory `name`.
pub fn record_key(name: &Label) -> Key {
    name.key(Prefix::Directory, 0, &[])
}

/// The key of the [`Address`](crate::Address) that can replace that directory's operator, if one is named.
pub fn recovery_key(name: &Label) -> Key {
    name.key(Prefix::Directory, 1, &[])
}
