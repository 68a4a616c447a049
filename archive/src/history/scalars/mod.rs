//! Buckets' scalars. Every proof reads whole buckets, so the newest lie flat in one file, which the kernel caches.
//!
//! ```text
//! file   = scalar…          by slot index; zero where there is no slot, and past the file's end
//! scalar = 4 × limb u64     the scalar times 2²⁵⁶, little-endian
//! ```
//!
//! The file is derived, and is never synced. Each bucket's checksum is in the store, in the batch of the block that
//! wrote it, and every read is checked against that. So a write that a crash lost is one more kind of damage, and
//! all are [mended](mend) alike.

mod mark;
mod mend;

use std::{collections::VecDeque, io, sync::Arc};

use parking_lot::RwLock;
use tamandua_dictionary::{Changes, SlotIndex};
use tamandua_ledger::Height;
use tamandua_primitives::{codec::encode, vector::Scalar};
use tamandua_store::{Batch, Direction, Step};

pub(super) use self::mark::Mark;
use super::History;
use super::tables::{self, Tables, decode, missing};
use crate::{ArchiveError, FlatFile};

const SCALAR_BYTES: usize = 32;
/// How far back a reader is taken by the blocks in memory. Further back, it hashes the slots that were written since.
const RECENT_BLOCKS: usize = 64;

pub(super) struct Scalars {
    file: Arc<dyn FlatFile>,
    bucket_size: usize,
    /// A block takes this to write the file, and readers take it to read.
    newest: RwLock<Newest>,
}

#[derive(Default)]
struct Newest {
    height: Height,
    marks: Vec<Mark>,
    /// Of the blocks up to `height`, oldest first.
    changes: VecDeque<Arc<Changes>>,
}

impl Newest {
    /// The changes of the blocks after `height`, oldest first, if all are here.
    fn after(&self, height: Height) -> Option<impl DoubleEndedIterator<Item = &Arc<Changes>>> {
        let first = self.changes.len().checked_sub(self.height.minus(height.0).0 as usize)?;
        Some(self.changes.range(first..))
    }
}

/// What a block does to the scalars, once it is stored.
pub(super) struct Update {
    changes: Arc<Changes>,
    /// One for each write.
    scalars: Vec<Scalar>,
    buckets: u64,
    marks: Vec<(u64, Mark)>,
}

impl Scalars {
    pub(super) fn new(file: Arc<dyn FlatFile>, bucket_size: usize) -> Self {
        Self { file, bucket_size, newest: RwLock::default() }
    }

    /// Reads the marks of a store that is at `height`.
    pub(super) fn load(&self, tables: &Tables, height: Height) -> Result<(), ArchiveError> {
        let mut marks = Vec::new();
        tables.scan_table(tables::MARKS, Direction::Forward, |key, mark| {
            if tables::last_number(key)? != marks.len() as u64 {
                return Err(missing("a bucket's checksum"));
            }
            marks.push(decode(mark)?);
            Ok(Step::Next)
        })?;
        *self.newest.write() = Newest { height, marks, changes: VecDeque::new() };
        Ok(())
    }

    pub(super) fn mark(&self, bucket: u64) -> Option<Mark> {
        self.newest.read().marks.get(bucket as usize).copied()
    }

    /// Whether the blocks in memory show that none after `height` wrote `index`.
    pub(super) fn is_unwritten(&self, index: SlotIndex, height: Height) -> bool {
        let newest = self.newest.read();
        let misses = |changes: &Arc<Changes>| {
            changes.writes.binary_search_by_key(&index, |write| write.index).is_err()
        };
        newest.after(height).is_some_and(|mut later| later.all(misses))
    }

    /// Takes the next bucket of a first state at `height`, and adds its row.
    pub(super) fn push(&self, scalars: &[Scalar], height: Height, batch: &mut Batch) {
        let (mut newest, mark) = (self.newest.write(), Mark::of(scalars, height));
        let bucket = newest.marks.len() as u64;
        batch.put(tables::mark(bucket), encode(&mark));
        newest.marks.push(mark);
        newest.height = height;
        self.write_bucket(bucket, scalars);
    }

