//! The logs' leaves, and every complete subtree over them. A row never changes, so a reader needs no lock.
//!
//! ```text
//! 0x21 ‖ log ‖ index           a leaf
//! 0x22 ‖ log ‖ level ‖ index   a subtree's root
//! 0x23 ‖ log ‖ hash ‖ index    nothing: that leaf has that hash
//! ```

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::Bound;

use tamandua_dictionary::Slot;
use tamandua_ledger::Event;
use tamandua_ledger::modules::log::{self, Note};
use tamandua_ledger::modules::{Label, read_record};
use tamandua_os::progress;
use tamandua_primitives::history::NodeId;
use tamandua_primitives::rfc6962::{self, Tree, leaf_hash};
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::modules::log::{Ask, Consistency, Included, Page, Query, is_full};
use tamandua_protocol::{MAX_REQUEST_BYTES, Refusal, Reply, Request, Response};
use tamandua_store::{Batch, Direction, Step};

use super::Index;
use crate::export::{Kind, Reader, Writer};
use crate::history::tables::{Tables, decode, missing};
use crate::peer::{Miss, Peer};
use crate::{Archive, ArchiveError};

const HASHED_AT_ONCE: usize = 10_000;

/// One log's rows.
struct Rows<'a> {
    tables: &'a Tables,
    name: Vec<u8>,
}

impl<'a> Rows<'a> {
    fn of(tables: &'a Tables, log: &Label) -> Self {
        Self { tables, name: codec::encode(log) }
    }

    fn leaf_row(&self, index: u64) -> Vec<u8> {
        [&[0x21], &self.name[..], &index.to_be_bytes()].concat()
    }

    fn node_row(&self, node: NodeId) -> Vec<u8> {
        [&[0x22], &self.name[..], &[node.level], &node.index.to_be_bytes()].concat()
    }

    fn hash_row(&self, hash: Hash, index: u64) -> Vec<u8> {
        [&[0x23], &self.name[..], &hash.0, &index.to_be_bytes()].concat()
    }

    fn find(&self, hash: Hash, size: u64) -> Result<Option<u64>, ArchiveError> {
        let mut found = None;
        let range = (&self.hash_row(hash, 0)[..], Bound::Excluded(&self.hash_row(hash, size)[..]));
        self.tables.scan(range, Direction::Forward, |row, _| {
            found = row.last_chunk().copied().map(u64::from_be_bytes);
            Ok(Step::Stop)
        })?;
        Ok(found)
    }

    fn stored(&self) -> impl Fn(NodeId) -> Result<Hash, ArchiveError> {
        |node| self.tables.require(&self.node_row(node))
    }

    /// The number of leaves that are here.
    fn size(&self) -> Result<u64, ArchiveError> {
        let mut size = 0;
        self.tables.scan(
            (&self.leaf_row(0), Bound::Included(&self.leaf_row(u64::MAX))),
            Direction::Backward,
            |row, _| {
                size = row.last_chunk().map_or(0, |&index| u64::from_be_bytes(index).saturating_add(1));
                Ok(Step::Stop)
            },
        )?;
        Ok(size)
    }

    fn append(&self, tree: &mut Tree, leaves: Vec<Vec<u8>>, batch: &mut Batch) {
        for leaf in leaves {
            let (row, hash) = (self.leaf_row(tree.size()), leaf_hash(&leaf));
            batch.put(self.hash_row(hash, tree.size()), []);
            tree.push(hash, |node, hash| batch.put(self.node_row(node), hash.0));
            batch.put(row, leaf);
        }
    }

    /// Leaves from `first` on and below `end`, as many as fit in a reply.
    fn run(&self, first: u64, end: u64) -> Result<Vec<Vec<u8>>, ArchiveError> {
        let (mut leaves, mut bytes) = (Vec::new(), 0);
        self.tables.scan(
            (&self.leaf_row(first), Bound::Excluded(&self.leaf_row(end))),
            Direction::Forward,
            |_, leaf| {
                bytes += leaf.len();
                leaves.push(leaf.to_vec());
                Ok(if is_full(leaves.len(), bytes) { Step::Stop } else { Step::Next })
            },
        )?;
        if leaves.is_empty() { Err(missing("a log's leaf")) } else { Ok(leaves) }
    }

