//! Weak parameters and dishonest provers, for tests and benchmarks. Nothing here is promised, and no encoding
//! of an unlisted scheme decodes.

use crate::relations::{factor, helium};
use crate::{Claim, Error, Family, RsaPublicKey, Scheme, Sealed, Secret};

/// A scheme with any numbers: at most 256 parties, and at most 256 repetitions.
pub fn scheme(family: Family, parties: u16, count: u16, kept: u16) -> Scheme {
    Scheme::new(family, parties, count, kept)
}

/// Proves `claim` from `secret` whether or not they match, and damages the ciphertexts of the `spoiled`
/// (repetition, party) pairs before it commits to them. The robust variant has only repetition 0.
pub fn prove(
    claim: Claim,
    secret: &Secret,
    entropy: &[u8; 32],
    spoiled: &[(usize, usize)],
) -> Result<Sealed, Error> {
    Sealed::prove(claim, secret, entropy, spoiled)
}

/// A private key with more primes than any file may have.
pub fn rsa_key(key: rsa::PrivateKey) -> Secret {
    Secret(crate::keys::Inner::Rsa(Box::new(key)))
}

/// An X25519 scalar that no file may have.
pub fn unclamped(scalar: u8) -> Secret {
    Secret(crate::keys::Inner::X25519(curve25519_dalek::Scalar::from(scalar).to_bytes()))
}

/// The inputs of the S-boxes that `claim`'s proof covers, those of the key schedule first.
pub fn sbox_inputs(claim: &Claim, key: &[u8; 16]) -> Vec<u8> {
    helium::sbox_inputs(claim, key)
}

/// A partial decryption by `share`, whose first point is false and whose proof is made as if it were not.
pub fn false_partial(share: &crate::Share, backup: &crate::Backup) -> Result<crate::Partial, Error> {
    share.decrypt_with(backup, |points| points[0] += points[1])
}

/// The product of two elements of Helium's large field.
pub fn wide_product(a: [u8; 18], b: [u8; 18]) -> [u8; 18] {
    (helium::Wide::from_bytes(a) * helium::Wide::from_bytes(b)).to_bytes()
}

/// A byte as an element of Helium's large field.
pub fn embed(byte: u8) -> [u8; 18] {
    helium::Wide::embed(byte).to_bytes()
}

/// The private key, from a big-endian number that is nearly a multiple of the group's exponent.
pub fn factor_with(key: &RsaPublicKey, multiple: &[u8]) -> Option<Secret> {
    factor(&key.ring().ok()?, &crypto_bigint::BoxedUint::from_be_slice_vartime(multiple))
}
