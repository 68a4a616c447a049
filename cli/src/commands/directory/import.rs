//! `directory import`.

use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::json;
use tamandua_client::modules::directory::{MAX_UPDATES, Status, Update, UpdateResult, Username};
use tamandua_os::progress;

use super::delivery::{Delivery, Session};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};
use crate::input::directory_keys::Keys;
use crate::output;

/// Below a service's limit for a body, with room for the largest user.
const FULL_REQUEST_BYTES: usize = 700_000;
/// How far the sending runs ahead of the proofs.
const MAX_UNPROVED: usize = 4 * MAX_UPDATES;
const MAX_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Import {
    #[command(flatten)]
    delivery: Delivery,
    /// A CSV file with the columns username, device and key
    file: PathBuf,
    /// Also set the keys of accounts that differ from the file. That brings back any that were replaced or removed
    #[arg(long)]
    overwrite: bool,
}

#[derive(Default)]
struct Tally {
    users: usize,
    keys: usize,
    epoch: u64,
    unproved: VecDeque<(Update, u64)>,
    skipped: Vec<Username>,
    /// Each with its code and its reason.
    refused: Vec<(Username, String, String)>,
}

impl Tally {
    /// Sends `batch`, whose updates have `keys` keys each.
    fn send(&mut self, session: &mut Session, (batch, keys): (Vec<Update>, Vec<usize>)) -> Result<()> {
        for (result, (update, keys)) in session.send(&batch)?.into_iter().zip(batch.into_iter().zip(keys)) {
            match result {
                UpdateResult::Epoch(epoch) => {
                    (self.users, self.keys, self.epoch) =
                        (self.users + 1, self.keys + keys, self.epoch.max(epoch));
                    self.unproved.extend((!session.no_wait).then_some((update, epoch)));
                }
                UpdateResult::Error { code, .. } if code == "differs" => {
                    self.skipped.push(update.username().clone())
                }
                UpdateResult::Error { code, message } => {
                    self.refused.push((update.username().clone(), code, message))
                }
            }
        }
        self.prove(session, MAX_UNPROVED)
    }

    fn prove(&mut self, session: &mut Session, left: usize) -> Result<()> {
        let count = self.unproved.len().saturating_sub(left);
        self.unproved.drain(..count).try_for_each(|(update, epoch)| session.prove(&update, epoch))
    }
}

fn listed(lines: impl ExactSizeIterator<Item = String>) -> String {
    let more = (lines.len() > MAX_SHOWN).then(|| "and more: --json lists all".into());
    lines.take(MAX_SHOWN).chain(more).map(|line| format!("\n  {}", output::one_line(&line))).collect()
}

impl Import {
    fn send_all(overwrite: bool, file: &mut Keys, session: &mut Session, tally: &mut Tally) -> Result<()> {
        let (total, mut batch, mut bytes) = (file.users as u64, (Vec::new(), Vec::new()), 0);
        for (user, done) in file.users().zip(1..) {
            let (username, devices) = user?;
            batch.1.push(devices.len());
            let update = if overwrite {
                Update::Set { username, devices }
            } else {
                Update::Register { username, devices }
            };
            bytes += serde_json::to_vec(&update).map_err(Failure::failed)?.len() + 1;
            batch.0.push(update);
            if batch.0.len() == MAX_UPDATES || bytes >= FULL_REQUEST_BYTES || done == total {
                tally.send(session, std::mem::take(&mut batch))?;
                bytes = 0;
                progress::report("importing users", done, total);
            }
        }
        tally.prove(session, 0)?;
        if !session.no_wait && !tally.skipped.is_empty() {
            tally.epoch = tally.epoch.max(session.catch_up()?);
            for user in &tally.skipped {
                let account = session.account(user)?;
                let lie = format!(
                    "the operator left `{user}` out as a name that is taken, and its proof does not show it"
                );
                ensure!(
                    account.status != Status::Unregistered || account.changed_hands.is_some(),
                    Failure::new(Exit::Unproven, "bad_proof", lie)
                );
            }
        }
        Ok(())
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (mut file, mut session) =
            (Keys::read(Some(&self.file), &context.home)?, self.delivery.connect(context)?);
        let mut tally = Tally::default();
        let sent = Self::send_all(self.overwrite, &mut file, &mut session, &mut tally);
        let Tally { users, keys, epoch, skipped, refused, .. } = tally;
        if !skipped.is_empty() {
            let (count, names) = (skipped.len(), listed(skipped.iter().map(Username::to_string)));
            output::note(&format!(
                "warning: accounts that differ from the file are left as they are, unless you give --overwrite; there are {count}:{names}"
            ));
        }
        let mut fields = json!({ "users": users, "keys": keys, "epoch": epoch, "skipped": skipped });
        let unsent = file.users - users - skipped.len() - refused.len();
        match sent {
            Err(failure) if failure.code().exit != Exit::Unknown => return Err(failure),
            Err(failure) if refused.is_empty() || unsent > 0 => {
                (fields["status"], fields["unanswered"]) =
                    (json!(if unsent > 0 { "unknown" } else { "pending" }), json!(unsent));
                return Err(Failure::new(
                    Exit::Unknown,
                    "pending",
                    format!("{failure}\nUsers without an answer: {unsent}. Import the file again."),
                )
                .with_fields(fields));
            }
            _ if refused.is_empty() => {
                return session.finish(
                    context,
                    epoch,
                    fields,
                    &format!("Imported the file; users: {users}, keys: {keys}."),
                );
            }
            _ => {}
        }
        fields["refused"] =
            refused.iter().map(|(user, code, _)| json!({ "username": user, "reason": code })).collect();
        let reasons = listed(refused.iter().map(|(user, _, why)| format!("{user}: {why}")));
        let message = format!("the operator took {users} users and refused {}:{reasons}", refused.len());
        Err(Failure::new(Exit::Refused, "refused", message).with_fields(fields))
    }
}
