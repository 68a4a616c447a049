//! The core's host in JavaScript. `client/js/src/platform.ts` is the other side.

use std::io::{self, ErrorKind};
use std::{path::Path, time::Duration};

use futures_util::future::join_all;
use js_sys::{Function, Reflect, Uint8Array};
use tamandua_client_core::{ArchiveLink, Files, Host, NoValidator, Post, Services};
use tamandua_error::{FileError, HttpError};
use tamandua_protocol::MAX_REPLY_BYTES;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Time, randomness, `fetch` and storage.
    #[derive(Clone)]
    pub type Platform;

    #[wasm_bindgen(method)]
    fn now(this: &Platform) -> f64;
    #[wasm_bindgen(method)]
    async fn pause(this: &Platform, ms: f64);
    #[wasm_bindgen(method)]
    fn random(this: &Platform, bytes: &mut [u8]);
    #[wasm_bindgen(method, catch)]
    async fn exchange(this: &Platform, url: &str, request: Vec<u8>, limit: usize)
    -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn post(
        this: &Platform,
        url: &str,
        content_type: &str,
        body: Vec<u8>,
        limit: usize,
        timeout_ms: f64,
        token: Option<&str>,
    ) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn has(this: &Platform, path: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn get(this: &Platform, path: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn set(this: &Platform, path: &str, bytes: Vec<u8>) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    async fn hold(this: &Platform, path: &str, waits: bool) -> Result<JsValue, JsValue>;
}

fn field(thrown: &JsValue, name: &str) -> JsValue {
    Reflect::get(thrown, &name.into()).unwrap_or_default()
}

fn message(thrown: &JsValue) -> String {
    field(thrown, "message").as_string().unwrap_or_else(|| "it gave no reason".into())
}

fn bytes(value: &JsValue) -> Vec<u8> {
    Uint8Array::new(value).to_vec()
}

fn file_error(action: &'static str, path: &Path) -> impl Fn(JsValue) -> FileError {
    move |thrown| FileError::new(action, path, io::Error::other(message(&thrown)))
}

/// `fetch` does not tell whether a request has left, so any silence may have followed its arrival.
pub(crate) fn http_error(thrown: JsValue) -> HttpError {
    let (code, message) = (field(&thrown, "code").as_string().unwrap_or_default(), message(&thrown));
    match field(&thrown, "status").as_f64() {
        Some(status) => HttpError::Refused { status: status as u16, code, message },
        None if code == "bad_input" => HttpError::BadUrl(message),
        None => HttpError::NoAnswer(message),
    }
}

impl Platform {
    pub(crate) async fn post_one(
        &self,
        post: &Post<'_>,
        body: Vec<u8>,
        token: Option<&str>,
    ) -> Result<Vec<u8>, HttpError> {
        let url = [post.url.trim_end_matches('/'), post.path].concat();
        let answer = self
            .post(&url, post.content_type, body, post.limit_bytes, post.timeout.as_millis() as f64, token)
            .await;
        answer.map(|answer| bytes(&answer)).map_err(http_error)
    }

    async fn take(&self, path: &Path, waits: bool) -> Result<Option<Lock>, FileError> {
        let release = self.hold(&path.to_string_lossy(), waits).await.map_err(file_error("lock", path))?;
        Ok(release.dyn_into().ok().map(Lock))
    }
}

impl Host for Platform {
    type Archive = Archive;
    type Validator = NoValidator;

    fn now_ms(&self) -> u64 {
        self.now() as u64
    }

    async fn sleep(&self, duration: Duration) {
        self.pause(duration.as_millis() as f64).await;
    }

    fn fill_random(&self, bytes: &mut [u8]) -> io::Result<()> {
        self.random(bytes);
        Ok(())
    }
}

/// Calls the function that releases it.
pub struct Lock(Function);

impl Drop for Lock {
    fn drop(&mut self) {
        self.0.call0(&JsValue::NULL).ok();
    }
}

impl Files for Platform {
    type Lock = Lock;

    async fn exists(&self, path: &Path) -> bool {
        self.has(&path.to_string_lossy()).await.is_ok_and(|found| found.is_truthy())
    }

    async fn read(&self, path: &Path, limit: usize) -> Result<Vec<u8>, FileError> {
        let found = self.get(&path.to_string_lossy()).await.map_err(file_error("read", path))?;
        let failed = |kind: ErrorKind| FileError::new("read", path, kind.into());
        let found = found.is_truthy().then(|| bytes(&found)).ok_or_else(|| failed(ErrorKind::NotFound))?;
        Some(found).filter(|found| found.len() <= limit).ok_or_else(|| failed(ErrorKind::FileTooLarge))
    }

    async fn read_text(&self, path: &Path, limit: usize) -> Result<String, FileError> {
        String::from_utf8(self.read(path, limit).await?)
            .map_err(|cause| FileError::new("read", path, io::Error::other(cause)))
    }

    async fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        self.set(&path.to_string_lossy(), bytes.to_vec()).await.map(drop).map_err(file_error("write", path))
    }

    /// All of a storage is its owner's alone.
    async fn write_secret(&self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        self.write(path, bytes).await
    }

    /// A storage's writes are durable with their names.
    async fn sync_folder(&self, _: &Path) -> Result<(), FileError> {
        Ok(())
    }

    async fn lock(&self, path: &Path) -> Result<Lock, FileError> {
        self.take(path, true).await?.ok_or_else(|| FileError::new("lock", path, ErrorKind::WouldBlock.into()))
    }

    async fn try_lock(&self, path: &Path) -> Result<Option<Lock>, FileError> {
        self.take(path, false).await
    }
}

impl Services for Platform {
    /// `fetch` chooses the connections and the authorities.
    async fn post_each(&self, post: &Post<'_>, bodies: &[Vec<u8>]) -> Vec<Result<Vec<u8>, HttpError>> {
        let mut answers = Vec::new();
        for bodies in bodies.chunks(POSTS_AT_ONCE) {
            answers.extend(join_all(bodies.iter().map(|body| self.post_one(post, body.clone(), None))).await);
        }
        answers
    }
}

/// A browser opens six connections to a host. More would wait, and use up their time.
const POSTS_AT_ONCE: usize = 6;

/// An archive's HTTP address.
pub struct Archive {
    pub(crate) platform: Platform,
    pub(crate) url: String,
}

impl ArchiveLink for Archive {
    fn name(&self) -> String {
        self.url.clone()
    }

    async fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        let reply = self.platform.exchange(&self.url, request.to_vec(), MAX_REPLY_BYTES).await;
        reply.map(|reply| bytes(&reply)).map_err(|thrown| message(&thrown))
    }
}
