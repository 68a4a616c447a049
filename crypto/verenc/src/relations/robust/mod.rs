//! Robust DKG in the head (§5.1.2): Y = xG, by Feldman's sharing of degree t among N parties, with no repetitions.
//!
//! Party i holds f(i + 1), where f(0) = x. The challenge opens t parties, so any one of the others completes f.
//!
//! ```text
//! transcript = challenge ‖ A₁ … A_t ‖ for each party: (share ‖ seed) if it is opened, else its ciphertext
//! body       = w ‖ l, where x = w − l · pad
//! ```

mod interpolation;

use group::ff::{Field, PrimeField};
use rayon::prelude::*;
use zeroize::Zeroizing;

use self::interpolation::Interpolation;
use crate::Secret;
use crate::curve::{Curve, Timing};
use crate::protocol::{Candidate, Committer, Protocol, Run};
use crate::xof::{Digest, Stream, Xof};

const SEED_LEN: usize = 32;
/// Parties that one core encrypts at a time.
const BATCH: usize = 32;

type Seeds = [(usize, [u8; SEED_LEN])];

pub(crate) struct Robust<C> {
    pub(crate) point: C,
    pub(crate) timing: Timing,
}

impl<C: Curve> Robust<C> {
    fn encrypt(committer: &Committer<'_>, seeds: &Seeds, shares: &[C::Scalar]) -> Vec<Vec<u8>> {
        let batch = |(seeds, shares): (&Seeds, &[C::Scalar])| {
            let mask = |place: usize, mut pad: Stream| shares[place] + pad.scalar::<C::Scalar>();
            committer.commit(0, seeds, |place, pad| C::encode_scalar(&mask(place, pad)))
        };
        seeds.par_chunks(BATCH).zip(shares.par_chunks(BATCH)).flat_map_iter(batch).collect()
    }

    /// Whether each share lies on the committed polynomial, in one random combination. Its constant term is the
    /// statement itself and never comes from the proof: nothing else ties the shares to the key.
    fn are_on_polynomial(
        &self,
        commitments: &[u8],
        shares: &[(usize, C::Scalar)],
        mut coins: Stream,
    ) -> bool {
        let points = commitments.par_chunks(C::POINT_LEN).map(C::decode).collect::<Option<Vec<_>>>();
        let Some(points) = points else { return false };
        let points = std::iter::once(self.point).chain(points);
        let mut terms: Vec<_> = points.map(|point| (point, C::Scalar::ZERO)).collect();
        let mut combined = C::Scalar::ZERO;
        for (party, share) in shares {
            let (mut weight, node) = (coins.scalar::<C::Scalar>(), node::<C::Scalar>(*party));
            combined += weight * share;
            for (_, coefficient) in &mut terms {
                *coefficient += weight;
                weight *= node;
            }
        }
        C::sum_of_products(&terms) == C::generator_table(self.timing).mul(&combined)
    }
}

fn node<F: PrimeField>(party: usize) -> F {
    F::from(party as u64 + 1)
}

fn challenge(run: &Run, commitments: &[u8], ciphertexts: &[Vec<u8>]) -> Digest {
    run.hash("robust").put(commitments).put_all(ciphertexts).digest()
}

fn opened_parties(run: &Run, challenge: &Digest) -> Vec<bool> {
    run.hash("opened").put(challenge).stream().subset(run.scheme.parties(), run.scheme.opened())
}

impl<C: Curve> Protocol for Robust<C> {
    fn transcript_len(&self, run: &Run) -> usize {
        size_of::<Digest>()
            + run.scheme.opened() * (C::POINT_LEN + C::SCALAR_LEN + SEED_LEN)
            + run.scheme.entries() * (run.capsule_len + C::SCALAR_LEN)
    }

    fn body_len(&self) -> usize {
        2 * C::SCALAR_LEN
    }

    fn prove(&self, committer: &Committer<'_>, secret: &Secret, coins: Xof) -> Option<Vec<u8>> {
        let (run, secret, mut coins) = (&committer.run, C::scalar_of(secret)?, coins.stream());
        let coefficients: Zeroizing<Vec<C::Scalar>> =
            Zeroizing::new((0..run.scheme.opened()).map(|_| coins.scalar()).collect());
        let seeds: Zeroizing<Vec<_>> =
            Zeroizing::new((0..run.scheme.parties()).map(|party| (party, coins.array())).collect());
        let share = |party| {
            let node = node::<C::Scalar>(party);
            coefficients.iter().rev().fold(C::Scalar::ZERO, |sum, term| (sum + term) * node) + secret
        };
        let shares: Zeroizing<Vec<_>> = Zeroizing::new((0..seeds.len()).map(share).collect());

        let table = C::generator_table(self.timing);
        let commitments = C::encode_all(&coefficients.iter().map(|term| table.mul(term)).collect::<Vec<_>>());
        let ciphertexts = Self::encrypt(committer, &seeds, &shares);
        let challenge = challenge(run, &commitments, &ciphertexts);
        let mut transcript = [challenge.as_slice(), &commitments].concat();
        for (party, is_opened) in opened_parties(run, &challenge).into_iter().enumerate() {
            match is_opened {
                true => transcript.extend(C::encode_scalar(&shares[party]).iter().chain(&seeds[party].1)),
                false => transcript.extend(&ciphertexts[party]),
            }
        }
        Some(transcript)
    }

    fn verify(&self, committer: &Committer<'_>, transcript: &[u8]) -> Option<Vec<Vec<u8>>> {
        let run = &committer.run;
        let (claimed, rest) = transcript.split_first_chunk()?;
        let (commitments, mut rest) = rest.split_at_checked(run.scheme.opened() * C::POINT_LEN)?;
        let (mut seeds, mut shares, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
        for (party, is_opened) in opened_parties(run, claimed).into_iter().enumerate() {
            if is_opened {
                shares.push(C::decode_scalar(rest.split_off(..C::SCALAR_LEN)?)?);
                seeds.push((party, rest.split_off(..SEED_LEN)?.try_into().ok()?));
            } else {
                hidden.push((party, rest.split_off(..run.capsule_len + C::SCALAR_LEN)?));
            }
        }
        let mut ciphertexts = Self::encrypt(committer, &seeds, &shares);
        hidden.iter().for_each(|(party, ciphertext)| ciphertexts.insert(*party, ciphertext.to_vec()));
        let shares: Vec<_> = seeds.iter().map(|(party, _)| *party).zip(shares).collect();
        // The batch's weights come from all that a prover controls, so every verifier draws the same.
        let coins = run.hash("batch").put(transcript).stream();
        if challenge(run, commitments, &ciphertexts) != *claimed
            || !self.are_on_polynomial(commitments, &shares, coins)
        {
            return None;
        }

        let interpolation = Interpolation::new(&shares, run.scheme.parties());
        let entry = |&(party, ciphertext): &(usize, &[u8])| {
            let (capsule, masked) = ciphertext.split_at(run.capsule_len);
            let (known, weight) = interpolation.with(party);
            let sum = known + weight * C::decode_scalar(masked)?;
            (committer.kem.is_capsule(capsule))
                .then(|| [capsule, &C::encode_scalar(&sum), &C::encode_scalar(&weight)].concat())
        };
        hidden.par_iter().map(entry).collect()
    }

    fn open(&self, _: &Run, body: &[u8], mut pad: Stream) -> Candidate {
        let (sum, weight) = body.split_at_checked(C::SCALAR_LEN)?;
        Some(Ok(C::secret_of(C::decode_scalar(sum)? - C::decode_scalar(weight)? * pad.scalar::<C::Scalar>())))
    }
}
