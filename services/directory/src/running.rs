//! Starting and stopping a service.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tamandua_client::Wallet;
use tamandua_http::{Limits, Server};
use tamandua_ledger::modules::Label;
use tamandua_primitives::{Hash, SigningKey};

use crate::epochs::Epochs;
use crate::metrics::Metrics;
use crate::mirror::{Keeper, check_second_copy};
use crate::period::{Shadow, Turner};
use crate::replica::{Feed, Follower};
use crate::shared::Shared;
use crate::store::{Base, Disk};
use crate::update::{Publisher, Writer};
use crate::{Config, Folder, ServiceError, api};

const TICK: Duration = Duration::from_millis(50);

/// An operator or a replica. It serves until it is dropped.
pub struct Running {
    server: Server,
    shared: Arc<Shared>,
    tasks: Vec<JoinHandle<Result<(), ServiceError>>>,
}

impl Running {
    /// Starts the operator of the directory in `folder`. `key` signs its epochs, and pays for them.
    pub fn operator(
        folder: &Folder,
        config: &Config,
        mut wallet: Wallet,
        key: SigningKey,
    ) -> Result<Self, ServiceError> {
        let disk = Disk::open(folder, Some(config))?;
        let base = disk.base()?.ok_or_else(|| ServiceError::Missing(folder.path().into()))?;
        check(folder, &base, wallet.client().chain().hash, &base.name)?;
        check_second_copy(folder, config)?;
        let mut running = Self::serve(Epochs::load(disk, base)?, folder, config, true)?;
        let (writer, publisher) =
            (Writer(running.shared.clone()), Publisher::new(running.shared.clone(), wallet, key, config));
        running.spawn("writer", move || writer.run())?;
        running.spawn("publisher", || publisher.run())?;
        let turner = Turner { shared: running.shared.clone(), waits_for_replica: config.wait_for_replica };
        running.spawn("turner", move || turner.run())?;
        if config.mirror.is_some() {
            let keeper = Arc::new(Keeper::new(running.shared.clone(), folder.clone(), config.clone())?);
            let renewer = keeper.clone();
            running.spawn("mirror", move || keeper.add_epochs())?;
            running.spawn("renewer", move || renewer.renew_backups())?;
        }
        Ok(running)
    }

    /// Starts a replica of the directory `name`. If `folder` has no copy yet, this waits until it has.
    pub fn replica(
        folder: &Folder,
        config: &Config,
        mut wallet: Wallet,
        name: &Label,
    ) -> Result<Self, ServiceError> {
        let no_source = || ServiceError::Config {
            path: folder.config_path(),
            reason: "it has no [operator] table".into(),
        };
        let feed = Feed::new(folder, config.operator.as_ref().ok_or_else(no_source)?)?;
        let (disk, chain) = (Disk::open(folder, Some(config))?, wallet.client().chain().hash);
        let epochs = match disk.base()? {
            Some(base) => check(folder, &base, chain, name).and_then(|()| Epochs::load(disk, base))?,
            None => feed.copy(disk, chain, name)?,
        };
        let mut running = Self::serve(epochs, folder, config, false)?;
        let (shared, block_time) = (running.shared.clone(), wallet.client().chain().params.block_time());
        let shadow = Shadow { shared: shared.clone(), feed: feed.clone(), carry: Arc::default() };
        let follower = Follower { shared, folder: folder.clone(), feed, wallet, carry: shadow.carry.clone() };
        running.spawn("shadow", move || shadow.run(block_time))?;
        running.spawn("follower", || follower.run())?;
        Ok(running)
    }

    fn serve(
        epochs: Epochs,
        folder: &Folder,
        config: &Config,
        is_operator: bool,
    ) -> Result<Self, ServiceError> {
        // A crash may have cut the last deletion short.
        epochs.disk.prune(&epochs.served().state)?;
        let shared = Arc::new(Shared::new(epochs, Metrics::new()));
        let limits = Limits {
            workers: 2 * thread::available_parallelism().map_or(1, usize::from),
            is_public: api::public_paths(config),
            ..Limits::default()
        };
        let routes = api::routes(shared.clone(), folder, config, is_operator)?;
        Ok(Self {
            server: Server::start(&config.http, folder.path(), limits, routes)?,
            shared,
            tasks: Vec::new(),
        })
    }

    fn spawn(
        &mut self,
        name: &str,
        task: impl FnOnce() -> Result<(), ServiceError> + Send + 'static,
    ) -> Result<(), ServiceError> {
        let task = thread::Builder::new().name(name.into()).spawn(task);
        self.tasks.push(task.map_err(|error| ServiceError::System(error.to_string()))?);
        Ok(())
    }

    /// Where it listens.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// Whether one of its tasks has failed for good. [`wait`](Self::wait) then says why.
    pub fn has_failed(&self) -> bool {
        self.tasks.iter().any(JoinHandle::is_finished)
    }

    /// Serves until `stop` is set, or a task fails.
    pub fn wait(mut self, stop: &AtomicBool) -> Result<(), ServiceError> {
        while !stop.load(Ordering::Relaxed) && !self.has_failed() {
            thread::sleep(TICK);
        }
        self.finish()
    }

    fn finish(&mut self) -> Result<(), ServiceError> {
        self.shared.stop();
        let results: Vec<_> = self.tasks.drain(..).map(JoinHandle::join).collect();
        results
            .into_iter()
            .try_for_each(|result| result.unwrap_or(Err(ServiceError::System("a task panicked".into()))))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.finish().unwrap_or_else(|error| tracing::error!("{error}"));
    }
}

fn check(folder: &Folder, base: &Base, chain: Hash, name: &Label) -> Result<(), ServiceError> {
    let other = || format!("{} holds `{}` of the chain {}", folder.path().display(), base.name, base.chain);
    ((base.chain, &base.name) == (chain, name)).then_some(()).ok_or_else(|| ServiceError::Input(other()))
}
