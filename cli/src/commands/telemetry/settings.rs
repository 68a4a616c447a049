//! The flags that set a tenant's settings.

use std::time::Duration;

use tamandua_client_core::is_private_url;
use tamandua_fetch::Http;
use tamandua_ledger::modules::telemetry::{Field, FieldType, Settings, Site};

use crate::context::Context;
use crate::failure::{Failure, Result, ensure};

const TYPES: [(&str, FieldType); 4] = [
    ("text", FieldType::Text),
    ("int", FieldType::Int),
    ("float", FieldType::Float),
    ("bool", FieldType::Bool),
];

#[derive(clap::Args)]
pub(super) struct Changes {
    /// Fields to allow, such as app:text,ms:int. The types are text, int, float and bool
    #[arg(long, value_name = "NAME:TYPE", value_delimiter = ',', value_parser = field)]
    pub(super) fields: Vec<Field>,
    /// The most tokens for one client in an epoch [a new tenant's: 1000]
    #[arg(long, value_name = "N")]
    quota: Option<u32>,
    /// The most reports for one token, up to 32 [a new tenant's: 3]
    #[arg(long, value_name = "N")]
    reuse: Option<u32>,
    /// How often the key changes [a new tenant's: 1h]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    epoch: Option<u32>,
    /// Give each client a pseudonym that it keeps for this many epochs; 0 is none [a new tenant's: 0]
    #[arg(long, value_name = "N")]
    pseudonym_epochs: Option<u32>,
    /// All the issuers: each one's account and address [a new tenant's: this home's]
    #[arg(long, value_name = "WHO=URL", num_args = 1..)]
    issuer: Vec<String>,
    /// All the collectors, likewise
    #[arg(long, value_name = "WHO=URL", num_args = 1..)]
    collector: Vec<String>,
    /// All the relays that carry uploads, which others should run [a new tenant's: this home's, if it has one]
    #[arg(long, value_name = "URL", num_args = 1..=4)]
    relay: Vec<String>,
    /// Who may change the tenant from now on [a new tenant's: the signer]
    #[arg(long, value_name = "WHO")]
    owner: Option<String>,
}

impl Changes {
    pub(super) fn apply(&self, context: &Context, settings: &mut Settings) -> Result<()> {
        let known = settings.fields.len();
        for field in &self.fields {
            match settings.fields[..known].iter_mut().find(|old| old.name == field.name) {
                Some(old) => old.kind = field.kind,
                None => settings.fields.push(field.clone()),
            }
        }
        settings.quota = self.quota.unwrap_or(settings.quota);
        settings.reuse = self.reuse.unwrap_or(settings.reuse);
        settings.epoch_seconds = self.epoch.unwrap_or(settings.epoch_seconds);
        settings.pseudonym_epochs = self.pseudonym_epochs.unwrap_or(settings.pseudonym_epochs);
        settings.owner = self.owner.as_ref().map_or(Ok(settings.owner), |owner| context.who(owner))?;
        for (given, sites) in
            [(&self.issuer, &mut settings.issuers), (&self.collector, &mut settings.collectors)]
        {
            if !given.is_empty() {
                *sites = given.iter().map(|text| site(context, text)).collect::<Result<_>>()?;
            }
        }
        Ok(())
    }

    /// The relays that were given, if any. Their entry is the signer's, so that must be the owner.
    pub(super) fn relays(&self, is_signers: bool) -> Result<Option<Vec<String>>> {
        ensure!(
            is_signers || self.relay.is_empty(),
            Failure::usage("only the new owner can give --relay, with `telemetry update`")
        );
        let relays = self.relay.iter().map(|url| private(url.trim())).collect::<Result<Vec<_>>>()?;
        Ok(Some(relays).filter(|relays| !relays.is_empty()))
    }
}

fn private(url: &str) -> Result<String> {
    Http::new(url, None, Duration::ZERO).map_err(Failure::usage)?;
    let advice = || format!("{url} is neither HTTPS nor this computer, so clients would send nothing there");
    is_private_url(url).then(|| url.into()).ok_or_else(|| Failure::usage(advice()))
}

pub(super) fn type_name(kind: FieldType) -> &'static str {
    TYPES.iter().find(|(_, known)| *known == kind).map_or("dropped", |(name, _)| name)
}

fn field(text: &str) -> Result<Field, &'static str> {
    let (name, kind) = text.split_once(':').ok_or("a field is NAME:TYPE, such as ms:int")?;
    let kind = TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(kind.trim()));
    Ok(Field { name: name.trim().into(), kind: kind.ok_or("the types are text, int, float and bool")?.1 })
}

fn seconds(text: &str) -> Result<u32, String> {
    let time: Duration = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    let seconds = u32::try_from(time.as_secs()).ok().filter(|_| time.subsec_nanos() == 0);
    seconds.ok_or_else(|| "an epoch is a whole number of seconds, up to a year".into())
}

fn site(context: &Context, text: &str) -> Result<Site> {
    let mistake =
        || Failure::usage(format!("`{text}` is not WHO=URL, such as alice=https://tokens.example.org"));
    let (who, url) = text.split_once('=').ok_or_else(mistake)?;
    Ok(Site { account: context.who(who)?, url: private(url.trim().trim_end_matches('/'))? })
}
