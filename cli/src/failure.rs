//! From any error to an exit code, a stable word for scripts, and a message.

use std::io::ErrorKind::{FileTooLarge, InvalidData, IsADirectory, NotFound};
use std::{fmt, process::ExitCode};

use serde_json::{Value, json};
use tamandua_archive::ArchiveError;
use tamandua_client::keystore::{KeystoreError, MnemonicError};
use tamandua_client::modules::log::LogError;
use tamandua_client::{ClientError, Fault, WalletError, WatchError};
use tamandua_node::NodeError;
use tamandua_os::files::FileError;
use tamandua_replica::ReplicaError;
use tamandua_testnet::TestnetError;

use crate::output;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Refused = 1,
    Usage = 2,
    Unproven = 3,
    Unreachable = 4,
    /// Sent, with the outcome not yet known. It is not a failure, so its JSON has no `error`.
    Unknown = 5,
    /// A node needs a later build. It has its own code, so that a service manager can leave it stopped.
    Upgrade = 6,
}

type Kind = (Exit, &'static str);

const USAGE: Kind = (Exit::Usage, "bad_input");
const FAILED: Kind = (Exit::Refused, "failed");
/// At each end of a line of a message.
const KEPT_CHARS: usize = 500;

/// How a command ends when it does not end with 0.
#[derive(Debug)]
pub(crate) struct Failure {
    kind: Kind,
    message: String,
    /// What the command has to report all the same.
    fields: Value,
    /// The same for people.
    text: String,
}

impl Failure {
    pub(crate) fn new(exit: Exit, code: &'static str, message: impl fmt::Display) -> Self {
        Self {
            kind: (exit, code),
            message: shortened(&message.to_string()),
            fields: json!({}),
            text: String::new(),
        }
    }

    pub(crate) fn usage(message: impl fmt::Display) -> Self {
        Self::new(USAGE.0, USAGE.1, message)
    }

    pub(crate) fn with_fields(self, fields: Value) -> Self {
        Self { fields, ..self }
    }

    pub(crate) fn with_text(self, text: String) -> Self {
        Self { text, ..self }
    }

    pub(crate) fn report(mut self, json: bool) -> ExitCode {
        let (exit, code) = self.kind;
        if !json {
            output::text(&self.text);
        }
        if exit == Exit::Unknown {
            output::note(&self.message);
        } else {
            output::note(&format!("error: {}", self.message));
            self.fields["error"] = json!({ "code": code, "message": self.message });
        }
        if json {
            output::json(&self.fields);
        }
        ExitCode::from(exit as u8)
    }
}

/// `message` without the middle of any line that quotes a long input. The cause and the place are at the ends.
fn shortened(message: &str) -> String {
    let shorten = |line: &str| {
        let head = line.char_indices().nth(KEPT_CHARS).map(|(place, _)| place);
        let tail = line.char_indices().nth_back(KEPT_CHARS).map(|(place, _)| place);
        match head.zip(tail) {
            Some((head, tail)) if head < tail => format!("{}…{}", &line[..head], &line[tail..]),
            _ => line.into(),
        }
    };
    message.split('\n').map(shorten).collect::<Vec<_>>().join("\n")
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().unwrap_or_else(|error| {
            let (exit, code) = classify(&error);
            Self::new(exit, code, format!("{error:#}"))
        })
    }
}

fn classify(error: &anyhow::Error) -> Kind {
    let is_input = error.is::<FileError>() || error.is::<MnemonicError>();
    (error.downcast_ref().map(of_client))
        .or(error.downcast_ref().map(of_wallet))
        .or(error.downcast_ref().map(of_keystore))
        .or(error.downcast_ref().map(of_log))
        .or(error.downcast_ref().map(of_node))
        .or(error.downcast_ref().map(of_archive))
        .or(error.downcast_ref().map(of_testnet))
        .unwrap_or(if is_input { USAGE } else { FAILED })
}

