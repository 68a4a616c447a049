//! The replica's tests.

mod abci_server;
mod cometbft;
mod light;
mod process;
mod sequencer;
mod state;
mod store;
mod toy;
