//! Anonymous telemetry: DIT's configuration, key-transparency and counting services (§III-B).
//!
//! A [`Tenant`] fixes a master key and its [`Settings`]. Each [`Epoch`] opens with a key that validators check
//! against the master key. Issuers count what each client gets, and collectors each token's uses, under tags
//! that only the tenant can compute. Once an epoch has expired, anyone may sweep it away.

mod action;
mod counting;
mod epoch;
mod failures;
mod founding;
mod keys;
mod schedule;
mod settings;
mod tenant;

pub use self::action::Action;
pub use self::counting::{Count, Counts, MAX_COUNTS, RequestId, Tag, Verdict, verdicts};
pub use self::epoch::{Epoch, Opening, Sweep, attribute};
pub use self::failures::*;
pub use self::founding::Founding;
pub use self::keys::{Tally, epoch_key, tenant_key};
pub use self::schedule::Schedule;
pub use self::settings::{Field, FieldType, InvalidSettings, Settings, Site};
pub use self::tenant::Tenant;
#[doc(hidden)]
pub use self::{
    counting::Counter,
    keys::{counter_key, counter_of, counters_prefix, epoch_of, epochs_prefix},
};

/// The module's byte.
pub const PREFIX: u8 = super::Prefix::Telemetry as u8;
