//! Polynomials over F, given by their values at the nodes 0, 1, 2, …

use std::sync::LazyLock;

use super::fields::{self, Multiples, Nibbles, Wide};
use crate::curve::Timing;

/// Triples in a batch. Their product polynomial needs nearly twice as many nodes, and F has 256.
pub(super) const BATCH: usize = 120;
pub(crate) const PRODUCT_NODES: usize = 2 * BATCH - 1;

static FACTOR_SCALES: LazyLock<Vec<u8>> = LazyLock::new(|| scales(BATCH));
static PRODUCT_SCALES: LazyLock<Vec<u8>> = LazyLock::new(|| scales(PRODUCT_NODES));

/// The product of `point` less each of the first `count` nodes other than itself.
fn vanishing(count: usize, point: u8) -> u8 {
    (0..count as u8).filter(|&node| node != point).fold(1, |product, node| fields::mul(product, point ^ node))
}

/// One over each Lagrange polynomial's denominator.
fn scales(count: usize) -> Vec<u8> {
    (0..count as u8).map(|node| fields::invert(vanishing(count, node))).collect()
}

/// The product of two polynomials that are given at a batch's nodes, at the nodes after those.
pub(super) fn product_beyond(x: &[u8], y: &[u8]) -> impl Iterator<Item = u8> {
    static WEIGHTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
        let row = |point: u8| {
            let vanishing = vanishing(BATCH, point);
            let weight = |(node, scale): (u8, &u8)| fields::mul(*scale, fields::invert(point ^ node));
            (0..).zip(&*FACTOR_SCALES).map(|node| fields::mul(vanishing, weight(node))).collect()
        };
        (BATCH as u8..PRODUCT_NODES as u8).map(row).collect()
    });
    let at = |weights: &[u8], values: &[u8]| {
        weights.iter().zip(values).fold(0, |sum, (w, v)| sum ^ fields::mul(*w, *v))
    };
    WEIGHTS.iter().map(move |weights| fields::mul(at(weights, x), at(weights, y)))
}

/// The Lagrange weights at a point of E.
pub(super) enum Weights {
    ConstantTime(Vec<Multiples>),
    VariableTime(Vec<Nibbles>),
}

impl Weights {
    /// For the factors, and for their product.
    pub(super) fn at(point: Wide, timing: Timing) -> (Self, Self) {
        (Self::new(point, &FACTOR_SCALES, timing), Self::new(point, &PRODUCT_SCALES, timing))
    }

    /// By prefix and suffix products, so that nothing is divided.
    fn new(point: Wide, scales: &[u8], timing: Timing) -> Self {
        let differences: Vec<Wide> = (0..scales.len() as u8).map(|node| point + Wide::embed(node)).collect();
        let mut suffixes = vec![Wide::ONE; scales.len()];
        for node in (1..scales.len()).rev() {
            suffixes[node - 1] = suffixes[node] * differences[node];
        }
        let mut prefix = Wide::ONE;
        let weight = |node: usize| {
            let weight = prefix * suffixes[node] * Wide::embed(scales[node]);
            prefix = prefix * differences[node];
            weight.multiples()
        };
        let weights = (0..scales.len()).map(weight);
        match timing {
            Timing::Constant => Self::ConstantTime(weights.collect()),
            Timing::Variable => Self::VariableTime(weights.map(|weight| weight.nibbles()).collect()),
        }
    }

    /// The value at the point of the polynomial with these values from node `first` on, and zero elsewhere.
    pub(super) fn evaluate(&self, first: usize, values: &[u8]) -> Wide {
        match self {
            Self::ConstantTime(weights) => {
                weights[first..].iter().zip(values).map(|(w, v)| w.times(*v)).sum()
            }
            Self::VariableTime(weights) => {
                weights[first..].iter().zip(values).map(|(w, v)| w.times(*v)).sum()
            }
        }
    }
}
