//! Why an action failed.

use std::{borrow::Cow, fmt};

use borsh::{BorshDeserialize, BorshSerialize};

/// A short code in `snake_case`. It is hashed into receipts, so it never changes; and it is text, so a
/// wallet can show the failures of a module that it does not know.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Failure(Cow<'static, str>);

impl Failure {
    /// A deletion found the tail empty. The same action can be sent again after a refill.
    pub const TRY_AGAIN: Self = Self::new("tail_empty_try_again");
    /// What the action would store does not fit in a value.
    pub const RECORD_TOO_LARGE: Self = Self::new("record_too_large");
    /// A module went beyond the keys that it declared.
    pub(crate) const UNDECLARED_KEY: Self = Self::new("undeclared_key");
    /// A module found a value that it cannot have written.
    pub(crate) const MALFORMED_VALUE: Self = Self::new("malformed_value");

    pub(crate) const fn new(code: &'static str) -> Self {
        Self(Cow::Borrowed(code))
    }

    /// The code.
    pub fn code(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.replace('_', " ").escape_debug())
    }
}
