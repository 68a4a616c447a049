//! A place among an address's payments.

use std::{fmt, str::FromStr};

use tamandua_ledger::{Height, TxId};

/// Just after one payment, as `HEIGHT-ID-PLACE`, or after a whole block, as `HEIGHT`. The default is the start of the
/// chain. It is the same whichever archive was asked, and a payment's own never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub(super) height: Height,
    /// The receipt, and the place among its movements.
    pub(super) payment: Option<(TxId, u32)>,
}

/// Text that is not a [`Cursor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a cursor is a height, or HEIGHT-ID-PLACE as the feed gave it")]
#[non_exhaustive]
pub struct InvalidCursor;

impl Cursor {
    /// After all of the block `height`.
    pub fn after(height: Height) -> Self {
        Self { height, payment: None }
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
            let (height, payment) = match text.trim().splitn(3, '-').collect::<Vec<_>>()[..] {
                [height] => (height, None),
                [height, id, place] => (height, Some((id.parse().ok()?, place.parse().ok()?))),
                _ => return None,
            };
            Some(Self { height: Height(height.parse().ok()?), payment })
        };
        read().ok_or(InvalidCursor)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.height)?;
        self.payment.map_or(Ok(()), |(id, place)| write!(f, "-{id}-{place}"))
    }
}
