//! One party: its tape, its triples, and what it says in the last round.

use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use super::circuit::{self, Block, Blocks, SBOXES, SUPPLIED, Wires};
use super::fields::{self, Wide};
use super::polynomials::{self, BATCH, PRODUCT_NODES, Weights};
use crate::xof::{Stream, xor_into};

pub(super) const BATCHES: usize = 2 * SBOXES / BATCH;
pub(super) const KEY_LEN: usize = size_of::<Block>();
const BEYOND: usize = PRODUCT_NODES - BATCH;

/// The key, the supplied inverses, and each batch's product beyond the batch's own nodes.
pub(super) const VALUES_LEN: usize = KEY_LEN + SUPPLIED + BATCHES * BEYOND;
pub(super) type Values = [u8; VALUES_LEN];

#[derive(Zeroize)]
pub(crate) struct Share {
    pub(super) values: Values,
    /// The a of each batch, which hides X(R).
    masks: [Wide; BATCHES],
    /// Of c = Σ a · Y(R).
    correction: Wide,
}

/// Shares of 720 triples with xy = z. An S-box with input s and output t gives (s², t, s) and (t², s, t), which
/// force t = 1/s or t = s = 0. The single triple st = 1 would leave out every key that meets a zero.
struct Triples([Zeroizing<Vec<u8>>; 3]);

impl Triples {
    fn of(Wires { inputs: s, outputs: t }: &Wires) -> Self {
        let joined = |a: &[u8], b: &[u8]| Zeroizing::new([a, b].concat());
        let mut x = joined(s, t);
        x.iter_mut().for_each(|byte| *byte = fields::mul(*byte, *byte));
        Self([x, joined(t, s), joined(s, t)])
    }

    fn batch(&self, number: usize) -> [&[u8]; 3] {
        self.0.each_ref().map(|values| &values[number * BATCH..][..BATCH])
    }
}

/// The true values, of which the parties hold shares.
pub(super) fn values(blocks: &Blocks, key: &Block) -> Zeroizing<Values> {
    let wires = circuit::run(blocks, key, true, |_, input| fields::invert(input));
    let (triples, mut values) = (Triples::of(&wires), Zeroizing::new([0; VALUES_LEN]));
    let products = (0..BATCHES)
        .map(|batch| triples.batch(batch))
        .flat_map(|[x, y, _]| polynomials::product_beyond(x, y));
    let all = key.iter().chain(&wires.outputs[..SUPPLIED]).copied().chain(products);
    values.iter_mut().zip(all).for_each(|(place, value)| *place = value);
    values
}

impl Share {
    pub(super) fn read(mut tape: Stream) -> Self {
        let values = tape.array();
        let mut wide = || Wide::from_bytes(tape.array());
        Self { values, masks: std::array::from_fn(|_| wide()), correction: wide() }
    }

    /// The first party takes the `offsets`, and the others none.
    pub(super) fn evaluate(
        &self,
        blocks: &Blocks,
        offsets: Option<&[u8]>,
        at: &(Weights, Weights),
    ) -> Evaluated {
        let mut values = Zeroizing::new(self.values);
        xor_into(&mut *values, offsets.unwrap_or_default());
        let (key, rest) = values.split_first_chunk().expect("the values start with the key");
        let (inverses, products) = rest.split_at(SUPPLIED);
        let triples = Triples::of(&circuit::run(blocks, key, offsets.is_some(), |sbox, _| inverses[sbox]));
        let (factor, product) = at;
        let batches = std::array::from_fn(|batch| {
            let ([x, y, z], beyond) = (triples.batch(batch), &products[batch * BEYOND..][..BEYOND]);
            let p = product.evaluate(0, z) + product.evaluate(BATCH, beyond);
            Batch { x: factor.evaluate(0, x), y: factor.evaluate(0, y), p, mask: self.masks[batch] }
        });
        Evaluated { batches, correction: self.correction }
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
    pub(super) batches: [Batch; BATCHES],
    pub(super) correction: Wide,
}

impl Evaluated {
    /// Its share of α = ε · X(R) + a.
    pub(super) fn alphas(&self, epsilons: &[Wide; BATCHES]) -> [Wide; BATCHES] {
        std::array::from_fn(|b| epsilons[b] * self.batches[b].x + self.batches[b].mask)
    }

    /// Its share of v = c + Σ (ε · P(R) + α · Y(R)), which is zero if every P(R) = X(R) · Y(R).
    pub(super) fn check(&self, epsilons: &[Wide; BATCHES], alphas: &[Wide; BATCHES]) -> Wide {
        let term = |b: usize| epsilons[b] * self.batches[b].p + alphas[b] * self.batches[b].y;
        self.correction + (0..BATCHES).map(term).sum()
    }
}
