//! `web export`: the explorer and the web wallet, as files for any host.

use std::path::PathBuf;

use axum::http::Uri;
use serde_json::json;
use tamandua_client::light::Trust;
use tamandua_node::{Pin, read_genesis};
use tamandua_os::files;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::files::check_own;

/// Where each page takes its policy, since a static host may send none.
const CHARSET: &str = r#"<meta charset="utf-8" />"#;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Write the explorer and the web wallet to a folder, pinned to one chain
    Export(Export),
}

#[derive(clap::Args)]
pub(crate) struct Export {
    /// The folder. Files of an earlier export are replaced
    folder: PathBuf,
    /// The chain's genesis.json, from someone you trust
    #[arg(long, value_name = "FILE")]
    genesis: PathBuf,
    /// Archives' HTTP addresses, such as https://archive.example.org. They need not be trusted
    #[arg(long = "archive", value_name = "URL", required = true, num_args = 1.., value_parser = archive)]
    archives: Vec<(String, String)>,
    /// A recent header from someone you trust, for a chain that is older than 14 days
    #[arg(long, value_name = "HEIGHT:HASH")]
    trust: Option<Pin>,
}

/// An archive's URL and its origin, which goes into a policy and so must be no more than that.
fn archive(text: &str) -> Result<(String, String), &'static str> {
    let uri = text.trim().parse::<Uri>().ok().filter(|uri| uri.query().is_none());
    let parts = uri.as_ref().and_then(|uri| Some((uri.scheme_str()?, uri.authority()?.as_str(), uri.path())));
    match parts {
        Some((scheme @ ("http" | "https"), host, path))
            if host.chars().all(|c| c.is_ascii_alphanumeric() || "-.:".contains(c)) =>
        {
            Ok((format!("{scheme}://{host}{}", path.trim_end_matches('/')), format!("{scheme}://{host}")))
        }
        _ => {
            Err("expected http:// or https://, a host's name or IPv4 address, and perhaps a port and a path")
        }
    }
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let Self::Export(Export { folder, genesis, archives, trust }) = self;
        if !tamandua_web::verifies() {
            return Err(Failure::failed(
                "this binary was built without the browser's light client; use one from `make dist` or `make run`",
            ));
        }
        let (genesis, (urls, origins)): (_, (Vec<_>, Vec<_>)) =
            (read_genesis(&genesis)?, archives.into_iter().unzip());
        let chain = genesis.chain();
        let trust = trust.map_or_else(
            || Trust::of_genesis(&genesis),
            |pin| Trust::pinned(&chain.id, pin.height, pin.hash),
        );
        check_own(&folder.join("config.json"), |start| {
            start.contains("\"archives\":") && start.contains("\"chain\":")
        })?;
        if !folder.join("config.json").exists() {
            tamandua_web::files()
                .iter()
                .try_for_each(|file| check_own(&folder.join(file.path), |_| false))?;
        }
        let policy = tamandua_web::policy(&origins);
        let head =
            format!("{CHARSET}\n    <meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\" />");
        // First, since it marks the folder as an export.
        let config = tamandua_web::config(chain, &trust, &urls, None);
        files::write_atomic(folder.join("config.json"), format!("{config:#}\n"))?;
        for file in tamandua_web::files() {
            let page = str::from_utf8(file.bytes).ok().filter(|_| file.path.ends_with(".html"));
            let page = page.map(|page| page.replacen(CHARSET, &head, 1));
            files::write_atomic(folder.join(file.path), page.as_ref().map_or(file.bytes, String::as_bytes))?;
        }
        context.print(&json!({ "folder": folder, "chain_id": chain.id, "hash": chain.hash, "policy": policy }), || {
            format!(
                "Wrote the pages for {} (genesis {}) to {}.\nServe that folder over HTTPS, on a host name that serves nothing else.",
                chain.id, chain.hash, folder.display()
            )
        })
    }
}
