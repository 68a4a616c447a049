//! Tamandua's benchmarks. `docs/reference/performance.md` gives the method behind each figure.
//!
//! [`dictionary`] runs the workload of Aardvark §VII-B beside the paper's own algorithm. [`table`] holds
//! those figures and more against their targets. Every measurement checks the results that it timed.
//!
//! This crate is internal to the `tamandua` binary: its items may change in any release.

mod baseline;
pub mod dictionary;
mod error;
mod proving;
pub mod table;
mod timing;
mod workload;

pub use error::Error;
