//! Handing updates to the operator, and proving that they landed.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tamandua_client::Wallet;
use tamandua_client::modules::directory::{
    Account, Answer, Directory, DirectoryError, Operator, Query, Service, Status, Update, UpdateResult,
    Username,
};
use tamandua_directory::{Folder, TokenKind};
use tamandua_fetch::HttpError;

use super::target::{Target, open};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};
use crate::input::credentials::read_token;
use crate::output;

/// How long the chain may go without a new epoch before waiting is given up: this, or twenty blocks.
const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub(super) struct Delivery {
    #[command(flatten)]
    target: Target,
    /// Return once the operator has it on disk, before its epoch is on chain
    #[arg(long)]
    no_wait: bool,
}

pub(super) struct Session {
    wallet: Wallet,
    directory: Directory,
    service: Service,
    pub(super) no_wait: bool,
    /// The chain's epoch before anything was sent.
    before: u64,
    /// The last that the service was seen to answer from.
    served: u64,
}

/// The operator, as one who updates asks it for proofs. Release 1 limits those like any look-up, and may want its other token.
struct Proofs(Service, Option<Service>);

impl Operator for Proofs {
    fn ask(&self, query: &Query) -> Result<Answer, DirectoryError> {
        let (mut service, since) = (&self.0, Instant::now());
        loop {
            match service.ask(query) {
                Err(DirectoryError::Http(HttpError::Refused { status: 429, .. }))
                    if since.elapsed() < PATIENCE =>
                {
                    thread::sleep(PAUSE)
                }
                answer @ Err(DirectoryError::Http(HttpError::Refused { status: 401, .. })) => match &self.1 {
                    Some(other) if !std::ptr::eq(service, other) => service = other,
                    _ => return answer,
                },
                answer => return answer,
            }
        }
    }
}

impl Delivery {
    pub(super) fn connect(self, context: &Context) -> Result<Session> {
        let (target, (mut wallet, directory)) = (&self.target, open(context, &self.target.name)?);
        let (chain, service) = (wallet.client().chain().hash, target.service(&directory)?);
        let own = Some(Folder::of_operator(&context.home, chain, &target.name).token_path(TokenKind::Update));
        let token = target.token_file.clone().or(own.filter(|path| path.exists()));
        let token = token.ok_or_else(|| {
            Failure::usage("an update needs the operator's update.token: give --token-file")
        })?;
        let (authorised, progress) = (service.clone().with_token(&read_token(&token)?)?, service.progress()?);
        if (progress.chain, &progress.name) != (chain, &target.name) {
            return Err(Failure::usage(format!(
                "that service has `{}` of the chain {}",
                progress.name, progress.chain
            )));
        }
        let beside = Some(token.with_file_name("lookup.token")).filter(|path| path.exists());
        let reader =
            beside.map(|path| Ok::<_, Failure>(service.with_token(&read_token(&path)?)?)).transpose()?;
        let (before, directory) =
            (directory.record().state.epoch, directory.through(Proofs(authorised.clone(), reader)));
        Ok(Session {
            wallet,
            directory,
            service: authorised,
            no_wait: self.no_wait,
            before,
            served: progress.epoch,
        })
    }

    pub(super) fn send(self, context: &Context, update: Update, sentence: String) -> Result<()> {
        let mut session = self.connect(context)?;
        match session.send(std::slice::from_ref(&update))?.remove(0) {
            UpdateResult::Epoch(epoch) => {
                if !session.no_wait {
                    session.prove(&update, epoch)?;
                }
                session.finish(context, epoch, json!({}), &sentence)
            }
            UpdateResult::Error { code, message } => {
                let failure = Failure::new(Exit::Refused, "refused", output::one_line(&message));
                Err(failure.with_fields(json!({ "reason": code })))
            }
        }
    }
}

impl Session {
    pub(super) fn send(&mut self, updates: &[Update]) -> Result<Vec<UpdateResult>> {
        let sent = match (self.service.update(updates), updates) {
            (
                Err(DirectoryError::Http(HttpError::Refused { status: 400, .. })),
                [Update::Register { .. }, ..],
            ) => {
                return self.register_by_hand(updates);
            }
            (sent, _) => sent,
        };
        sent.map_err(|error| match error {
            DirectoryError::Http(HttpError::NoAnswer(_) | HttpError::Refused { status: 500.., .. }) => {
                let message = format!(
                    "Sent, but it is not known whether it was taken: {error}\nSending it again is safe, until the name has a new holder."
                );
                Failure::new(Exit::Unknown, "pending", message).with_fields(json!({ "status": "unknown" }))
            }
            error => error.into(),
        })
    }