fn of_client(error: &ClientError) -> Kind {
    match error {
        ClientError::NoValidator(complaints)
            if complaints.iter().all(|c| matches!(c.fault, Fault::Silent(_))) =>
        {
            (Exit::Unreachable, "unreachable")
        }
        ClientError::Unreachable(_) => (Exit::Unreachable, "unreachable"),
        ClientError::Unproven(_) => (Exit::Unproven, "bad_proof"),
        ClientError::Trust(_) => (Exit::Unproven, "untrusted"),
        ClientError::FutureHeight { .. } => (Exit::Refused, "future_height"),
        _ => (Exit::Refused, "refused"),
    }
}

fn of_wallet(error: &WalletError) -> Kind {
    match error {
        WalletError::Client(error) => of_client(error),
        WalletError::NotConnected(_) => (Exit::Usage, "not_connected"),
        WalletError::InsufficientFunds { .. } => (Exit::Refused, "insufficient_funds"),
        WalletError::Transaction(_)
        | WalletError::BadBatchId
        | WalletError::BatchTooLarge
        | WalletError::Unsigned => USAGE,
        WalletError::Conflict(_) => (Exit::Unproven, "conflict"),
        WalletError::WrongChain { .. } => (Exit::Usage, "wrong_chain"),
        WalletError::BatchChanged(_) => (Exit::Usage, "batch_changed"),
        WalletError::BatchInUse(_) => (Exit::Refused, "batch_in_use"),
        WalletError::Watch(WatchError::BadRequest) => (Exit::Unproven, "bad_proof"),
        WalletError::Watch(_) => (Exit::Refused, "no_proof"),
        _ => FAILED,
    }
}

fn of_keystore(error: &KeystoreError) -> Kind {
    match error {
        KeystoreError::BadName | KeystoreError::EmptyPassphrase | KeystoreError::PassphraseNeeded(_) => USAGE,
        KeystoreError::NotFound(_) => (Exit::Usage, "unknown_key"),
        KeystoreError::Exists(_) => (Exit::Refused, "key_exists"),
        KeystoreError::WrongPassphrase(_) => (Exit::Refused, "wrong_passphrase"),
        _ => FAILED,
    }
}

fn of_log(error: &LogError) -> Kind {
    match error {
        LogError::Client(error) => of_client(error),
        LogError::NoSuchLog(_) => (Exit::Refused, "no_such_log"),
        LogError::OutOfRange { .. } => (Exit::Usage, "out_of_range"),
        _ => (Exit::Refused, "key_not_current"),
    }
}

fn of_node(error: &NodeError) -> Kind {
    match error {
        NodeError::Config { .. } | NodeError::Genesis { .. } => USAGE,
        NodeError::File(error)
            if matches!(error.kind(), NotFound | IsADirectory | FileTooLarge | InvalidData) =>
        {
            USAGE
        }
        NodeError::HomeInUse(_) => (Exit::Refused, "home_in_use"),
        NodeError::Replica(ReplicaError::Upgrade(_)) => (Exit::Upgrade, "upgrade_needed"),
        NodeError::Listen { .. } => (Exit::Refused, "port_taken"),
        _ => FAILED,
    }
}

fn of_archive(error: &ArchiveError) -> Kind {
    match error {
        ArchiveError::Node(error) => of_node(error),
        ArchiveError::Genesis(_) | ArchiveError::ShortHistory { .. } => USAGE,
        _ => FAILED,
    }
}

fn of_testnet(error: &TestnetError) -> Kind {
    match error {
        TestnetError::Options(_) | TestnetError::NoSuchNode { .. } | TestnetError::Genesis(_) => USAGE,
        TestnetError::Missing(_) => (Exit::Refused, "no_testnet"),
        TestnetError::AlreadyRunning(_) => (Exit::Refused, "home_in_use"),
        TestnetError::NotRunning => (Exit::Unreachable, "not_running"),
        TestnetError::Ports(_) => (Exit::Refused, "port_taken"),
        TestnetError::Client(error) => of_client(error),
        TestnetError::Archive(ArchiveError::Genesis(_)) => USAGE,
        _ => FAILED,
    }
}
