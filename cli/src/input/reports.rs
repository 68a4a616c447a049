//! The file of `telemetry report`: a JSON object, a list of them, or one on each line.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tamandua_client::modules::telemetry::InvalidReport;
use tamandua_client_core::modules::telemetry::Report;
use tamandua_ledger::modules::telemetry::Field;
use tamandua_os::files;

use crate::failure::{Exit, Failure, Result, ensure};

/// A full queue of the longest reports, with spacing.
const MAX_FILE_BYTES: usize = 16 << 20;

/// At least one report, each an object that is short enough.
pub(crate) struct Reports {
    path: PathBuf,
    values: Vec<Value>,
}

impl Reports {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let (text, mut values) = (files::read_text(path, MAX_FILE_BYTES)?, Vec::new());
        let invalid = |error| Failure::usage(format!("{} is not JSON: {error}", path.display()));
        for value in serde_json::Deserializer::from_str(&text).into_iter() {
            match value.map_err(invalid)? {
                Value::Array(list) => values.extend(list),
                report => values.push(report),
            }
        }
        ensure!(!values.is_empty(), Failure::usage(format!("{} has no report", path.display())));
        let reports = Self { path: path.to_owned(), values };
        reports.check_each(Ok)?;
        Ok(reports)
    }

    /// Holds every report against a tenant's fields.
    pub(crate) fn check(&self, fields: &[Field]) -> Result<(), Failure> {
        self.check_each(|report| report.allowed(fields))
    }

    pub(crate) fn into_values(self) -> Vec<Value> {
        self.values
    }

    fn check_each(&self, check: impl Fn(Report) -> Result<Report, InvalidReport>) -> Result<(), Failure> {
        self.values.iter().zip(1..).try_for_each(|(value, number)| {
            Report::parse(&value.to_string()).and_then(&check).map(drop).map_err(|error| {
                let path = self.path.display();
                let message = format!("{path}, report {number}: {error}; nothing was queued");
                Failure::new(Exit::Usage, error.code(), message)
            })
        })
    }
}
