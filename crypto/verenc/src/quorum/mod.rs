//! A receiver whose key is split, so that any k of its n holders open a backup and fewer open nothing.
//!
//! The key is f(0) of a random polynomial, and holder i has f(i). The [`Quorum`] is Feldman's commitment to f, and so
//! gives each holder's public key. To everyone else the receiver is an ordinary key on edwards25519.

mod partial;

use borsh::{BorshDeserialize, BorshSerialize};
use curve25519_dalek::{EdwardsPoint, Scalar};
use tamandua_primitives::codec;
use zeroize::{ZeroizeOnDrop, Zeroizing};

pub use self::partial::Partial;
use crate::curve::Curve;
use crate::xof::Xof;
use crate::{Error, PublicKey, Secret};

/// What is public of a split key. Whoever combines partial decryptions needs the true one, to name a false share.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Quorum {
    key: [u8; 32],
    /// Of the higher coefficients.
    #[borsh(deserialize_with = "codec::bounded::<_, _, 254>")]
    commitments: Vec<[u8; 32]>,
}

/// One holder's part of a receiver's key. It is wiped when dropped.
#[derive(ZeroizeOnDrop, BorshSerialize, BorshDeserialize)]
pub struct Share {
    #[zeroize(skip)]
    quorum: Quorum,
    holder: u8,
    scalar: [u8; 32],
}

impl Secret {
    /// Splits a receiver's key on edwards25519 among `holders`. `entropy` must be fresh and secret.
    pub fn split(&self, threshold: u8, holders: u8, entropy: &[u8; 32]) -> Result<Vec<Share>, Error> {
        let secret =
            EdwardsPoint::scalar_of(self).ok_or(Error::Unable { kind: self.kind(), action: "be split" })?;
        if !(2..=holders).contains(&threshold) {
            return Err(Error::InvalidKey("a threshold is at least 2, and at most the number of shares"));
        }
        let mut coins = Xof::new("split").put(entropy).put(self.material()).put([threshold]).stream();
        let coefficients = Zeroizing::new(Vec::from_iter((1..threshold).map(|_| coins.scalar::<Scalar>())));
        let commit = |scalar: &Scalar| EdwardsPoint::mul_base(scalar).compress().0;
        let quorum = Quorum { key: commit(secret), commitments: coefficients.iter().map(commit).collect() };
        let share = |holder| {
            let scalar =
                coefficients.iter().rev().fold(Scalar::ZERO, |sum, term| (sum + term) * Scalar::from(holder))
                    + secret;
            Share { quorum: quorum.clone(), holder, scalar: scalar.to_bytes() }
        };
        Ok((1..=holders).map(share).collect())
    }
}

impl Quorum {
    /// How many holders it takes.
    pub fn threshold(&self) -> usize {
        self.commitments.len() + 1
    }

    /// The receiver.
    pub fn public_key(&self) -> PublicKey {
        PublicKey::Ed25519(self.key)
    }

    fn key_of(&self, holder: u8) -> Result<EdwardsPoint, Error> {
        let powers = std::iter::successors(Some(Scalar::ONE), |power| Some(power * Scalar::from(holder)));
        let terms = [&self.key]
            .into_iter()
            .chain(&self.commitments)
            .zip(powers)
            .map(|(point, power)| Ok((EdwardsPoint::key(point)?, power)));
        Ok(EdwardsPoint::sum_of_products(&terms.collect::<Result<Vec<_>, Error>>()?))
    }
}

impl Share {
    /// Its number, from 1.
    pub fn holder(&self) -> u8 {
        self.holder
    }

    /// What it is a share of.
    pub fn quorum(&self) -> &Quorum {
        &self.quorum
    }

    fn scalar(&self) -> Result<Zeroizing<Scalar>, Error> {
        let (scalar, key) = (EdwardsPoint::decode_scalar(&self.scalar), self.quorum.key_of(self.holder)?);
        let scalar = scalar.filter(|scalar| EdwardsPoint::mul_base(scalar) == key);
        scalar
            .map(Zeroizing::new)
            .ok_or(Error::InvalidKey("the share is damaged: it does not fit its quorum"))
    }
}
