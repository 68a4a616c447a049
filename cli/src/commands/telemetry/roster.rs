//! Enrolling and revoking. The owner signs a change, and every issuer is told.

use std::time::Duration;

use serde_json::json;
use tamandua_client::modules::telemetry::TelemetryError;
use tamandua_client::{Clock, SystemClock};
use tamandua_client_core::is_private_url;
use tamandua_client_core::modules::telemetry::wire::{self, ClientId, Hex, MAX_BATCH, RosterChange};
use tamandua_fetch::{Http, HttpError};
use tamandua_ledger::modules::Label;

use super::profile;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::{credentials::Authorities, passphrase::Passphrase};
use crate::output::counted;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 1024;

#[derive(clap::Args)]
pub(crate) struct Change {
    /// The tenant
    name: Label,
    /// Addresses, names of keys, or user:ID for a user of the tenant's backend
    #[arg(value_name = "WHO", required = true)]
    clients: Vec<String>,
    /// The name of the owner's key
    #[arg(long, value_name = "NAME")]
    from: String,
    #[command(flatten)]
    passphrase: Passphrase,
    #[command(flatten)]
    authorities: Authorities,
}

impl Change {
    pub(super) fn run(self, context: &Context, enrolled: bool) -> Result<()> {
        let client = |who: &String| match who.starts_with("user:") {
            true => Ok(who.parse().map_err(Failure::usage)?),
            false => context.who(who).map(ClientId::Key),
        };
        let clients = self.clients.iter().map(client).collect::<Result<Vec<_>>>()?;
        let (profile, authorities) = (profile(&mut context.wallet()?, &self.name)?, self.authorities.read()?);
        let (key, owner) = (self.passphrase.unlock(&context.keystore(), &self.from)?, profile.settings.owner);
        if key.public_key() != owner.0 {
            return Err(Failure::new(
                Exit::Refused,
                "not_owner",
                format!("only its owner, {owner}, can change the clients of `{}`", self.name),
            ));
        }
        let sign = |clients: &[ClientId]| {
            let change = RosterChange {
                time_ms: SystemClock.now_ms(),
                enrolled,
                clients: clients.to_vec(),
                signature: Hex([0; 64]),
            };
            serde_json::to_vec(&RosterChange {
                signature: Hex(key.sign(&change.digest(profile.chain, &profile.name).0).0),
                ..change
            })
        };
        let (changes, path) = (
            clients.chunks(MAX_BATCH).map(sign).collect::<Result<Vec<_>, _>>().map_err(Failure::failed)?,
            wire::path(&self.name, "roster"),
        );
        // One issuer's silence must not keep a revocation from the others.
        let tell = |url: &str| {
            if !is_private_url(url) {
                return Err(HttpError::in_the_clear(url));
            }
            let http = Http::new(url, authorities.as_deref(), TIMEOUT)?;
            changes.iter().try_for_each(|change| {
                http.post(&path, "application/json", change, MAX_ANSWER_BYTES).map(drop)
            })
        };
        let issuers = profile.settings.issuers.iter();
        if let Some((error, url)) =
            Vec::from_iter(issuers.filter_map(|site| Some((tell(&site.url).err()?, &site.url)))).pop()
        {
            let advice = format!("The issuer at {url} may lack the change: run this again.");
            return Err(Failure::advised(&TelemetryError::Http(error), advice));
        }
        context.print(&json!({ "name": self.name, "clients": clients, "enrolled": enrolled }), || {
            match enrolled {
                true => format!("Enrolled {}.", counted(clients.len(), "client")),
                false => format!(
                    "Revoked {}. Tokens already issued last until the next epoch ends.",
                    counted(clients.len(), "client")
                ),
            }
        })
    }
}
