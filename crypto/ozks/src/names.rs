//! Names as people type them, brought to one form. Two spellings of a name with a label each would let an
//! operator show each of two users another key.

use std::{fmt, str::FromStr};

use caseless::Caseless;
use unicode_normalization::{UnicodeNormalization, char::is_public_assigned};

/// Why some text is no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum InvalidName {
    #[error("the {0} is empty")]
    Empty(&'static str),
    #[error("the {0} is over {1} bytes long")]
    TooLong(&'static str, usize),
    #[error("the {} has the character U+{:04X}, which is not allowed", .0, u32::from(*.1))]
    Character(&'static str, char),
}

/// A username in its normal form.
///
/// Invisible characters are dropped, and the rest goes through Unicode's compatibility caseless matching (D146)
/// and is composed again (NFKC). Runs of white space become one space, and none stays at either end. Control,
/// private and unassigned characters are refused, and so is U+FFFD, the mark of text that was decoded wrongly.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Username(String);

/// The name of one of an account's devices: trimmed and composed (NFC), with its case kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Device(String);

impl Username {
    /// The longest, in bytes of its normal form. Any e-mail address fits.
    pub const MAX_LEN: usize = 255;
}

impl Device {
    /// The longest, in bytes.
    pub const MAX_LEN: usize = 64;
}

impl FromStr for Username {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        const KIND: &str = "username";
        let text = typed(KIND, text, Self::MAX_LEN, is_forbidden)?;
        let folded: String = if text.is_ascii() {
            text.to_ascii_lowercase()
        } else {
            text.chars()
                .filter(|&c| !is_invisible(c))
                .nfd()
                .default_case_fold()
                .nfkd()
                .default_case_fold()
                .nfkc()
                .collect()
        };
        sized(KIND, folded.split_whitespace().collect::<Vec<_>>().join(" "), Self::MAX_LEN).map(Self)
    }
}

impl FromStr for Device {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        const KIND: &str = "device's name";
        let text = typed(KIND, text, Self::MAX_LEN, |c| is_forbidden(c) || is_invisible(c))?;
        sized(KIND, if text.is_ascii() { text.into() } else { text.nfc().collect() }, Self::MAX_LEN).map(Self)
    }
}

/// `text` without the space around it, if it is worth normalising.
fn typed<'a>(
    kind: &'static str,
    text: &'a str,
    max_len: usize,
    is_refused: impl Fn(char) -> bool,
) -> Result<&'a str, InvalidName> {
    if text.len() > 8 * max_len {
        return Err(InvalidName::TooLong(kind, max_len));
    }
    let text = text.trim();
    text.chars().find(|&c| is_refused(c)).map_or(Ok(text), |c| Err(InvalidName::Character(kind, c)))
}

fn sized(kind: &'static str, name: String, max_len: usize) -> Result<String, InvalidName> {
    match name.len() {
        0 => Err(InvalidName::Empty(kind)),
        len if len > max_len => Err(InvalidName::TooLong(kind, max_len)),
        _ => Ok(name),
    }
}

/// A character that is unassigned today could fold to another tomorrow, and move its name's leaf.
fn is_forbidden(c: char) -> bool {
    c.is_control() || c == char::REPLACEMENT_CHARACTER || !(c.is_ascii() || is_public_assigned(c))
}

/// Unicode's `Default_Ignorable_Code_Point`.
fn is_invisible(c: char) -> bool {
    matches!(
        u32::from(c),
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
            | 0x202a..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfff8
            | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff
    )
}

/// A name is written as its text, and whatever is read is normalised.
macro_rules! text {
    ($($name:ident),*) => {$(
        impl $name {
            /// Its normal form.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.0)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}

text!(Username, Device);
