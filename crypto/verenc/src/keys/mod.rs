//! Keys, as owners and receivers have them.

mod kind;
mod possession;
mod public;
mod ring;
mod secret;

pub use self::public::{Fingerprint, PublicKey};
pub use self::{kind::Kind, ring::RsaPublicKey, secret::Secret};
pub(crate) use self::{ring::Ring, secret::Inner};
