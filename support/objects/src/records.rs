//! Numbered changes, for an owner that keeps up a repository between two backups.

use std::collections::BTreeSet;

use zeroize::Zeroizing;

use crate::bucket::each;
use crate::seal::Header;
use crate::{Error, HEADER, Repository};

const RECORDS: &str = "records";

fn name(number: u64) -> String {
    format!("{RECORDS}/{number:020}")
}

impl Repository {
    /// Stores a record, over any that has its number. It fails if the repository is gone, as when its disk is unmounted.
    pub fn put_record(&self, number: u64, bytes: &[u8]) -> Result<(), Error> {
        self.write(&name(number), bytes)?;
        self.check_there()?;
        (!self.backups()?.is_empty()).then_some(()).ok_or_else(|| Error::Empty(self.bucket.url.clone()))
    }

    /// Fails if it has lost the key that it was opened with.
    pub fn check_there(&self) -> Result<(), Error> {
        let gone = || {
            Error::Input(format!(
                "{} has lost its {HEADER}: bring it back, or set it up again",
                self.bucket.url
            ))
        };
        self.bucket.get(HEADER, Header::MAX_BYTES)?.map(drop).ok_or_else(gone)
    }

    /// The numbers of its records.
    pub fn records(&self) -> Result<BTreeSet<u64>, Error> {
        Ok(self.bucket.list(RECORDS)?.keys().filter_map(|name| name.parse().ok()).collect())
    }

    /// A record that it has, of at most `limit` bytes.
    pub fn record(&self, number: u64, limit: usize) -> Result<Zeroizing<Vec<u8>>, Error> {
        self.read(&name(number), limit)
    }

    /// Drops the records up to and with `last`.
    pub fn drop_records(&self, last: u64) -> Result<(), Error> {
        each(&Vec::from_iter(self.records()?.range(..=last).copied()), |&number| {
            self.bucket.delete(&name(number))
        })
        .map(drop)
    }
}
