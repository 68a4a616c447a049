//! What an honest proposer puts in a block.

use tamandua_ledger::{Item, Ledger, Load};

use super::{Mempool, cache_key, seal};
use crate::engine::bytes_in_block;

impl Mempool {
    /// The refills that will apply, highest bucket first, then the valid bundles in their order of arrival.
    pub(in crate::replica) fn propose<B: AsRef<[u8]>>(
        &self,
        ledger: &Ledger,
        offered: &[B],
        max_bytes: usize,
    ) -> Vec<Vec<u8>> {
        let params = ledger.chain().params;
        // From the mempool's own books, since the engine offers only as many of the oldest items as fill a block.
        let wanted = ledger.summary().dictionary.wanted_refills(&params.dictionary(), params.bucket_size());
        let refills = wanted.rev().map_while(|bucket| self.refill(bucket)).map(|bytes| (bytes, true));
        let bundles = offered.iter().map(|bytes| (seal::open(bytes.as_ref()).1, false));

        let (mut chosen, mut total_bytes, mut total) = (Vec::new(), 0, Load::default());
        for (bytes, is_refill) in refills.chain(bundles) {
            let key = cache_key(bytes);
            let checked = ledger.check_proposal(&[bytes], |_| self.cached(key, ledger.protocol()));
            let Some(checked) = checked.ok().and_then(|mut one| one.pop()) else { continue };
            if matches!(checked.decoded().item(), Item::Refill(_)) != is_refill {
                continue;
            }
            let likely = self.books.waiting.get(&key).map_or(0, |(_, load)| load.record_bytes);
            let load =
                Load { record_bytes: likely.min(ledger.room().record_bytes), ..checked.decoded().load() };
            (total_bytes, total) = (total_bytes + bytes_in_block(bytes.len()), total + load);
            // Nothing overtakes: a later bundle's fees were counted on the earlier ones going first.
            if total_bytes > max_bytes || !total.fits_in(ledger.room()) {
                break;
            }
            chosen.push(bytes.to_vec());
        }
        chosen
    }
}
