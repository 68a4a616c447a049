//! MPC in the head, with commitment by encryption (§3), made non-interactive.
//!
//! In each of τ repetitions the prover plays N parties, and encrypts each one's view to the receiver. A hash of
//! all that picks one party a repetition to stay hidden. The verifier replays the others, encryption included,
//! and so is left with a ciphertext that holds the last share unless the prover guessed the choice.
//!
//! ```text
//! transcript = first challenge ‖ last challenge (if there are later rounds) ‖ τ × repetition
//! repetition = path in the seed tree ‖ the hidden party's ciphertext ‖ offsets ‖ response
//! ```

mod relation;
mod tree;

use rayon::prelude::*;
use zeroize::Zeroizing;

pub(crate) use self::relation::{Dealt, Inferred, Lengths, Opened, Relation};
pub(crate) use self::tree::Seed;
use self::tree::Tree;
use crate::Secret;
use crate::protocol::{Candidate, Committer, Protocol, Run};
use crate::xof::{Digest, Stream, Xof};

/// What a repetition opens, the hash of its first round, and its entry.
type Replayed<'a, S> = (Opened<'a, S>, (Digest, Vec<u8>));

/// The protocol for a relation.
pub(crate) struct InTheHead<R>(pub(crate) R);

impl<R: Relation> InTheHead<R> {
    /// The shares and ciphertexts of the parties that `tree` knows.
    fn play(
        &self,
        committer: &Committer<'_>,
        repetition: usize,
        tree: &Tree,
    ) -> (Vec<R::Share>, Vec<Vec<u8>>) {
        let seeds = tree.seeds();
        let share =
            |(party, seed): &(usize, Seed)| self.0.share(committer.run.tape(repetition, *party, seed));
        let shares: Vec<_> = seeds.iter().map(share).collect();
        let mask = |place: usize, pad| self.0.mask(&seeds[place].1, &shares[place], pad);
        let ciphertexts = committer.commit(repetition, &seeds, mask);
        (shares, ciphertexts)
    }

    fn reopen<'a>(
        &self,
        committer: &Committer<'_>,
        (repetition, hidden): (usize, usize),
        bytes: &'a [u8],
    ) -> Option<Replayed<'a, R::Share>> {
        let (run, parties) = (&committer.run, committer.run.scheme.parties());
        let lengths = self.0.lengths();
        let (path, bytes) = bytes.split_at_checked(Tree::path_len(parties))?;
        let (ciphertext, bytes) = bytes.split_at_checked(run.capsule_len + lengths.masked)?;
        let (offsets, response) = bytes.split_at_checked(lengths.offsets)?;
        let (capsule, masked) = ciphertext.split_at(run.capsule_len);
        committer.kem.is_capsule(capsule).then_some(())?;

        let tree = Tree::from_path(run, repetition, hidden, path)?;
        let (shares, mut ciphertexts) = self.play(committer, repetition, &tree);
        let opened = Opened { hidden, shares, offsets, response };
        let Inferred { broadcast, remainder } = self.0.infer(&opened)?;
        let (mut broadcasts, place) = (self.0.broadcasts(&opened.shares), hidden * broadcast.len());
        broadcasts.splice(place..place, broadcast);
        ciphertexts.insert(hidden, ciphertext.to_vec());

        let entry = [capsule, &self.0.compress(repetition, hidden, masked, &remainder)?].concat();
        Some((opened, (first_round(run, offsets, &broadcasts, &ciphertexts), entry)))
    }

    fn challenges_len(&self) -> usize {
        size_of::<Digest>() * if self.0.lengths().response == 0 { 1 } else { 2 }
    }
}

fn first_round(run: &Run, offsets: &[u8], broadcasts: &[u8], ciphertexts: &[Vec<u8>]) -> Digest {
    run.hash("repetition").put(offsets).put(broadcasts).put_all(ciphertexts).digest()
}

fn hidden_parties(run: &Run, last: &Digest) -> Vec<usize> {
    let mut stream = run.hash("hidden").put(last).stream();
    (0..run.scheme.entries()).map(|_| stream.below(run.scheme.parties())).collect()
}

impl<R: Relation> Protocol for InTheHead<R> {
    fn transcript_len(&self, run: &Run) -> usize {
        let Lengths { masked, offsets, response, .. } = self.0.lengths();
        let repetition = Tree::path_len(run.scheme.parties()) + run.capsule_len + masked + offsets + response;
        self.challenges_len() + run.scheme.entries() * repetition
    }

    fn body_len(&self) -> usize {
        self.0.lengths().body
    }

    fn prove(&self, committer: &Committer<'_>, secret: &Secret, coins: Xof) -> Option<Vec<u8>> {
        let (run, witness) = (&committer.run, self.0.witness(secret)?);
        let deal = |repetition| {
            let tree = Tree::from_root(run, repetition, coins.clone().index(repetition).stream().array());
            let (shares, ciphertexts) = self.play(committer, repetition, &tree);
            let shares = Zeroizing::new(shares);
            let offsets = self.0.offsets(&witness, &shares)?;
            let digest = first_round(run, &offsets, &self.0.broadcasts(&shares), &ciphertexts);
            Some((Dealt { shares, offsets }, (digest, (tree, ciphertexts))))
        };
        let (dealt, (digests, committed)): (Vec<_>, (Vec<_>, Vec<_>)) =
            (0..run.scheme.entries()).into_par_iter().map(deal).collect::<Option<_>>()?;
        let first = run.hash("first").put_all(digests).digest();
        let (last, responses) = self.0.respond(run, first, &dealt);

        let mut transcript = [first, last].as_flattened()[..self.challenges_len()].to_vec();
        for (repetition, hidden) in hidden_parties(run, &last).into_iter().enumerate() {
            let (tree, ciphertexts) = &committed[repetition];
            let response = responses.get(repetition).map_or(&[][..], |responses| &responses[hidden]);
            transcript.extend(
                [&tree.path(hidden), &ciphertexts[hidden], &dealt[repetition].offsets, response].concat(),
            );
        }
        Some(transcript)
    }

    fn verify(&self, committer: &Committer<'_>, transcript: &[u8]) -> Option<Vec<Vec<u8>>> {
        let run = &committer.run;
        let (challenges, repetitions) = transcript.split_at_checked(self.challenges_len())?;
        let (first, last) = (*challenges.first_chunk()?, *challenges.last_chunk()?);
        let repetitions = repetitions.par_chunks(repetitions.len() / run.scheme.entries());
        let (opened, (digests, entries)): (Vec<_>, (Vec<_>, Vec<_>)) =
            (hidden_parties(run, &last).into_par_iter().enumerate().zip(repetitions))
                .map(|(place, bytes)| self.reopen(committer, place, bytes))
                .collect::<Option<_>>()?;
        let holds = run.hash("first").put_all(digests).digest() == first;
        (holds && self.0.replay(run, first, &opened) == last).then_some(entries)
    }

    fn open(&self, run: &Run, body: &[u8], pad: Stream) -> Candidate {
        self.0.open(run, body, pad)
    }
}