    fn included(&self, indexes: &[u64], size: u64) -> Result<Vec<Included>, ArchiveError> {
        // Paths share their upper nodes.
        let (mut found, mut bytes, mut seen) = (Vec::new(), 0, BTreeMap::new());
        let mut stored = |node| match seen.entry(node) {
            Entry::Occupied(known) => Ok(*known.get()),
            Entry::Vacant(new) => self.stored()(node).map(|hash| *new.insert(hash)),
        };
        for &index in indexes {
            let leaf = self.tables.bytes(&self.leaf_row(index))?.ok_or_else(|| missing("a log's leaf"))?;
            bytes += leaf.len();
            found.push(Included { leaf, path: rfc6962::inclusion_path(index, size, &mut stored)? });
            if is_full(found.len(), bytes) {
                break;
            }
        }
        Ok(found)
    }
}

/// Lets the leaves that release 1 stored be found by their hashes. It goes in the rows' order, so it has
/// ended once the last leaf can be found, and starts again if it was cut short.
pub(crate) fn hash_old_leaves(tables: &Tables) -> Result<(), ArchiveError> {
    let hash_row = |row: &[u8], leaf: &[u8]| {
        let (name, index) = row[1..].split_last_chunk().ok_or_else(|| missing("a leaf's index"))?;
        let rows = Rows { tables, name: name.into() };
        Ok::<_, ArchiveError>(rows.hash_row(leaf_hash(leaf), u64::from_be_bytes(*index)))
    };
    let mut next = None;
    tables.scan((&[0x21], Bound::Excluded(&[0x22])), Direction::Backward, |row, leaf| {
        next = tables.bytes(&hash_row(row, leaf)?)?.is_none().then(|| vec![0x21]);
        Ok(Step::Stop)
    })?;
    while let Some(first) = next.take() {
        let (mut batch, mut count) = (Batch::default(), 0);
        tables.scan((&first, Bound::Excluded(&[0x22])), Direction::Forward, |row, leaf| {
            batch.put(hash_row(row, leaf)?, []);
            count += 1;
            next = (count == HASHED_AT_ONCE).then(|| [row, &[0]].concat());
            Ok(if next.is_some() { Step::Stop } else { Step::Next })
        })?;
        tables.write(batch)?;
    }
    Ok(())
}

fn tree_in(slot: &Slot) -> Option<(Label, Tree)> {
    Some((log::log_of(&slot.key)?, read_record(&slot.value)?))
}

pub(super) struct Leaves;

impl Index for Leaves {
    fn write(&self, tables: &Tables, notes: &[Event], batch: &mut Batch) -> Result<(), ArchiveError> {
        let mut trees = BTreeMap::new();
        for (log, note) in notes.iter().filter_map(|note| Some((log::log_of(&note.subject)?, note))) {
            let (rows, note) = (Rows::of(tables, &log), decode::<Note>(&note.data)?);
            let tree = match trees.entry(log) {
                Entry::Occupied(tree) => tree.into_mut(),
                Entry::Vacant(place) => place.insert(Tree::load(note.first_index, rows.stored())?),
            };
            rows.append(tree, note.leaves, batch);
        }
        Ok(())
    }

    fn answer(&self, archive: &Archive, query: &[u8]) -> Reply {
        let history = &archive.shared.history;
        let Query { log, height, size, ask } = codec::decode(query, MAX_REQUEST_BYTES)
            .map_err(|error| Refusal::BadRequest(error.to_string()))?;
        // It has all the leaves of the heights before its earliest too.
        history.check_held(height.max(history.earliest()))?;
        let rows = Rows::of(history.tables(), &log);
        if size > rows.size()? {
            return Err(Refusal::NotFound);
        }
        Ok(Response::Bytes(match ask {
            Ask::Inclusion { indexes } if indexes.iter().all(|&index| index < size) => {
                codec::encode(&rows.included(&indexes, size)?)
            }
            Ask::Consistency { old } if old <= size => {
                let root = Tree::load(old, rows.stored())?.checkpoint().root;
                codec::encode(&Consistency {
                    root,
                    path: rfc6962::consistency_path(old, size, rows.stored())?,
                })
            }
            Ask::Leaves { first } if first < size => {
                let (before, leaves) = (Tree::load(first, rows.stored())?, rows.run(first, size)?);
                let path = rfc6962::consistency_path(first + leaves.len() as u64, size, rows.stored())?;
                codec::encode(&Page { before, leaves, path })
            }
            Ask::Find { leaf_hash } => codec::encode(&rows.find(leaf_hash, size)?),
            _ => return Err(Refusal::BadRequest(format!("it asks beyond a tree of {size} leaves"))),
        }))
    }

