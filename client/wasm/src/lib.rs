//! The wallet's core as WebAssembly. Only `client/js` calls it, with a method's name and its arguments as JSON.
//!
//! It decides nothing: each method turns text into the core's types, calls the core, and turns the result into JSON.

mod args;
mod chain;
mod failure;
#[cfg(feature = "modules")]
mod history;
mod host;
mod money;
mod offline;
#[cfg(feature = "modules")]
mod records;
mod sending;
#[cfg(feature = "modules")]
mod services;
mod session;
#[cfg(feature = "modules")]
mod vault;

use serde_json::Value;
use wasm_bindgen::prelude::*;

use self::args::Args;
use self::failure::{Failure, Result};
pub use self::host::Platform;
use self::session::Session;

fn finish(result: Result<Value>) -> Result<String, String> {
    result.map(|value| value.to_string()).map_err(|failure| failure.to_json())
}

/// Calls a method that needs no chain.
#[wasm_bindgen]
pub fn compute(method: &str, args: &str, secret: Vec<u8>) -> Result<String, String> {
    finish(Args::new(args, secret).and_then(|args| offline::call(method, &args)))
}

/// A client of one chain.
#[wasm_bindgen]
pub struct Connection(Session);

/// Makes a client. It asks no archive yet.
#[wasm_bindgen]
pub async fn open(platform: Platform, args: String) -> Result<Connection, String> {
    let opened = async { Session::open(platform, &Args::new(&args, Vec::new())?).await };
    opened.await.map(Connection).map_err(|failure| failure.to_json())
}

#[wasm_bindgen]
impl Connection {
    /// Calls a method. `secret` has the seeds of the keys that it signs with, and `backend` is telemetry's.
    pub async fn call(
        &self,
        method: String,
        args: String,
        secret: Vec<u8>,
        #[cfg_attr(not(feature = "modules"), allow(unused_variables))] backend: Option<js_sys::Function>,
    ) -> Result<String, String> {
        let (session, args) = (&self.0, &Args::new(&args, secret).map_err(|failure| failure.to_json())?);
        finish(match method.split_once('.').unwrap_or_default() {
            ("chain", method) => chain::call(session, method, args).await,
            ("money", method) => money::call(session, method, args).await,
            ("sending", method) => sending::call(session, method, args).await,
            #[cfg(feature = "modules")]
            ("history", method) => history::call(session, method, args).await,
            #[cfg(feature = "modules")]
            ("records", method) => records::call(session, method, args).await,
            #[cfg(feature = "modules")]
            ("vault", method) => vault::call(session, method, args).await,
            #[cfg(feature = "modules")]
            ("directory", "lookup") => services::lookup(session, args).await,
            #[cfg(feature = "modules")]
            ("telemetry", method) => services::telemetry(session, method, args, backend).await,
            _ => Err(Failure::no_method(&method)),
        })
    }
}
