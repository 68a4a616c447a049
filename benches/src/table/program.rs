//! Figures from another process.

use std::process::{Command, Stdio};

use serde::de::DeserializeOwned;

use crate::Error;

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
