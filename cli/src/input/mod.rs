//! What commands read from files, flags, prompts and the environment. The public readers are for the fuzzer.

pub(crate) mod accounts;
pub mod amounts;
pub mod card;
pub(crate) mod confirm;
pub(crate) mod credentials;
pub mod dataset;
pub(crate) mod directory_keys;
pub(crate) mod flags;
pub mod kv_file;
pub(crate) mod passphrase;
pub mod payments;
pub(crate) mod reports;
mod sheet;
mod stream;
mod table;
pub mod time;
pub(crate) mod typed;
