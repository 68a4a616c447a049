//! AES's field F = GF(2⁸), and E = GF(2¹⁴⁴), which contains it. All products take constant time.

use std::iter::Sum;
use std::ops::{Add, Mul};
use std::sync::LazyLock;

use zeroize::Zeroize;

pub(crate) const FIELD_BITS: usize = 144;
pub(super) const WIDE_LEN: usize = FIELD_BITS / 8;

const LIMB_BITS: u32 = 48;
const LIMB: u64 = (1 << LIMB_BITS) - 1;
/// A root in E of F's modulus, and so the image of F's generator x.
const ROOT: Wide = Wide([0x7b8c_53fa_f5ae, 0xace8_d64b_52e1, 0x0dd2_e400_c113]);

/// The images of 1, x, …, x⁷.
static BASIS: LazyLock<[Wide; 8]> = LazyLock::new(|| Wide::ONE.multiples().0);

/// Times x, modulo x⁸ + x⁴ + x³ + x + 1.
pub(super) fn double(a: u8) -> u8 {
    (a << 1) ^ (0x1b & (a >> 7).wrapping_neg())
}

pub(super) fn mul(mut a: u8, b: u8) -> u8 {
    let mut product = 0;
    for bit in 0..8 {
        product ^= a & (b >> bit & 1).wrapping_neg();
        a = double(a);
    }
    product
}

/// a²⁵⁴: the inverse, or zero.
pub(super) fn invert(a: u8) -> u8 {
    let power = (0..6).fold(a, |power, _| mul(mul(power, power), a));
    mul(power, power)
}

/// An element of E, modulo y¹⁴⁴ + y⁷ + y⁴ + y² + 1, in limbs of 48 bits from the lowest.
#[derive(Clone, Copy, Default, Zeroize)]
pub(crate) struct Wide([u64; 3]);

/// An element times each of 1, x, …, x⁷, from which its product with any byte is a sum.
pub(super) struct Multiples([Wide; 8]);

impl Wide {
    pub(super) const ONE: Self = Self([1, 0, 0]);

    pub(crate) fn from_bytes(bytes: [u8; WIDE_LEN]) -> Self {
        let limb = |bytes: &[u8]| bytes.iter().rev().fold(0, |limb, &byte| limb << 8 | u64::from(byte));
        Self(std::array::from_fn(|i| limb(&bytes[6 * i..][..6])))
    }

    pub(crate) fn to_bytes(self) -> [u8; WIDE_LEN] {
        std::array::from_fn(|i| self.0[i / 6].to_le_bytes()[i % 6])
    }

    pub(crate) fn embed(byte: u8) -> Self {
        Multiples(*BASIS).times(byte)
    }

    pub(super) fn multiples(mut self) -> Multiples {
        Multiples(std::array::from_fn(|bit| {
            if bit > 0 {
                self = self * ROOT;
            }
            self
        }))
    }
}

/// An element times each low and each high half of a byte. It is quicker than [`Multiples`], for public bytes only.
pub(super) struct Nibbles([[Wide; 16]; 2]);

impl Nibbles {
    pub(super) fn times(&self, byte: u8) -> Wide {
        self.0[0][usize::from(byte % 16)] + self.0[1][usize::from(byte / 16)]
    }
}

impl Multiples {
    pub(super) fn nibbles(&self) -> Nibbles {
        Nibbles([0, 4].map(|first| {
            let mut sums = [Wide::default(); 16];
            for nibble in 1..16usize {
                sums[nibble] = sums[nibble & (nibble - 1)] + self.0[first + nibble.trailing_zeros() as usize];
            }
            sums
        }))
    }

    pub(super) fn times(&self, byte: u8) -> Wide {
        let masked = |(bit, multiple): (usize, &Wide)| {
            Wide(multiple.0.map(|limb| limb & u64::from(byte >> bit & 1).wrapping_neg()))
        };
        self.0.iter().enumerate().map(masked).sum()
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, Self([a, b, c]): Self) -> Self {
        Self([self.0[0] ^ a, self.0[1] ^ b, self.0[2] ^ c])
    }
}

impl Sum for Wide {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}

impl Mul for Wide {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        // Karatsuba: six products of limbs.
        let [low, middle, high] = [carryless(a[0], b[0]), carryless(a[1], b[1]), carryless(a[2], b[2])];
        let cross = |i: usize, j: usize| carryless(a[i] ^ a[j], b[i] ^ b[j]);
        let mut columns = [
            low,
            cross(0, 1) ^ low ^ middle,
            cross(0, 2) ^ low ^ middle ^ high,
            cross(1, 2) ^ middle ^ high,
            high,
        ];
        let reduced = |high: u128| high ^ high << 2 ^ high << 4 ^ high << 7;
        columns[0] ^= reduced(columns[3]);
        columns[1] ^= reduced(columns[4]);
        columns[2] ^= columns[1] >> LIMB_BITS;
        columns[0] ^= reduced(columns[2] >> LIMB_BITS);
        let carry = columns[0] >> LIMB_BITS;
        Self(
            [columns[0], columns[1] ^ carry, columns[2] ^ carry >> LIMB_BITS]
                .map(|column| column as u64 & LIMB),
        )
    }
}

/// The product of two limbs as polynomials. With only every fourth bit set, an integer product sums at most
/// twelve terms in a place, so no carry reaches the next place that counts.
fn carryless(a: u64, b: u64) -> u128 {
    const EVERY_FOURTH: u128 = u128::MAX / 15;
    let part = |limb: u64, i: usize| u128::from(limb & (EVERY_FOURTH as u64) << (i % 4));
    let class =
        |k: usize| (0..4).fold(0, |sum, i| sum ^ (part(a, i) * part(b, 4 + k - i))) & EVERY_FOURTH << k;
    class(0) | class(1) | class(2) | class(3)
}
