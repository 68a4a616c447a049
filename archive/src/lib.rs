//! The archive: history, proofs, bundling and their server.
