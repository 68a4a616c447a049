//! What can be proved of an encrypted secret.

mod discrete_log;
pub(crate) mod helium;
pub(crate) mod montgomery;
mod robust;
mod rsa;

pub(crate) use self::rsa::{Exponent, Preimage, factor};
pub(crate) use self::{discrete_log::DiscreteLog, helium::Helium, robust::Robust};
