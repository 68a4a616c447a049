//! The four prime-order groups, behind one trait.

mod table;

use std::sync::LazyLock;

use curve25519_dalek::{EdwardsPoint, edwards::CompressedEdwardsY, traits::VartimeMultiscalarMul};
use group::ff::{FromUniformBytes, PrimeField};
use group::{Group, GroupEncoding};
use p256::elliptic_curve::ops::LinearCombination;
use subtle::ConditionallySelectable;
use zeroize::Zeroize;

pub(crate) use self::table::{Table, Timing};
use crate::keys::Inner;
use crate::{Error, Secret};

/// A generator's table is built once, and serves every proof.
const GENERATOR_USES: usize = 1 << 20;

/// A scalar with at most 384 bits, so that 512 uniform ones give it with a bias of 2⁻¹²⁸ at most.
pub(crate) trait Uniform {
    fn reduced(bytes: &[u8; 64]) -> Self;
}

macro_rules! uniform {
    ($($scalar:ty),*) => {$(
        impl Uniform for $scalar {
            fn reduced(bytes: &[u8; 64]) -> Self {
                Self::from_uniform_bytes(bytes)
            }
        }
    )*};
}

uniform!(curve25519_dalek::Scalar, p256::Scalar, k256::Scalar);

impl Uniform for p384::Scalar {
    fn reduced(bytes: &[u8; 64]) -> Self {
        let radix = Self::from(u64::MAX) + Self::ONE;
        bytes
            .as_chunks()
            .0
            .iter()
            .fold(Self::ZERO, |sum, word| sum * radix + Self::from(u64::from_be_bytes(*word)))
    }
}

pub(crate) trait Curve: Group<Scalar: Uniform + Zeroize> + ConditionallySelectable {
    const SCALAR_LEN: usize;
    const POINT_LEN: usize;
    const IS_BIG_ENDIAN: bool;

    /// Takes only the canonical encoding of a point of prime order.
    fn decode(bytes: &[u8]) -> Option<Self>;

    /// The encodings, end to end, for the price of one inversion.
    fn encode_all(points: &[Self]) -> Vec<u8>;

    /// A multiscalar multiplication, for public scalars.
    fn sum_of_products(terms: &[(Self, Self::Scalar)]) -> Self;

    fn generator_table(timing: Timing) -> &'static Table<Self>;

    fn scalar_of(secret: &Secret) -> Option<&Self::Scalar>;

    fn secret_of(scalar: Self::Scalar) -> Secret;

    fn key(bytes: &[u8]) -> Result<Self, Error> {
        Self::decode(bytes).ok_or(Error::InvalidKey("the public key is not a point of prime order"))
    }

    fn decode_scalar(bytes: &[u8]) -> Option<Self::Scalar> {
        let mut repr = <Self::Scalar as PrimeField>::Repr::default();
        repr.as_mut().copy_from_slice(Some(bytes).filter(|bytes| bytes.len() == Self::SCALAR_LEN)?);
        Self::Scalar::from_repr(repr).into()
    }

    fn encode_scalar(scalar: &Self::Scalar) -> Vec<u8> {
        scalar.to_repr().as_ref().into()
    }
}

macro_rules! generator_table {
    ($point:ty) => {
        fn generator_table(timing: Timing) -> &'static Table<Self> {
            static CONSTANT: LazyLock<Table<$point>> =
                LazyLock::new(|| Table::constant_time(Group::generator()));
            static VARIABLE: LazyLock<Table<$point>> =
                LazyLock::new(|| Table::variable_time(Group::generator(), GENERATOR_USES));
            match timing {
                Timing::Constant => &CONSTANT,
                Timing::Variable => &VARIABLE,
            }
        }
    };
}

impl Curve for EdwardsPoint {
    const SCALAR_LEN: usize = 32;
    const POINT_LEN: usize = 32;
    const IS_BIG_ENDIAN: bool = false;

    generator_table!(EdwardsPoint);

    fn decode(bytes: &[u8]) -> Option<Self> {
        // The library reduces y. Its other second encodings are of x = 0, where the order is one or two.
        let is_unreduced = matches!(bytes, [0xed..=0xff, middle @ .., 0x7f | 0xff] if *middle == [0xff; 30]);
        let point = CompressedEdwardsY::from_slice(bytes).ok().filter(|_| !is_unreduced)?.decompress()?;
        // As a scalar, −1 is the order less one: it negates exactly the points of the subgroup.
        let is_in_subgroup = Self::sum_of_products(&[(point, -Self::Scalar::ONE)]) == -point;
        (is_in_subgroup && point != Self::identity()).then_some(point)
    }

    fn encode_all(points: &[Self]) -> Vec<u8> {
        Self::compress_batch_alloc(points).iter().flat_map(CompressedEdwardsY::to_bytes).collect()
    }

    fn sum_of_products(terms: &[(Self, Self::Scalar)]) -> Self {
        Self::vartime_multiscalar_mul(terms.iter().map(|term| term.1), terms.iter().map(|term| term.0))
    }

    fn scalar_of(secret: &Secret) -> Option<&Self::Scalar> {
        if let Inner::Ed25519(scalar, _) = &secret.0 { Some(scalar) } else { None }
    }

    fn secret_of(scalar: Self::Scalar) -> Secret {
        Secret(Inner::Ed25519(scalar, None))
    }
}

macro_rules! weierstrass {
    ($library:ident, $variant:ident, $bytes:literal) => {
        impl Curve for $library::ProjectivePoint {
            const SCALAR_LEN: usize = $bytes;
            const POINT_LEN: usize = 1 + $bytes;
            const IS_BIG_ENDIAN: bool = true;

            generator_table!($library::ProjectivePoint);

            fn decode(bytes: &[u8]) -> Option<Self> {
                // The library also reads the identity, and a compact form.
                let is_compressed = matches!(bytes.first(), Some(2 | 3));
                Self::from_bytes(bytes.try_into().ok().filter(|_| is_compressed)?).into()
            }

            fn encode_all(points: &[Self]) -> Vec<u8> {
                let mut affine = vec![$library::AffinePoint::IDENTITY; points.len()];
                <Self as group::Curve>::batch_normalize(points, &mut affine);
                affine.iter().flat_map(GroupEncoding::to_bytes).collect()
            }

            fn sum_of_products(terms: &[(Self, Self::Scalar)]) -> Self {
                Self::lincomb_vartime(terms)
            }

            fn scalar_of(secret: &Secret) -> Option<&Self::Scalar> {
                if let Inner::$variant(scalar) = &secret.0 { Some(scalar) } else { None }
            }

            fn secret_of(scalar: Self::Scalar) -> Secret {
                Secret(Inner::$variant(scalar))
            }
        }
    };
}

weierstrass!(p256, P256, 32);
weierstrass!(k256, Secp256k1, 32);
weierstrass!(p384, P384, 48);
