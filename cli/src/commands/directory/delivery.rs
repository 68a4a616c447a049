//! Handing updates to the operator, and waiting for their epoch.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tamandua_client::Wallet;
use tamandua_client::modules::directory::{Directory, DirectoryError, Service, Update, UpdateResult};
use tamandua_directory::{Folder, TokenKind};
use tamandua_fetch::HttpError;

use super::target::{Target, open};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};
use crate::input::credentials::read_token;
use crate::output;

/// How long the chain may go without a new epoch before waiting is given up: this, or twenty blocks.
const PATIENCE: Duration = Duration::from_secs(60);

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
    no_wait: bool,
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
        Ok(Session { wallet, directory, service: authorised, no_wait: self.no_wait })
    }

    pub(super) fn send(self, context: &Context, update: Update, sentence: String) -> Result<()> {
        let mut session = self.connect(context)?;
        match session.send(&[update])?.remove(0) {
            UpdateResult::Epoch(epoch) => session.finish(context, epoch, json!({}), &sentence),
            UpdateResult::Error { code, message } => {
                let failure = Failure::new(Exit::Refused, "refused", output::one_line(&message));
                Err(failure.with_fields(json!({ "reason": code })))
            }
        }
    }
}

impl Session {
    pub(super) fn send(&self, updates: &[Update]) -> Result<Vec<UpdateResult>> {
        self.service.update(updates).map_err(|error| match error {
            DirectoryError::Http(HttpError::NoAnswer(_) | HttpError::Refused { status: 500.., .. }) => {
                let message = format!(
                    "Sent, but it is not known whether it was taken: {error}\nSending it again is safe."
                );
                Failure::new(Exit::Unknown, "pending", message).with_fields(json!({ "status": "unknown" }))
            }
            error => error.into(),
        })
    }

    /// Waits until the chain has `epoch`, and the service answers from it. Gives the verified height.
    fn wait(&mut self, epoch: u64) -> Result<u64> {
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
                    return Ok(self.directory.head().height().0);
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

    pub(super) fn finish(
        &mut self,
        context: &Context,
        epoch: u64,
        mut fields: Value,
        sentence: &str,
    ) -> Result<()> {
        (fields["epoch"], fields["status"]) = (json!(epoch), json!("pending"));
        if self.no_wait {
            return context.print(&fields, || format!("{sentence} The operator has it, for epoch {epoch}."));
        }
        let height = self.wait(epoch).map_err(|error| {
            let message = format!("The operator has it on disk for epoch {epoch}, which is not known to be on chain yet: {error}");
            Failure::new(Exit::Unknown, "pending", message).with_fields(fields.clone())
        })?;
        (fields["height"], fields["status"]) = (json!(height), json!("committed"));
        context.print(&fields, || format!("{sentence} Epoch {epoch} is on chain at height {height}."))
    }
}
