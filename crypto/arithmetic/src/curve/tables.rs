//! Multi-scalar multiplication over fixed bases.
//!
//! A scalar is two halves of sixteen signed bytes. The table has every digit's multiple of each base at every
//! fourth byte, so a term costs 32 look-ups and affine additions, and a whole sum only 24 doublings. That is
//! 48 KiB a base.
//!
//! A sum of hundreds of terms does better with 22 digits of twelve bits, whose multiples come from one set of
//! Pippenger's bins. That takes another 2 KiB a base.

use std::ops::Range;

use ark_bls12_381::{Fr, G1Affine, G1Projective};
use ark_ff::{AdditiveGroup, Zero};
use rayon::prelude::*;

use super::affine::{Adder, CACHED_POINTS, MIN_IN_STEP, normalize};
use super::bins::Bins;
use super::digits::{HALF_BITS, digit, endomorphism, shift, split};
use crate::{Backend, field::negate_if};

const WIDTH: usize = 8;
const ROW_LEN: usize = 1 << (WIDTH - 1);
/// The rows of each base.
const ROWS: usize = 4;
/// The digits of a half that share a row, and that doublings must set apart.
const STEPS: usize = HALF_BITS / WIDTH / ROWS;
/// The partial sums of one piece: one for each step of each half.
const PARTS: usize = 2 * STEPS;
/// The terms whose look-ups stay in the cache. A longer sum is cut into pieces of this many.
const PIECE_TERMS: usize = CACHED_POINTS / (PARTS * ROWS);
/// Below this, waking another thread and repeating the inversions cost more than they save.
const MIN_JOB_TERMS: usize = 16;
const MAX_JOB_TERMS: usize = 1280;
/// Look-ups are summed in runs of this many while they are in the cache. The later rounds are short, so a whole job's
/// share their inversions.
const RUN_LEN: usize = 8;

const LONG_WIDTH: usize = 12;
const LONG_DIGITS: usize = HALF_BITS.div_ceil(LONG_WIDTH);
/// From this many terms for each thread, the additions that long digits save pay for weighing their bins.
const MIN_LONG_TERMS: usize = 300;

/// A multiple of one base, to be added to one of some points.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// The point's place.
    pub target: usize,
    /// The base's place.
    pub base: usize,
    /// The multiple.
    pub scalar: Fr,
}

/// The precomputed multiples of some bases.
pub struct Tables {
    backend: Backend,
    /// For each base, `ROWS` rows of `ROW_LEN` multiples.
    multiples: Vec<G1Affine>,
    /// For each base and each long digit, the base shifted to that digit, and then its endomorphism.
    shifts: Vec<G1Affine>,
}

impl Tables {
    /// Builds the tables on the calling thread. The bases must be in the subgroup.
    pub fn new(backend: Backend, bases: &[G1Affine]) -> Self {
        let (mut adder, mut points, mut rows, mut shifts) =
            (Adder::new(backend), bases.to_vec(), Vec::new(), Vec::new());
        for bit in 0..=(LONG_DIGITS - 1) * LONG_WIDTH {
            rows.extend(bit.is_multiple_of(STEPS * WIDTH).then(|| points.clone()));
            shifts.extend(bit.is_multiple_of(LONG_WIDTH).then(|| points.clone()));
            adder.shift_each(&mut points, 1);
        }
        let by_base = |lists: Vec<Vec<G1Affine>>| -> Vec<G1Affine> {
            (0..bases.len()).flat_map(|base| lists.iter().map(move |list| list[base])).collect()
        };
        Self {
            backend,
            multiples: adder.multiples(&by_base(rows), ROW_LEN),
            shifts: by_base(shifts).into_iter().flat_map(|point| [point, endomorphism(&point)]).collect(),
        }
    }

