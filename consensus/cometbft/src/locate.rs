//! Finds a CometBFT binary of the right version, or builds one.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::{self, File},
    path::{self, Path, PathBuf},
    process::{Command, Stdio},
};

use tamandua_os::files::{self, FileError};

use super::CometError;

/// The release that is built when none is installed.
pub const VERSION: &str = "v0.38.27";

/// Earlier releases work a block's time out differently, and so reject the others' blocks.
const MIN_PATCH: u32 = 27;
const MAX_BINARY_BYTES: usize = 256 << 20;

pub(super) const PACKAGE: &str = "github.com/cometbft/cometbft/cmd/cometbft";

/// How much of a failed build's output is shown.
const BUILD_ERROR_LINES: usize = 5;

/// `tamandua` in `$XDG_CACHE_HOME`, or else in `~/.cache`.
pub fn default_cache_dir() -> PathBuf {
    let set = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    set.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache")).join("tamandua")
}

/// This program's own folder, where a release's archive puts CometBFT, and then `PATH`.
pub fn search_path() -> OsString {
    let path = env::var_os("PATH").unwrap_or_default();
    let own = env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    env::join_paths(own.into_iter().chain(env::split_paths(&path))).unwrap_or(path)
}

/// A CometBFT 0.38, from [`VERSION`] on: the one in `setting`, else one on the [`search_path`], else the one in `cache_dir`, built if
/// need be.
///
/// A `setting` that names anything else is an error, and not passed over.
pub fn locate(setting: Option<&Path>, cache_dir: &Path) -> Result<PathBuf, CometError> {
    locate_in(setting, &search_path(), cache_dir)
}

/// [`locate`], looking for `cometbft` and `go` in the given `search_path`.
pub fn locate_in(
    setting: Option<&Path>,
    search_path: &OsStr,
    cache_dir: &Path,
) -> Result<PathBuf, CometError> {
    if let Some(path) = setting {
        check_version(path).map_err(|found| CometError::WrongBinary { path: path.to_owned(), found })?;
        return Ok(path.to_owned());
    }
    // Go wants an absolute GOBIN.
    let folder = path::absolute(cache_dir.join(format!("cometbft-{VERSION}")));
    let folder = folder.map_err(|cause| FileError::new("find", cache_dir, cause))?;
    let cached = folder.join("cometbft");
    let mut candidates = search(search_path, "cometbft").chain([cached.clone()]);
    if let Some(found) = candidates.find(|path| check_version(path).is_ok()) {
        return Ok(found);
    }
    let go =
        search(search_path, "go").next().ok_or_else(|| not_installed("there is no Go to build it with"))?;
    let _lock = lock(&folder)?;
    // Another process may have built it while this one waited for the lock.
    if check_version(&cached).is_err() {
        build(&go, &folder.join("building"), &cached)?;
    }
    Ok(cached)
}

fn search<'a>(search_path: &'a OsStr, name: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    let folders = env::split_paths(search_path).filter(|folder| folder.is_absolute());
    folders.map(move |folder| folder.join(name)).filter(|path| path.is_file())
}

/// v0.38.27 calls itself 0.38.26, so the version that Go recorded in the binary comes first.
fn check_version(binary: &Path) -> Result<(), String> {
    let output = Command::new(binary).arg("version").stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("it cannot be run ({error})"))?;
    let printed = || String::from_utf8_lossy(&output.stdout).trim().chars().take(40).collect();
    let version: String = module_version(binary).unwrap_or_else(printed);
    let patch = version.trim_start_matches('v').strip_prefix("0.38.").and_then(|rest| {
        let (number, suffix) = rest.split_at(rest.find(['-', '+']).unwrap_or(rest.len()));
        number.parse::<u32>().ok()?.checked_sub(suffix.starts_with('-').into())
    });
    if output.status.success() && patch >= Some(MIN_PATCH) {
        return Ok(());
    }
    Err(format!("it gives its version as {version:?}"))
}

fn module_version(binary: &Path) -> Option<String> {
    const LINE: &[u8] = b"\nmod\tgithub.com/cometbft/cometbft\tv";
    let bytes = files::read_limited(binary, MAX_BINARY_BYTES).ok()?;
    let rest = &bytes[memchr::memmem::find(&bytes, LINE)? + LINE.len()..];
    Some(
        rest.iter()
            .take(60)
            .take_while(|byte| byte.is_ascii_graphic())
            .map(|&byte| char::from(byte))
            .collect(),
    )
}

fn lock(folder: &Path) -> Result<File, FileError> {
    let path = folder.join("lock");
    let lock = || {
        fs::create_dir_all(folder)?;
        let file = File::create(&path)?;
        if file.try_lock().is_err() {
            tracing::info!("waiting for another process to build CometBFT {VERSION}");
            file.lock()?;
        }
        Ok(file)
    };
    lock().map_err(|cause| FileError::new("lock", &path, cause))
}

/// Builds in `scratch` and renames, so that nobody runs half a binary.
fn build(go: &Path, scratch: &Path, binary: &Path) -> Result<(), CometError> {
    tracing::info!("building CometBFT {VERSION} into {}; this takes a few minutes, once", binary.display());
    let _ = fs::remove_dir_all(scratch);
    let output = Command::new(go)
        .args(["install", &format!("{PACKAGE}@{VERSION}")])
        .env("GOBIN", scratch)
        .env("CGO_ENABLED", "0")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| not_installed(format!("{} cannot be run ({error})", go.display())))?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        let skipped = errors.lines().count().saturating_sub(BUILD_ERROR_LINES);
        let last_lines: Vec<_> = errors.lines().skip(skipped).collect();
        return Err(not_installed(format!("building it failed ({})", last_lines.join("; "))));
    }
    let built = scratch.join("cometbft");
    check_version(&built).map_err(|found| not_installed(format!("Go built something else: {found}")))?;
    fs::rename(&built, binary).map_err(|cause| FileError::new("write", binary, cause))?;
    let _ = fs::remove_dir(scratch);
    Ok(())
}

fn not_installed(reason: impl Into<String>) -> CometError {
    CometError::NotInstalled { reason: reason.into() }
}
