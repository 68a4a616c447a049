//! An AES-128 key, by Helium (§5.2): the parties run AES on shares, and then check all its inversions at once.
//!
//! A batch of triples defines polynomials X and Y, and the prover shares their product P. The first challenge
//! is a point R, and the second has an ε for each batch; with them the parties test P(R) = X(R) · Y(R) and
//! reveal nothing else. The third hides a party.
//!
//! ```text
//! offsets  = key ‖ 328 inverses ‖ 6 × 119 products
//! response = the hidden party's 6 αs ‖ the offset of c
//! ```

mod circuit;
mod fields;
mod party;
mod polynomials;

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use rayon::prelude::*;
use tamandua_primitives::codec;
use zeroize::Zeroizing;

use self::circuit::{Block, Blocks};
use self::fields::WIDE_LEN;
pub(crate) use self::fields::{FIELD_BITS, Wide};
use self::party::{BATCHES, Evaluated, KEY_LEN, Share, VALUES_LEN, Values};
pub(crate) use self::polynomials::PRODUCT_NODES;
use self::polynomials::Weights;
use crate::curve::Timing;
use crate::frame::{Dealt, Inferred, Lengths, Opened, Relation};
use crate::keys::Inner;
use crate::protocol::{Candidate, Run};
use crate::xof::{Digest, Stream, Xof, xor_into};
use crate::{Binding, Claim, PublicKey, Secret};

type Alphas = [Wide; BATCHES];

fn plaintexts(binding: &Binding, receiver: &PublicKey) -> [Block; 2] {
    let mut stream = Xof::new("aes/blocks").put(codec::encode(&(binding, receiver))).stream();
    [stream.array(), stream.array()]
}

/// A key's statement, by an implementation of AES that shares nothing with the circuit.
pub(crate) fn ciphertexts(key: &Block, binding: &Binding, receiver: &PublicKey) -> [Block; 2] {
    let (cipher, mut blocks) = (aes::Aes128::new(key.into()), plaintexts(binding, receiver));
    blocks.iter_mut().for_each(|block| cipher.encrypt_block(block.into()));
    blocks
}

pub(crate) fn sbox_inputs(claim: &Claim, key: &Block) -> Vec<u8> {
    let Helium(blocks) = Helium::new(claim, ciphertexts(key, &claim.binding, &claim.receiver));
    circuit::run(&blocks, key, true, |_, input| fields::invert(input)).inputs.to_vec()
}

pub(crate) struct Helium(Blocks);

impl Helium {
    pub(crate) fn new(claim: &Claim, ciphertexts: [Block; 2]) -> Self {
        Self(Blocks { plaintexts: plaintexts(&claim.binding, &claim.receiver), ciphertexts })
    }

    /// Evaluates `shares` at a repetition's R. The first of them is party 0 exactly if there are `offsets`.
    fn evaluate(
        &self,
        point: Xof,
        shares: &[Share],
        mut offsets: Option<&[u8]>,
        timing: Timing,
    ) -> Vec<Evaluated> {
        let weights = Weights::at(Wide::from_bytes(point.stream().array()), timing);
        shares.iter().map(|share| share.evaluate(&self.0, offsets.take(), &weights)).collect()
    }
}

fn point(run: &Run, first: &Digest, repetition: usize) -> Xof {
    run.hash("helium/point").put(first).index(repetition)
}

fn second(run: &Run, first: &Digest, corrections: impl Iterator<Item = Wide>) -> Digest {
    run.hash("helium/second").put(first).put_all(corrections.map(Wide::to_bytes)).digest()
}

fn epsilons(run: &Run, second: &Digest, repetition: usize) -> Alphas {
    let mut stream = run.hash("helium/epsilon").put(second).index(repetition).stream();
    std::array::from_fn(|_| Wide::from_bytes(stream.array()))
}

fn totals(alphas: &[Alphas]) -> Alphas {
    std::array::from_fn(|batch| alphas.iter().map(|alphas| alphas[batch]).sum())
}

fn encode(elements: &[Wide]) -> Vec<u8> {
    elements.iter().flat_map(|element| element.to_bytes()).collect()
}

/// All that a repetition's parties broadcast in the last round.
fn last_round(alphas: &[Alphas], checks: &[Wide]) -> Vec<u8> {
    [encode(alphas.as_flattened()), encode(checks)].concat()
}

fn third(run: &Run, second: &Digest, rounds: Vec<Vec<u8>>) -> Digest {
    run.hash("helium/third").put(second).put_all(rounds).digest()
}

/// The hidden party's αs, and the offset of c.
fn decode(response: &[u8]) -> (Alphas, Wide) {
    let element = |place: usize| Wide::from_bytes(response.as_chunks().0[place]);
    (std::array::from_fn(element), element(BATCHES))
}

