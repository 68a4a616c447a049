//! The binary, end to end, with real CometBFT.

mod crashes;
mod founding;
mod guide;
mod harness;
mod joining;
mod launch;
mod offline;
mod payments;
mod starts;
mod treasury;
