//! What the tests of several crates share.

mod wait;

pub use self::wait::{DEADLINE, wait_for};
