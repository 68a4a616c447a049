//! `directory create` and `move`.

use std::net::{Ipv4Addr, SocketAddr};
use std::{path::PathBuf, time::Duration};

use serde_json::json;
use tamandua_client_core::is_local_url;
use tamandua_directory::{Config, Folder, Mirror, TokenKind, check_second_copy};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::directory::{Action, MIN_PERIOD_MS, Record, Url, record_key};

use super::copy::SecondCopy;
use super::target::open;
use crate::commands::send::Sender;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::directory_keys::Keys;

const DEFAULT_PORT: u16 = 8350;

#[derive(clap::Args)]
pub(crate) struct Create {
    /// Its name on chain
    name: Label,
    /// Where clients will reach it
    #[arg(long)]
    url: Url,
    /// How long each period lasts, for good. Users must check their accounts this often
    #[arg(long, default_value = "30d", value_parser = humantime::parse_duration)]
    period: Duration,
    /// Start with the keys in a CSV file, which has the columns username, device and key
    #[arg(long, value_name = "FILE")]
    import: Option<PathBuf>,
    /// Where it will listen [default: the URL's address if that is this computer's, or 127.0.0.1:8350]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    second_copy: SecondCopy,
    #[command(flatten)]
    sender: Sender,
}

impl Create {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let Self { name, url, period, import, listen, second_copy, sender } = self;
        let period_ms =
            u64::try_from(period.as_millis()).ok().filter(|&period_ms| period_ms >= MIN_PERIOD_MS);
        let period_ms = period_ms
            .ok_or_else(|| Failure::usage("--period must be at least 1s, and fit in 64 bits of ms"))?;
        let mut file = Keys::read(import.as_deref(), &context.home)?;
        // What can fail at once does so before the long work.
        context.keystore().info(&sender.from)?;
        let mut wallet = context.wallet()?;
        let head = wallet.head()?;
        if let Some(Record { operator, .. }) = wallet.client().record(&head, &record_key(&name))? {
            let message = format!("the chain already has a directory `{name}`, whose operator is {operator}");
            return Err(Failure::new(Exit::Refused, "name_taken", message));
        }

        let chain = wallet.client().chain().hash;
        let folder = Folder::of_operator(&context.home, chain, &name);
        let mut config = Config::new(
            listen.or_else(|| own_address(&url)).unwrap_or((Ipv4Addr::LOCALHOST, DEFAULT_PORT).into()),
        );
        // One that only this computer can reach is a trial, and needs no second copy.
        (config.key, config.allow_one_disk) = (Some(sender.from.clone()), Some(is_local_url(url.as_str())));
        second_copy.apply(&folder, &mut config, &sender.passphrase)?;
        check_second_copy(&folder, &config)?;
        let anchors = tamandua_directory::create(&folder, chain, &name, file.users())?;
        folder.set_config(&config)?;
        Mirror::open(&folder, &config)?.iter().try_for_each(|mirror| mirror.renew(&folder))?;

        let (users, keys) = (file.users, file.keys);
        let (path, token) = (folder.path(), folder.token_path(TokenKind::Update));
        let fields = json!({
            "name": name, "url": url.as_str(), "epoch": 0, "users": users, "keys": keys,
            "folder": path, "config": folder.config_path(), "token_file": token,
        });
        let sentence = format!(
            "Created `{name}`; users: {users}, keys: {keys}. Run it with `tamandua directory serve {name}`.\n\
             Its settings, tokens and secrets are in {}.",
            path.display()
        );
        let action = Action::Create { name, url, period_ms, anchors: anchors.into() };
        sender.send(context, vec![action.into()], |_| (fields, sentence))
    }
}

/// The address in a plain URL of this computer.
fn own_address(url: &Url) -> Option<SocketAddr> {
    let address = url.as_str().strip_prefix("http://")?.replacen("localhost:", "127.0.0.1:", 1);
    address.parse().ok().filter(|address: &SocketAddr| address.ip().is_loopback())
}

#[derive(clap::Args)]
pub(crate) struct Move {
    /// The directory
    name: Label,
    /// Where clients will reach it
    #[arg(long)]
    url: Url,
    #[command(flatten)]
    sender: Sender,
}

impl Move {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (name, operator) = (&self.name, open(context, &self.name)?.1.record().operator);
        if context.who(&self.sender.from)? != operator {
            let message = format!("only its operator, {operator}, can move `{name}`; nothing was sent");
            return Err(Failure::new(Exit::Refused, "not_operator", message));
        }
        let details =
            (json!({ "url": self.url.as_str() }), format!("`{}` is now at {}.", self.name, self.url));
        self.sender.send(context, vec![Action::Move(self.name, self.url).into()], |_| details)
    }
}