    /// Adds the rows for the next block, which leaves `buckets`.
    pub(super) fn prepare(&self, changes: &Arc<Changes>, buckets: u64, batch: &mut Batch) -> Update {
        let (newest, mut scalars, mut marks) = (self.newest.read(), Vec::new(), Vec::new());
        for (bucket, writes) in changes.by_bucket(self.bucket_size) {
            let mut mark = newest.marks.get(bucket as usize).copied().unwrap_or_default();
            mark.written = changes.height;
            for change in writes.iter().map(|write| write.change(self.bucket_size)) {
                mark.replace(change.position, &change.old, &change.new);
                scalars.push(change.new);
            }
            if bucket < buckets {
                batch.put(tables::mark(bucket), encode(&mark));
                marks.push((bucket, mark));
            } else {
                batch.delete(tables::mark(bucket));
            }
        }
        Update { changes: changes.clone(), scalars, buckets, marks }
    }

    pub(super) fn apply(&self, Update { changes, scalars, buckets, marks }: Update) {
        let mut newest = self.newest.write();
        let mut writes = changes.writes.iter().zip(scalars);
        note_failure(writes.try_for_each(|(write, scalar)| self.write(write.index, &[scalar])));
        newest.height = changes.height;
        newest.marks.resize(buckets as usize, Mark::default());
        marks.into_iter().for_each(|(bucket, mark)| newest.marks[bucket as usize] = mark);
        newest.changes.push_back(changes);
        if newest.changes.len() > RECENT_BLOCKS {
            newest.changes.pop_front();
        }
    }

    /// What the file has for a bucket. If it cannot be read, that is zeros.
    fn read(&self, bucket: u64) -> Arc<[Scalar]> {
        let mut bytes = vec![0; SCALAR_BYTES * self.bucket_size];
        note_failure(self.file.read(bucket * bytes.len() as u64, &mut bytes));
        let scalar = |bytes: &[u8; SCALAR_BYTES]| {
            Scalar::from_limbs(std::array::from_fn(|limb| u64::from_le_bytes(bytes.as_chunks().0[limb])))
        };
        bytes.as_chunks().0.iter().map(scalar).collect()
    }

    fn write_bucket(&self, bucket: u64, scalars: &[Scalar]) {
        note_failure(self.write(SlotIndex::first_of(bucket, self.bucket_size), scalars));
    }

    fn write(&self, first: SlotIndex, scalars: &[Scalar]) -> io::Result<()> {
        let limbs: Vec<_> = scalars.iter().map(|scalar| scalar.to_limbs().map(u64::to_le_bytes)).collect();
        self.file.write(first.0 * SCALAR_BYTES as u64, limbs.as_flattened().as_flattened())
    }
}

/// The archive can do without its file, slowly, so it goes on.
fn note_failure(result: io::Result<()>) {
    if let Err(error) = result {
        tracing::warn!("cannot use the file of scalars: {error}");
    }
}

impl History {
    /// A bucket's scalars, and whether they are those of `height`. If that is too far back, they are the newest.
    pub(super) fn recent_scalars(
        &self,
        bucket: u64,
        height: Height,
    ) -> Result<(Arc<[Scalar]>, bool), ArchiveError> {
        let newest = self.scalars.newest.read();
        let mut scalars = match newest.marks.get(bucket as usize) {
            Some(mark) => match self.scalars.read(bucket) {
                scalars if mark.is_of(&scalars) => scalars,
                _ => {
                    tracing::warn!(bucket, "the file of scalars is damaged; mending it from the store");
                    self.rebuild(bucket, mark, newest.height)?
                }
            },
            None => vec![Scalar::default(); self.bucket_size].into(),
        };
        if newest.marks.get(bucket as usize).is_some_and(|mark| mark.written <= height) {
            return Ok((scalars, true));
        }
        let Some(later) = newest.after(height) else { return Ok((scalars, false)) };
        for write in later.rev().flat_map(|changes| changes.in_bucket(bucket, self.bucket_size)) {
            Arc::make_mut(&mut scalars)[write.index.position(self.bucket_size)] = write.old;
        }
        Ok((scalars, true))
    }
}
