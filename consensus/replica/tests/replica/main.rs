//! The replica's tests.

mod abci_server;
mod light;
mod sequencer;
mod state;
mod toy;
