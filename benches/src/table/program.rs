//! Figures from another process.

use std::process::{Command, Stdio};
use std::{env, path::PathBuf};

use serde::de::DeserializeOwned;

use crate::Error;

/// The path that `benches/run` puts in the environment's `variable`.
pub(super) fn built(variable: &str, program: &str) -> Result<PathBuf, Error> {
    env::var_os(variable).map(PathBuf::from).ok_or_else(|| Error::Program {
        program: program.into(),
        reason: format!("{variable} is not set: use benches/run, which builds it"),
    })
}

/// A command for one of the programs in `benches/peers`.
pub(super) fn peer(program: &str) -> Result<Command, Error> {
    Ok(Command::new(built("TAMANDUA_PEERS", program)?.join(program)))
}

/// Runs `command` to its end, and reads what it printed as JSON.
pub(super) fn figures_of<T: DeserializeOwned>(command: &mut Command) -> Result<T, Error> {
    let program = command.get_program().display().to_string();
    let failed = |reason: String| Error::Program { program: program.clone(), reason };
    let output = command.stderr(Stdio::inherit()).output().map_err(|error| failed(error.to_string()))?;
    if !output.status.success() {
        return Err(failed(output.status.to_string()));
    }
    serde_json::from_slice(&output.stdout).map_err(|error| failed(error.to_string()))
}
