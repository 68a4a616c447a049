//! `directory serve`, `replica` and `token`.

use std::net::SocketAddr;
use std::path::{self, PathBuf};

use serde_json::json;
use tamandua_client_core::is_local_url;
use tamandua_directory::{Config, Folder, Running, ServiceError, Source, TokenKind};
use tamandua_ledger::modules::Label;
use tamandua_os::files;

use super::copy::SecondCopy;
use super::target::{chain, open};
use crate::context::{Context, stop_flag};
use crate::failure::{Failure, Result};
use crate::input::{credentials::read_token, passphrase::Passphrase};

fn serve(context: &Context, name: &Label, running: Running) -> Result<()> {
    let stop = stop_flag()?;
    tracing::info!("serving `{name}` on {}", running.url());
    running.wait(&stop)?;
    context.print(&json!({ "running": false }), String::new)
}

#[derive(clap::Args)]
pub(crate) struct Serve {
    /// The directory
    name: Label,
    /// The key that signs and pays [default: the one in directory.toml]
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    /// Where to listen [default: as directory.toml says]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    second_copy: SecondCopy,
    #[command(flatten)]
    passphrase: Passphrase,
}

impl Serve {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let folder = Folder::of_operator(&context.home, chain(context)?, &self.name);
        let (mut config, saved) = (folder.config()?, folder.config()?);
        self.second_copy.apply(&folder, &mut config, &self.passphrase)?;
        if config != saved {
            folder.set_config(&config)?;
        }
        config.http.listen = self.listen.unwrap_or(config.http.listen);
        let unnamed =
            || Failure::usage(format!("{} names no `key`: give --from", folder.config_path().display()));
        let key = self
            .passphrase
            .unlock(&context.keystore(), self.from.as_ref().or(config.key.as_ref()).ok_or_else(unnamed)?)?;
        serve(context, &self.name, Running::operator(&folder, &config, context.wallet()?, key)?)
    }
}

#[derive(clap::Args)]
#[command(after_help = "The flags are saved in the replica's directory.toml, so later runs need none.")]
pub(crate) struct Replica {
    /// The directory
    name: Label,
    /// Where to listen
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// The operator's own URL [default: the one on chain]
    #[arg(long, value_name = "URL")]
    operator: Option<String>,
    /// The token that `directory token` made for it [default: the operator's replica.token, if it is in --home]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Trust only the authorities in this PEM file for the operator's HTTPS
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Keep the copy here, so that one --home can have several
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Replica {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (chain, name) = (chain(context)?, &self.name);
        let folder = self.folder.map_or_else(|| Folder::of_replica(&context.home, chain, name), Folder::new);
        let saved = match folder.config() {
            Err(ServiceError::Missing(_)) => None,
            saved => Some(saved?),
        };
        if saved.as_ref().is_some_and(|saved| saved.operator.is_none()) {
            return Err(Failure::usage(format!("{} is an operator's folder", folder.path().display())));
        }
        let config = saved.clone().or(self.listen.map(Config::new));
        let mut config = config.ok_or_else(|| Failure::usage("a new replica needs --listen"))?;
        config.http.listen = self.listen.unwrap_or(config.http.listen);
        let (url, ca) = config.operator.take().map(|source| (source.url, source.ca)).unzip();
        let url = match self.operator.or(url) {
            Some(url) => url,
            None => open(context, name)?.1.record().url.to_string(),
        };
        if saved.is_none() {
            config.allow_one_disk = Some(is_local_url(&url));
        }
        config.operator =
            Some(Source { url, ca: self.ca_file.map(path::absolute).transpose()?.or(ca.flatten()) });

        let (kept, operator) =
            (folder.token_path(TokenKind::Replica), Folder::of_operator(&context.home, chain, name));
        if self.token_file.is_some() || !kept.exists() {
            let source = self
                .token_file
                .or(Some(operator.token_path(TokenKind::Replica)).filter(|path| path.exists()));
            let source = source.ok_or_else(|| {
                Failure::usage(
                    "a new replica needs a token from the operator's `directory token`: give --token-file",
                )
            })?;
            files::write_secret(kept, read_token(&source)?.as_bytes())?;
        }
        if saved.as_ref() != Some(&config) {
            folder.set_config(&config)?;
        }
        serve(context, name, Running::replica(&folder, &config, context.wallet()?, name)?)
    }
}

#[derive(clap::Args)]
pub(crate) struct Token {
    /// The directory
    name: Label,
    /// A name for the replica
    replica: Label,
    /// Shut that replica out, at once
    #[arg(long)]
    revoke: bool,
}

impl Token {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (folder, replica) =
            (Folder::of_operator(&context.home, chain(context)?, &self.name), &self.replica);
        folder.config()?;
        let path = folder.replica_token_path(replica);
        let sentence = if self.revoke {
            std::fs::remove_file(&path).map_err(|cause| files::FileError::new("delete", &path, cause))?;
            format!("`{replica}` can copy nothing more. It keeps the secrets of the periods that it had.")
        } else {
            folder.admit_replica(replica)?;
            format!("Give {} to that replica, for its --token-file.", path.display())
        };
        context.print(&json!({ "replica": replica, "token_file": path, "revoked": self.revoke }), || sentence)
    }
}
