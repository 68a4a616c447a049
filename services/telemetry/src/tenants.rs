//! The tenants that a service serves: those with a secret in its folder, as the chain has them now.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tamandua_client::modules::telemetry::{Profile, TelemetryError};
use tamandua_client::{Head, Wallet};
use tamandua_client_core::modules::telemetry::Gateway;
use tamandua_dictionary::Value;
use tamandua_ledger::Amount;
use tamandua_ledger::modules::telemetry::tenant_key;
use tamandua_ledger::modules::{Label, bank};
use tokio::sync::watch;

use crate::refusal::Refusal;
use crate::service::{Setup, Shared, Threads};
use crate::{Error, Role};

/// Every read costs an archive a proof, so reading takes at most about a tenth of the time.
const REST_FACTOR: u32 = 10;
const REST_BLOCKS: u32 = 2;
/// How long a request waits for a tenant whose secret has just been put in place.
const FIRST_READ: Duration = Duration::from_secs(10);

/// Makes what a service holds of a tenant, once.
pub(crate) type Load<T> = fn(&Setup, &Profile) -> Result<T, Error>;

pub(crate) struct Served<T> {
    pub(crate) profile: Profile,
    pub(crate) own: Arc<T>,
    /// Only an issuer reads it.
    pub(crate) gateway: Option<Gateway>,
}

/// Each tenant that can be served, and `None` for one whose secrets here are not those of the name on chain.
type Known<T> = BTreeMap<Label, Option<Arc<Served<T>>>>;

pub(crate) struct Tenants<T>(watch::Receiver<Known<T>>);

impl<T> Clone for Tenants<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + Sync + 'static> Tenants<T> {
    pub(crate) fn start(shared: &Arc<Shared>, threads: &mut Threads, load: Load<T>) -> Result<Self, Error> {
        let (sender, receiver) = watch::channel(Known::new());
        let wallet = Wallet::open(&shared.setup.wallet)?;
        let mut reader =
            Reader { shared: shared.clone(), wallet, load, known: sender, faults: BTreeMap::new() };
        threads.spawn("tenants", move || reader.run())?;
        Ok(Self(receiver))
    }

    /// The tenant that a request's path names.
    pub(crate) async fn get(&self, shared: &Shared, name: &str) -> Result<Arc<Served<T>>, Refusal> {
        let name: Label = name.parse().map_err(|_| Refusal::UnknownTenant)?;
        let found =
            |known: &Known<T>| known.get(&name).map(|served| served.clone().ok_or(Refusal::UnknownTenant));
        if let Some(found) = found(&self.0.borrow()) {
            return found;
        }
        if !shared.setup.folder.has_secret(&name, shared.role) {
            return Err(Refusal::UnknownTenant);
        }
        let mut known = self.0.clone();
        let read = tokio::time::timeout(FIRST_READ, known.wait_for(|known| known.contains_key(&name))).await;
        let read = read.ok().and_then(Result::ok).and_then(|known| found(&known));
        read.unwrap_or(Err(Refusal::Unavailable(
            "the service cannot serve this tenant now, and its log says why",
        )))
    }

    pub(crate) fn all(&self) -> Vec<Arc<Served<T>>> {
        self.0.borrow().values().flatten().cloned().collect()
    }
}

struct Reader<T> {
    shared: Arc<Shared>,
    wallet: Wallet,
    load: Load<T>,
    known: watch::Sender<Known<T>>,
    /// What was last logged about each tenant, and under `None` about the chain, so that it is said once.
    faults: BTreeMap<Option<Label>, String>,
}

impl<T> Reader<T> {
    fn run(&mut self) {
        loop {
            let start = Instant::now();
            let result = self.read_all();
            let rest = if result.is_ok() { start.elapsed() * REST_FACTOR } else { Duration::ZERO };
            self.shared.is_connected.store(result.is_ok(), Ordering::Relaxed);
            self.note(None, result.err());
            let least = self.shared.block_time * REST_BLOCKS;
            if !self.shared.pause(rest.min(FIRST_READ / 2).max(least)) {
                return;
            }
        }
    }

    fn read_all(&mut self) -> Result<(), Error> {
        let (head, shared) = (self.wallet.head()?, self.shared.clone());
        let names = shared.setup.folder.tenants(shared.role);
        let keys: Vec<_> =
            names.iter().map(tenant_key).chain([bank::account_key(&shared.setup.account())]).collect();
        let mut records = self.wallet.client().values(&head, &keys)?;
        let balance = bank::balance(records.pop().flatten().as_ref()).unwrap_or_default();
        shared.balance.store(balance.0, Ordering::Relaxed);
        shared.metrics.balance.set(balance.0 as f64 / Amount::TAM.0 as f64);
        let mut known = Known::new();
        for (name, record) in names.into_iter().zip(records) {
            match self
                .read(&head, &name, record)
                .map(|served| known.insert(name.clone(), Some(Arc::new(served))))
            {
                Err(error @ Error::Telemetry(TelemetryError::Client(_))) => return Err(error),
                Err(error @ Error::WrongSecret(_)) => {
                    known.insert(name.clone(), None);
                    self.note(Some(name), Some(error));
                }
                result => self.note(Some(name), result.err()),
            }
        }
        self.known.send_replace(known);
        shared.metrics.height.set(head.height().0 as i64);
        Ok(())
    }

    fn read(&mut self, head: &Head, name: &Label, record: Option<Value>) -> Result<Served<T>, Error> {
        let (before, Shared { setup, role, .. }) =
            (self.known.borrow().get(name).cloned().flatten(), &*self.shared);
        let profile = Profile::of_record(
            self.wallet.client(),
            head,
            (name, record),
            before.as_ref().map(|before| &before.profile),
        )?;
        if !profile.tenant.lets_count(role.tally(), &setup.account()) {
            return Err(Error::NotListed { name: name.clone(), account: setup.account(), role: role.name() });
        }
        let own = match before {
            Some(before) => before.own.clone(),
            None => {
                let own = Arc::new((self.load)(setup, &profile)?);
                tracing::info!("serving the tenant {name}");
                own
            }
        };
        let keys = if *role == Role::Issuer { Gateway::keys(name, &profile.settings) } else { Vec::new() };
        let gateway = Gateway::of(self.wallet.client().values(head, &keys).map_err(TelemetryError::from)?);
        Ok(Served { profile, own, gateway })
    }

    fn note(&mut self, subject: Option<Label>, fault: Option<Error>) {
        match fault.map(|fault| fault.to_string()) {
            Some(fault) if self.faults.get(&subject) != Some(&fault) => {
                tracing::warn!("{fault}");
                self.faults.insert(subject, fault);
            }
            Some(_) => {}
            None => drop(self.faults.remove(&subject)),
        }
    }
}
