//! The checks of a key-transparency directory's answers, against roots that are read from the chain.

mod audit;
mod confirm;
mod dates;
mod error;
mod history;
mod labels;
mod memory;
mod messages;
mod monitor;
mod name;
mod reader;
mod verify;

pub use self::audit::Audit;
pub use self::dates::Date;
pub use self::error::{DirectoryError, Lie};
pub use self::history::{Event, EventKind, History};
pub use self::labels::{AccountId, DeviceKey, DeviceList, InvalidKey, NOTICE_ACCOUNT, notice};
pub use self::messages::{
    Answer, Known, MAX_ANSWER_BYTES, MAX_UPDATES, NameProof, PeriodProof, Query, Update, UpdateResult,
};
pub use self::monitor::{Expected, Finding, Report};
pub use self::reader::{Directory, FRESH_BLOCKS, Operator};
pub use self::verify::{Account, KeyVersion, Status};