    fn fetch(&self, tables: &Tables, slot: &Slot, source: &Peer<'_>) -> Result<(), Miss> {
        let Some((log, whole)) = tree_in(slot) else { return Ok(()) };
        let rows = Rows::of(tables, &log);
        let mut tree = Tree::load(rows.size()?, rows.stored())?;
        while tree.size() < whole.size() {
            let ask = Ask::Leaves { first: tree.size() };
            let query =
                codec::encode(&Query { log: log.clone(), height: source.height, size: whole.size(), ask });
            let page = match source.ask(Request::Module { prefix: log::PREFIX, query })? {
                Response::Bytes(bytes) => decode::<Page>(&bytes).ok(),
                _ => None,
            };
            let page = page
                .filter(|page| page.is_of(whole.checkpoint(), tree.size()))
                .ok_or(Miss::Lied("a log's leaves"))?;
            let is_short = page.is_short(whole.checkpoint());
            let mut batch = Batch::default();
            rows.append(&mut tree, page.leaves, &mut batch);
            tables.write(batch)?;
            progress::report("loading a log", tree.size(), whole.size());
            Miss::unless_full(!is_short)?;
        }
        Ok(())
    }

    fn export(&self, tables: &Tables, slot: &Slot, out: &mut Writer<'_>) -> Result<(), ArchiveError> {
        let Some((log, whole)) = tree_in(slot) else { return Ok(()) };
        let (rows, mut written) = (Rows::of(tables, &log), 0);
        while written < whole.size() {
            let leaves = rows.run(written, whole.size())?;
            written += leaves.len() as u64;
            out.put(Kind::Data, &leaves)?;
        }
        Ok(())
    }

    fn import(&self, tables: &Tables, slot: &Slot, file: &mut Reader) -> Result<(), ArchiveError> {
        let Some((log, whole)) = tree_in(slot) else { return Ok(()) };
        let (rows, mut tree) = (Rows::of(tables, &log), Tree::default());
        while tree.size() < whole.size() {
            let (mut leaves, mut batch) = (file.expect::<Vec<Vec<u8>>>(Kind::Data)?, Batch::default());
            leaves.truncate(usize::try_from(whole.size() - tree.size()).unwrap_or(usize::MAX));
            rows.append(&mut tree, leaves, &mut batch);
            tables.write(batch)?;
        }
        (tree == whole)
            .then_some(())
            .ok_or_else(|| file.wrong(&format!("the leaves of the log `{log}` are wrong")))
    }

    fn verify(&self, tables: &Tables, slot: &Slot) -> Result<(), ArchiveError> {
        let Some((log, whole)) = tree_in(slot) else { return Ok(()) };
        let (rows, mut tree) = (Rows::of(tables, &log), Tree::default());
        let mut is_sound = rows.size()? == whole.size();
        while is_sound && tree.size() < whole.size() {
            for leaf in rows.run(tree.size(), whole.size())? {
                is_sound &= tables.bytes(&rows.hash_row(leaf_hash(&leaf), tree.size()))?.is_some();
                tree.push(leaf_hash(&leaf), |node, hash| {
                    is_sound &= rows.stored()(node).is_ok_and(|found| found == hash)
                });
            }
        }
        (is_sound && tree == whole)
            .then_some(())
            .ok_or_else(|| ArchiveError::Damaged(format!("log `{log}` is wrong")))
    }
}
