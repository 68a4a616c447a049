use std::{fs, io::ErrorKind, os::unix::fs::PermissionsExt};

use tamandua_os::files::{create_secret, read_limited, read_text, write_atomic, write_secret};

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

#[test]
fn a_huge_file_is_refused_unread_and_an_endless_one_at_its_own_limit() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 40).unwrap();
    assert_eq!(read_limited(file.path(), (1 << 40) - 1).unwrap_err().kind(), ErrorKind::FileTooLarge);
    let message = read_limited("/dev/zero", usize::MAX).unwrap_err().to_string();
    assert!(message.ends_with("over the limit of 134217728 bytes"), "{message}");
}

#[test]
fn text_that_is_not_unicode_is_refused_with_its_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), b"name\r\nzoe\r\nzo\xeb\r\n").unwrap();
    let message = read_text(file.path(), 100).unwrap_err().to_string();
    assert!(message.ends_with("line 3 is not Unicode text; save it as UTF-8"), "{message}");
}
