//! PLACEHOLDER

use std::{error::Error, net::SocketAddr};

use super::Service;
use crate::Testnet;

pub(super) const SERVICES: &[Service] = &[];

pub(super) fn prepare(_: &Testnet, _: &[SocketAddr]) -> Result<(), Box<dyn Error>> {
    Ok(())
}
