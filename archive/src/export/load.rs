//! A successor's first state, from the file. A load that is cut short goes on where it was.

use std::{path::Path, sync::Arc};

use borsh::BorshDeserialize;
use tamandua_dictionary::Slot;
use tamandua_ledger::Genesis;
use tamandua_primitives::codec;

use super::{Kind, RUN_BYTES, Reader};
use crate::history::{CHUNK_SLOTS, History};
use crate::{ArchiveError, modules};

#[derive(BorshDeserialize)]
struct Bucket(#[borsh(deserialize_with = "codec::bounded::<_, _, 1024>")] Vec<Arc<Slot>>);

pub(crate) fn load(history: &History, genesis: &Genesis, path: &Path) -> Result<(), ArchiveError> {
    tracing::info!(keys = genesis.accounts(), "loading the predecessor's state");
    let (mut file, params) = (Reader::open(path)?, &genesis.chain().params);
    let (mut joining, mut passed) = (history.begin_genesis(genesis)?, 0);
    while passed < joining.stored || !file.is_at(Kind::Bucket) {
        passed += u64::from(file.next()?.0 == Kind::Bucket);
    }
    while joining.stored < joining.buckets {
        let (mut run, mut bytes) = (Vec::new(), 0);
        while file.is_at(Kind::Bucket)
            && bytes < 2 * RUN_BYTES
            && run.len() * params.bucket_size() < CHUNK_SLOTS
        {
            let Bucket(slots) = file.expect(Kind::Bucket)?;
            bytes += codec::encoded_len(&slots);
            run.push(slots);
        }
        file.expect::<()>(Kind::End)?;
        let next = history.check_next(&params.scheme(), &joining, run);
        let next = next.ok_or_else(|| file.wrong("its slots do not match the commitments"))?;
        // Before their buckets, so that a stored slot never vouches for something that is not here.
        next.buckets.iter().flatten().try_for_each(|slot| modules::import(history, slot, &mut file))?;
        history.store_next(&mut joining, &next)?;
    }
    Ok(())
}
