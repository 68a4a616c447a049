//! Reading compressed points, and checking that points are in the subgroup.

use ark_bls12_381::{Fq, G1Affine, g1};
use ark_ec::short_weierstrass::SWCurveConfig;
use ark_ff::{AdditiveGroup, BigInt, BigInteger, Field, PrimeField};
use ark_serialize::CanonicalDeserialize;
use rayon::prelude::*;

use super::affine::{Adder, MIN_IN_STEP, signed};
use super::digits::{U, endomorphism};
use crate::Backend;

/// The flags in a point's first byte.
const COMPRESSED: u8 = 0x80;
const IDENTITY: u8 = 0x40;
const LARGER_Y: u8 = 0x20;

/// The most points in one job.
const JOB_LEN: usize = 1024;

impl Backend {
    /// The points of the curve that these bytes stand for, unless any stands for none. A long list uses all cores.
    pub fn decompress(self, compressed: &[[u8; 48]]) -> Option<Vec<G1Affine>> {
        if let [lone] = compressed {
            return G1Affine::deserialize_compressed_unchecked(&lone[..]).ok().map(|point| vec![point]);
        }
        let mut points = vec![G1Affine::identity(); compressed.len()];
        let job_len = job_len(compressed.len());
        let jobs = points.par_chunks_mut(job_len).zip(compressed.par_chunks(job_len));
        jobs.try_for_each(|(points, compressed)| decompress(self, compressed, points))?;
        Some(points)
    }

    /// Whether all of these points of the curve are in the subgroup. A long list uses all cores.
    pub fn all_in_subgroup(self, points: &[G1Affine]) -> bool {
        if points.len() < MIN_IN_STEP {
            return points.par_iter().with_min_len(4).all(G1Affine::is_in_correct_subgroup_assuming_on_curve);
        }
        // The endomorphism multiplies by −u² in the subgroup, and nowhere else (Scott, 2021).
        points.par_chunks(job_len(points.len())).all(|points| {
            let mut adder = Adder::new(self);
            let once = times_u(&mut adder, points);
            times_u(&mut adder, &once).into_iter().eq(points.iter().map(|point| -endomorphism(point)))
        })
    }
}

fn job_len(len: usize) -> usize {
    len.div_ceil(rayon::current_num_threads()).clamp(MIN_IN_STEP, JOB_LEN)
}

fn decompress(backend: Backend, compressed: &[[u8; 48]], points: &mut [G1Affine]) -> Option<()> {
    let parsed: Vec<(u8, Fq)> = compressed.iter().map(flags_and_x).collect::<Option<_>>()?;
    let squares: Vec<Fq> = parsed.iter().map(|(_, x)| x.square() * x + g1::Config::COEFF_B).collect();
    // The modulus is 3 modulo 4, so a square's root is its power (p + 1) / 4.
    let (mut roots, mut exponent) = (squares.clone(), Fq::MODULUS >> 2);
    exponent.add_with_carry(&BigInt::one());
    backend.kernels.raise(&mut roots, &exponent.0);
    for (point, ((flags, x), (y, square))) in
        points.iter_mut().zip(parsed.into_iter().zip(roots.iter().zip(squares)))
    {
        *point = match flags {
            _ if flags == COMPRESSED | IDENTITY && x == Fq::ZERO => G1Affine::identity(),
            _ if flags & !LARGER_Y == COMPRESSED && y.square() == square => {
                let is_larger = y.into_bigint() > Fq::MODULUS_MINUS_ONE_DIV_TWO;
                signed(&G1Affine::new_unchecked(x, *y), is_larger != (flags & LARGER_Y != 0))
            }
            _ => return None,
        };
    }
    Some(())
}

/// `None` if x is the modulus or more.
fn flags_and_x(bytes: &[u8; 48]) -> Option<(u8, Fq)> {
    let (flags, mut bytes) = (bytes[0] & (COMPRESSED | IDENTITY | LARGER_Y), *bytes);
    bytes[0] ^= flags;
    let (words, _) = bytes.as_chunks();
    Some((flags, Fq::from_bigint(BigInt(std::array::from_fn(|word| u64::from_be_bytes(words[5 - word]))))?))
}

fn times_u(adder: &mut Adder, points: &[G1Affine]) -> Vec<G1Affine> {
    let mut products = points.to_vec();
    for bit in (0..U.ilog2()).rev() {
        adder.shift_each(&mut products, 1);
        if U >> bit & 1 == 1 {
            adder.add_each(&mut products, points.iter().copied());
        }
    }
    products
}
