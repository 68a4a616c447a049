//! What it takes to reach a service: its authorities, and a token.

use std::path::{Path, PathBuf};

use tamandua_os::files;
use zeroize::Zeroizing;

use crate::failure::{Failure, Result};

const MAX_AUTHORITIES_BYTES: usize = 1 << 20;
const MAX_TOKEN_BYTES: usize = 1024;

#[derive(clap::Args)]
pub(crate) struct Authorities {
    /// Trust only the authorities in this PEM file for HTTPS
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
}

impl Authorities {
    pub(crate) fn read(&self) -> Result<Option<Vec<u8>>> {
        let text = self.ca_file.as_ref().map(|path| files::read_text(path, MAX_AUTHORITIES_BYTES));
        Ok(text.transpose()?.map(String::into_bytes))
    }
}

pub(crate) fn read_token(path: &Path) -> Result<Zeroizing<String>> {
    let token = Zeroizing::new(files::read_text(path, MAX_TOKEN_BYTES)?);
    if token.trim().is_empty() || !token.trim().bytes().all(|byte| byte.is_ascii_graphic()) {
        let reason = format!("{} must hold one token: printable ASCII, with no spaces", path.display());
        return Err(Failure::usage(reason));
    }
    Ok(token)
}
