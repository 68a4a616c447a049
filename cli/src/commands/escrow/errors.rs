//! The exit code of each of the module's errors.

use tamandua_client::modules::escrow::EscrowError;
use tamandua_verenc::{Error, KeyFileError};

use crate::failure::{Exit, Failure};

const USAGE: (Exit, &str) = (Exit::Usage, "bad_input");

pub(super) fn classify(error: anyhow::Error) -> anyhow::Error {
    let error = match error.downcast::<Error>() {
        Ok(error) => EscrowError::Encryption(error),
        Err(error) => match error.downcast() {
            Ok(error) => error,
            Err(other) => return other,
        },
    };
    let (exit, code) = match error {
        EscrowError::Client(error) => return error.into(),
        EscrowError::File(error) => return error.into(),
        EscrowError::KeyFile { cause: KeyFileError::PassphraseNeeded, .. } => {
            return Failure::usage(format!(
                "{error} at the prompt, in TAMANDUA_PASSPHRASE or in a file (see --help)"
            ))
            .into();
        }
        EscrowError::KeyFile { cause: KeyFileError::WrongPassphrase, .. } => {
            (Exit::Refused, "wrong_passphrase")
        }
        EscrowError::NoSuchReceiver(_) => (Exit::Refused, "no_such_receiver"),
        EscrowError::NoSuchDeposit(_) => (Exit::Refused, "no_such_deposit"),
        EscrowError::NoSuchKey(_) => (Exit::Usage, "unknown_key"),
        EscrowError::KeyExists(_) => (Exit::Refused, "key_exists"),
        EscrowError::OfflineOnly(_) => (Exit::Refused, "offline_only"),
        EscrowError::Randomness(_) => (Exit::Refused, "failed"),
        EscrowError::Encryption(Error::InvalidProof) => (Exit::Unproven, "bad_proof"),
        EscrowError::Encryption(Error::WrongReceiver) => (Exit::Refused, "wrong_receiver"),
        EscrowError::Encryption(Error::Unrecoverable | Error::NotTwoPrimes) => {
            (Exit::Refused, "unrecoverable")
        }
        _ => USAGE,
    };
    Failure::new(exit, code, error).into()
}
