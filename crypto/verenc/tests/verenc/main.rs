//! Verifiable encryption, through its public interface. `openssl` and `ssh-keygen` must be installed.

mod bounds;
mod cheating;
mod fields;
mod files;
mod mistakes;
mod receivers;
mod recovery;
mod support;
