//! The binary, end to end, with real CometBFT.

mod crashes;
mod founding;
mod guide;
mod harness;
mod launch;
mod offline;
mod payments;
mod starts;
