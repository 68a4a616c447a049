//! The core's host on this computer. Every call blocks until it has its answer.

use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, path::Path, sync::Arc, thread, time::Duration};

use futures_util::FutureExt;
use tamandua_client_core::{self as core, Files, Host, Post, Services};
use tamandua_fetch::Http;
use tamandua_os::{files, lock};
use tamandua_protocol::{Broadcast, light::LightBlock};

use crate::protocol::{Transport, ValidatorLink};
use crate::{Clock, FileError, HttpError, SystemClock};

/// An upload waits for a block, so many go side by side. This is within a collector's share for a host.
const POSTS_AT_ONCE: usize = 32;

/// The result of one of the core's calls. It takes no runtime, so it may be called from inside any.
///
/// Call it only from functions that are not generic, or each caller's crate compiles its own copy of the core.
pub(crate) fn block<T>(call: impl Future<Output = T>) -> T {
    call.now_or_never().expect("this host never leaves a call pending")
}

#[derive(Clone)]
pub(crate) struct Native(pub(crate) Arc<dyn Clock>);

impl Default for Native {
    fn default() -> Self {
        Self(Arc::new(SystemClock))
    }
}

impl Host for Native {
    type Archive = Blocking<dyn Transport>;
    type Validator = Blocking<dyn ValidatorLink>;

    fn now_ms(&self) -> u64 {
        self.0.now_ms()
    }

    async fn sleep(&self, duration: Duration) {
        self.0.sleep(duration);
    }

    fn fill_random(&self, bytes: &mut [u8]) -> io::Result<()> {
        fill_random(bytes)
    }
}

/// Its error is the standard library's, so that no public type names `getrandom`.
pub(crate) fn fill_random(bytes: &mut [u8]) -> io::Result<()> {
    getrandom::fill(bytes).map_err(io::Error::other)
}

impl Files for Native {
    type Lock = File;

    async fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    async fn read(&self, path: &Path, limit: usize) -> Result<Vec<u8>, FileError> {
        files::read_limited(path, limit)
    }

    async fn read_text(&self, path: &Path, limit: usize) -> Result<String, FileError> {
        files::read_text(path, limit)
    }

    async fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        files::write_atomic(path, bytes)
    }

    async fn write_secret(&self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        files::write_secret(path, bytes)
    }

    async fn sync_folder(&self, path: &Path) -> Result<(), FileError> {
        File::open(path)
            .and_then(|folder| folder.sync_all())
            .map_err(|cause| FileError::new("sync", path, cause))
    }

    async fn lock(&self, path: &Path) -> Result<File, FileError> {
        lock::wait(path)
    }

    async fn try_lock(&self, path: &Path) -> Result<Option<File>, FileError> {
        lock::attempt(path)
    }
}

impl Services for Native {
    async fn post_each(&self, post: &Post<'_>, bodies: &[Vec<u8>]) -> Vec<Result<Vec<u8>, HttpError>> {
        let send = |body: &[u8]| {
            let http = Http::new(post.url, post.authorities, post.timeout)?;
            http.post(post.path, post.content_type, body, post.limit_bytes)
        };
        let taken = AtomicUsize::new(0);
        let next = || {
            let place = taken.fetch_add(1, Ordering::Relaxed);
            Some((place, send(bodies.get(place)?)))
        };
        let mut answers: Vec<_> = thread::scope(|scope| {
            let sender = |_| scope.spawn(|| Vec::from_iter(std::iter::from_fn(next)));
            let senders: Vec<_> = (0..bodies.len().min(POSTS_AT_ONCE)).map(sender).collect();
            senders.into_iter().flat_map(|sender| sender.join().expect("sending does not panic")).collect()
        });
        answers.sort_by_key(|(place, _)| *place);
        answers.into_iter().map(|(_, answer)| answer).collect()
    }
}

/// A link that blocks, as the core sees it.
pub(crate) struct Blocking<T: ?Sized>(pub(crate) Arc<T>);

impl core::ArchiveLink for Blocking<dyn Transport> {
    fn name(&self) -> String {
        self.0.name()
    }

    async fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        self.0.call(request)
    }
}

impl core::ValidatorLink for Blocking<dyn ValidatorLink> {
    fn name(&self) -> String {
        self.0.name()
    }

    async fn light_block(&self, height: Option<u64>) -> Result<LightBlock, String> {
        self.0.light_block(height)
    }

    async fn query(&self, query: &[u8]) -> Result<Vec<u8>, String> {
        self.0.query(query)
    }

    async fn items(&self, height: u64) -> Result<Vec<Vec<u8>>, String> {
        self.0.items(height)
    }

    async fn broadcast(&self, item: &[u8]) -> Result<Broadcast, String> {
        self.0.broadcast(item)
    }
}
