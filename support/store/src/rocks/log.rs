//! One kind of damage to a log, on which RocksDB would never return: a record that claims to be of a recycled file.
//!
//! ```text
//! block  = record… ‖ padding                         32 KiB
//! record = checksum u32 ‖ length u16 ‖ kind u8 ‖ bytes
//! ```

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

const BLOCK_BYTES: u64 = 32 << 10;
const HEADER_BYTES: usize = 7;
const RECYCLED: [u8; 6] = [5, 6, 7, 8, 11, 131];

/// A log of the store in `path` that has such a record, and where that starts.
pub(crate) fn find_trap(path: &Path) -> Option<(PathBuf, u64)> {
    let files = fs::read_dir(path).ok()?.flatten().map(|file| file.path());
    files.filter(|file| file.extension().is_some_and(|kind| kind == "log")).find_map(|log| {
        let (file, mut block) = (File::open(&log).ok()?, Vec::new());
        for start in (0..).step_by(BLOCK_BYTES as usize) {
            block.clear();
            (&file).take(BLOCK_BYTES).read_to_end(&mut block).ok().filter(|&read| read > 0)?;
            if let Some(place) = trap_in(&block) {
                return Some((log, start + place as u64));
            }
        }
        None
    })
}

fn trap_in(block: &[u8]) -> Option<usize> {
    let mut place = 0;
    loop {
        let &[.., low, high, kind] = block.get(place..)?.first_chunk::<HEADER_BYTES>()?;
        match kind {
            0 => return None,
            kind if RECYCLED.contains(&kind) => return Some(place),
            _ => place += HEADER_BYTES + usize::from(u16::from_le_bytes([low, high])),
        }
    }
}
