//! Packs `site/` into one file, with whatever `make web` has built into `site/lib`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=site");
    let mut pack = Vec::new();
    add(Path::new("site"), "", &mut pack)?;
    fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("site.pack"), pack)
}

/// Each file's path and then its bytes, both after their lengths.
fn add(folder: &Path, prefix: &str, pack: &mut Vec<u8>) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::path);
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            add(&entry.path(), &format!("{name}/"), pack)?;
        } else {
            for part in [name.into_bytes(), fs::read(entry.path())?] {
                pack.extend((part.len() as u32).to_le_bytes());
                pack.extend(part);
            }
        }
    }
    Ok(())
}
