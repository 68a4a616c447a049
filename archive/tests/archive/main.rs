//! A validator, archives and wallets in one process, on the sequencer and a clock of the test's own.

mod absence;
mod api;
mod bundling;
mod crashes;
mod delivery;
mod escrow;
mod feed;
mod floods;
mod history;
mod hosted;
mod joining;
mod lies;
mod log;
mod mempool;
mod network;
mod once;
mod payments;
mod pruning;
mod scalars;
mod server;
mod sharing;
mod sources;
mod treasury;
mod votes;
mod wallets;
mod watch;
