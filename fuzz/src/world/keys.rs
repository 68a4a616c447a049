//! Seeded secrets for telemetry and escrow.

use rand_chacha::{ChaCha20Rng, rand_core::SeedableRng};
use tamandua_credentials::attribute::{MasterSecret, Scheme};
use tamandua_verenc::{Kind, Secret};

pub(crate) const CURVES: [Kind; 3] = [Kind::Ed25519, Kind::P256, Kind::Secp256k1];
pub(crate) const LATTICES: [Kind; 3] = [Kind::MlKem512, Kind::MlKem768, Kind::MlKem1024];

pub(crate) fn rng() -> ChaCha20Rng {
    ChaCha20Rng::from_seed([0; 32])
}

pub(crate) fn master() -> MasterSecret {
    MasterSecret::from_seed(Scheme::plain(32).unwrap(), &[1; 32])
}

pub(crate) fn secret(kind: Kind) -> Secret {
    Secret::generate(kind, &[1; 32]).unwrap()
}

/// A receiver's secret.
pub(crate) fn vault(kind: Kind) -> Secret {
    Secret::generate(kind, &[2; 32]).unwrap()
}

pub(crate) fn rsa(bits: usize) -> rsa::PrivateKey {
    rsa::PrivateKey::new_unchecked(&mut rng(), bits).unwrap()
}
