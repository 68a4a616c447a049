//! Which claims the chain takes, and what verifying each one weighs.
//!
//! The times are one busy core's, in microseconds, fitted to `bench-escrow`. A block of nothing but
//! deposits must be checked in half of a one-second block time on two cores, which allows 31 ns a unit. So a unit
//! here buys 25 ns, a quarter of what it buys elsewhere.

use tamandua_verenc::{Claim, Family, Kind, PublicKey, RsaPublicKey, Scheme, Statement};

use crate::Weight;
use crate::limits::MAX_TRANSACTION_WEIGHT;

pub(super) const UNITS_PER_MICROSECOND: u64 = 40;
/// It leaves room in a transaction for the deposit's bytes and keys.
const MAX_WEIGHT: Weight = Weight(MAX_TRANSACTION_WEIGHT.0 - 300_000);

/// The dearest key to check, with its proof of possession.
pub(super) const REGISTER: Weight = Weight(1_000 * UNITS_PER_MICROSECOND);

/// The schemes that the chain takes. With every entry kept, each has 128 bits against a prover who can retry.
pub const SCHEMES: [&str; 6] =
    ["dkgith-16-32", "dkgith-256-16", "robust-132-64", "robust-256-226", "helium-16-32", "helium-57-22"];

/// Why a claim can be sealed to a file, but not deposited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OfflineOnly {
    /// A prover who builds the modulus may know an exponent that passes, and does not factor it.
    #[error("an RSA private key is offline only: no bound is known for a modulus that was built to cheat")]
    RsaKey,
    /// It is not in [`SCHEMES`].
    #[error("the scheme {0} is offline only; the chain takes {list}", list = SCHEMES.join(", "))]
    Scheme(Scheme),
    /// Verifying it would take too much of a block.
    #[error("for this key and receiver, {0} is too heavy for a block, and so offline only")]
    TooHeavy(Scheme),
}

/// What verifying a deposit of `claim` weighs, beyond its bytes and keys.
pub fn deposit_weight(claim: &Claim) -> Result<Weight, OfflineOnly> {
    let scheme = claim.scheme;
    if claim.statement.kind() == Kind::Rsa {
        return Err(OfflineOnly::RsaKey);
    }
    if !SCHEMES.contains(&scheme.to_string().as_str()) {
        return Err(OfflineOnly::Scheme(scheme));
    }
    let time = |Cost { once, opened, hidden }| {
        once + opened * scheme.opened() as u64 + hidden * scheme.entries() as u64
    };
    let weight = Weight(UNITS_PER_MICROSECOND * (time(relation(claim)) + time(encryption(&claim.receiver))));
    (weight <= MAX_WEIGHT).then_some(weight).ok_or(OfflineOnly::TooHeavy(scheme))
}

/// Microseconds for a proof, and for each of its opened and hidden parties.
struct Cost {
    once: u64,
    opened: u64,
    hidden: u64,
}

fn relation(claim: &Claim) -> Cost {
    let (opened, hidden) = match (&claim.statement, claim.scheme.family()) {
        (Statement::RsaPlaintext(key, _), _) => (8 + rsa(key), rsa(key) + words(key).pow(2) / 3),
        (Statement::Aes128(_), _) => (35, 500),
        (Statement::Aes256(_), _) => (52, 600),
        (statement, Family::Robust) if statement.kind() == Kind::P384 => {
            (330 + claim.scheme.opened() as u64 * 2 / 3, claim.scheme.opened() as u64 * 4 / 3)
        }
        // The opened shares' checks and the interpolation are both quadratic.
        (_, Family::Robust) => (70 + claim.scheme.opened() as u64 / 4, claim.scheme.opened() as u64 / 3),
        (statement, _) => match statement.kind() {
            Kind::Ed25519 | Kind::X25519 => (12, 30),
            Kind::P384 => (170, 300),
            Kind::Secp256k1 => (25, 50),
            _ => (45, 80),
        },
    };
    Cost { once: 200, opened, hidden }
}

fn encryption(receiver: &PublicKey) -> Cost {
    let (once, opened, hidden) = match receiver {
        PublicKey::Ed25519(_) => (1000, 27, 45),
        PublicKey::Secp256k1(_) => (2000, 48, 20),
        PublicKey::P256(_) => (3000, 85, 20),
        PublicKey::Rsa(key) => (100, 8 + rsa(key), 5),
        PublicKey::MlKem512(_) => (50, 20, 5),
        PublicKey::MlKem768(_) => (50, 25, 5),
        _ => (50, 30, 5),
    };
    Cost { once, opened, hidden }
}

/// Raising to the public exponent, with the conversions around it. The bytes may not be a valid key.
fn rsa(key: &RsaPublicKey) -> u64 {
    let products = u64::from(key.exponent.checked_ilog2().unwrap_or(0) + key.exponent.count_ones()) + 2;
    (products * words(key).pow(2)).div_ceil(260)
}

fn words(key: &RsaPublicKey) -> u64 {
    key.modulus.len().div_ceil(8) as u64
}
