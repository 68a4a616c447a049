//! The client's tests. The light client's are among the replica's, which has a sequencer to sign headers.

mod keystore;
mod mnemonic;
