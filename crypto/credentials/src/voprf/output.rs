//! The function's value, which client and issuer then share as a MAC key (DIT, Figure 2).

use std::fmt;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256, Sha512};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::Element;

/// A secret of 64 bytes. It is wiped when dropped, compared in constant time, and absent from `Debug`.
#[derive(Clone)]
pub struct Output(Zeroizing<[u8; 64]>);

impl Output {
    pub(super) fn of(input: &[u8], unblinded: &Element) -> Self {
        let hash = Sha512::new_with_prefix((input.len() as u16).to_be_bytes()).chain_update(input);
        let hash = hash.chain_update([0, 32]).chain_update(unblinded.as_bytes()).chain_update(b"Finalize");
        Self::from_bytes(hash.finalize().into())
    }

    /// The output with these bytes.
    pub fn from_bytes(bytes: [u8; 64]) -> Self {
        Self(Zeroizing::new(bytes))
    }

    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8; 64] {
        &self.0
    }

    /// HMAC-SHA256 of `domain ‖ 0x00 ‖ message` under this key.
    pub fn mac(&self, domain: &str, message: &[u8]) -> [u8; 32] {
        let mac = Hmac::<Sha256>::new_from_slice(self.0.as_slice()).expect("HMAC takes any key");
        mac.chain_update(domain).chain_update([0]).chain_update(message).finalize().into_bytes().into()
    }

    /// Whether `mac` is what [`mac`](Self::mac) gives, found in constant time.
    pub fn has_signed(&self, domain: &str, message: &[u8], mac: &[u8; 32]) -> bool {
        self.mac(domain, message).ct_eq(mac).into()
    }
}

impl PartialEq for Output {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(other.0.as_slice()).into()
    }
}

impl Eq for Output {}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Output(..)")
    }
}
