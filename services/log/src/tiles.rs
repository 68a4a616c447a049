//! A tree's hashes and entries, 256 to a file.

use std::fs;
use std::path::{Path, PathBuf};

use tamandua_os::files;
use tamandua_primitives::Hash;
use tamandua_primitives::history::NodeId;
use tamandua_primitives::rfc6962::{Checkpoint, Tree, leaf_hash};

use crate::PublishError;

const HEIGHT: usize = 8;
const WIDTH: usize = 1 << HEIGHT;
/// Enough for a log's 2³² leaves.
const LEVELS: usize = 5;

/// The right edge of a tree: the tiles that are not full yet.
pub(crate) struct Tiles {
    out: PathBuf,
    size: u64,
    levels: [Vec<Hash>; LEVELS],
    entries: Vec<u8>,
    /// The full tiles that it has written.
    filled: Vec<PathBuf>,
}

/// `index` has three digits to a folder.
fn path(out: &Path, level: &str, index: u64) -> PathBuf {
    let (mut name, mut rest) = (format!("{:03}", index % 1000), index / 1000);
    while rest > 0 {
        (name, rest) = (format!("x{:03}/{name}", rest % 1000), rest / 1000);
    }
    out.join("tile").join(level).join(name)
}

fn partial(full: &Path, width: usize) -> PathBuf {
    full.with_extension("p").join(width.to_string())
}

fn root(hashes: &[Hash]) -> Hash {
    let mut tree = Tree::default();
    hashes.iter().for_each(|&hash| tree.push(hash, |_, _| ()));
    tree.checkpoint().root
}

fn joined(hashes: &[Hash]) -> Vec<u8> {
    hashes.iter().flat_map(|hash| hash.0).collect()
}

impl Tiles {
    /// How many of `size` leaves are in full tiles.
    pub(crate) fn whole(size: u64) -> u64 {
        size - size % WIDTH as u64
    }

    /// Goes on from `start`, which is [whole](Self::whole), or from nothing if the tiles in `out` are not that tree's.
    pub(crate) fn resume(out: &Path, start: Checkpoint) -> Self {
        let empty = || Self {
            out: out.to_owned(),
            size: 0,
            levels: Default::default(),
            entries: Vec::new(),
            filled: Vec::new(),
        };
        let mut tiles = Self { size: start.size, ..empty() };
        for level in 1..LEVELS {
            let file = partial(&tiles.open_tile(level), (start.size >> (HEIGHT * level)) as usize % WIDTH);
            let bytes = files::read_limited(file, WIDTH * size_of::<Hash>()).unwrap_or_default();
            tiles.levels[level] = bytes.as_chunks().0.iter().copied().map(Hash).collect();
        }
        let is_sized = (0..LEVELS)
            .all(|level| tiles.levels[level].len() == (start.size >> (HEIGHT * level)) as usize % WIDTH);
        let subtree = |NodeId { level, index }| {
            let (level, count) = (usize::from(level) / HEIGHT, 1 << (usize::from(level) % HEIGHT));
            let first = (index as usize * count) % WIDTH;
            tiles.levels.get(level).and_then(|hashes| hashes.get(first..first + count)).map(root).ok_or(())
        };
        if is_sized && Tree::load(start.size, subtree).is_ok_and(|tree| tree.checkpoint() == start) {
            return tiles;
        }
        tracing::warn!("the tiles in {} are damaged, so all are written again", out.display());
        empty()
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// Where the tile that takes the next hash of `level` goes once it is full.
    fn open_tile(&self, level: usize) -> PathBuf {
        path(&self.out, &level.to_string(), self.size >> (HEIGHT * (level + 1)))
    }

    fn open_bundle(&self) -> PathBuf {
        path(&self.out, "entries", self.size >> HEIGHT)
    }

    pub(crate) fn push(&mut self, leaf: &[u8]) -> Result<(), PublishError> {
        let length = u16::try_from(leaf.len()).map_err(|_| PublishError::LongLeaf(self.size))?;
        self.entries.extend(length.to_be_bytes().iter().chain(leaf));
        self.levels[0].push(leaf_hash(leaf));
        if self.levels[0].len() == WIDTH {
            let entries = std::mem::take(&mut self.entries);
            self.fill(self.open_bundle(), entries)?;
        }
        for level in 0..LEVELS - 1 {
            if self.levels[level].len() == WIDTH {
                let full = std::mem::take(&mut self.levels[level]);
                self.fill(self.open_tile(level), joined(&full))?;
                self.levels[level + 1].push(root(&full));
            }
        }
        self.size += 1;
        Ok(())
    }

    fn fill(&mut self, path: PathBuf, bytes: Vec<u8>) -> Result<(), PublishError> {
        files::write_atomic(&path, bytes)?;
        self.filled.push(path);
        Ok(())
    }

    pub(crate) fn write_partial(&self) -> Result<(), PublishError> {
        for (level, hashes) in self.levels.iter().enumerate().filter(|(_, hashes)| !hashes.is_empty()) {
            files::write_atomic(partial(&self.open_tile(level), hashes.len()), joined(hashes))?;
            if level == 0 {
                files::write_atomic(partial(&self.open_bundle(), hashes.len()), &self.entries)?;
            }
        }
        Ok(())
    }

    /// Deletes the partial tiles of those that it has filled. A reader of an older checkpoint takes the full one instead.
    pub(crate) fn remove_outgrown(self) {
        self.filled.iter().for_each(|full| _ = fs::remove_dir_all(full.with_extension("p")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grow(out: &Path, from: u64, to: u64) -> u64 {
        let mut start = Tree::default();
        (0..Tiles::whole(from)).for_each(|index| start.push(leaf_hash(&index.to_le_bytes()), |_, _| ()));
        let mut tiles = Tiles::resume(out, start.checkpoint());
        let resumed = tiles.size();
        (resumed..to).for_each(|index| tiles.push(&index.to_le_bytes()).unwrap());
        tiles.write_partial().unwrap();
        tiles.remove_outgrown();
        resumed
    }

    #[test]
    fn tree_of_the_specifications_example_has_its_tiles_and_goes_on_only_from_sound_ones() {
        let folder = tempfile::tempdir().unwrap();
        let (out, names) = (folder.path(), |level: &str| {
            files::tree(folder.path(), &Path::new("tile").join(level)).unwrap()
        });
        assert_eq!([grow(out, 0, 1000), grow(out, 1000, 70_000)], [0, 768]);
        assert_eq!(["0", "entries", "1", "2"].map(|level| names(level).len()), [274, 274, 2, 1]);
        let edge = ["0/273.p/112", "1/001.p/17", "2/000.p/1"]
            .map(|name| fs::read(out.join("tile").join(name)).unwrap().len());
        assert_eq!(edge, [112 * 32, 17 * 32, 32]);
        assert_eq!(grow(out, 70_000, 70_001), 69_888);
        fs::write(out.join("tile/2/000.p/1"), [0; 32]).unwrap();
        assert_eq!(grow(out, 70_001, 300), 0);
        assert_eq!(path(Path::new(""), "0", 1_234_067), Path::new("tile/0/x001/x234/067"));
    }
}
