//! Putting right what the file has wrong, whether it was deleted, cut short, damaged or left behind by a crash.

use std::sync::Arc;

use rayon::prelude::*;
use tamandua_dictionary::{Bucket, Source};
use tamandua_ledger::{Height, Ledger};
use tamandua_os::progress;
use tamandua_primitives::vector::Scalar;

use super::Mark;
use crate::ArchiveError;
use crate::history::{CHUNK_SLOTS, History, State, tables};

impl History {
    /// Checks every bucket before the archive serves, which also brings the file into the kernel's cache.
    pub(in crate::history) fn mend_scalars(&self, ledger: &Ledger) -> Result<(), ArchiveError> {
        let marks = self.scalars.newest.read().marks.clone();
        if marks.len() as u64 != ledger.summary().dictionary.buckets(self.bucket_size) {
            return Err(tables::missing("a bucket's checksum"));
        }
        let (at_once, mut mended) = (CHUNK_SLOTS / self.bucket_size, 0);
        for (chunk, first) in marks.chunks(at_once).zip((0..).step_by(at_once)) {
            let mend = |(place, mark)| self.mend((first + place) as u64, mark, ledger).map(usize::from);
            mended += chunk.par_iter().enumerate().map(mend).sum::<Result<usize, _>>()?;
            progress::report(
                "checking the file of scalars",
                (first + chunk.len()) as u64,
                marks.len() as u64,
            );
        }
        if mended > 0 {
            tracing::info!(buckets = mended, "mended the file of scalars");
        }
        Ok(())
    }

    /// Tells whether there was anything to mend.
    fn mend(&self, bucket: u64, mark: &Mark, ledger: &Ledger) -> Result<bool, ArchiveError> {
        let mut scalars = self.scalars.read(bucket);
        if mark.is_of(&scalars) {
            return Ok(false);
        }
        // What a crash loses is recent, and the window has it.
        let writes =
            ledger.dictionary().window().flat_map(|changes| changes.in_bucket(bucket, self.bucket_size));
        for change in writes.map(|write| write.change(self.bucket_size)) {
            Arc::make_mut(&mut scalars)[change.position] = change.new;
        }
        if mark.is_of(&scalars) {
            self.scalars.write_bucket(bucket, &scalars);
        } else {
            self.rebuild(bucket, mark, ledger.height())?;
        }
        Ok(true)
    }

    /// Writes a bucket from its slots. No block may write the file meanwhile, which is at `height`.
    pub(super) fn rebuild(
        &self,
        bucket: u64,
        mark: &Mark,
        height: Height,
    ) -> Result<Arc<[Scalar]>, ArchiveError> {
        let state = State::new(self, self.tables.require(&tables::summary(height))?);
        let scalars = Bucket::scalars_of(&state.slots(bucket)?, self.bucket_size);
        if !mark.is_of(&scalars) {
            return Err(ArchiveError::Damaged(format!("bucket {bucket} does not match its checksum")));
        }
        self.scalars.write_bucket(bucket, &scalars);
        Ok(scalars)
    }
}
