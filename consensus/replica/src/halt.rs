//! The signal that a node must stop, because going on could acknowledge something that did not happen.

use std::{sync::Arc, time::Duration};

use parking_lot::{Condvar, Mutex};

/// A flag that is raised once and never lowered. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Halt(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    reason: Mutex<Option<String>>,
    raised: Condvar,
}

impl Halt {
    /// A flag that is not raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Raises the flag. The first reason is kept, since later ones tend to be its consequences.
    pub fn raise(&self, reason: String) {
        self.0.reason.lock().get_or_insert(reason);
        self.0.raised.notify_all();
    }

    /// Why the flag was raised, if it was.
    pub fn reason(&self) -> Option<String> {
        self.0.reason.lock().clone()
    }

    /// [`reason`](Self::reason), after waiting at most `timeout` for there to be one.
    pub fn wait_timeout(&self, timeout: Duration) -> Option<String> {
        let mut reason = self.0.reason.lock();
        self.0.raised.wait_while_for(&mut reason, |reason| reason.is_none(), timeout);
        reason.clone()
    }
}
