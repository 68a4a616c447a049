//! Finds CometBFT, prepares the home that it runs in, and calls its [RPC](rpc).
//!
//! ```text
//! config/config.toml                 rewritten from the settings at every start
//! config/genesis.json                likewise
//! config/node_key.json               created once
//! config/priv_validator_key.json     created once
//! data/priv_validator_state.json     created once; CometBFT's guard against signing twice
//! ```

mod config;
mod keys;
mod locate;
pub mod log;
pub mod rpc;

use std::path::{Path, PathBuf};

use tamandua_error::{Code, Coded};
use tamandua_os::files::FileError;

pub use self::{
    config::{Network, Settings, Signer, StateSync, damaged_address_book},
    keys::{Keys, address, sign_from},
    locate::{VERSION, default_cache_dir, locate, locate_in, search_path},
};
use tamandua_os::process::Launch;

/// Why CometBFT could not be found or set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CometError {
    /// The binary that the settings name is not CometBFT 0.38.
    #[error("{} is not CometBFT 0.38, at {VERSION} or later: {found}. Name one that is, or remove the setting", path.display())]
    WrongBinary {
        /// The binary.
        path: PathBuf,
        /// What it is instead.
        found: String,
    },
    /// There is no CometBFT 0.38, and one could not be built.
    #[error(
        "CometBFT {VERSION} or a later 0.38 is not installed, and {reason}. Install Go 1.25 or later from \
         https://go.dev/dl and try again, or put on PATH the `cometbft` that `go install {}@{VERSION}` builds",
        locate::PACKAGE
    )]
    NotInstalled {
        /// Why it could not be built.
        reason: String,
    },
    /// A key file is not one of CometBFT's.
    #[error("{} is not a CometBFT Ed25519 key file; restore it from a backup", .0.display())]
    DamagedKey(PathBuf),
    /// A validator has lost a key.
    #[error(
        "{} is missing, and a new key would not be this validator's. See that its disk is mounted, or restore it \
         from a backup, or make a new validator and have it voted in",
        .0.display()
    )]
    MissingKey(PathBuf),
    /// A validator has lost its guard against signing twice.
    #[error(
        "{} is missing or damaged, so the key could sign a height twice. See that its disk is mounted. If it is \
         lost, run `tamandua validator sign-from HEIGHT`, with a height that the chain has yet to reach",
        .0.display()
    )]
    MissingRecord(PathBuf),
    /// A setting has a value that CometBFT would not run with.
    #[error("cannot configure CometBFT: {0}")]
    Settings(String),
    /// The file system failed.
    #[error(transparent)]
    File(#[from] FileError),
}

impl Coded for CometError {
    fn error_code(&self) -> Code {
        match self {
            Self::WrongBinary { .. }
            | Self::NotInstalled { .. }
            | Self::DamagedKey(..)
            | Self::MissingKey(..)
            | Self::MissingRecord(..)
            | Self::Settings(..)
            | Self::File(..) => Code::FAILED,
        }
    }
}

/// How to run `binary` in `home`, logging to this process's standard error.
pub fn launch(launcher: &Path, binary: &Path, home: &Path) -> Launch {
    Launch {
        launcher: launcher.to_owned(),
        program: binary.to_owned(),
        args: vec!["start".into(), "--home".into(), home.into()],
        // CometBFT lets this variable override `--home`, so one inherited from the user must not stand.
        env: vec![("CMTHOME".into(), home.into())],
        log: None,
    }
}
