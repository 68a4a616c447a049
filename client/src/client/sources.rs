//! Which archive to ask, and what to do when it does not deliver.

use std::{sync::Arc, time::Duration};

use tamandua_ledger::Chain;
use tamandua_primitives::{Hash, codec};

use super::{ClientError, Complaint, Fault};
use crate::Clock;
use crate::light::LightError;
use crate::protocol::{MAX_REPLY_BYTES, Refusal, Reply, Request, Response, Transport};

/// How often to go round the archives while one of them is busy or a little behind. With a pause of a
/// quarter of a block time, that is three blocks.
const ROUNDS: usize = 13;

/// One archive, for the length of one attempt.
pub(super) struct Archive<'a> {
    chain: Hash,
    transport: &'a dyn Transport,
}

impl Archive<'_> {
    pub(super) fn ask(&self, request: &Request) -> Result<Response, Fault> {
        let reply = self.transport.call(&codec::encode(&(self.chain, request))).map_err(Fault::Silent)?;
        codec::decode::<Reply>(&reply, MAX_REPLY_BYTES).map_err(Fault::lie)?.map_err(Fault::Refused)
    }
}

struct Source {
    transport: Arc<dyn Transport>,
    lie: Option<Fault>,
}

pub(super) struct Sources {
    chain: Hash,
    pause: Duration,
    clock: Arc<dyn Clock>,
    /// The first is asked first.
    list: Vec<Source>,
}

impl Sources {
    pub(super) fn new(chain: &Chain, archives: Vec<Arc<dyn Transport>>, clock: Arc<dyn Clock>) -> Self {
        let list = archives.into_iter().map(|transport| Source { transport, lie: None }).collect();
        Self { chain: chain.hash, pause: chain.params.block_time() / 4, clock, list }
    }

    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    pub(super) fn liars(&self) -> Vec<Complaint> {
        let complaint = |source: &Source| {
            Some(Complaint { archive: source.transport.name(), fault: source.lie.clone()? })
        };
        self.list.iter().filter_map(complaint).collect()
    }

    /// Sends the current archive to the back.
    pub(super) fn rotate(&mut self) {
        let steps = self.list.len().min(1);
        self.list.rotate_left(steps);
    }

    /// Runs `attempt` on one archive after another, and stays with the first on which it succeeds.
    pub(super) fn first<T>(
        &mut self,
        mut attempt: impl FnMut(&Archive<'_>) -> Result<T, Fault>,
    ) -> Result<T, ClientError> {
        let mut faults: Vec<Option<Fault>> = self.list.iter().map(|source| source.lie.clone()).collect();
        for round in 0..ROUNDS {
            let open: Vec<_> =
                (0..faults.len()).filter(|&place| faults[place].as_ref().is_none_or(may_pass)).collect();
            if round > 0 && !open.is_empty() {
                self.clock.sleep(self.pause);
            }
            for place in open {
                match attempt(&Archive { chain: self.chain, transport: &*self.list[place].transport }) {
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
        let complaint = |(source, fault): (&Source, _)| {
            Some(Complaint { archive: source.transport.name(), fault: fault? })
        };
        Err(ClientError::of(self.list.iter().zip(faults).filter_map(complaint).collect()))
    }
}

impl Source {
    fn blame(&mut self, fault: Fault) -> Fault {
        if matches!(fault, Fault::Lied(_)) {
            tracing::warn!("dropped archive {}: {fault}", self.transport.name());
            self.lie = Some(fault.clone());
        } else {
            tracing::debug!("archive {}: {fault}", self.transport.name());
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
