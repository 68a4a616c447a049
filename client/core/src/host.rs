//! What the core is lent: time, randomness, replies and files. A host moves bytes, and judges none of them.

#![allow(async_fn_in_trait, reason = "a browser's futures are not `Send`, so none is asked to be")]

use std::{io, path::Path, time::Duration};

use tamandua_error::{FileError, HttpError};
use tamandua_protocol::{Broadcast, light::LightBlock};

/// The world around a client. Its clones share that world.
pub trait Host: Clone + Files + Services {
    /// How it reaches an archive.
    type Archive: ArchiveLink;
    /// How it reaches a validator.
    type Validator: ValidatorLink;

    /// Milliseconds since 1970.
    fn now_ms(&self) -> u64;

    /// Ends once `duration` has passed.
    async fn sleep(&self, duration: Duration);

    /// Fills `bytes` with what nobody can guess.
    fn fill_random(&self, bytes: &mut [u8]) -> io::Result<()>;
}

/// A way to reach one archive.
pub trait ArchiveLink {
    /// What to call the archive in a message.
    fn name(&self) -> String;

    /// Sends an encoded request, and gives the encoded reply or the reason why there is none.
    async fn call(&self, request: &[u8]) -> Result<Vec<u8>, String>;
}

/// A way to reach one validator. An error says why there is no answer.
pub trait ValidatorLink {
    /// What to call the validator in a message.
    fn name(&self) -> String;

    /// The light block at `height`, or the newest.
    async fn light_block(&self, height: Option<u64>) -> Result<LightBlock, String>;

    /// Sends an encoded query, and gives the encoded reply.
    async fn query(&self, query: &[u8]) -> Result<Vec<u8>, String>;

    /// The items of a block.
    async fn items(&self, height: u64) -> Result<Vec<Vec<u8>>, String>;

    /// Offers an item to its mempool.
    async fn broadcast(&self, item: &[u8]) -> Result<Broadcast, String>;
}

/// Bytes that are kept under a path. A write is whole or absent after a crash, and is durable once it ends.
pub trait Files {
    /// A lock, which is held until it is dropped.
    type Lock;

    /// Whether there is such a file.
    async fn exists(&self, path: &Path) -> bool;

    /// A file of at most `limit` bytes. One that is absent is an error of the kind `NotFound`.
    async fn read(&self, path: &Path, limit: usize) -> Result<Vec<u8>, FileError>;

    /// [`read`](Self::read) for text, which an editor may have saved.
    async fn read_text(&self, path: &Path, limit: usize) -> Result<String, FileError>;

    /// Creates or replaces a file.
    async fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), FileError>;

    /// [`write`](Self::write) for a file that only its owner may read.
    async fn write_secret(&self, path: &Path, bytes: &[u8]) -> Result<(), FileError>;

    /// Makes the names in a folder durable, whoever created them.
    async fn sync_folder(&self, path: &Path) -> Result<(), FileError>;

    /// Waits for the lock of this name, which all users of these files share.
    async fn lock(&self, path: &Path) -> Result<Self::Lock, FileError>;

    /// [`lock`](Self::lock), or `None` if another has it.
    async fn try_lock(&self, path: &Path) -> Result<Option<Self::Lock>, FileError>;
}

/// Calls to the modules' services.
pub trait Services {
    /// Sends each of `bodies`, over a connection and a TLS session that nothing else has used or will.
    /// They may go side by side. The answers are in the same order.
    async fn post_each(&self, post: &Post<'_>, bodies: &[Vec<u8>]) -> Vec<Result<Vec<u8>, HttpError>>;
}

/// Where to post.
pub struct Post<'a> {
    /// The service.
    pub url: &'a str,
    /// The route.
    pub path: &'a str,
    /// The bodies' media type.
    pub content_type: &'a str,
    /// With this PEM, only its authorities are trusted.
    pub authorities: Option<&'a [u8]>,
    /// How long to wait for each answer.
    pub timeout: Duration,
    /// The longest answer.
    pub limit_bytes: usize,
}

/// The link of a host that reaches no validator, such as a page.
pub enum NoValidator {}

impl ValidatorLink for NoValidator {
    fn name(&self) -> String {
        match *self {}
    }

    async fn light_block(&self, _: Option<u64>) -> Result<LightBlock, String> {
        match *self {}
    }

    async fn query(&self, _: &[u8]) -> Result<Vec<u8>, String> {
        match *self {}
    }

    async fn items(&self, _: u64) -> Result<Vec<Vec<u8>>, String> {
        match *self {}
    }

    async fn broadcast(&self, _: &[u8]) -> Result<Broadcast, String> {
        match *self {}
    }
}
