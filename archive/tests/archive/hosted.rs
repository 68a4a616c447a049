//! The core on a host like a browser's: one thread, no disk, and answers that never come at once.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::task::{Context, Poll, Waker};
use std::{future, pin::pin, rc::Rc, sync::Arc, time::Duration};

use tamandua_client::light::{LightClient, Options, Trust};
use tamandua_client::{Clock, FileError, HttpError};
use tamandua_client_core::wallet::{Folder, Payer, Wallet};
use tamandua_client_core::{ArchiveLink, Client, Files, Host, NoValidator, Order, Post, Services};
use tamandua_ledger::Currency;

use crate::network::*;

#[derive(Clone)]
struct Page {
    network: Arc<Network>,
    files: Rc<RefCell<BTreeMap<PathBuf, Vec<u8>>>>,
    draws: Rc<Cell<u8>>,
}

/// Leaves the caller pending once.
async fn later() {
    let mut has_waited = false;
    future::poll_fn(
        |_| if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending },
    )
    .await
}

/// The result of `work`, unless it takes more than so many polls.
fn run<T>(work: impl Future<Output = T>, polls: usize) -> Option<T> {
    let mut work = pin!(work);
    (0..polls).find_map(|_| match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    })
}

impl Host for Page {
    type Archive = Self;
    type Validator = NoValidator;

    fn now_ms(&self) -> u64 {
        self.network.now_ms()
    }

    async fn sleep(&self, duration: Duration) {
        later().await;
        self.network.sleep(duration);
    }

    fn fill_random(&self, bytes: &mut [u8]) -> io::Result<()> {
        bytes.fill(self.draws.replace(self.draws.get() + 1));
        Ok(())
    }
}

impl ArchiveLink for Page {
    fn name(&self) -> String {
        "archive".into()
    }

    async fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        later().await;
        self.network.honest().call(request)
    }
}

impl Files for Page {
    type Lock = ();

    async fn exists(&self, path: &Path) -> bool {
        self.files.borrow().contains_key(path)
    }

    async fn read(&self, path: &Path, _: usize) -> Result<Vec<u8>, FileError> {
        later().await;
        self.files.borrow().get(path).cloned().ok_or(FileError::new("read", path, ErrorKind::NotFound.into()))
    }

    async fn read_text(&self, path: &Path, limit: usize) -> Result<String, FileError> {
        Ok(String::from_utf8(self.read(path, limit).await?).unwrap())
    }

    async fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        later().await;
        self.files.borrow_mut().insert(path.into(), bytes.into());
        Ok(())
    }

    async fn write_secret(&self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        self.write(path, bytes).await
    }

    async fn sync_folder(&self, _: &Path) -> Result<(), FileError> {
        Ok(())
    }

    async fn lock(&self, _: &Path) -> Result<(), FileError> {
        Ok(())
    }

    async fn try_lock(&self, _: &Path) -> Result<Option<()>, FileError> {
        Ok(Some(()))
    }
}

impl Services for Page {
    async fn post_each(&self, _: &Post<'_>, _: &[Vec<u8>]) -> Vec<Result<Vec<u8>, HttpError>> {
        unreachable!("a payment calls no service")
    }
}

#[test]
fn batch_that_is_dropped_again_and_again_pays_each_row_once() {
    let network = Network::new();
    let (page, dir) = (
        Page { network: network.clone(), files: Rc::default(), draws: Rc::default() },
        Path::new("no/such/folder"),
    );
    let pay = async || {
        let light = LightClient::new(Trust::of_genesis(&network.genesis), Options::default());
        let mut client =
            Client::new(page.clone(), network.genesis.chain().clone(), light, vec![page.clone()]);
        let rows = [200, 201].map(|to| (Order::new(address(to).into(), Currency::Tam, 5), String::new()));
        let mut batch =
            Folder::of(&client, dir).batch(address(1), rows.into(), &Default::default()).await.unwrap();
        Wallet::new(&mut client, dir, None)
            .run_batch(&mut batch, Payer::new(&key(1), None), || ())
            .await
            .unwrap();
        Vec::from_iter(batch.rows().map(|(_, status)| status.name()))
    };
    // The page is closed after no wait, then after one, and so on until a run gets to its end.
    let (polls, rows) = (0..).find_map(|polls| Some((polls, run(pay(), polls)?))).unwrap();
    assert!(polls > 5 && rows == ["committed"; 2], "{rows:?} after {polls} polls");
    network.pass_blocks(TAU);
    assert_eq!([200, 201].map(|payee| network.balance(payee)), [Some(5); 2]);
    assert!(page.files.borrow().contains_key(&dir.join("trust.json")) && !dir.exists());
}
