//! The core's reporter, with calls that block.

use std::{path::Path, sync::Arc, time::Duration};

use serde_json::Value;
use tamandua_client_core::modules::telemetry as core;
use tamandua_ledger::modules::Label;
use tamandua_primitives::SigningKey;

use super::{Fetch, Flushed, Issued, Policy, Profile, Stock, TelemetryError};
use crate::host::{Native, block};
use crate::{Client, Clock, HttpError};

/// How a client shows the issuer that it is real.
#[non_exhaustive]
pub enum Credential<'a> {
    /// An enrolled ledger key. It needs no account.
    Key(&'a SigningKey),
    /// A call to the tenant's backend, over the app's own session. The backend names the client, passes the
    /// request to the issuer, and hands back the answer.
    Backend(&'a (dyn Fn(&Fetch) -> Result<Issued, HttpError> + Sync)),
}

impl Credential<'_> {
    fn to_core(&self) -> core::Credential<'_, impl core::Backend> {
        match self {
            Self::Key(key) => core::Credential::Key(key),
            Self::Backend(forward) => core::Credential::Backend(async |request: &Fetch| forward(request)),
        }
    }
}

/// Tokens and queued reports in a folder, which any number of threads and processes may use at once.
pub struct Reporter(core::Reporter<Native>);

impl Reporter {
    /// The reporter for the tenant `name`. It keeps its files in the folder of that name in `dir`.
    pub fn new(dir: &Path, name: Label) -> Self {
        Self(core::Reporter::new(Native::default(), dir, name))
    }

    /// With another policy.
    pub fn with_policy(self, policy: Policy) -> Self {
        Self(self.0.with_policy(policy))
    }

    /// With another clock.
    #[doc(hidden)]
    pub fn with_clock(self, clock: Arc<dyn Clock>) -> Self {
        Self(self.0.with_host(Native(clock)))
    }

    /// Queues a report, durably and with no network. It is checked against the fields as they were last read.
    pub fn report(&self, report: &Value) -> Result<(), TelemetryError> {
        self.report_all(std::slice::from_ref(report))
    }

    /// Queues all of `reports`, or none.
    pub fn report_all(&self, reports: &[Value]) -> Result<(), TelemetryError> {
        block(self.0.report_all(reports))
    }

    /// What it holds now.
    pub fn stock(&self) -> Result<Stock, TelemetryError> {
        block(self.0.stock())
    }

    /// Refuses what would keep every report in the queue now: the policy, or the lack of a token.
    pub fn check(&self) -> Result<(), TelemetryError> {
        block(self.0.check())
    }

    /// Reads the tenant from the chain. If no archive can help, it gives the tenant as it was last read.
    pub fn refresh(&self, client: &mut Client) -> Result<Profile, TelemetryError> {
        block(self.0.refresh(&mut client.0)).map(Profile::of_core)
    }

    /// Does one thing that is due (a read, a prefetch or an upload), and gives the time until the next may be. All else
    /// that is due by then gets a new random time: after a pause it would go in one burst, which a fetch would sign.
    ///
    /// Being offline or refused is no error here. It is logged, and tried again at a random later time.
    pub fn tick(&self, client: &mut Client, credential: &Credential<'_>) -> Result<Duration, TelemetryError> {
        block(self.0.tick(&mut client.0, &credential.to_core()))
    }

    /// Gives all that is overdue a new random time. Call it after whatever else has just shown an archive that this client
    /// is awake, such as an app's start, so that the next [`tick`](Self::tick) does not upload at once.
    pub fn scatter(&self) -> Result<(), TelemetryError> {
        block(self.0.scatter())
    }

    /// Fetches `count` tokens now, or as many as the cache has room for, and tells how many came. A fetch
    /// that had no answer before is finished first, whatever its size.
    pub fn fetch(
        &self,
        client: &mut Client,
        credential: &Credential<'_>,
        count: usize,
    ) -> Result<usize, TelemetryError> {
        block(self.0.fetch(&mut client.0, &credential.to_core(), count))
    }

    /// Uploads every queued report now. Their timing then shows that they are one client's, which
    /// [`tick`](Self::tick) avoids.
    pub fn flush(&self, client: &mut Client) -> Result<Flushed, TelemetryError> {
        block(self.0.flush(&mut client.0))
    }
}
