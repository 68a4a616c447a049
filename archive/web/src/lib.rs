//! The explorer and the web wallet, as static files. An archive serves them, and `tamandua web export` writes them out.
//!
//! The pages in `site/` need no build. `make web` adds the light client to `site/lib`. A binary without that has an
//! explorer which says that it does not verify, and no wallet.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tamandua_ledger::Chain;
use tamandua_primitives::Hash;
use tamandua_protocol::light::Trust;

static PACK: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/site.pack"));

static FILES: LazyLock<Vec<File>> = LazyLock::new(|| {
    let mut rest = PACK;
    let mut part = || {
        let length = u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?);
        rest.split_off(..length as usize)
    };
    let all = BTreeMap::from_iter(std::iter::from_fn(|| Some((str::from_utf8(part()?).ok()?, part()?))));
    let file = |(&path, &bytes): (&&'static str, &&'static [u8])| File {
        path,
        bytes,
        gzipped: all.get(&*format!("{path}.gz")).copied(),
        version: format!("{:.16}", Hash::of("tamandua/web/file", bytes).to_string()),
    };
    all.iter().filter(|(path, _)| !path.ends_with(".gz")).map(file).collect()
});

/// One file of the site.
pub struct File {
    /// From the site's root, with no slash before it.
    pub path: &'static str,
    /// Its content.
    pub bytes: &'static [u8],
    /// The same compressed, if it is large.
    pub gzipped: Option<&'static [u8]>,
    /// Changes with its content.
    pub version: String,
}

impl File {
    /// Its `Content-Type`.
    pub fn media_type(&self) -> &'static str {
        match self.path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("wasm") => "application/wasm",
            _ => "text/plain; charset=utf-8",
        }
    }
}

/// Every file but `config.json`.
pub fn files() -> &'static [File] {
    &FILES
}

/// Whether the light client is among them.
pub fn verifies() -> bool {
    files().iter().any(|file| file.path == "lib/dist/tamandua.js")
}

/// The content policy. A page loads only these files, calls only its own host and `origins`, and turns no text into
/// markup or script.
pub fn policy(origins: &[String]) -> String {
    let others = String::from_iter(origins.iter().map(|origin| format!(" {origin}")));
    format!(
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; \
         connect-src 'self'{others}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
}

/// The content of `config.json`: what the pages believe, whom they ask, and the seed that pays out test money.
pub fn config(chain: &Chain, trust: &Trust, archives: &[String], faucet: Option<&[u8; 32]>) -> Value {
    json!({
        "chain": chain, "trust": trust, "archives": archives, "verifies": verifies(), "faucet": faucet.map(hex::encode),
    })
}
