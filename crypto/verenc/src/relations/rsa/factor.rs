//! From ed − 1 to the primes, by Miller's method. Only a key that is whole again counts as recovered.

use crypto_bigint::modular::BoxedMontyForm;
use crypto_bigint::{BoxedUint, Gcd};
use crypto_primes::{Flavor, is_prime};
use zeroize::Zeroizing;

use crate::Secret;
use crate::keys::{Inner, Ring};

type Element = Zeroizing<BoxedMontyForm>;

/// Each splits the modulus with probability one half or more.
const TRIALS: usize = 64;
/// A dishonest prover's number may lack some factors of the group's exponent. Those below this are put back.
const SMALL: u64 = 1 << 16;

/// The key, given a multiple of the group's exponent or of all but its small factors.
pub(crate) fn factor(ring: &Ring, multiple: &BoxedUint) -> Option<Secret> {
    if is_prime(Flavor::Any, ring.modulus()) {
        return None;
    }
    let twos = multiple.trailing_zeros();
    let odd = Zeroizing::new(multiple.unbounded_shr(twos));
    let p = ring.bases().take(TRIALS).find_map(|base| {
        let (power, squarings) = (Zeroizing::new(base.pow(&odd)), twos + SMALL.ilog2());
        // Putting factors back is slow, and an honest prover's number never needs it.
        let root = root_of_one(&power, squarings)
            .or_else(|_| root_of_one(&without_small_orders(&power), squarings))
            .unwrap_or_else(|last| last);
        let divisor = ring.modulus().gcd(&Zeroizing::new((&*root - &ring.one()).retrieve()));
        (divisor != BoxedUint::one() && divisor != *ring.modulus()).then_some(divisor)
    })?;
    let q = ring.modulus().div_rem(p.as_nz_vartime()?).0;
    let [p, q] = [p, q].map(|prime| {
        BoxedUint::from_be_slice_vartime(&Zeroizing::new(Zeroizing::new(prime).to_be_bytes_trimmed_vartime()))
    });
    if !is_prime(Flavor::Any, &p) || !is_prime(Flavor::Any, &q) {
        return None;
    }
    let key = rsa::PrivateKey::from_p_q(p, q, ring.key().exponent.into()).ok()?;
    Some(Secret(Inner::Rsa(Box::new(key))))
}

/// Squares until the next square is one, or gives the last square as an error. Either is often one modulo a
/// single prime.
fn root_of_one(power: &BoxedMontyForm, squarings: u32) -> Result<Element, Element> {
    let (one, mut power) = (BoxedMontyForm::one(power.params()), Zeroizing::new(power.clone()));
    for _ in 0..squarings {
        let square = Zeroizing::new(power.square());
        if *square == one {
            return Ok(power);
        }
        power = square;
    }
    Err(power)
}

/// Raises to the largest power below [`SMALL`] of every odd prime.
fn without_small_orders(base: &BoxedMontyForm) -> Element {
    let is_prime = |n: &u64| (3..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    let powers: Vec<u64> = (3..SMALL).step_by(2).filter(is_prime).map(|p| p.pow(SMALL.ilog(p))).collect();
    let words = powers.chunks(4).map(|powers| BoxedUint::from(powers.iter().product::<u64>()));
    words.fold(Zeroizing::new(base.clone()), |base, word| Zeroizing::new(base.pow(&word)))
}
