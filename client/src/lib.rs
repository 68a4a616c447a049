//! The archive protocol, light client, keystore and wallet.
