//! The service that a key-transparency directory's operator runs.
