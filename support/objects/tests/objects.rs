//! A repository in memory. The commands' tests use a real server.

use std::path::{Path, PathBuf};
use std::{fs, num::NonZeroUsize, sync::Arc};

use futures_util::TryStreamExt;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt, memory::InMemory};
use tamandua_objects::{Error, Place, Repository};
use tempfile::{TempDir, tempdir};

const MIB: usize = 1 << 20;

struct Fixture {
    store: Arc<InMemory>,
    repository: Repository,
    dir: TempDir,
}

fn wait<T>(future: impl Future<Output = object_store::Result<T>>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future).unwrap()
}

/// No two of its pieces are alike.
fn content(mib: usize) -> Vec<u8> {
    (1..=mib as u8).flat_map(|byte| vec![byte; MIB]).collect()
}

impl Fixture {
    fn new(passphrase: Option<&str>) -> Self {
        let store = Arc::new(InMemory::new());
        let repository = Place::new(store.clone(), "a/b").unwrap().open_or_create(passphrase).unwrap();
        Self { store, repository, dir: tempdir().unwrap() }
    }

    /// The bytes that it sent.
    fn save(&self, name: &str, bytes: &[u8]) -> usize {
        let source = self.dir.path().join("source");
        fs::write(&source, bytes).unwrap();
        self.repository.save("test", &(), &[(name.into(), source)]).unwrap().sent_bytes as usize
    }

    fn place(&self, name: &Path) -> PathBuf {
        self.dir.path().join("restored").join(name)
    }

    fn fetch(&self, name: Option<&str>) -> Result<usize, Error> {
        Ok(self.repository.fetch(&self.repository.find(name)?, |name| self.place(name))? as usize)
    }

    fn objects(&self, folder: &str) -> Vec<ObjectMeta> {
        wait(self.store.list(Some(&format!("a/b/{folder}").into())).try_collect())
    }

    fn bytes(&self, object: &ObjectMeta) -> Vec<u8> {
        wait(async { self.store.get(&object.location).await?.bytes().await }).into()
    }
}

#[test]
fn only_what_is_lacking_travels_and_dropping_a_backup_spares_what_others_need() {
    let (fixture, first) = (Fixture::new(None), content(17));
    assert_eq!(fixture.save("in/file", &first), 17 * MIB);
    assert_eq!(fixture.save("in/file", &content(18)), 2 * MIB);
    let oldest = fixture.repository.backups().unwrap().remove(0);
    assert_eq!(fixture.fetch(Some(&oldest)).unwrap(), 17 * MIB);
    assert!(fs::read(fixture.place("in/file".as_ref())).unwrap() == first);

    fixture.repository.keep(NonZeroUsize::MIN).unwrap();
    assert_eq!(fixture.objects("pieces").len(), 3);
    assert!(fixture.fetch(Some(&oldest)).unwrap_err().to_string().contains("there is no backup"));
    assert_eq!(fixture.fetch(None).unwrap(), 2 * MIB);
    assert!(fs::read(fixture.place("in/file".as_ref())).unwrap() == content(18));
}

#[test]
fn any_altered_or_missing_object_is_refused() {
    for passphrase in [None, Some("right")] {
        let fixture = Fixture::new(passphrase);
        fixture.save("file", b"a secret");
        for object in [fixture.objects("pieces"), fixture.objects("backups")].concat() {
            let whole = fixture.bytes(&object);
            assert_eq!(whole == b"a secret" || whole.starts_with(b"{\"kind"), passphrase.is_none());
            let mut flipped = whole.clone();
            flipped[0] ^= 1;
            for wrong in [flipped, Vec::new(), [&whole[..], b"0"].concat()] {
                wait(fixture.store.put(&object.location, wrong.into()));
                assert!(matches!(fixture.fetch(None), Err(Error::Damaged(_))));
            }
            wait(fixture.store.put(&object.location, whole.into()));
        }
        wait(fixture.store.delete(&fixture.objects("pieces")[0].location));
        assert!(matches!(fixture.fetch(None), Err(Error::Damaged(_))));
        assert_eq!((fixture.save("file", b"a secret"), fixture.fetch(None).unwrap()), (8, 8));

        let open = |passphrase| Place::new(fixture.store.clone(), "a/b").unwrap().open(passphrase).is_ok();
        assert_eq!(
            [None, Some("wrong"), Some("right")].map(open),
            [passphrase.is_none(), false, passphrase.is_some()]
        );
        wait(fixture.store.delete(&"a/b/repository.json".into()));
        assert!(Place::new(fixture.store.clone(), "a/b").unwrap().open_or_create(passphrase).is_err());
    }
}

#[test]
fn names_that_lead_elsewhere_are_refused() {
    for name in ["../file", "/file", "", ".restoring/file"] {
        let fixture = Fixture::new(None);
        fixture.save(name, b"bytes");
        assert!(matches!(fixture.repository.find(None), Err(Error::Damaged(_))), "{name}");
    }
}
