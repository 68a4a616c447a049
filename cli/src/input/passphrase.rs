//! Passphrases, which never come from an argument.

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use tamandua_client::keystore::Keystore;
use tamandua_os::files;
use tamandua_primitives::SigningKey;
use zeroize::Zeroizing;

use crate::failure::{Failure, OrFail, Result};

const VARIABLE: &str = "TAMANDUA_PASSPHRASE";
const NO_TERMINAL: &str = "there is no terminal to ask for a passphrase: set TAMANDUA_PASSPHRASE";
const MAX_FILE_BYTES: usize = 4096;

type Secret = Zeroizing<String>;

#[derive(clap::Args)]
pub(crate) struct Passphrase {
    /// Read the passphrase from this file's first line, instead of TAMANDUA_PASSPHRASE or a prompt
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

/// How a new key is stored.
#[derive(clap::Args)]
pub(crate) struct Protection {
    /// Store the key without encryption
    #[arg(long, conflicts_with = "passphrase_file")]
    no_passphrase: bool,

    #[command(flatten)]
    pub(crate) passphrase: Passphrase,
}

impl Protection {
    /// The key's passphrase, unless it is to have none. One that is typed is typed twice.
    pub(crate) fn choose(&self) -> Result<Option<Secret>> {
        let missing = || format!("{NO_TERMINAL}, or give --passphrase-file or --no-passphrase");
        (!self.no_passphrase).then(|| self.passphrase.read_twice(missing())).transpose()
    }
}

impl Passphrase {
    /// The key `name`, after asking for its passphrase if it has one.
    pub(crate) fn unlock(&self, keystore: &Keystore, name: &str) -> Result<SigningKey> {
        let passphrase = match keystore.info(name)?.encrypted {
            true => self.read(&format!("Passphrase for {name}: "))?,
            false => None,
        };
        Ok(keystore.unlock(name, passphrase.as_ref().map(|passphrase| passphrase.as_str()))?)
    }

    pub(crate) fn is_in_file(&self) -> bool {
        self.passphrase_file.is_some()
    }

    /// The passphrase of a file that must have one.
    pub(crate) fn for_file(&self, is_new: bool) -> Result<Secret> {
        let missing = format!("{NO_TERMINAL}, or give --passphrase-file");
        if is_new {
            return self.read_twice(missing);
        }
        self.read("Passphrase: ")?.ok_or_else(|| Failure::usage(missing))
    }

    fn read_twice(&self, missing: String) -> Result<Secret> {
        let passphrase = self.read("New passphrase: ")?.ok_or_else(|| Failure::usage(missing))?;
        let was_typed = self.passphrase_file.is_none() && env::var_os(VARIABLE).is_none();
        if was_typed && self.read("The same again: ")?.as_ref() != Some(&passphrase) {
            return Err(Failure::usage("the two passphrases differ; nothing was stored"));
        }
        Ok(passphrase)
    }

    /// The same, unless `file` gives another passphrase.
    pub(crate) fn unless(&self, file: Option<&Path>) -> Self {
        Self { passphrase_file: file.or(self.passphrase_file.as_deref()).map(Path::to_owned) }
    }

    /// The passphrase, if there is one or a terminal to ask for it.
    pub(crate) fn read(&self, prompt: &str) -> Result<Option<Secret>> {
        let passphrase = if let Some(path) = &self.passphrase_file {
            Zeroizing::new(files::read_text(path, MAX_FILE_BYTES)?)
                .split(['\r', '\n'])
                .next()
                .unwrap_or_default()
                .to_owned()
        } else if let Some(value) = env::var_os(VARIABLE) {
            value.into_string().map_err(|_| Failure::usage(format!("{VARIABLE} is not UTF-8")))?
        } else if io::stdin().is_terminal() {
            rpassword::prompt_password(prompt).or_fail("cannot read the passphrase")?
        } else {
            return Ok(None);
        };
        Ok(Some(Zeroizing::new(passphrase)))
    }
}
