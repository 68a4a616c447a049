//! The stored reports. Within an epoch they are in an order that looks random, and none has its token.
//!
//! ```text
//! 'r' ‖ tenant ‖ epoch (big-endian) ‖ id (16) → 0x01 ‖ day u32 ‖ optional pseudonym (16) ‖ JSON      in Borsh
//! ```

use std::ops::{Bound, ControlFlow};
use std::{path::Path, time::Duration};

use serde_json::{Map, Value};
use tamandua_client::modules::telemetry::Profile;
use tamandua_client::{Clock, SystemClock};
use tamandua_client_core::modules::telemetry::Report;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::FieldType;
use tamandua_primitives::codec;
use tamandua_store::{Batch, Direction, RocksStore, Step, Store};

use crate::Error;
use crate::counting::Row;
use crate::folder::read_store;
use crate::service::Shared;

const REPORTS: u8 = b'r';
const FORMAT: u8 = 1;
const MAX_ROW_BYTES: usize = 1 << 16;
const DAY_MS: u64 = 24 * 3600 * 1000;
/// The reports that a purge looks at between two writes.
const PURGE_STEP: usize = 4096;

/// An epoch, and a place within it.
type Place = (u32, [u8; 16]);

/// A report as it is kept.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stored {
    /// Its token's epoch.
    pub epoch: u32,
    /// When it came, in days since 1970 by UTC.
    pub day: u32,
    /// Its client's pseudonym at the time.
    pub pseudonym: Option<[u8; 16]>,
    /// Its fields.
    pub fields: Map<String, Value>,
}

/// A collector's store, as it was when it was opened. The collector may be running.
pub struct Reports(RocksStore);

impl Reports {
    /// Opens the store in the folder `path`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        if !RocksStore::exists(path) {
            return Err(Error::unusable(path, "no collector has kept its store there"));
        }
        read_store(path).map(Self)
    }

    /// Makes `target`, on the same disk, a copy of the store in `path` that shares its tables.
    pub fn link(path: &Path, target: &Path) -> Result<(), Error> {
        RocksStore::link(path, target)?;
        Self::open(target).map(drop)
    }

    /// Shows `visit` each of a tenant's reports, oldest epoch first, with only the fields that are allowed now.
    pub fn for_each<E: From<Error>>(
        &self,
        profile: &Profile,
        mut visit: impl FnMut(Stored) -> Result<(), E>,
    ) -> Result<(), E> {
        let fields = &profile.settings.fields;
        let is_allowed = |name: &String| {
            fields.iter().any(|field| field.name == *name && field.kind != FieldType::Dropped)
        };
        let failure = scan(&self.0, &profile.name, (0, [0; 16]), |_, mut stored| {
            stored.fields.retain(|name, _| is_allowed(name));
            visit(stored).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        failure?.map_or(Ok(()), Err)
    }
}

fn key(name: &Label, (epoch, id): Place) -> Vec<u8> {
    codec::encode(&(REPORTS, name, epoch.to_be_bytes(), id))
}

fn value(day: u32, pseudonym: Option<[u8; 16]>, fields: &str) -> Vec<u8> {
    codec::encode(&(FORMAT, day, pseudonym, fields))
}

fn decode(key: &[u8], value: &[u8]) -> Option<(Place, Stored)> {
    let (rest, id) = key.split_last_chunk()?;
    let (FORMAT, day, pseudonym, fields) = codec::decode::<(_, _, _, String)>(value, MAX_ROW_BYTES).ok()?
    else {
        return None;
    };
    let epoch = u32::from_be_bytes(*rest.last_chunk()?);
    Some(((epoch, *id), Stored { epoch, day, pseudonym, fields: serde_json::from_str(&fields).ok()? }))
}

/// The row of a report that has just come.
pub(crate) fn row(name: &Label, place: Place, pseudonym: Option<[u8; 16]>, report: &Report) -> Row {
    (key(name, place), value((SystemClock.now_ms() / DAY_MS) as u32, pseudonym, &report.to_text()))
}

/// Visits a tenant's reports from `start` on, and gives what `visit` broke off with.
fn scan<B>(
    store: &dyn Store,
    name: &Label,
    start: Place,
    mut visit: impl FnMut(Place, Stored) -> ControlFlow<B>,
) -> Result<Option<B>, Error> {
    let (first, last, mut result) = (key(name, start), key(name, (u32::MAX, [0xff; 16])), Ok(None));
    store.scan(
        (Bound::Included(&first), Bound::Included(&last)),
        Direction::Forward,
        &mut |key, value| {
            let report = decode(key, value).ok_or_else(|| Error::bad_row("a report"));
            result = report.map(|(place, stored)| visit(place, stored).break_value());
            if matches!(result, Ok(None)) { Step::Next } else { Step::Stop }
        },
    )?;
    result
}

/// Rewrites the reports from the epoch `since` on without the `dropped` fields.
pub(crate) fn purge(shared: &Shared, name: &Label, since: u32, dropped: &[&str]) -> Result<(), Error> {
    let mut next = Some((since, [0; 16]));
    while let Some(start) = next.filter(|_| shared.pause(Duration::ZERO)) {
        let (mut writes, mut seen) = (Batch::default(), 0);
        next = scan(&shared.store, name, start, |place, Stored { day, pseudonym, mut fields, .. }| {
            if seen == PURGE_STEP {
                return ControlFlow::Break(place);
            }
            let before = fields.len();
            fields.retain(|name, _| !dropped.contains(&name.as_str()));
            if fields.len() < before {
                writes.put(key(name, place), value(day, pseudonym, &Value::Object(fields).to_string()));
            }
            seen += 1;
            ControlFlow::Continue(())
        })?;
        if !writes.is_empty() {
            shared.store.write(writes)?;
        }
    }
    Ok(())
}
