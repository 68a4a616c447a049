//! Threads that must not outlive their node.

use std::thread::JoinHandle;

/// Waits for a thread when it is dropped. One that is left behind with the last handle on the store closes
/// RocksDB while the process exits, which aborts it.
pub(crate) struct Joined(Option<JoinHandle<()>>);

impl From<JoinHandle<()>> for Joined {
    fn from(thread: JoinHandle<()>) -> Self {
        Self(Some(thread))
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}
