//! Scalars and points, in EIP-4844's encodings.

use std::fmt;
use std::io::{self, Read, Write};

use ark_bls12_381::{Fr, G1Affine};
use ark_ff::{BigInt, BigInteger, PrimeField};
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use borsh::{BorshDeserialize, BorshSerialize};
use bytemuck::TransparentWrapper;
use serde::{Deserialize, Serialize};
use tamandua_arithmetic::Backend;

use crate::{Hash, codec};

/// An entry of a vector: an element of BLS12-381's scalar field. The default is zero.
///
/// Its `TransparentWrapper` is for this crate's arithmetic, and may go in any release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, TransparentWrapper)]
#[repr(transparent)]
pub struct Scalar(pub(super) Fr);

/// The same values, as the arithmetic takes them.
pub(super) fn elements(values: &[Scalar]) -> &[Fr] {
    Scalar::peel_slice(values)
}

fn big_endian(bytes: &[u8; 32]) -> BigInt<4> {
    let (limbs, _) = bytes.as_chunks();
    BigInt(std::array::from_fn(|limb| u64::from_be_bytes(limbs[3 - limb])))
}

impl Scalar {
    /// A digest as a big-endian number, reduced by the field's order.
    pub fn from_hash(hash: Hash) -> Self {
        let mut number = big_endian(&hash.0);
        loop {
            match Fr::from_bigint(number) {
                Some(element) => return Self(element),
                None => number.sub_with_borrow(&Fr::MODULUS),
            };
        }
    }

    /// Reads a big-endian number, unless it is the field's order or more.
    pub fn from_bytes(bytes: &[u8; 32]) -> Option<Self> {
        Fr::from_bigint(big_endian(bytes)).map(Self)
    }

    /// The scalar as a big-endian number.
    pub fn to_bytes(self) -> [u8; 32] {
        let mut bytes = [0; 32];
        for (chunk, limb) in bytes.rchunks_exact_mut(8).zip(self.0.into_bigint().0) {
            chunk.copy_from_slice(&limb.to_be_bytes());
        }
        bytes
    }

    /// The scalar times 2²⁵⁶, lowest limb first: the form that arithmetic uses, so storing it costs nothing.
    #[doc(hidden)]
    #[inline]
    pub fn to_limbs(self) -> [u64; 4] {
        self.0.0.0
    }

    /// Takes back what [`to_limbs`](Self::to_limbs) gave. Other limbs may give no element of the field.
    #[doc(hidden)]
    #[inline]
    pub fn from_limbs(limbs: [u64; 4]) -> Self {
        Self(Fr::new_unchecked(BigInt(limbs)))
    }
}

impl From<u64> for Scalar {
    fn from(number: u64) -> Self {
        Self(number.into())
    }
}

impl BorshSerialize for Scalar {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        writer.write_all(&self.to_bytes())
    }
}

impl BorshDeserialize for Scalar {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        Self::from_bytes(&BorshDeserialize::deserialize_reader(reader)?)
            .ok_or_else(|| codec::invalid("a scalar is outside the field"))
    }
}

/// A commitment or an opening as it is sent and stored: compressed, and not yet checked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(BorshSerialize, BorshDeserialize, Serialize, Deserialize)]
pub struct Point(#[serde(with = "hex")] pub [u8; 48]);

/// Bytes that are not a point of the prime-order subgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a point is malformed or outside the subgroup")]
pub struct InvalidPoint;

impl Point {
    pub(super) fn compress(point: &G1Affine) -> Self {
        let mut bytes = [0; 48];
        point.serialize_compressed(&mut bytes[..]).expect("a compressed point has 48 bytes");
        Self(bytes)
    }

    fn decompress(&self) -> Result<G1Affine, InvalidPoint> {
        G1Affine::deserialize_compressed(&self.0[..]).map_err(|_| InvalidPoint)
    }

    fn decompress_trusted(points: &[Self]) -> Result<Vec<G1Affine>, InvalidPoint> {
        Backend::chosen().decompress(&Vec::from_iter(points.iter().map(|point| point.0))).ok_or(InvalidPoint)
    }

    fn decompress_all(points: &[Self]) -> Result<Vec<G1Affine>, InvalidPoint> {
        let points = Self::decompress_trusted(points)?;
        Backend::chosen().all_in_subgroup(&points).then_some(points).ok_or(InvalidPoint)
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A commitment to a vector. The default is the zero vector's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Commitment(pub(super) G1Affine);

impl Commitment {
    /// Reads a commitment from anyone.
    pub fn from_point(point: &Point) -> Result<Self, InvalidPoint> {
        point.decompress().map(Self)
    }

    /// Reads a commitment that is known to have been computed honestly, such as one under a verified Merkle
    /// root. It leaves out the subgroup check, which is most of the cost.
    #[doc(hidden)]
    pub fn from_trusted_point(point: &Point) -> Result<Self, InvalidPoint> {
        G1Affine::deserialize_compressed_unchecked(&point.0[..]).map(Self).map_err(|_| InvalidPoint)
    }

    /// [`from_point`](Self::from_point) for many, in a batch.
    #[doc(hidden)]
    pub fn from_points(points: &[Point]) -> Result<Vec<Self>, InvalidPoint> {
        Ok(Point::decompress_all(points)?.into_iter().map(Self).collect())
    }

    /// [`from_trusted_point`](Self::from_trusted_point) for many, in a batch.
    #[doc(hidden)]
    pub fn from_trusted_points(points: &[Point]) -> Result<Vec<Self>, InvalidPoint> {
        Ok(Point::decompress_trusted(points)?.into_iter().map(Self).collect())
    }

    /// The compressed form.
    pub fn to_point(&self) -> Point {
        Point::compress(&self.0)
    }
}

/// A proof of one entry, or one point of an aggregate proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opening(pub(super) G1Affine);

impl Opening {
    /// Reads an opening from anyone.
    pub fn from_point(point: &Point) -> Result<Self, InvalidPoint> {
        point.decompress().map(Self)
    }

    /// [`from_point`](Self::from_point) for many, in a batch.
    #[doc(hidden)]
    pub fn from_points(points: &[Point]) -> Result<Vec<Self>, InvalidPoint> {
        Ok(Point::decompress_all(points)?.into_iter().map(Self).collect())
    }

    /// The compressed form.
    pub fn to_point(&self) -> Point {
        Point::compress(&self.0)
    }
}
