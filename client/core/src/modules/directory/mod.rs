//! The checks of a key-transparency directory's answers, against roots that are read from the chain.

mod audit;
mod error;
mod history;
mod labels;
mod memory;
mod messages;
mod monitor;
mod reader;
mod verify;

pub use self::audit::Audit;
pub use self::error::{DirectoryError, Lie};
pub use self::history::{Event, EventKind, History};
pub use self::labels::{AccountId, DeviceKey, DeviceList, InvalidKey};
pub use self::messages::{
    Answer, Known, MAX_ANSWER_BYTES, MAX_UPDATES, PeriodProof, Query, Update, UpdateResult,
};
pub use self::monitor::{Expected, Finding, Report};
pub use self::reader::{Directory, FRESH_BLOCKS, Operator};
pub use self::verify::{Account, KeyVersion, Status};
