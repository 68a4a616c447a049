//! The services of the `demo` directory and tenant. They run in the testnet's own home, on its wallet.

mod directory;
mod telemetry;

use std::error::Error;
use std::net::{SocketAddr, TcpStream};
use std::sync::atomic::AtomicBool;
use std::thread;

use tamandua_client::{Connection, Wallet};
use tamandua_ledger::Action;
use tamandua_primitives::SigningKey;

use crate::{Testnet, TestnetError};

/// A process that the supervisor runs beside the nodes.
pub(crate) struct Service {
    pub(crate) name: &'static str,
    /// The arguments of `tamandua`, without `--home`.
    pub(crate) command: &'static [&'static str],
}

/// Makes a module's `demo` on chain and in the home, or mends the one that is there, so that its services will
/// listen on the addresses given: one for each, in order.
type Prepare = fn(&Testnet, &[SocketAddr]) -> Result<(), Box<dyn Error>>;

const MODULES: [(&str, &[Service], Prepare); 2] = [
    ("directory", directory::SERVICES, directory::prepare),
    ("tenant", telemetry::SERVICES, telemetry::prepare),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Service> {
    MODULES.iter().flat_map(|(_, services, _)| *services)
}

impl Testnet {
    /// Sets up and starts the services, once the chain is ready, and waits until they listen.
    pub fn start_services(&self, stop: &AtomicBool) -> Result<(), TestnetError> {
        if Connection::load(&Wallet::dir(&self.home))?.0.chain != *self.chain() {
            tracing::warn!("the services need the wallet of this home, so they are not started");
            return Ok(());
        }
        thread::scope(|scope| {
            let starting = MODULES.map(|module| scope.spawn(move || self.start_module(module, stop)));
            starting.into_iter().try_for_each(|thread| thread.join().expect("starting does not panic"))
        })
    }

    fn start_module(
        &self,
        (module, services, prepare): (&'static str, &[Service], Prepare),
        stop: &AtomicBool,
    ) -> Result<(), TestnetError> {
        let addresses: Vec<_> = services.iter().map(|service| self.manifest.services[service.name]).collect();
        prepare(self, &addresses)
            .map_err(|error| TestnetError::Service { module, reason: error.to_string() })?;
        services.iter().try_for_each(|service| {
            self.start(service.name)?;
            self.wait_for_node(service.name, stop)
        })
    }

    pub(crate) fn wait_for_service(
        &self,
        name: &str,
        address: SocketAddr,
        stop: &AtomicBool,
    ) -> Result<(), TestnetError> {
        self.wait(name, stop, || self.pid_of(name).map(|_| TcpStream::connect(address).is_ok()))
    }
}

fn send(
    wallet: &mut Wallet,
    key: &SigningKey,
    actions: impl IntoIterator<Item: Into<Action>>,
) -> Result<(), Box<dyn Error>> {
    let transaction = wallet.sign(key, actions.into_iter().map(Into::into).collect())?;
    match wallet.deliver(&transaction)?.name() {
        "committed" => Ok(()),
        status => Err(format!("transaction {} ended as {status}", transaction.id()).into()),
    }
}
