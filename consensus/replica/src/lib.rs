//! The ABCI application, its store and the consensus engines.
