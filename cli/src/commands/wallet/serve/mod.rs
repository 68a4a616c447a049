//! `wallet serve`: the verifying wallet over HTTP, for programs on this computer. `openapi.json` describes it.

mod events;
mod guard;
mod routes;
mod send;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, atomic::Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;
use tamandua_client::Wallet;
use tamandua_http::{Config, Limits, Server, Token};
use tamandua_os::files;
use tokio::sync::Semaphore;
use zeroize::Zeroizing;

use crate::commands::send::{Keys, Sponsor};
use crate::context::{Context, stop_flag};
use crate::failure::{Failure, Result, ensure};
use crate::input::{credentials::read_token, passphrase::Passphrase};

const POLL: Duration = Duration::from_millis(50);
/// A send holds a worker until its receipt comes, so some workers are kept for reads.
const MAX_SENDS: usize = 16;
const WORKERS: usize = MAX_SENDS + 4;
const MAX_FOLLOWERS: usize = 8;
const WALLET_LIFETIME: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 4096;

#[derive(clap::Args)]
pub(crate) struct Serve {
    /// Where to listen, on loopback
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8370")]
    listen: SocketAddr,
    /// The name of the key that pays. Without one it only reads
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    #[command(flatten)]
    sponsor: Sponsor,
    #[command(flatten)]
    passphrase: Passphrase,
}

struct Service {
    context: Context,
    token: Token,
    /// Is good for all but sends.
    read_token: Token,
    keys: Option<Keys>,
    /// Each has its connections open, since that time.
    idle: Mutex<Vec<(Wallet, Instant)>>,
    /// The ids of the sends that are under way.
    sending: Mutex<BTreeSet<String>>,
    followers: Arc<Semaphore>,
}

impl Service {
    /// No wallet is used for long or after a failure, so that a new connection takes effect and an archive gets another chance.
    fn with_wallet<T>(&self, work: impl FnOnce(&mut Wallet) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().pop().filter(|(_, opened)| opened.elapsed() < WALLET_LIFETIME);
        let (mut wallet, opened) =
            idle.map_or_else(|| self.context.wallet().map(|new| (new, Instant::now())), Ok)?;
        work(&mut wallet).inspect(|_| self.idle.lock().push((wallet, opened)))
    }
}

fn token(wallet: &mut Wallet, path: &Path) -> Result<Token> {
    if !path.exists() {
        files::create_secret(path, Zeroizing::new(hex::encode(wallet.salt()?)).as_bytes())?;
    }
    Ok(Token::new(&read_token(path)?))
}

impl Serve {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        ensure!(
            self.listen.ip().is_loopback(),
            Failure::usage(
                "--listen must be on loopback, such as 127.0.0.1:8370: this speaks plain HTTP, and can spend"
            )
        );
        ensure!(
            self.from.is_some() || self.sponsor.sponsor.is_none(),
            Failure::usage("--sponsor needs --from")
        );
        let mut wallet = context.wallet()?;
        let [token_file, read_token_file] =
            ["serve.token", "serve-read.token"].map(|name| Wallet::dir(&context.home).join(name));
        let service = Service {
            context: Context { home: context.home.clone(), json: true },
            token: token(&mut wallet, &token_file)?,
            read_token: token(&mut wallet, &read_token_file)?,
            keys: self.from.map(|from| self.sponsor.unlock(context, &self.passphrase, &from)).transpose()?,
            idle: Mutex::default(),
            sending: Mutex::default(),
            followers: Arc::new(Semaphore::new(MAX_FOLLOWERS)),
        };
        let (stop, limits) =
            (stop_flag()?, Limits { workers: WORKERS, body_bytes: MAX_BODY_BYTES, ..Limits::default() });
        let server =
            Server::start(&Config::new(self.listen), &context.home, limits, routes::all(service.into()))
                .map_err(Failure::failed)?;
        crate::output::keep_json_on_one_line();
        context.print(
            &json!({ "url": server.url(), "token_file": token_file, "read_token_file": read_token_file }),
            || format!("Serving on {}. The token is in {}.", server.url(), token_file.display()),
        )?;
        while !stop.load(Ordering::Relaxed) {
            thread::sleep(POLL);
        }
        // To drop it would wait for each send's receipt. Their callers will ask again, which is safe.
        std::mem::forget(server);
        Ok(())
    }
}
