//! What commands read from files, prompts and the environment.

pub(crate) mod amounts;
pub(crate) mod card;
pub(crate) mod confirm;
pub(crate) mod kv_file;
pub(crate) mod passphrase;
pub(crate) mod payments;
pub(crate) mod table;
pub(crate) mod time;
