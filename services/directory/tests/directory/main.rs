//! The operator, its replicas and their clients, on a chain in this process.

mod accounts;
mod api;
mod crashes;
mod liar;
mod lies;
mod names;
mod periods;
mod recovery;
mod world;
