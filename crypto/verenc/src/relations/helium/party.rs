//! One party: its tape, its triples, and what it says in the last round.

use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use super::circuit::{self, Blocks, Wires};
use super::fields::{self, Wide};
use super::polynomials::{self, BATCH, PRODUCT_NODES, Weights};
use crate::xof::{Stream, xor_into};

const BEYOND: usize = PRODUCT_NODES - BATCH;

impl Blocks {
    /// The last is filled up with zeros.
    pub(super) fn batches(&self) -> usize {
        (2 * self.sboxes()).div_ceil(BATCH)
    }

    /// The key, the supplied inverses, and each batch's product beyond the batch's own nodes.
    pub(super) fn values_len(&self) -> usize {
        self.key_len + self.supplied() + self.batches() * BEYOND
    }
}

#[derive(Zeroize)]
pub(crate) struct Share {
    pub(super) values: Zeroizing<Vec<u8>>,
    /// The a of each batch, which hides X(R).
    masks: Vec<Wide>,
    /// Of c = Σ a · Y(R).
    correction: Wide,
}

/// Shares of triples with xy = z. An S-box with input s and output t gives (s², t, s) and (t², s, t), which
/// force t = 1/s or t = s = 0. The single triple st = 1 would leave out every key that meets a zero.
struct Triples([Zeroizing<Vec<u8>>; 3]);

impl Triples {
    fn of(Wires { inputs: s, outputs: t }: &Wires) -> Self {
        let padding = &[0; BATCH][..(2 * s.len()).next_multiple_of(BATCH) - 2 * s.len()];
        let joined = |a: &[u8], b: &[u8]| Zeroizing::new([a, b, padding].concat());
        let mut x = joined(s, t);
        x.iter_mut().for_each(|byte| *byte = fields::mul(*byte, *byte));
        Self([x, joined(t, s), joined(s, t)])
    }

    fn batch(&self, number: usize) -> [&[u8]; 3] {
        self.0.each_ref().map(|values| &values[number * BATCH..][..BATCH])
    }
}

/// The true values, of which the parties hold shares.
pub(super) fn values(blocks: &Blocks, key: &[u8]) -> Zeroizing<Vec<u8>> {
    let wires = circuit::run(blocks, key, true, |_, input| fields::invert(input));
    let (triples, mut values) = (Triples::of(&wires), Zeroizing::new(vec![0; blocks.values_len()]));
    let products = (0..blocks.batches())
        .map(|batch| triples.batch(batch))
        .flat_map(|[x, y, _]| polynomials::product_beyond(x, y));
    let all = key.iter().chain(&wires.outputs[..blocks.supplied()]).copied().chain(products);
    values.iter_mut().zip(all).for_each(|(place, value)| *place = value);
    values
}

impl Share {
    pub(super) fn read(blocks: &Blocks, mut tape: Stream) -> Self {
        let values = tape.bytes(blocks.values_len());
        let mut wide = || Wide::from_bytes(tape.array());
        Self { values, masks: (0..blocks.batches()).map(|_| wide()).collect(), correction: wide() }
    }

    /// The first party takes the `offsets`, and the others none.
    pub(super) fn evaluate(
        &self,
        blocks: &Blocks,
        offsets: Option<&[u8]>,
        at: &(Weights, Weights),
    ) -> Evaluated {
        let mut values = self.values.clone();
        xor_into(&mut values, offsets.unwrap_or_default());
        let (key, rest) = values.split_at(blocks.key_len);
        let (inverses, products) = rest.split_at(blocks.supplied());
        let triples = Triples::of(&circuit::run(blocks, key, offsets.is_some(), |sbox, _| inverses[sbox]));
        let (factor, product) = at;
        let batches = (0..blocks.batches()).map(|batch| {
            let ([x, y, z], beyond) = (triples.batch(batch), &products[batch * BEYOND..][..BEYOND]);
            let p = product.evaluate(0, z) + product.evaluate(BATCH, beyond);
            Batch { x: factor.evaluate(0, x), y: factor.evaluate(0, y), p, mask: self.masks[batch] }
        });
        Evaluated { batches: batches.collect(), correction: self.correction }
    }
}

/// A party's shares of one batch's X(R), Y(R), P(R) and a.
#[derive(Zeroize)]
pub(super) struct Batch {
    x: Wide,
    pub(super) y: Wide,
    p: Wide,
    pub(super) mask: Wide,
}

#[derive(Zeroize, ZeroizeOnDrop)]
pub(super) struct Evaluated {
    pub(super) batches: Vec<Batch>,
    pub(super) correction: Wide,
}

impl Evaluated {
    /// Its share of α = ε · X(R) + a.
    pub(super) fn alphas(&self, epsilons: &[Wide]) -> Vec<Wide> {
        self.batches.iter().zip(epsilons).map(|(batch, epsilon)| *epsilon * batch.x + batch.mask).collect()
    }

    /// Its share of v = c + Σ (ε · P(R) + α · Y(R)), which is zero if every P(R) = X(R) · Y(R).
    pub(super) fn check(&self, epsilons: &[Wide], alphas: &[Wide]) -> Wide {
        let term = |b: usize| epsilons[b] * self.batches[b].p + alphas[b] * self.batches[b].y;
        self.correction + (0..self.batches.len()).map(term).sum()
    }
}
