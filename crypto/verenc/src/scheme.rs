//! The parameter sets. They are a fixed list: a proof names one, and never supplies its own numbers.

use std::io::{self, Read};
use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

use crate::{Error, Kind};

/// A protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Family {
    /// DKG in the head (§5.1.1, §5.1.3), for curve keys, RSA keys and RSA plaintexts.
    Dkgith,
    /// Feldman's secret sharing in the head (§5.1.2), for curve keys.
    Robust,
    /// Helium (§5.2), for AES keys.
    Helium,
}

/// A protocol with its parameters. As text it is `dkgith-N-τ`, `robust-N-t` or `helium-N-τ`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize)]
pub struct Scheme {
    family: Family,
    parties: u16,
    /// τ, or the robust variant's t.
    count: u16,
    kept: u16,
}

impl Scheme {
    /// Every scheme. Each has 128 bits of security, whichever way it is compressed.
    pub const ALL: &[Self] = &[
        Self::new(Family::Dkgith, 16, 32, 30),
        Self::new(Family::Dkgith, 4, 64, 48),
        Self::new(Family::Dkgith, 64, 48, 15),
        Self::new(Family::Dkgith, 85, 20, 20),
        Self::new(Family::Dkgith, 256, 16, 16),
        Self::new(Family::Robust, 132, 64, 67),
        Self::new(Family::Robust, 160, 80, 55),
        Self::new(Family::Robust, 192, 36, 145),
        Self::new(Family::Robust, 256, 226, 30),
        Self::new(Family::Helium, 16, 32, 32),
        Self::new(Family::Helium, 57, 22, 22),
        Self::new(Family::Helium, 256, 16, 16),
    ];

    pub(crate) const fn new(family: Family, parties: u16, count: u16, kept: u16) -> Self {
        Self { family, parties, count, kept }
    }

    /// The usual scheme for a kind of secret.
    pub fn default_for(kind: Kind) -> Result<Self, Error> {
        match kind {
            // Every party costs long exponentiations, and this set has the fewest.
            Kind::Rsa => "dkgith-4-64".parse(),
            _ => (Self::ALL.iter().copied().find(|scheme| scheme.applies_to(kind)))
                .ok_or(Error::Unable { kind, action: "be backed up" }),
        }
    }

    /// Whether it can seal this kind of secret.
    pub fn applies_to(self, kind: Kind) -> bool {
        match kind {
            Kind::Ed25519 | Kind::P256 | Kind::Secp256k1 | Kind::P384 | Kind::X25519 => {
                self.family != Family::Helium
            }
            Kind::Rsa | Kind::RsaPlaintext => self.family == Family::Dkgith,
            Kind::Aes128 | Kind::Aes256 => self.family == Family::Helium,
            Kind::MlKem512 | Kind::MlKem768 | Kind::MlKem1024 => false,
        }
    }

    /// The protocol.
    pub fn family(self) -> Family {
        self.family
    }

    /// N.
    pub(crate) fn parties(self) -> usize {
        self.parties.into()
    }

    /// How many parties a verifier replays, over all repetitions.
    #[doc(hidden)]
    pub fn opened(self) -> usize {
        match self.family {
            Family::Robust => self.count.into(),
            _ => (self.parties() - 1) * self.entries(),
        }
    }

    /// How many parties stay hidden. Each gives the backup an entry, and one good entry is enough.
    #[doc(hidden)]
    pub fn entries(self) -> usize {
        match self.family {
            Family::Robust => self.parties() - self.opened(),
            _ => self.count.into(),
        }
    }

    /// n: how many entries a random subset keeps.
    pub fn kept(self) -> usize {
        self.kept.into()
    }

    pub(crate) fn names() -> String {
        Self::ALL.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = match self.family {
            Family::Dkgith => "dkgith",
            Family::Robust => "robust",
            Family::Helium => "helium",
        };
        write!(f, "{family}-{}-{}", self.parties, self.count)
    }
}

impl FromStr for Scheme {
    type Err = Error;

    /// A family's name alone means its first set.
    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.to_ascii_lowercase();
        let is_named = |name: String| name == text || name.split('-').next() == Some(&text);
        Self::ALL.iter().copied().find(|scheme| is_named(scheme.to_string())).ok_or(Error::UnknownScheme)
    }
}

impl BorshDeserialize for Scheme {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let (family, parties, count, kept) = BorshDeserialize::deserialize_reader(reader)?;
        Some(Self { family, parties, count, kept })
            .filter(|scheme| Self::ALL.contains(scheme))
            .ok_or_else(|| codec::invalid("the scheme is not a listed one"))
    }
}
