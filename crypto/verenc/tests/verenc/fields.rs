//! Helium's large field, against bit-by-bit arithmetic.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use tamandua_verenc::trial::{embed, wide_product};

/// Shift and add, modulo y to the `8 * N` plus `low`.
fn product<const N: usize>(mut a: [u8; N], b: [u8; N], low: u8) -> [u8; N] {
    let mut sum = [0; N];
    for bit in 0..8 * N {
        if b[bit / 8] >> (bit % 8) & 1 == 1 {
            sum = std::array::from_fn(|i| sum[i] ^ a[i]);
        }
        a = std::array::from_fn(|i| a[i] << 1 ^ if i == 0 { low * (a[N - 1] >> 7) } else { a[i - 1] >> 7 });
    }
    sum
}

#[test]
fn wide_products_match_the_schoolbook() {
    let (mut rng, mut elements) = (ChaCha8Rng::seed_from_u64(0), vec![[0xff; 18]; 30]);
    elements[1..].iter_mut().for_each(|element| rng.fill_bytes(element));
    for &a in &elements {
        for &b in &elements {
            assert_eq!(wide_product(a, b), product(a, b, 0b1001_0101));
        }
    }
}

#[test]
fn the_embedding_respects_every_product() {
    assert_ne!(embed(1), embed(0));
    for a in 0..=255 {
        for b in 0..=a {
            assert_eq!(wide_product(embed(a), embed(b)), embed(product([a], [b], 0x1b)[0]));
        }
    }
}