    /// `Σ scalar · bases[base]`, on all cores.
    pub fn sum(&self, terms: impl IntoIterator<Item = (usize, Fr)>) -> G1Projective {
        let nonzero = terms.into_iter().filter(|(_, scalar)| !scalar.is_zero());
        let terms: Vec<Term> = nonzero.map(|(base, scalar)| Term { target: 0, base, scalar }).collect();
        let job_len = terms.len().div_ceil(rayon::current_num_threads());
        if job_len < MIN_LONG_TERMS {
            return self.added(&[G1Affine::identity()], &terms)[0].into();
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
        Bins::new(self.backend).sums(points, &[digits.collect()], LONG_WIDTH)[0]
    }

    /// Each of `points` plus its terms, on all cores. Jobs are cut by the number of terms and not by point, so they
    /// are even whatever the sums' lengths.
    ///
    /// # Panics
    ///
    /// Unless the terms are in order of target, and each has a point and a base.
    pub fn added(&self, points: &[G1Affine], terms: &[Term]) -> Vec<G1Affine> {
        let bases = self.multiples.len() / (ROWS * ROW_LEN);
        assert!(terms.iter().all(|term| term.base < bases), "a term has no base");
        let jobs = terms.len().div_ceil(MAX_JOB_TERMS).max(1).next_multiple_of(rayon::current_num_threads());
        let jobs = terms.par_chunks(terms.len().div_ceil(jobs).max(MIN_JOB_TERMS)).with_max_len(1);
        let pieces: Vec<_> = jobs.flat_map_iter(|job| self.parts_of_pieces(job)).collect();
        let job_len = pieces.len().div_ceil(rayon::current_num_threads()).clamp(1, CACHED_POINTS / 2);
        let sums: Vec<_> =
            pieces.par_chunks(job_len).flat_map_iter(|job| join_parts(self.backend, job)).collect();
        let (mut sums, mut all) = (pieces.iter().map(|piece| piece.target).zip(sums).peekable(), Vec::new());
        let group = |(target, point): (usize, &G1Affine)| {
            let start = all.len();
            all.push(*point);
            while let Some((_, sum)) = sums.next_if(|(next, _)| *next == target) {
                all.push(sum);
            }
            start..all.len()
        };
        let groups: Vec<_> = points.iter().enumerate().map(group).collect();
        assert!(sums.next().is_none(), "a term is out of order, or has no point");
        Adder::new(self.backend).sum_groups(&mut all, &groups)
    }

    fn parts_of_pieces(&self, job: &[Term]) -> Vec<Piece> {
        let pieces = job.chunk_by(|a, b| a.target == b.target).flat_map(|terms| terms.chunks(PIECE_TERMS));
        let (mut adder, mut lookups, mut runs) =
            (Adder::new(self.backend), Lookups::default(), Runs::default());
        for piece in pieces.clone() {
            if lookups.places.len() + piece.len() * PARTS * ROWS > CACHED_POINTS {
                lookups.drain(&mut adder, &self.multiples, &mut runs);
            }
            lookups.push(piece);
        }
        lookups.drain(&mut adder, &self.multiples, &mut runs);
        let sums = adder.sum_groups(&mut runs.sums, &runs.parts);
        pieces
            .zip(sums.as_chunks().0)
            .map(|(terms, &parts)| Piece { target: terms[0].target, parts })
            .collect()
    }
}

/// The partial sums of some terms with one target.
struct Piece {
    target: usize,
    parts: [G1Affine; PARTS],
}

/// The look-ups of some pieces.
#[derive(Default)]
struct Lookups {
    /// Places in the table, each with whether its point is subtracted.
    places: Vec<(u32, bool)>,
    /// Which of them each part has.
    parts: Vec<Range<usize>>,
    halves: Vec<[i128; 2]>,
    points: Vec<G1Affine>,
}

/// The sums of runs of look-ups, and which of them each part has.
#[derive(Default)]
struct Runs {
    sums: Vec<G1Affine>,
    parts: Vec<Range<usize>>,
}

impl Lookups {
    fn push(&mut self, piece: &[Term]) {
        self.halves.clear();
        self.halves.extend(piece.iter().map(|term| split(&term.scalar)));
        for part in 0..PARTS {
            let start = self.places.len();
            for (term, halves) in piece.iter().zip(&self.halves) {
                for row in 0..ROWS {
                    let digit = digit(halves[part % 2], row * STEPS + part / 2, WIDTH);
                    if digit != 0 {
                        let place = (term.base * ROWS + row) * ROW_LEN + digit.unsigned_abs() as usize - 1;
                        self.places.push((place as u32, digit < 0));
                    }
                }
            }
            self.parts.push(start..self.places.len());
        }
    }

    /// Sums them into `runs`, after which there are none.
    fn drain(&mut self, adder: &mut Adder, multiples: &[G1Affine], runs: &mut Runs) {
        // Nearly every look-up misses the cache. In a loop that does nothing else, the misses overlap.
        self.points.clear();
        self.points.extend(self.places.iter().map(|&(place, _)| multiples[place as usize]));
        for (point, (_, negate)) in self.points.iter_mut().zip(self.places.drain(..)) {
            point.y = negate_if(&point.y, negate);
        }
        adder.sum_runs(&mut self.points, &self.parts, RUN_LEN);
        for part in self.parts.drain(..) {
            let start = runs.sums.len();
            runs.sums.extend(self.points[part].iter().step_by(RUN_LEN));
            runs.parts.push(start..runs.sums.len());
        }
    }
}

/// Horner's rule, over each piece's steps.
fn join_parts(backend: Backend, pieces: &[Piece]) -> Vec<G1Affine> {
    if pieces.len() < MIN_IN_STEP {
        let join = |piece: &Piece| {
            piece.parts.chunks(2).rev().fold(G1Projective::ZERO, |mut sum, halves| {
                shift(&mut sum, WIDTH);
                sum + halves[0] + endomorphism(&halves[1])
            })
        };
        return normalize(&Vec::from_iter(pieces.iter().map(join)));
    }
    let (mut adder, mut sums) = (Adder::new(backend), vec![G1Affine::identity(); pieces.len()]);
    for step in (0..STEPS).rev() {
        adder.shift_each(&mut sums, WIDTH);
        adder.add_each(&mut sums, pieces.iter().map(|piece| piece.parts[2 * step]));
        adder.add_each(&mut sums, pieces.iter().map(|piece| endomorphism(&piece.parts[2 * step + 1])));
    }
    sums
}
