//! Verifiable encryption, through its public interface. `openssl` and `ssh-keygen` must be installed.

mod bounds;
mod cheating;
mod fields;
mod files;
mod mistakes;
mod quorum;
mod receivers;
mod recovery;
mod support;
mod whole;