    /// For an operator of release 1, which cannot decide that itself. An update between the look-up and this is overwritten.
    fn register_by_hand(&mut self, updates: &[Update]) -> Result<Vec<UpdateResult>> {
        let (mut results, mut new) = (Vec::new(), Vec::new());
        self.catch_up()?;
        for update in updates {
            let Update::Register { username, devices } = update.clone() else { continue };
            let found = self.account(&username)?;
            let is_same = devices
                .iter()
                .all(|(device, key)| found.devices.get(device).is_some_and(|own| own.key == *key));
            results.push(match found.status {
                Status::Open if is_same => Some(UpdateResult::Epoch(found.epoch)),
                Status::Open => Some(UpdateResult::Error { code: "differs".into(), message: String::new() }),
                _ => {
                    new.push(Update::Set { username, devices });
                    None
                }
            });
        }
        let mut sent = self.send(&new)?.into_iter();
        Ok(results.into_iter().filter_map(|result| result.or_else(|| sent.next())).collect())
    }

    /// Waits for all that the operator has written, and gives its last epoch.
    pub(super) fn catch_up(&mut self) -> Result<u64> {
        let written = self.service.progress()?.written_epoch;
        self.wait(written).map(|()| written)
    }

    /// A verified look-up that leaves no file.
    pub(super) fn account(&mut self, user: &Username) -> Result<Account> {
        Ok(self.directory.history(self.wallet.client(), user)?.account)
    }

    /// Waits until the chain has `epoch`, and the service answers from it.
    fn wait(&mut self, epoch: u64) -> Result<()> {
        let (block_time, _spinner) = (
            self.wallet.client().chain().params.block_time(),
            output::spinner(format!("waiting for epoch {epoch}")),
        );
        let (mut seen, mut since) = (0, Instant::now());
        loop {
            let served = self.service.progress()?.epoch;
            if served >= epoch {
                self.directory.refresh(self.wallet.client())?;
                if self.directory.record().state.epoch >= epoch {
                    return Ok(());
                }
            } else if served > seen {
                (seen, since) = (served, Instant::now());
            }
            ensure!(
                since.elapsed() < PATIENCE.max(20 * block_time),
                Failure::failed("it has not landed; see the operator's log and balance")
            );
            thread::sleep(block_time / 10);
        }
    }

    /// Waits for `epoch`, for which the operator took `update`, and verifies a look-up that shows it.
    pub(super) fn prove(&mut self, update: &Update, epoch: u64) -> Result<()> {
        let waited = if epoch > self.served { self.wait(epoch) } else { Ok(()) };
        let proved = waited.and_then(|()| {
            Ok(self.directory.confirm(self.wallet.client(), update, epoch.max(self.before))?)
        });
        self.served = self.served.max(epoch);
        proved.map_err(|error| match error.code().exit {
            Exit::Unproven => error,
            _ => {
                let message = format!(
                    "The operator says that it has it for epoch {epoch}, which is not proved yet: {error}"
                );
                Failure::new(Exit::Unknown, "pending", message)
                    .with_fields(json!({ "epoch": epoch, "status": "pending" }))
            }
        })
    }

    /// Reports what has been [proved](Self::prove), or with `--no-wait` only taken.
    pub(super) fn finish(
        &self,
        context: &Context,
        epoch: u64,
        mut fields: Value,
        sentence: &str,
    ) -> Result<()> {
        (fields["epoch"], fields["status"]) = (json!(epoch), json!("pending"));
        if self.no_wait {
            return context.print(&fields, || format!("{sentence} The operator has it, for epoch {epoch}."));
        }
        let height = self.directory.head().height().0;
        (fields["height"], fields["status"]) = (json!(height), json!("committed"));
        context.print(&fields, || format!("{sentence} It is proved in epoch {epoch}, at height {height}."))
    }
}
