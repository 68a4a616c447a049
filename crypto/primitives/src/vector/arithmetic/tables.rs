//! Multi-scalar multiplication over fixed bases.
//!
//! A scalar is two halves of sixteen signed bytes. The table has every digit's multiple of each base at every
//! fourth byte, so a term costs 32 look-ups and affine additions, and a whole sum only 24 doublings. That is
//! 48 KiB a base.
//!
//! A sum of hundreds of terms does better with 22 digits of twelve bits, whose multiples come from one set of
//! Pippenger's bins. That takes another 2 KiB a base.

use ark_bls12_381::{Fr, G1Affine, G1Projective};
use ark_ff::{AdditiveGroup, Zero};
use rayon::prelude::*;

use super::affine::{Adder, CACHED_POINTS, multiples, normalize, signed};
use super::bins::Bins;
use super::digits::{HALF_BITS, digit, endomorphism, shift, split};

const WIDTH: usize = 8;
const ROW_LEN: usize = 1 << (WIDTH - 1);
/// The rows of each base.
const ROWS: usize = 4;
/// The digits of a half that share a row, and that doublings must set apart.
const STEPS: usize = HALF_BITS / WIDTH / ROWS;
/// The partial sums of one result: one for each step of each half.
const LANES: usize = 2 * STEPS;
const MAX_JOB_TERMS: usize = CACHED_POINTS / (LANES * ROWS);
/// Below this, waking another thread and repeating the inversions cost more than they save.
const MIN_JOB_TERMS: usize = 16;

const LONG_WIDTH: usize = 12;
const LONG_DIGITS: usize = HALF_BITS.div_ceil(LONG_WIDTH);
/// From this many terms for each thread, the additions that long digits save pay for weighing their bins.
const MIN_LONG_TERMS: usize = 300;

/// A multiple of one base, to be added to one of the results.
#[derive(Clone, Copy)]
pub(in crate::vector) struct Term {
    pub(in crate::vector) result: usize,
    pub(in crate::vector) base: usize,
    pub(in crate::vector) scalar: Fr,
}

/// The precomputed multiples of some bases.
pub(in crate::vector) struct Tables {
    /// For each base, `ROWS` rows of `ROW_LEN` multiples.
    multiples: Vec<G1Affine>,
    /// For each base and each long digit, the base shifted to that digit, and then its endomorphism.
    shifts: Vec<G1Affine>,
}

#[derive(Default)]
struct Scratch {
    adder: Adder,
    /// Places in the table, each with whether its point is subtracted.
    lookups: Vec<(u32, bool)>,
    points: Vec<G1Affine>,
}

impl Tables {
    /// Builds the tables on the calling thread.
    pub(in crate::vector) fn new(bases: &[G1Affine]) -> Self {
        let (mut rows, mut shifts) = (Vec::new(), Vec::new());
        for base in bases {
            let mut point = G1Projective::from(*base);
            for bit in 0..=(LONG_DIGITS - 1) * LONG_WIDTH {
                rows.extend(bit.is_multiple_of(STEPS * WIDTH).then_some(point));
                shifts.extend(bit.is_multiple_of(LONG_WIDTH).then_some(point));
                point.double_in_place();
            }
        }
        Self {
            multiples: multiples(&normalize(&rows), ROW_LEN),
            shifts: normalize(&shifts).into_iter().flat_map(|point| [point, endomorphism(&point)]).collect(),
        }
    }

    /// `Σ scalar · bases[base]`, on all cores.
    pub(in crate::vector) fn sum(&self, terms: impl IntoIterator<Item = (usize, Fr)>) -> G1Projective {
        let nonzero = terms.into_iter().filter(|(_, scalar)| !scalar.is_zero());
        let terms: Vec<Term> = nonzero.map(|(base, scalar)| Term { result: 0, base, scalar }).collect();
        let job_len = terms.len().div_ceil(rayon::current_num_threads());
        if job_len < MIN_LONG_TERMS {
            return self.sums(1, &terms)[0];
        }
        terms.par_chunks(job_len).map(|job| self.long_sum(job)).sum()
    }

    fn long_sum(&self, terms: &[Term]) -> G1Projective {
        let digits = terms.iter().flat_map(|term| {
            let halves = split(&term.scalar);
            (0..2 * LONG_DIGITS).map(move |index| digit(halves[index % 2], index / 2, LONG_WIDTH))
        });
        let points =
            terms.iter().flat_map(|term| &self.shifts[term.base * 2 * LONG_DIGITS..][..2 * LONG_DIGITS]);
        Bins::default().sum(points, &digits.collect::<Vec<_>>(), LONG_WIDTH)
    }

    /// `count` sums at once, on all cores. The terms of a result should be next to each other.
    ///
    /// Jobs are cut by the number of terms and not by result, so they are even whatever the sums' lengths.
    pub(in crate::vector) fn sums(&self, count: usize, terms: &[Term]) -> Vec<G1Projective> {
        let job_len = terms.len().div_ceil(rayon::current_num_threads()).clamp(MIN_JOB_TERMS, MAX_JOB_TERMS);
        let jobs = terms.par_chunks(job_len).with_max_len(4);
        let parts: Vec<_> = jobs.map_init(Scratch::default, |scratch, job| self.run(job, scratch)).collect();
        let mut results = vec![G1Projective::ZERO; count];
        for (result, part) in parts.into_iter().flatten() {
            results[result] += part;
        }
        results
    }

    fn run(&self, job: &[Term], scratch: &mut Scratch) -> Vec<(usize, G1Projective)> {
        let Scratch { adder, lookups, points } = scratch;
        let (mut results, mut lanes) = (Vec::new(), Vec::new());
        lookups.clear();
        for terms in job.chunk_by(|a, b| a.result == b.result) {
            results.push(terms[0].result);
            let halves: Vec<_> = terms.iter().map(|term| (term.base, split(&term.scalar))).collect();
            for lane in 0..LANES {
                let start = lookups.len();
                for (base, halves) in &halves {
                    push_lookups(lookups, *base, halves[lane % 2], lane / 2);
                }
                lanes.push(start..lookups.len());
            }
        }
        // Nearly every look-up misses the cache. In a loop that does nothing else, the misses overlap.
        points.clear();
        points.extend(lookups.iter().map(|&(place, _)| self.multiples[place as usize]));
        for (point, &(_, negate)) in points.iter_mut().zip(&*lookups) {
            *point = signed(point, negate);
        }
        let sums = adder.sum_groups(points, &lanes);
        results.into_iter().zip(sums.chunks(LANES).map(join_lanes)).collect()
    }
}

fn push_lookups(lookups: &mut Vec<(u32, bool)>, base: usize, half: i128, step: usize) {
    for row in 0..ROWS {
        let digit = digit(half, row * STEPS + step, WIDTH);
        if digit != 0 {
            let place = (base * ROWS + row) * ROW_LEN + digit.unsigned_abs() as usize - 1;
            lookups.push((place as u32, digit < 0));
        }
    }
}

fn join_lanes(lanes: &[G1Affine]) -> G1Projective {
    lanes.chunks(2).rev().fold(G1Projective::ZERO, |mut sum, halves| {
        shift(&mut sum, WIDTH);
        sum + halves[0] + endomorphism(&halves[1])
    })
}
