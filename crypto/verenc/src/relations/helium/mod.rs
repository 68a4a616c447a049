//! An AES key, by Helium (§5.2): the parties run AES on shares, and then check all its inversions at once.
//!
//! A batch of triples defines polynomials X and Y, and the prover shares their product P. The first challenge
//! is a point R, and the second has an ε for each batch; with them the parties test P(R) = X(R) · Y(R) and
//! reveal nothing else. The third hides a party.
//!
//! ```text
//! offsets  = key ‖ 328 inverses ‖ 6 × 119 products; for AES-256, 468 and 9
//! response = the hidden party's α of each batch ‖ the offset of c
//! ```

mod circuit;
mod fields;
mod party;
mod polynomials;

use aes::cipher::{BlockCipherEncrypt, Key, KeyInit, consts::U16};
use rayon::prelude::*;
use tamandua_primitives::codec;
use zeroize::Zeroizing;

use self::circuit::{Block, Blocks};
use self::fields::WIDE_LEN;
pub(crate) use self::fields::{FIELD_BITS, Wide};
use self::party::{Evaluated, Share};
pub(crate) use self::polynomials::PRODUCT_NODES;
use self::polynomials::Weights;
use crate::curve::Timing;
use crate::frame::{Dealt, Inferred, Lengths, Opened, Relation};
use crate::keys::Inner;
use crate::protocol::{Candidate, Run};
use crate::xof::{Digest, Stream, Xof, xor_into};
use crate::{Binding, Claim, Kind, PublicKey, Secret};

type Alphas = Vec<Wide>;

pub(crate) fn plaintexts(binding: &Binding, receiver: &PublicKey) -> [Block; 2] {
    let mut stream = Xof::new("aes/blocks").put(codec::encode(&(binding, receiver))).stream();
    [stream.array(), stream.array()]
}

/// A key's statement, by an implementation of AES that shares nothing with the circuit.
pub(crate) fn ciphertexts<A: KeyInit + BlockCipherEncrypt<BlockSize = U16>>(
    key: &Key<A>,
    binding: &Binding,
    receiver: &PublicKey,
) -> [Block; 2] {
    let (cipher, mut blocks) = (A::new(key), plaintexts(binding, receiver));
    blocks.iter_mut().for_each(|block| cipher.encrypt_block(block.into()));
    blocks
}

pub(crate) fn sbox_inputs(claim: &Claim, key: &Block) -> Vec<u8> {
    let Helium(blocks) =
        Helium::new(claim, ciphertexts::<aes::Aes128>(key.into(), &claim.binding, &claim.receiver));
    circuit::run(&blocks, key, true, |_, input| fields::invert(input)).inputs.to_vec()
}

pub(crate) struct Helium(Blocks);

impl Helium {
    pub(crate) fn new(claim: &Claim, ciphertexts: [Block; 2]) -> Self {
        let key_len = if claim.statement.kind() == Kind::Aes256 { 32 } else { 16 };
        Self(Blocks { plaintexts: claim.aes_blocks(), ciphertexts, key_len })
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

fn epsilons(run: &Run, second: &Digest, repetition: usize, batches: usize) -> Alphas {
    let mut stream = run.hash("helium/epsilon").put(second).index(repetition).stream();
    (0..batches).map(|_| Wide::from_bytes(stream.array())).collect()
}

fn totals(alphas: &[Alphas]) -> Alphas {
    (0..alphas[0].len()).map(|batch| alphas.iter().map(|alphas| alphas[batch]).sum()).collect()
}

fn encode(elements: &[Wide]) -> Vec<u8> {
    elements.iter().flat_map(|element| element.to_bytes()).collect()
}

/// All that a repetition's parties broadcast in the last round.
fn last_round(alphas: &[Alphas], checks: &[Wide]) -> Vec<u8> {
    [encode(&alphas.concat()), encode(checks)].concat()
}

fn third(run: &Run, second: &Digest, rounds: Vec<Vec<u8>>) -> Digest {
    run.hash("helium/third").put(second).put_all(rounds).digest()
}

/// The hidden party's αs, and the offset of c.
fn decode(response: &[u8]) -> (Alphas, Wide) {
    let mut elements = Vec::from_iter(response.as_chunks().0.iter().copied().map(Wide::from_bytes));
    let correction = elements.pop().unwrap_or_default();
    (elements, correction)
}

impl Relation for Helium {
    type Witness = Zeroizing<Vec<u8>>;
    type Share = Share;

    fn lengths(&self) -> Lengths {
        Lengths {
            response: (self.0.batches() + 1) * WIDE_LEN,
            ..Lengths::seeded(self.0.values_len(), self.0.key_len)
        }
    }

    fn witness(&self, secret: &Secret) -> Option<Self::Witness> {
        let key = matches!(secret.0, Inner::Aes128(_) | Inner::Aes256(_)).then(|| secret.material());
        key.filter(|key| key.len() == self.0.key_len).map(|key| party::values(&self.0, &key))
    }

    fn share(&self, tape: Stream) -> Share {
        Share::read(&self.0, tape)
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
        let mut remainder = opened.offsets.get(..self.0.key_len)?.to_vec();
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
                (0..self.0.batches()).map(product).chain(parties.iter().map(|party| party.correction)).sum();
            parties[0].correction = parties[0].correction + correction;
            (parties, correction)
        };
        let evaluated: Vec<_> = dealt.par_iter().enumerate().map(evaluate).collect();
        let second = second(run, &first, evaluated.iter().map(|(_, correction)| *correction));

        let finish = |(repetition, (parties, correction)): (usize, &(Vec<Evaluated>, Wide))| {
            let epsilons = epsilons(run, &second, repetition, self.0.batches());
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
            let epsilons = epsilons(run, &second, repetition, self.0.batches());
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
        let mut key = Zeroizing::new(remainder.to_vec());
        xor_into(&mut key, &share.values);
        let long = || key[..].try_into().map(Secret::aes256);
        key[..].try_into().map(Secret::aes128).or_else(|_| long()).ok().map(Ok)
    }
}
