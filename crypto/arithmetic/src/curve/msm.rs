//! Multi-scalar multiplication over points of the subgroup that are not known in advance.

use ark_bls12_381::{Fr, G1Affine, G1Projective};
use ark_ff::AdditiveGroup;
use rayon::prelude::*;

use super::affine::{Adder, CACHED_POINTS, signed};
use super::bins::Bins;
use super::digits::{HALF_BITS, digit, endomorphism, shift, split};
use crate::Backend;

/// From this many terms on, Pippenger's method beats Straus's.
const MIN_PIPPENGER_TERMS: usize = 14;
const STRAUS_WIDTH: usize = 5;
const STRAUS_ROW_LEN: usize = 1 << (STRAUS_WIDTH - 1);
const STRAUS_WINDOWS: usize = HALF_BITS.div_ceil(STRAUS_WIDTH);

impl Backend {
    /// `Σ scalar · point`, on all cores if there are many terms. The points must be in the subgroup.
    pub fn msm(self, terms: &[(G1Affine, Fr)]) -> G1Projective {
        if terms.len() >= MIN_PIPPENGER_TERMS {
            return pippenger(self, terms);
        }
        let straus = Straus::new(&mut Adder::new(self), terms);
        (0..STRAUS_WINDOWS).rev().fold(G1Projective::ZERO, |mut sum, window| {
            shift(&mut sum, STRAUS_WIDTH);
            straus.multiples(window, 0).chain(straus.multiples(window, 1)).fold(sum, |sum, point| sum + point)
        })
    }
}

/// Each `scalar · point` apart, all in step on the calling thread.
pub(super) fn products(adder: &mut Adder, terms: &[(G1Affine, Fr)]) -> Vec<G1Affine> {
    let (straus, mut products) = (Straus::new(adder, terms), vec![G1Affine::identity(); terms.len()]);
    for window in (0..STRAUS_WINDOWS).rev() {
        adder.shift_each(&mut products, STRAUS_WIDTH);
        (0..2).for_each(|half| adder.add_each(&mut products, straus.multiples(window, half)));
    }
    products
}

/// The small multiples of some points, and the halves of their scalars.
struct Straus {
    rows: Vec<G1Affine>,
    halves: Vec<[i128; 2]>,
}

impl Straus {
    fn new(adder: &mut Adder, terms: &[(G1Affine, Fr)]) -> Self {
        let (points, halves): (Vec<_>, _) =
            terms.iter().map(|(point, scalar)| (*point, split(scalar))).unzip();
        Self { rows: adder.multiples(&points, STRAUS_ROW_LEN), halves }
    }

    /// What one digit of one half adds, for each term.
    fn multiples(&self, window: usize, half: usize) -> impl Iterator<Item = G1Affine> {
        self.rows.chunks(STRAUS_ROW_LEN).zip(&self.halves).map(move |(row, halves)| {
            let digit = digit(halves[half], window, STRAUS_WIDTH);
            let Some(place) = digit.unsigned_abs().checked_sub(1) else { return G1Affine::identity() };
            let point = signed(&row[place as usize], digit < 0);
            if half == 0 { point } else { endomorphism(&point) }
        })
    }
}

fn pippenger(backend: Backend, terms: &[(G1Affine, Fr)]) -> G1Projective {
    let points: Vec<_> = terms.par_iter().map(|(point, _)| [*point, endomorphism(point)]).collect();
    let halves: Vec<_> = terms.par_iter().map(|(_, scalar)| split(scalar)).collect();
    let (points, halves) = (points.as_flattened(), halves.as_flattened());
    // A window takes an addition for each point, and about one and a half more for each bin.
    let cost = |width: &usize| HALF_BITS.div_ceil(*width) * (points.len() + (3 << width) / 4);
    let width = (4..=16).min_by_key(cost).expect("the range is not empty");
    let windows = HALF_BITS.div_ceil(width);
    let job_len = (CACHED_POINTS / points.len()).clamp(1, windows.div_ceil(rayon::current_num_threads()));
    let jobs = (0..windows).into_par_iter().chunks(job_len);
    let sums = jobs.map_init(
        || Bins::new(backend),
        |bins, windows| {
            let digits = |window| halves.iter().map(|half| digit(*half, window, width)).collect();
            bins.sums(points.iter(), &Vec::from_iter(windows.into_iter().map(digits)), width)
        },
    );
    sums.collect::<Vec<_>>().iter().flatten().rev().fold(G1Projective::ZERO, |mut sum, window| {
        shift(&mut sum, width);
        sum + window
    })
}
