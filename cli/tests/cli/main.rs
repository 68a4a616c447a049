//! The binary, end to end, with real CometBFT.

mod arithmetic;
mod business;
mod crashes;
mod dev;
mod directory;
mod escrow;
mod format1;
mod founding;
mod guide;
mod harness;
mod history;
mod inputs;
mod joining;
mod launch;
mod load;
mod log;
mod lone;
mod offline;
mod operations;
mod payments;
mod serve;
mod starts;
mod telemetry;
mod treasury;
mod upgrade;
mod votes;
