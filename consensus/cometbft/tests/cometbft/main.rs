//! CometBFT's home and its RPC, against stand-ins.

mod home;
mod rpc;
