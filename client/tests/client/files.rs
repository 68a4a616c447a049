use std::{fs, io::ErrorKind, os::unix::fs::PermissionsExt};

use tamandua_client::files::{create_secret, read_limited, write_atomic, write_secret};

#[test]
fn a_write_replaces_the_file_and_leaves_nothing_beside_it() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("new/file");
    write_atomic(&path, "the first").unwrap();
    write_atomic(&path, "second").unwrap();
    assert_eq!(read_limited(&path, 6).unwrap(), b"second");
    assert_eq!(fs::read_dir(dir.path().join("new")).unwrap().count(), 1);
}

#[test]
fn a_secret_is_private_even_where_it_replaces_a_public_file() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    write_atomic(&path, "public").unwrap();
    write_secret(&path, "secret").unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(create_secret(&path, "other").unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(fs::read(&path).unwrap(), b"secret");
}

#[test]
fn a_missing_or_oversized_file_is_named_in_the_error() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    assert_eq!(read_limited(&path, 3).unwrap_err().kind(), ErrorKind::NotFound);
    fs::write(&path, "four").unwrap();
    let message = read_limited(&path, 3).unwrap_err().to_string();
    assert_eq!(message, format!("cannot read {}: it is over the limit of 3 bytes", path.display()));
}
