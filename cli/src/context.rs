//! What every command is given.

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::path::{self, PathBuf};
use std::sync::{Arc, atomic::AtomicBool};

use serde::Serialize;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use tamandua_client::keystore::{Keystore, KeystoreError};
use tamandua_client::{PaymentLink, Wallet};
use tamandua_ledger::{Address, InvalidAddress, Payee};

use crate::failure::{Failure, OrFail, Result};
use crate::input::typed;
use crate::output;

pub(crate) struct Context {
    pub(crate) home: PathBuf,
    pub(crate) json: bool,
}

impl Context {
    pub(crate) fn new(home: Option<PathBuf>, json: bool) -> Result<Self> {
        let home = home.or_else(|| Some(std::env::home_dir()?.join(".tamandua")));
        let home = home.ok_or_else(|| Failure::usage("this user has no home folder: give --home"))?;
        let home = path::absolute(home).or_fail("cannot use that --home")?;
        require_utf8(home.as_os_str())?;
        Ok(Self { home, json })
    }

    /// Prints a command's one result.
    pub(crate) fn print(&self, json: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        self.show(json, text).map(drop)
    }

    /// [`print`](Self::print), which tells whether anyone was reading.
    fn show(&self, json: &impl Serialize, text: impl FnOnce() -> String) -> Result<bool> {
        if self.json {
            output::json(&serde_json::to_value(json).map_err(Failure::failed)?)
        } else {
            output::text(&text())
        }
    }

    /// [`print`](Self::print) for the only copy of the recovery words of the new key `name`. If nobody got them, the key goes.
    pub(crate) fn print_words(
        &self,
        name: &str,
        json: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        let cause = match self.show(json, text) {
            Ok(true) => return Ok(()),
            Ok(false) => "nothing reads the output".into(),
            Err(failure) => failure.to_string(),
        };
        self.keystore().remove(name)?;
        Err(Failure::coded(output::UNWRITTEN, format!("{cause}, so the key {name} was not kept")))
    }

    pub(crate) fn keystore(&self) -> Keystore {
        Wallet::keystore(&Wallet::dir(&self.home))
    }

    pub(crate) fn wallet(&self) -> Result<Wallet> {
        Ok(Wallet::open(&Wallet::dir(&self.home))?)
    }

    /// The address that `who` is, or is the name of.
    pub(crate) fn who(&self, who: &str) -> Result<Address> {
        let who = typed::bare(who);
        match (who.parse::<Address>(), self.keystore().info(who)) {
            (Ok(address), _) => Ok(address),
            (_, Ok(info)) => Ok(Address(info.public_key)),
            (Err(error), Err(KeystoreError::BadName)) | (Err(error @ InvalidAddress::Tagged), _) => {
                Err(Failure::usage(format!("`{who}` is not an address: {error}")))
            }
            (_, Err(error)) => Err(error.into()),
        }
    }

    /// The same for someone who is paid, and so may be a tagged address or a payment link.
    pub(crate) fn link(&self, who: &str) -> Result<PaymentLink> {
        let who = typed::bare(who);
        match who.parse::<Payee>() {
            _ if PaymentLink::is_link(who) => Ok(who.parse()?),
            Ok(payee) => Ok(payee.into()),
            Err(error @ InvalidAddress::Checksum) => {
                Err(Failure::usage(format!("`{who}` is not an address: {error}")))
            }
            Err(_) => Ok(Payee::from(self.who(who)?).into()),
        }
    }
}

/// Paths are printed in JSON and saved in settings, and neither can hold anything else.
pub(crate) fn require_utf8(text: &OsStr) -> Result<(), Failure> {
    text.to_str().map(drop).ok_or_else(|| Failure::usage(format!("`{}` is not UTF-8", text.display())))
}

/// This program's path, for starting its own children.
pub(crate) fn own_binary() -> Result<PathBuf> {
    std::env::current_exe().or_fail("cannot find the tamandua binary")
}

/// A flag that Ctrl-C, SIGTERM or a closed terminal sets. With no terminal, as under `nohup`, SIGHUP does nothing.
pub(crate) fn stop_flag() -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    let has_terminal = io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let flag = if signal != SIGHUP || has_terminal { stop.clone() } else { Arc::default() };
        signal_hook::flag::register(signal, flag).or_fail("cannot handle signals")?;
    }
    Ok(stop)
}

/// A parent may have left SIGCHLD ignored, and then nobody would learn how a child ended.
pub(crate) fn see_children_end() -> Result<()> {
    signal_hook::flag::register(SIGCHLD, Arc::default()).map(drop).or_fail("cannot handle signals")
}
