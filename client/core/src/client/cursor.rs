//! A place among an address's payments.

use std::{fmt, str::FromStr};

use tamandua_ledger::{Chain, Height, TxId};

/// Just after one payment, as `HEIGHT-ID-PLACE`, or after a whole block, as `HEIGHT`. The default is the start of the
/// chain. It is the same whichever archive was asked, and a payment's own never changes.
///
/// One from a feed ends in `@CHAIN`, since on a successor the same heights come again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub(super) height: Height,
    /// The receipt, and the place among its movements.
    pub(super) payment: Option<(TxId, u32)>,
    /// The start of the genesis hash.
    pub(super) chain: Option<[u8; 4]>,
}

/// Text that is not a [`Cursor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a cursor is a height, or one that the feed gave")]
#[non_exhaustive]
pub struct InvalidCursor;

impl Cursor {
    /// After all of the block `height`.
    pub fn after(height: Height) -> Self {
        Self { height, payment: None, chain: None }
    }

    pub(super) fn on(self, chain: &Chain) -> Self {
        Self { chain: chain.hash.0.first_chunk().copied(), ..self }
    }

    /// The last block that lies wholly before it.
    pub(super) fn opening(&self) -> Height {
        self.height.minus(self.payment.map_or(0, |_| 1))
    }

    pub(super) fn is_before(&self, other: &Self) -> bool {
        let rank = |cursor: &Self| (cursor.height, cursor.payment.is_none(), cursor.payment);
        rank(self) < rank(other)
    }
}

impl Default for Cursor {
    fn default() -> Self {
        Self::after(Height(0))
    }
}

impl FromStr for Cursor {
    type Err = InvalidCursor;

    fn from_str(text: &str) -> Result<Self, InvalidCursor> {
        let read = || {
            let (place, chain) = match text.trim().split_once('@') {
                Some((place, chain)) => (place, Some(hex::FromHex::from_hex(chain).ok()?)),
                None => (text.trim(), None),
            };
            let (height, payment) = match place.splitn(3, '-').collect::<Vec<_>>()[..] {
                [height] => (height, None),
                [height, id, place] => (height, Some((id.parse().ok()?, place.parse().ok()?))),
                _ => return None,
            };
            Some(Self { height: Height(height.parse().ok()?), payment, chain })
        };
        read().ok_or(InvalidCursor)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.height)?;
        self.payment.map_or(Ok(()), |(id, place)| write!(f, "-{id}-{place}"))?;
        self.chain.map_or(Ok(()), |chain| write!(f, "@{}", hex::encode(chain)))
    }
}
