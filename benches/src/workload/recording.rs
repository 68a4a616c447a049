//! A workload's blocks, kept so that validators can run them with no archive in the way.
//!
//! As a file, a recording is its start and then each block with its digest, all in Borsh.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::{path::Path, slice};

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::ThreadPool;
use tamandua_dictionary::{Digest, Verifier};
use tamandua_primitives::vector::Kzg;

use super::{BLOCKS, Chain, Genesis, TAU, Workload, block::Block, genesis::Start};
use crate::error::{Error, ensure};
use crate::timing::timed;

#[derive(BorshSerialize, BorshDeserialize)]
struct Recorded {
    block: Block,
    /// The digest that the block must lead to.
    digest: Digest,
}

impl Recorded {
    fn apply(&self, verifier: &mut Verifier<Kzg>) -> Result<(), Error> {
        self.block.apply(verifier)?;
        ensure(*verifier.digest() == self.digest, "a replayed block has another digest")
    }
}

pub(crate) struct Recording {
    start: Start,
    blocks: Vec<Recorded>,
}

impl Recording {
    pub(crate) fn new(genesis: &Genesis, workload: Workload) -> Result<Self, Error> {
        let mut chain = Chain::new(genesis, workload)?;
        let record = |_| Ok(Recorded { block: chain.advance()?, digest: *chain.verifier.digest() });
        let blocks = (0..BLOCKS).map(record).collect::<Result<_, Error>>()?;
        Ok(Self { start: genesis.start.clone(), blocks })
    }

    /// The mean over the timed blocks.
    pub(crate) fn witness_bytes_per_op(&self) -> f64 {
        let bundles = || self.blocks[TAU..].iter().flat_map(|recorded| &recorded.block.bundles);
        let bytes: usize = bundles().map(|bundle| bundle.witness.len()).sum();
        bytes as f64 / bundles().map(|bundle| bundle.operations.len()).sum::<usize>() as f64
    }

    pub(crate) fn save(&self, path: &Path) -> Result<(), Error> {
        let mut file = BufWriter::new(File::create(path)?);
        self.start.serialize(&mut file)?;
        self.blocks.iter().try_for_each(|recorded| recorded.serialize(&mut file))?;
        Ok(file.flush()?)
    }
}

/// Runs a saved recording, with one block in memory at a time.
pub(crate) fn replay_file(path: &Path) -> Result<(), Error> {
    let mut file = BufReader::new(File::open(path)?);
    let mut verifier = Start::deserialize_reader(&mut file)?.restore()?;
    while !file.fill_buf()?.is_empty() {
        Recorded::deserialize_reader(&mut file)?.apply(&mut verifier)?;
    }
    Ok(())
}

/// A validator whose window is full, with one block left for each round.
pub(crate) struct Replay<'a> {
    pool: &'a ThreadPool,
    verifier: Verifier<Kzg>,
    blocks: slice::Iter<'a, Recorded>,
}

impl<'a> Replay<'a> {
    pub(crate) fn new(recording: &'a Recording, pool: &'a ThreadPool) -> Result<Self, Error> {
        let (filling, timed) = recording.blocks.split_at(TAU);
        pool.install(|| {
            let mut verifier = recording.start.clone().restore()?;
            filling.iter().try_for_each(|recorded| recorded.apply(&mut verifier))?;
            Ok(Self { pool, verifier, blocks: timed.iter() })
        })
    }

    /// Runs the next block, and gives its seconds for each operation.
    pub(crate) fn time_block(&mut self) -> Result<f64, Error> {
        let recorded = self.blocks.next().expect("there is a block for each round");
        let (result, seconds) = self.pool.install(|| timed(|| recorded.apply(&mut self.verifier)));
        result.map(|()| seconds / recorded.block.operations().count() as f64)
    }
}
