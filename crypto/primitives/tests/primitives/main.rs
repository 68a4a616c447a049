//! The crate's behaviour, through its public interface.

mod schemes;
mod support;
