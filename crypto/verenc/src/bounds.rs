//! How much work it takes to get a backup accepted that will not open. No verdict depends on these floats.
//!
//! A prover spoils s entries. The proof passes with probability a(s), if all the spoiled parties stay hidden,
//! and what is kept is wholly spoiled with probability b(s).

use crate::relations::helium;
use crate::{Family, Scheme};

/// Which entries a verifier keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keeping {
    /// All, as a chain does. There is nothing for a prover to redraw.
    All,
    /// A subset drawn once, from the verifier's own coins: the prover must win both draws at once.
    PrivateSubset,
    /// A subset that the prover can have drawn again for the same proof, so that the two costs only add.
    RedrawnSubset,
}

impl Scheme {
    /// The base-2 logarithm of the work of the best prover, who may try as often as it likes.
    pub fn security_bits(self, keeping: Keeping) -> f64 {
        let (parties, entries) = (self.parties(), self.entries());
        let kept = if keeping == Keeping::All { entries } else { self.kept() };
        let work = |spoiled: usize| {
            let pass = match self.family() {
                Family::Robust => {
                    log_choose(parties, self.opened()) - log_choose(parties - spoiled, self.opened())
                }
                _ => spoiled as f64 * (parties as f64).log2(),
            };
            let draw = log_choose(entries, kept) - log_choose(spoiled, kept);
            if keeping == Keeping::RedrawnSubset { (pass.exp2() + draw.exp2()).log2() } else { pass + draw }
        };
        // Helium's earlier challenges: a false product survives in some repetition if R is a root of the
        // difference, or ε is the one that hides it.
        let earlier = match self.family() {
            Family::Helium => helium::FIELD_BITS as f64 - ((helium::PRODUCT_NODES * entries) as f64).log2(),
            _ => f64::INFINITY,
        };
        (kept..=entries).map(work).fold(earlier, f64::min)
    }
}

fn log_choose(n: usize, k: usize) -> f64 {
    (0..k).map(|i| ((n - i) as f64 / (k - i) as f64).log2()).sum()
}