impl Relation for Helium {
    type Witness = Zeroizing<Values>;
    type Share = Share;

    fn lengths(&self) -> Lengths {
        Lengths { response: (BATCHES + 1) * WIDE_LEN, ..Lengths::seeded(VALUES_LEN, KEY_LEN) }
    }

    fn witness(&self, secret: &Secret) -> Option<Self::Witness> {
        if let Inner::Aes128(key) = &secret.0 { Some(party::values(&self.0, key)) } else { None }
    }

    fn share(&self, tape: Stream) -> Share {
        Share::read(tape)
    }

    fn offsets(&self, witness: &Self::Witness, shares: &[Share]) -> Option<Vec<u8>> {
        let mut offsets = witness.to_vec();
        shares.iter().for_each(|share| xor_into(&mut offsets, &share.values));
        Some(offsets)
    }

    fn broadcasts(&self, _: &[Share]) -> Vec<u8> {
        Vec::new()
    }

    fn infer(&self, opened: &Opened<'_, Share>) -> Option<Inferred> {
        let mut remainder = opened.offsets.get(..KEY_LEN)?.to_vec();
        opened.shares.iter().for_each(|share| xor_into(&mut remainder, &share.values));
        Some(Inferred { broadcast: Vec::new(), remainder })
    }

    fn respond(&self, run: &Run, first: Digest, dealt: &[Dealt<Share>]) -> (Digest, Vec<Vec<Vec<u8>>>) {
        let evaluate = |(repetition, dealt): (usize, &Dealt<Share>)| {
            let mut parties = self.evaluate(
                point(run, &first, repetition),
                &dealt.shares,
                Some(&dealt.offsets),
                Timing::Constant,
            );
            let product = |batch: usize| {
                let shares = || parties.iter().map(|party| &party.batches[batch]);
                shares().map(|share| share.mask).sum::<Wide>() * shares().map(|share| share.y).sum()
            };
            let correction: Wide =
                (0..BATCHES).map(product).chain(parties.iter().map(|party| party.correction)).sum();
            parties[0].correction = parties[0].correction + correction;
            (parties, correction)
        };
        let evaluated: Vec<_> = dealt.par_iter().enumerate().map(evaluate).collect();
        let second = second(run, &first, evaluated.iter().map(|(_, correction)| *correction));

        let finish = |(repetition, (parties, correction)): (usize, &(Vec<Evaluated>, Wide))| {
            let epsilons = epsilons(run, &second, repetition);
            let alphas: Vec<_> = parties.iter().map(|party| party.alphas(&epsilons)).collect();
            let totals = totals(&alphas);
            let checks: Vec<_> = parties.iter().map(|party| party.check(&epsilons, &totals)).collect();
            let response = |alphas: &Alphas| [encode(alphas), encode(&[*correction])].concat();
            (last_round(&alphas, &checks), alphas.iter().map(response).collect::<Vec<_>>())
        };
        let (rounds, responses) = evaluated.par_iter().enumerate().map(finish).unzip();
        (third(run, &second, rounds), responses)
    }

    fn replay(&self, run: &Run, first: Digest, opened: &[Opened<'_, Share>]) -> Digest {
        let second = second(run, &first, opened.iter().map(|opened| decode(opened.response).1));
        let replay = |(repetition, opened): (usize, &Opened<'_, Share>)| {
            let (hidden_alphas, correction) = decode(opened.response);
            let offsets = (opened.hidden != 0).then_some(opened.offsets);
            let mut parties =
                self.evaluate(point(run, &first, repetition), &opened.shares, offsets, Timing::Variable);
            if opened.hidden != 0 {
                parties[0].correction = parties[0].correction + correction;
            }
            let epsilons = epsilons(run, &second, repetition);
            let mut alphas: Vec<_> = parties.iter().map(|party| party.alphas(&epsilons)).collect();
            alphas.insert(opened.hidden, hidden_alphas);
            let totals = totals(&alphas);
            let mut checks: Vec<_> = parties.iter().map(|party| party.check(&epsilons, &totals)).collect();
            // This is the test: the hidden share of v is taken to be whatever makes v zero.
            checks.insert(opened.hidden, checks.iter().copied().sum());
            last_round(&alphas, &checks)
        };
        third(run, &second, opened.par_iter().enumerate().map(replay).collect())
    }

    fn open(&self, run: &Run, body: &[u8], pad: Stream) -> Candidate {
        let (share, remainder) = self.unmask(run, body, pad)?;
        let mut key: Zeroizing<Block> = Zeroizing::new(remainder.try_into().ok()?);
        xor_into(&mut *key, &share.values);
        Some(Ok(Secret::aes128(&key)))
    }
}
