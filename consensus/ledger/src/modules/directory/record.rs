//! What the chain keeps of a directory.

use std::io::{self, Read};
use std::{fmt, ops::RangeInclusive, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::Height;
use tamandua_ozks::Anchor;
use tamandua_primitives::{Hash, codec};

use super::{Set, Sets};
use crate::Address;

/// A directory.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Record {
    format: Format,
    /// The one signer of its epochs.
    pub operator: Address,
    /// Where it answers look-ups.
    pub url: Url,
    /// The least length of a period.
    pub period_ms: u64,
    /// The time of the block in which the present period began.
    pub period_start_ms: u64,
    /// The latest epoch.
    pub state: State,
    /// The block that it is in.
    pub height: Height,
    /// The blob with the [`Step`](super::Step) that led to it. The first epoch has none.
    pub step: Option<Hash>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
enum Format {
    First,
}

impl Record {
    pub(super) fn new(
        operator: Address,
        url: Url,
        period_ms: u64,
        state: State,
        height: Height,
        time_ms: u64,
    ) -> Self {
        Self {
            format: Format::First,
            operator,
            url,
            period_ms,
            period_start_ms: time_ms,
            state,
            height,
            step: None,
        }
    }

    /// The block time from which the next period may begin.
    pub fn period_end_ms(&self) -> u64 {
        self.period_start_ms.saturating_add(self.period_ms)
    }
}

/// All that the proofs of one epoch are checked against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct State {
    /// From 0, and on across periods.
    pub epoch: u64,
    /// From 0.
    pub period: u64,
    /// The epoch that began this period.
    pub first_epoch: u64,
    /// Each set's VRF key and root.
    pub anchors: Sets<Anchor>,
    /// The period before, as it ended.
    pub previous: Option<Period>,
}

/// The two sets that last for one period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Period {
    /// Its number.
    pub number: u64,
    first_epoch: u64,
    last_epoch: u64,
    /// Of [`Set::Keys`].
    pub keys: Anchor,
    /// Of [`Set::Devices`].
    pub devices: Anchor,
}

impl Period {
    /// Its epochs so far. The first adds no leaves: it brings the values over from the period before.
    pub fn epochs(&self) -> RangeInclusive<u64> {
        self.first_epoch..=self.last_epoch
    }
}

impl State {
    /// A new directory's.
    #[doc(hidden)]
    pub fn first(anchors: Sets<Anchor>) -> Self {
        Self { epoch: 0, period: 0, first_epoch: 0, anchors, previous: None }
    }

    /// The one that follows, if it stays in this period.
    #[doc(hidden)]
    pub fn next_epoch(&self, anchors: Sets<Anchor>) -> Self {
        Self { epoch: self.epoch.saturating_add(1), anchors, ..*self }
    }

    /// The one that follows, if it begins a period.
    #[doc(hidden)]
    pub fn next_period(&self, anchors: Sets<Anchor>) -> Self {
        let next = self.next_epoch(anchors);
        Self {
            period: self.period.saturating_add(1),
            first_epoch: next.epoch,
            previous: Some(self.current()),
            ..next
        }
    }

    /// The present period.
    pub fn current(&self) -> Period {
        let (keys, devices) = (self.anchors[Set::Keys], self.anchors[Set::Devices]);
        Period { number: self.period, first_epoch: self.first_epoch, last_epoch: self.epoch, keys, devices }
    }
}

/// The address of a directory's API, with no slash at its end.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize)]
pub struct Url(String);

/// Text that is not a [`Url`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a directory's URL is http:// or https://, a host, and perhaps a port and a path, in at most {} ASCII characters",
    Url::MAX_LEN
)]
#[non_exhaustive]
pub struct InvalidUrl;

impl Url {
    const MAX_LEN: usize = 256;

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Url {
    type Err = InvalidUrl;

    fn from_str(text: &str) -> Result<Self, InvalidUrl> {
        let text = text.trim_end_matches('/');
        let rest = text.strip_prefix("https://").or(text.strip_prefix("http://")).ok_or(InvalidUrl)?;
        let is_valid = text.len() <= Self::MAX_LEN
            && rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '[')
            && rest.chars().all(|c| c.is_ascii_alphanumeric() || "-._~:/[]%".contains(c));
        is_valid.then(|| Self(text.into())).ok_or(InvalidUrl)
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl BorshDeserialize for Url {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let bytes = codec::bounded_bytes::<_, { Self::MAX_LEN }>(reader)?;
        let url = str::from_utf8(&bytes).ok().and_then(|text| text.parse::<Self>().ok());
        url.filter(|url| url.0.as_bytes() == bytes).ok_or_else(|| codec::invalid(InvalidUrl.to_string()))
    }
}
