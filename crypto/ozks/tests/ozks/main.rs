//! The ordered zero-knowledge set, through its public interface.

mod audit;
mod names;
mod paged;
mod proofs;
mod support;
mod vrf;
