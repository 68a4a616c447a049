//! The credentials, against the standard's vectors, another implementation, and altered messages.

mod attributes;
mod evaluation;
mod pairing;
mod standard;

use rand::SeedableRng;
use rand_chacha::ChaCha20Rng;

fn rng(seed: u64) -> ChaCha20Rng {
    ChaCha20Rng::seed_from_u64(seed)
}
