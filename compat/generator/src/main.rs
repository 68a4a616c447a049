//! Reads a release's rustdoc JSON, and writes a library that uses its whole documented API.
//!
//! `tamandua-compat FOLDER JSON...` writes `api.rs`, and `paths.tsv`: each path that `api.rs` imports, with the
//! file and line that defined it.

mod checks;
mod foreign;
mod release;
mod syntax;

use std::{env, fs, path::PathBuf};

use anyhow::{Result, bail};

use crate::{checks::Checks, release::Release};

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder, files @ ..] = &arguments[..] else { bail!("usage: tamandua-compat FOLDER JSON...") };
    let crates = files.iter().map(|file| release::read(file)).collect::<Result<Vec<_>>>()?;
    let release = Release::new(&crates)?;
    let checks = Checks::of(&release)?;

    fs::write(folder.join("paths.tsv"), paths(&release))?;
    fs::write(folder.join("api.rs"), checks.source())?;
    print!("{}", checks.summary());
    Ok(())
}

fn paths(release: &Release) -> String {
    let mut table = String::new();
    for export in release.exports() {
        let span = export.krate.index.get(&export.id).and_then(|item| item.span.as_ref());
        let place =
            span.map(|span| format!("{}:{}", span.filename.display(), span.begin.0)).unwrap_or_default();
        table.extend(export.paths.iter().map(|path| format!("{path}\t{place}\n")));
    }
    table
}
