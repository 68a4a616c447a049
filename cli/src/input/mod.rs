//! What commands read from files, flags, prompts and the environment.

pub(crate) mod accounts;
mod amounts;
pub(crate) mod card;
pub(crate) mod confirm;
pub(crate) mod credentials;
pub(crate) mod dataset;
pub(crate) mod directory_keys;
pub(crate) mod flags;
pub(crate) mod kv_file;
pub(crate) mod passphrase;
pub(crate) mod payments;
pub(crate) mod reports;
mod sheet;
mod table;
pub(crate) mod time;
