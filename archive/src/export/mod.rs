//! A chain's whole state at one height, in the file that a successor chain starts from.
//!
//! ```text
//! file  = "tamandua state 1\n" ‖ preamble ‖ run…
//! run   = bucket… ‖ end ‖ data…      the data is what each slot vouches for: its blobs, and its module's rows
//! frame = kind u8 ‖ length u32 ‖ Borsh
//! ```
//!
//! Nothing in it is trusted. Each run is checked against the genesis before any of it is stored.

mod frames;
mod load;

use std::io::{self, BufWriter, Read, Write};
use std::{path::Path, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tamandua_dictionary::{Slot, Source};
use tamandua_ledger::{Chain, Genesis, Height, Predecessor, Rules};
use tamandua_node::{Home, Image, read_genesis};
use tamandua_os::files::{self, FileError};
use tamandua_os::progress;
use tamandua_primitives::{codec, vector::Point};
use tamandua_replica::read_snapshot;
use tamandua_store::Store;

pub(crate) use self::frames::{Kind, Reader, Writer};
pub(crate) use self::load::load;
use crate::backup::contents::{genesis_path, open, store_of};
use crate::history::tables::{decode, missing};
use crate::history::{CHUNK_SLOTS, History, State, needs_migration};
use crate::{ArchiveError, modules};

/// A run ends once it has this many bytes of buckets.
const RUN_BYTES: usize = 32 << 20;
/// So many are read at once, on all cores.
const BUCKETS_AT_ONCE: u64 = 8;

/// All that a successor's genesis is made from.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Preamble {
    /// The chain that was exported.
    #[borsh(serialize_with = "write_chain", deserialize_with = "read_chain")]
    pub chain: Chain,
    /// Its height, and what its app hash says of it.
    pub predecessor: Predecessor,
    /// Each bucket's commitment.
    pub commitments: Vec<Point>,
    /// The slots of the last buckets.
    #[borsh(deserialize_with = "codec::bounded::<_, _, CHUNK_SLOTS>")]
    pub tail: Vec<Arc<Slot>>,
}

/// As JSON, whose reader checks the parameters.
fn write_chain(chain: &Chain, writer: &mut impl Write) -> io::Result<()> {
    serde_json::to_vec(chain)?.serialize(writer)
}

fn read_chain(reader: &mut impl Read) -> io::Result<Chain> {
    Ok(serde_json::from_slice(&Vec::<u8>::deserialize_reader(reader)?)?)
}

impl Preamble {
    /// Reads the start of the file in `path`.
    pub fn read(path: &Path) -> Result<Self, ArchiveError> {
        Reader::open(path)?.expect(Kind::Preamble)
    }
}

/// Writes the state of the archive in `home`, running or not, at `height` or at its latest.
pub fn export(home: &Home, height: Option<Height>, path: &Path) -> Result<Preamble, ArchiveError> {
    let (genesis, image) = (read_genesis(&genesis_path(home)?)?, Image::take(home)?);
    export_store(store_of(&image)?, &genesis, height, path)
}

/// [`export`] for a store that nothing is writing to.
pub fn export_store(
    store: Arc<dyn Store>,
    genesis: &Genesis,
    height: Option<Height>,
    path: &Path,
) -> Result<Preamble, ArchiveError> {
    if needs_migration(&*store)? {
        return Err(ArchiveError::Backup(
            "the store is of release 1: run the archive once, to migrate it".into(),
        ));
    }
    let latest_rules = read_snapshot(&*store)?.0.rules;
    let (ledger, history, _) = open(store, genesis)?;
    history.load(&ledger)?;
    let state = history.at(height.unwrap_or(ledger.height()))?;
    let preamble = preamble(&history, &state, genesis.chain(), latest_rules)?;
    files::write_atomic_with(path, |file| {
        let mut file = BufWriter::new(file);
        let mut out = Writer::start(&mut file, path)?;
        out.put(Kind::Preamble, &preamble)?;
        write_runs(&history, &state, genesis.chain().params.bucket_size(), &mut out)?;
        file.flush().map_err(|cause| ArchiveError::from(FileError::new("write", path, cause)))
    })?;
    Ok(preamble)
}

fn preamble(
    history: &History,
    state: &State<'_>,
    chain: &Chain,
    latest_rules: Rules,
) -> Result<Preamble, ArchiveError> {
    let (summary, height) = (state.summary, state.summary.height());
    let rules = match latest_rules.hash() == summary.rules {
        true => latest_rules,
        false => decode(&history.blob(summary.rules)?.ok_or_else(|| missing("that height's rules"))?)?,
    };
    let proof = history.summary_proof(height, height)?;
    // A genesis has a tail, even if deletions had used the old one up.
    let tail = (summary.dictionary.tail_start.min(state.buckets() - 1)..state.buckets())
        .map(|bucket| state.slots(bucket));
    Ok(Preamble {
        chain: chain.clone(),
        predecessor: Predecessor::new(
            height,
            proof.app_hash(height).ok_or_else(|| missing("a summary's path"))?,
            proof,
            rules,
        ),
        commitments: (0..state.buckets()).map(|bucket| state.commitment(bucket)).collect::<Result<_, _>>()?,
        tail: tail.collect::<Result<Vec<_>, _>>()?.concat(),
    })
}

fn write_runs(
    history: &History,
    state: &State<'_>,
    bucket_size: usize,
    out: &mut Writer<'_>,
) -> Result<(), ArchiveError> {
    let mut next = 0;
    while next < state.buckets() {
        let (mut run, mut bytes) = (Vec::new(), 0);
        while next < state.buckets() && bytes < RUN_BYTES && run.len() * bucket_size < CHUNK_SLOTS {
            let end = state.buckets().min(next + BUCKETS_AT_ONCE);
            let buckets = (next..end)
                .into_par_iter()
                .map(|bucket| state.slots(bucket))
                .collect::<Result<Vec<_>, _>>()?;
            buckets.iter().try_for_each(|slots| out.put(Kind::Bucket, slots))?;
            (next, bytes) = (end, bytes + codec::encoded_len(&buckets));
            run.extend(buckets);
        }
        out.put(Kind::End, &())?;
        run.iter().flatten().try_for_each(|slot| modules::export(history, slot, out))?;
        progress::report("exporting the state", next, state.buckets());
    }
    Ok(())
}
