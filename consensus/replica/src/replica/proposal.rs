//! What an honest proposer puts in a block.

use tamandua_ledger::limits::MAX_BLOCK_WEIGHT;
use tamandua_ledger::{Item, Ledger, Weight};

use super::mempool::Mempool;
use crate::engine::bytes_in_block;

/// The refills that will apply, highest bucket first, then the valid bundles in their order of arrival.
pub(super) fn choose<B: AsRef<[u8]>>(
    ledger: &Ledger,
    mempool: &Mempool,
    offered: &[B],
    max_bytes: usize,
) -> Vec<Vec<u8>> {
    let params = ledger.chain().params;
    // From the mempool's own books, since the engine offers only as many of the oldest items as fill a block.
    let wanted = ledger.summary().dictionary.wanted_refills(&params.dictionary(), params.bucket_size());
    let refills = wanted.rev().map_while(|bucket| mempool.refill(bucket)).map(|bytes| (bytes, true));
    let bundles = offered.iter().map(|bytes| (bytes.as_ref(), false));

    let (mut chosen, mut total_bytes, mut total_weight) = (Vec::new(), 0, Weight(0));
    for (bytes, is_refill) in refills.chain(bundles) {
        let checked = ledger.check_proposal(&[bytes], |bytes| mempool.checked(bytes));
        let Some(checked) = checked.ok().and_then(|mut one| one.pop()) else { continue };
        if matches!(checked.item(), Item::Refill(_)) != is_refill {
            continue;
        }
        (total_bytes, total_weight) =
            (total_bytes + bytes_in_block(bytes.len()), total_weight + checked.weight());
        // Nothing overtakes: a later bundle's fees were counted on the earlier ones going first.
        if total_bytes > max_bytes || total_weight > MAX_BLOCK_WEIGHT {
            break;
        }
        chosen.push(bytes.to_vec());
    }
    chosen
}
