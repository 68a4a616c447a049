//! The way in for requests that come over HTTP. They join the same queue, under the same shares.

use axum::body::Bytes;
use tamandua_http::Caller;
use tamandua_protocol::{MAX_REQUEST_BYTES, Refusal};
use tokio::sync::{mpsc, oneshot};

use super::refusal;

/// A request, whose it is, and where its reply goes.
pub(super) type Posted = (Caller, Vec<u8>, oneshot::Sender<Parcel>);

/// A reply, which holds its room until it has been sent.
pub(super) struct Parcel {
    pub(super) reply: Vec<u8>,
    pub(super) _unsent: oneshot::Sender<()>,
}

impl AsRef<[u8]> for Parcel {
    fn as_ref(&self) -> &[u8] {
        &self.reply
    }
}

#[derive(Clone)]
pub(crate) struct Door(pub(super) mpsc::Sender<Posted>);

impl Door {
    /// The encoded reply to any bytes.
    pub(crate) async fn exchange(&self, caller: Caller, request: &[u8]) -> Bytes {
        if request.len() > MAX_REQUEST_BYTES {
            return refusal(Refusal::TooLarge).into();
        }
        let (asker, reply) = oneshot::channel();
        // If there is no room, the asker is dropped, and so hears that the archive is busy.
        self.0.try_send((caller, request.to_vec(), asker)).ok();
        reply.await.map_or_else(|_| refusal(Refusal::Busy).into(), Bytes::from_owner)
    }
}
