//! The issuer, the collector and the client library together, over HTTP, on a chain in this process.

mod access;
mod audit;
mod counting;
mod crowd;
mod fixture;
mod operation;
mod privacy;
mod refusals;
mod relay;
mod reporter;
