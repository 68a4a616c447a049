//! The archive protocol, light client, keystore and wallet.

pub mod files;
pub mod keystore;
pub mod light;
pub mod rpc;
