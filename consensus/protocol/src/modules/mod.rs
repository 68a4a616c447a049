//! The messages of the modules that archives keep an index for.

pub mod log;
