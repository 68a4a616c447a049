//! The service of a key-transparency directory (OPTIKS §6): one operator, and any number of replicas.
//!
//! ```text
//! updates ─▶ queue ─▶ writer ─▶ store ─▶ publisher ─▶ chain
//!                                 │ feed                │ light client
//!                                 ▼                     ▼
//! look-ups ◀──────────────── the newest epoch that is both written and on chain
//! ```
//!
//! The writer turns waiting updates into an epoch, which is one synced write, and only then acknowledges them.
//! The publisher lands written epochs in order, each once the mirror has it. Both go on from the store after a crash, so an acknowledged update
//! reaches the chain whenever the crash came. Look-ups never see an epoch before the chain has it.
//!
//! This crate is internal to the `tamandua` binary: its items may change in any release.

mod adopt;
mod answer;
mod api;
mod backup;
mod config;
mod create;
mod epochs;
mod error;
mod folder;
mod metrics;
mod mirror;
mod period;
mod replica;
mod running;
mod shared;
mod store;
mod update;
mod view;

pub use self::adopt::{Adopted, adopt};
pub use self::backup::{Backup, backup, link, restore};
pub use self::config::{Config, Lookups, Source};
pub use self::create::{User, create};
pub use self::error::ServiceError;
pub use self::folder::{Folder, TokenKind};
pub use self::mirror::{Mirror, check_second_copy};
pub use self::running::Running;
