//! Which archive or validator to ask, and what to do when it does not deliver.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use borsh::BorshDeserialize;
use tamandua_dictionary::Key;
use tamandua_ledger::{Chain, Height};
use tamandua_primitives::{Hash, codec};

use super::{ClientError, Complaint, Fault};
use crate::{ArchiveLink, Host, ValidatorLink};
use tamandua_protocol::light::LightError;
use tamandua_protocol::{MAX_REPLY_BYTES, Query, Refusal, Request, Response};

/// While an archive is busy or a little behind, all are asked again four times a block: for three blocks, and for
/// at least three seconds.
const ROUNDS: u128 = 12;
const MIN_PATIENCE_MS: u128 = 3000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Archive,
    Validator,
}

/// One archive or validator.
pub(super) struct Peer<T> {
    pub(super) name: String,
    pub(super) link: T,
    chain: Hash,
    /// Whether it has shown that it predates [`Request::SharedValue`].
    cannot_share: AtomicBool,
}

fn decode<T: BorshDeserialize>(reply: Result<Vec<u8>, String>) -> Result<T, Fault> {
    let reply = codec::decode::<Result<T, Refusal>>(&reply.map_err(Fault::Silent)?, MAX_REPLY_BYTES);
    reply.map_err(|error| Fault::Unreadable(error.to_string()))?.map_err(Fault::Refused)
}

impl<T: ArchiveLink> Peer<T> {
    pub(super) async fn ask(&self, request: &Request) -> Result<Response, Fault> {
        decode(self.link.call(&codec::encode(&(self.chain, request))).await)
    }

    /// Asks for a proof that may be shared, or for a single one if this archive knows no other.
    pub(super) async fn ask_shared(
        &self,
        head: Height,
        height: Height,
        key: &Key,
    ) -> Result<Response, Fault> {
        if !self.cannot_share.load(Ordering::Relaxed) {
            match self.ask(&Request::SharedValue { head, height, key: key.clone() }).await {
                Err(Fault::Refused(Refusal::BadRequest(_))) => {
                    self.cannot_share.store(true, Ordering::Relaxed)
                }
                answer => return answer,
            }
        }
        self.ask(&Request::Value { head, height, key: key.clone() }).await
    }
}

impl<T: ValidatorLink> Peer<T> {
    pub(super) async fn query<R: BorshDeserialize>(&self, query: Query) -> Result<R, Fault> {
        decode(self.link.query(&codec::encode(&(self.chain, query))).await)
    }
}

struct Source<T> {
    peer: Peer<T>,
    lie: Option<Fault>,
}

pub(super) struct Sources<H, T> {
    role: Role,
    pause: Duration,
    host: H,
    /// The first is asked first.
    list: Vec<Source<T>>,
}

impl<H: Host, T> Sources<H, T> {
    pub(super) fn new(role: Role, chain: &Chain, links: impl Iterator<Item = (String, T)>, host: H) -> Self {
        let peer =
            |(name, link)| Peer { name, link, chain: chain.hash, cannot_share: AtomicBool::new(false) };
        let source = |link| Source { peer: peer(link), lie: None };
        Self { role, pause: chain.params.block_time() / 4, host, list: links.map(source).collect() }
    }

    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    /// Those that have not lied. The one that answered last is first.
    pub(super) fn peers(&self) -> impl Iterator<Item = &Peer<T>> {
        self.list.iter().filter(|source| source.lie.is_none()).map(|source| &source.peer)
    }

    pub(super) fn liars(&self) -> Vec<Complaint> {
        self.complaints(self.list.iter().map(|source| source.lie.clone()))
    }

    fn complaints(&self, faults: impl IntoIterator<Item = Option<Fault>>) -> Vec<Complaint> {
        let role = if self.role == Role::Archive { "archive" } else { "validator" };
        let complaint = |(source, fault): (&Source<T>, Option<Fault>)| {
            Some(Complaint { role, name: source.peer.name.clone(), fault: fault? })
        };
        self.list.iter().zip(faults).filter_map(complaint).collect()
    }

    /// Notes a fault of the peer with this name, if it is one of these.
    pub(super) fn blame(&mut self, name: &str, fault: &Fault) {
        if let Some(source) = self.list.iter_mut().find(|source| source.peer.name == name) {
            source.blame(fault.clone());
        }
    }

    /// Each one's name, the current one first. To ask each in turn, [`prefer`](Self::prefer) one after another: a failure in
    /// between changes the order, so turning by one could leave an honest archive out.
    pub(super) fn names(&self) -> Vec<String> {
        self.list.iter().map(|source| source.peer.name.clone()).collect()
    }

    pub(super) fn prefer(&mut self, name: &str) {
        let place = self.list.iter().position(|source| source.peer.name == name);
        self.list.rotate_left(place.unwrap_or(0));
    }

    /// Sends the current archive to the back.
    pub(super) fn rotate(&mut self) {
        let steps = self.list.len().min(1);
        self.list.rotate_left(steps);
    }

    /// Runs `attempt` on one archive after another, and stays with the first on which it succeeds.
    pub(super) async fn first<A>(
        &mut self,
        mut attempt: impl AsyncFnMut(&Peer<T>) -> Result<A, Fault>,
    ) -> Result<A, ClientError> {
        let mut faults: Vec<Option<Fault>> = self.list.iter().map(|source| source.lie.clone()).collect();
        for round in 0..=ROUNDS.max(MIN_PATIENCE_MS / self.pause.as_millis()) {
            let open: Vec<_> =
                (0..faults.len()).filter(|&place| faults[place].as_ref().is_none_or(may_pass)).collect();
            if round > 0 && !open.is_empty() {
                self.host.sleep(self.pause).await;
            }
            for place in open {
                match attempt(&self.list[place].peer).await {
                    Ok(answer) => {
                        self.list.rotate_left(place);
                        return Ok(answer);
                    }
                    Err(Fault::Header(error)) if is_beyond_archives(&error) => {
                        return Err(ClientError::Trust(error));
                    }
                    Err(fault) => faults[place] = Some(self.list[place].blame(fault)),
                }
            }
        }
        Err(ClientError::of(self.role, self.complaints(faults)))
    }
}

impl<T> Source<T> {
    fn blame(&mut self, fault: Fault) -> Fault {
        if matches!(fault, Fault::Lied(_)) {
            tracing::warn!("dropped {}: {fault}", self.peer.name);
            self.lie = Some(fault.clone());
        } else {
            tracing::debug!("{}: {fault}", self.peer.name);
        }
        fault
    }
}

/// Whether the same archive may do better in a moment.
fn may_pass(fault: &Fault) -> bool {
    match fault {
        Fault::Refused(refusal) => matches!(refusal, Refusal::Busy | Refusal::NoSuchHeight { .. }),
        Fault::Header(error) => {
            matches!(**error, LightError::Behind { .. } | LightError::TooManyFetches { .. })
        }
        _ => false,
    }
}

/// Whether the trouble lies with this wallet or with the validators.
fn is_beyond_archives(error: &LightError) -> bool {
    use LightError::{BadTrust, Conflict, Expired, FromFuture};
    matches!(error, BadTrust(_) | Conflict { .. } | Expired { .. } | FromFuture { .. })
}
