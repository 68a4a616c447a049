//! DKG in the head modulo an RSA modulus (§5.1.3).

mod exponent;
mod factor;
mod powers;
mod preimage;

pub(crate) use self::{exponent::Exponent, factor::factor, preimage::Preimage};
