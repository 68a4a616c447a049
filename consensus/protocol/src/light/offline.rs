//! Headers that are saved in a file, and checked at any later time with no network and no clock.
//!
//! So nothing here expires: whoever has the keys of two thirds of a trusted set can sign such a header, also after
//! that set has left.

use super::trust::Anchor;
use super::{LightBlock, LightError, Trust, Validators, verify};

/// The most headers that lead from the first validators to a saved header, with that one.
pub const MAX_HEADERS: usize = 128;

/// Checks that over two thirds of a trusted set signed the last of `headers`. Each earlier one that is signed so, and
/// is later than all that is trusted, hands the trust on to its own next validators.
pub fn verify_saved(trust: &Trust, headers: &[LightBlock]) -> Result<(), LightError> {
    let (mut height, mut time_ms, mut trusted) = match &trust.anchor {
        Anchor::Genesis { time_ms, validators } => (
            0,
            *time_ms,
            Validators::new(validators).map_err(|error| LightError::BadTrust(error.to_string()))?,
        ),
        Anchor::Verified(block) => (block.height(), block.time_ms(), block.next_validators().clone()),
        Anchor::Pinned { height, .. } => return Err(LightError::Missing { height: *height }),
    };
    let mut verdict = Err(LightError::Missing { height });
    for header in headers {
        if header.chain_id() != trust.chain_id() {
            return Err(LightError::WrongChain {
                expected: trust.chain_id().into(),
                found: header.chain_id().into(),
            });
        }
        verdict = verify::signed_by(&trusted, header);
        if verdict.is_ok() && header.height() > height && header.time_ms() >= time_ms {
            (height, time_ms, trusted) =
                (header.height(), header.time_ms(), header.next_validators().clone());
        }
    }
    verdict
}

/// The headers for [`verify_saved`] to go from the first validators to `last`, or `None` if `fetch` lacks one.
pub async fn bridge(
    last: LightBlock,
    mut fetch: impl AsyncFnMut(u64) -> Option<LightBlock>,
) -> Option<Vec<LightBlock>> {
    let (chain, mut fetches) = (last.chain_id().to_owned(), 0..MAX_HEADERS * u64::BITS as usize);
    let is_of = |header: &LightBlock, height| header.height() == height && header.chain_id() == chain;
    let (mut height, mut trusted) = (0, fetch(1).await.filter(|first| is_of(first, 1))?.validators().clone());
    let (mut pending, mut headers) = (vec![last], Vec::new());
    while let Some(header) = pending.pop() {
        if verify::signed_by(&trusted, &header).is_ok() {
            let is_needed = pending.is_empty() || trusted != *header.next_validators();
            (height, trusted) = (header.height(), header.next_validators().clone());
            headers.extend(is_needed.then_some(header));
            continue;
        }
        let middle = Some(height.midpoint(header.height())).filter(|&middle| middle > height)?;
        fetches.next().filter(|_| headers.len() < MAX_HEADERS)?;
        pending.extend([header, fetch(middle).await.filter(|found| is_of(found, middle))?]);
    }
    (headers.len() <= MAX_HEADERS).then_some(headers)
}
