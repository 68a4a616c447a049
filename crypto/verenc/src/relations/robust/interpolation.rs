//! Lagrange interpolation at zero, from the opened shares and any one more.
//!
//! The nodes are small integers. So a product of their differences is mostly taken in machine words, and every
//! quotient comes from one table of inverses.

use group::ff::{BatchInvert, PrimeField};

use super::node;

/// Differences of nodes are at most 256, so this many fit in a word.
const FACTORS_PER_WORD: usize = 7;

pub(super) struct Interpolation<F> {
    parties: Vec<usize>,
    /// Each opened share, times its weight among the opened alone.
    terms: Vec<F>,
    /// The product of the opened nodes.
    nodes: F,
    /// The inverses of 1 to N, after a zero.
    inverses: Vec<F>,
    /// For each party, one over the product of the other opened nodes' distances from its own.
    denominators: Vec<F>,
}

impl<F: PrimeField> Interpolation<F> {
    pub(super) fn new(opened: &[(usize, F)], count: usize) -> Self {
        let parties: Vec<usize> = opened.iter().map(|(party, _)| *party).collect();
        let mut inverses: Vec<F> = (0..=count as u64).map(F::from).collect();
        let mut denominators: Vec<F> = (0..count).map(|party| distances(&parties, party)).collect();
        inverses.iter_mut().chain(&mut denominators).batch_invert();
        let nodes: F = parties.iter().map(|party| node::<F>(*party)).product();
        let term = |&(party, share): &(usize, F)| share * nodes * inverses[party + 1] * denominators[party];
        Self { terms: opened.iter().map(term).collect(), parties, nodes, inverses, denominators }
    }

    /// (a, l) such that f(0) = a + l · the share of `hidden`.
    pub(super) fn with(&self, hidden: usize) -> (F, F) {
        // The new node u multiplies the weight of node p by u / (u − p).
        let term = |(&party, term): (&usize, &F)| {
            let quotient = *term * self.inverses[hidden.abs_diff(party)];
            if party < hidden { quotient } else { -quotient }
        };
        let known: F = self.parties.iter().zip(&self.terms).map(term).sum();
        (known * node::<F>(hidden), self.nodes * self.denominators[hidden])
    }
}

/// The product of p − `from`, over the other parties p.
fn distances<F: PrimeField>(parties: &[usize], from: usize) -> F {
    let word = |parties: &[usize]| parties.iter().map(|party| party.abs_diff(from).max(1) as u64).product();
    let magnitude: F = parties.chunks(FACTORS_PER_WORD).map(word).map(|word: u64| F::from(word)).product();
    if parties.iter().filter(|&&party| party < from).count() % 2 == 0 { magnitude } else { -magnitude }
}
