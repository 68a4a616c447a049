//! The exit codes of a directory's errors.

use anyhow::Error;
use tamandua_client::modules::directory::{DirectoryError, Lie};
use tamandua_directory::ServiceError;
use tamandua_fetch::HttpError;
use tamandua_store::StoreError;

use crate::failure::{Exit, Failure};

pub(super) fn classify(error: Error) -> Error {
    let error = error.downcast().map_or_else(|other| other, of_service);
    error.downcast().map_or_else(|other| other, of_directory)
}

fn of_service(error: ServiceError) -> Error {
    let (exit, code) = match error {
        ServiceError::Directory(error) => return error.into(),
        ServiceError::Wallet(error) => return error.into(),
        ServiceError::File(error) => return error.into(),
        ServiceError::Missing(_) | ServiceError::Config { .. } | ServiceError::Input(_) => {
            (Exit::Usage, "bad_input")
        }
        ServiceError::Store(StoreError::Locked(_)) => (Exit::Refused, "home_in_use"),
        ServiceError::Behind { .. } | ServiceError::LeftBehind(_) => (Exit::Refused, "behind"),
        _ => (Exit::Refused, "failed"),
    };
    Failure::new(exit, code, error).into()
}

fn of_directory(error: DirectoryError) -> Error {
    let (exit, code) = match error {
        DirectoryError::Client(error) => return error.into(),
        DirectoryError::File(error) => return error.into(),
        DirectoryError::NoSuchDirectory(_) => (Exit::Refused, "no_such_directory"),
        DirectoryError::Lied(Lie::Stale { .. } | Lie::Rollback { .. }) => (Exit::Unproven, "stale"),
        DirectoryError::Lied(_) | DirectoryError::Unaudited { .. } | DirectoryError::Unreadable(_) => {
            (Exit::Unproven, "bad_proof")
        }
        DirectoryError::Insecure(_) | DirectoryError::Http(HttpError::BadUrl(_)) => {
            (Exit::Usage, "bad_input")
        }
        DirectoryError::Http(HttpError::Refused { status: 401, .. }) => (Exit::Refused, "unauthorized"),
        DirectoryError::Http(HttpError::Refused { status: 429, .. }) => (Exit::Refused, "rate_limited"),
        DirectoryError::Http(HttpError::Unreachable(_) | HttpError::NoAnswer(_)) => {
            (Exit::Unreachable, "unreachable")
        }
        _ => (Exit::Refused, "refused"),
    };
    Failure::new(exit, code, error).into()
}
