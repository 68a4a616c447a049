//! Sums of vectors of scalars, and of polynomials' quotients.

use ark_bls12_381::Fr;
use ark_ff::{AdditiveGroup, Field};
use rayon::prelude::*;

use crate::kernels::ProductSums;
use crate::{Backend, invert_all};

/// Fewer terms than this are not worth another thread's sums.
const MIN_JOB_TERMS: usize = 48;

impl Backend {
    /// Does `sums += Σ weight · vector`, on the calling thread. Vectors are zero past their ends.
    pub fn add_combination(self, sums: &mut [Fr], terms: &[(Fr, &[Fr])]) {
        self.kernels.add_combination(sums, terms);
    }

    /// The first `len` entries of `Σ weight · vector`, on all cores. Vectors are zero past their ends.
    pub fn combine(self, terms: &[(Fr, &[Fr])], len: usize) -> Vec<Fr> {
        let job_len = terms.len().div_ceil(rayon::current_num_threads()).max(MIN_JOB_TERMS);
        let parts = terms.par_chunks(job_len).map(|terms| {
            let mut sums = vec![Fr::ZERO; len];
            self.add_combination(&mut sums, terms);
            sums
        });
        let join = |left: Vec<Fr>, right| left.into_iter().zip(right).map(|(a, b): (Fr, Fr)| a + b).collect();
        parts.reduce_with(join).unwrap_or_else(|| vec![Fr::ZERO; len])
    }
}

/// All of the n-th roots of unity, over which a polynomial is given by its values.
pub struct Domain {
    /// [`gap`](Self::gap) for each distance, twice over, so that any rotation is a slice.
    gaps: Vec<Fr>,
}

impl Domain {
    /// The domain of `roots`, which are `1, ω, ω², …`
    pub fn new(roots: &[Fr]) -> Self {
        let mut gaps: Vec<Fr> = roots.iter().map(|root| *root - Fr::ONE).collect();
        invert_all(&mut gaps);
        Self { gaps: gaps.repeat(2) }
    }

    /// `1 / (ω^distance − 1)`, or zero for no distance.
    pub fn gap(&self, distance: usize) -> Fr {
        self.gaps[distance]
    }

    /// An empty sum of quotients.
    ///
    /// # Panics
    ///
    /// If the domain has more than 2,048 roots.
    pub fn quotients(&self, backend: Backend) -> Quotients<'_> {
        let len = self.gaps.len() / 2;
        Quotients { domain: self, far: backend.kernels.product_sums(len), own: vec![Fr::ZERO; len] }
    }
}

/// The values of a sum of at most 2,048 quotients.
pub struct Quotients<'a> {
    domain: &'a Domain,
    /// What the quotients have away from their own positions.
    far: Box<dyn ProductSums>,
    own: Vec<Fr>,
}

impl Quotients<'_> {
    /// Adds `(f − f(z)) / (X/z − 1)`, where `z = ω^position` and f has these `values`, one for each root.
    ///
    /// At z itself that is 0/0. The value there follows from the others: the quotient's degree is below the size
    /// less one, so its values `q_j` have `Σ q_j ω^j = 0`. And `q_j ω^j / z` is `q_j` plus the difference that it came
    /// from, so it takes no product of its own.
    pub fn add(&mut self, position: usize, values: &[Fr]) {
        let gaps = &self.domain.gaps[self.own.len() - position..][..self.own.len()];
        self.own[position] -= self.far.add(values, &values[position], gaps);
    }

    /// The sum's value at each root.
    pub fn finish(self) -> Vec<Fr> {
        self.far.finish().into_iter().zip(self.own).map(|(far, own)| far + own).collect()
    }
}
