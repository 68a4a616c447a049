//! Creating, changing and showing a tenant.

use std::time::Duration;

use serde_json::json;
use tamandua_client::modules::telemetry::Profile;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::{Action, Epoch, FieldType, Settings, Site, epoch_key, tenant_key};
use tamandua_telemetry::{Config, Folder, Role};

use super::settings::{Changes, type_name};
use super::{open, own_config, profile};
use crate::commands::send::Sender;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Create {
    /// Its name on chain
    name: Label,
    #[command(flatten)]
    changes: Changes,
    /// Derive keys from each epoch's hash (NR-hashed), with proofs about 15 times as long
    #[arg(long)]
    hashed: bool,
    #[command(flatten)]
    sender: Sender,
}

#[derive(clap::Args)]
pub(crate) struct Update {
    /// The tenant
    name: Label,
    #[command(flatten)]
    changes: Changes,
    /// Stop keeping these fields, and erase them from the stored reports
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    drop: Vec<String>,
    #[command(flatten)]
    sender: Sender,
}

#[derive(clap::Args)]
pub(crate) struct Show {
    /// The tenant
    name: Label,
}

impl Create {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        ensure!(
            !self.changes.fields.is_empty(),
            Failure::usage("name the tenant's fields, as in --fields app:text,ms:int")
        );
        let ((mut wallet, folder), name) = (open(context)?, &self.name);
        let (owner, fields, issuers, collectors) = (context.who(&self.sender.from)?, vec![], vec![], vec![]);
        let mut settings = Settings {
            owner,
            quota: 1000,
            reuse: 3,
            epoch_seconds: 3600,
            pseudonym_epochs: 0,
            fields,
            issuers,
            collectors,
        };
        self.changes.apply(context, &mut settings)?;
        let mut new_configs = Vec::new();
        for (role, sites) in
            [(Role::Issuer, &mut settings.issuers), (Role::Collector, &mut settings.collectors)]
        {
            let config = own_config(&folder, role)?.unwrap_or_else(|| {
                let config = Config::new(&self.sender.from, role.default_address());
                new_configs.push((folder.config_path(role), config.clone()));
                config
            });
            if sites.is_empty() {
                sites.push(own_site(context, role, &config)?);
            }
        }
        settings.check().map_err(Failure::usage)?;
        let head = wallet.head()?;
        if wallet.client().get(&head, head.height(), &tenant_key(name))?.is_some() {
            return Err(Failure::new(
                Exit::Refused,
                "tenant_exists",
                format!("there is a tenant named `{name}` already"),
            ));
        }

        // Before the transaction, so that no tenant is ever on chain without its secrets.
        let action = folder.found(name, self.hashed, settings.clone())?;
        new_configs.iter().try_for_each(|(path, config)| config.write(path))?;
        let details =
            (json!({ "name": name, "settings": settings, "folder": folder.path() }), created(&folder, name));
        self.sender.send(context, vec![action.into()], |_| details)
    }
}

fn created(folder: &Folder, name: &Label) -> String {
    let secrets = folder.secrets_path(name);
    format!(
        "Created the tenant `{name}`. Its secrets are in {}: keep a `telemetry backup`.\n\
         This home's `telemetry issuer` and `telemetry collector` serve it.",
        secrets.display()
    )
}

/// The service that this home runs, as clients would reach it.
fn own_site(context: &Context, role: Role, config: &Config) -> Result<Site> {
    let is_plain = config.http.tls.is_none() && !config.http.listen.ip().is_unspecified();
    ensure!(
        is_plain,
        Failure::usage(format!("say where clients reach the {0}, with --{0} WHO=URL", role.name()))
    );
    Ok(Site { account: context.who(&config.account)?, url: format!("http://{}", config.http.listen) })
}

impl Update {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let Profile { name, tenant, settings: before, .. } = profile(&mut context.wallet()?, &self.name)?;
        if context.who(&self.sender.from)? != before.owner {
            return Err(Failure::new(
                Exit::Refused,
                "not_owner",
                format!("only its owner, {}, can change `{name}`", before.owner),
            ));
        }
        let mut settings = before.clone();
        self.changes.apply(context, &mut settings)?;
        for dropped in self.drop.iter().map(|dropped| dropped.trim()) {
            let field = settings.fields.iter_mut().find(|field| field.name == dropped);
            field.ok_or_else(|| Failure::usage(format!("`{name}` has no field `{dropped}`")))?.kind =
                FieldType::Dropped;
        }
        settings.check().map_err(Failure::usage)?;
        let fields = json!({ "name": name, "settings": settings });
        if settings == before {
            return context
                .print(&fields, || format!("`{name}` has those settings already; nothing was sent."));
        }
        let later = (settings.quota, settings.reuse) != (before.quota, before.reuse);
        let sentence = format!(
            "Updated `{name}`.{}",
            if later { " An epoch that is open keeps its limits." } else { "" }
        );
        self.sender.send(context, vec![Action::Update(name, tenant.version, settings).into()], |_| {
            (fields, sentence)
        })
    }
}

impl Show {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let mut wallet = context.wallet()?;
        let head = wallet.head()?;
        let profile = Profile::read(wallet.client(), &head, &self.name, None)?;
        let (Profile { name, settings, height, .. }, now) = (&profile, profile.epoch());
        let fields = settings.fields.iter().map(|field| format!("{}:{}", field.name, type_name(field.kind)));
        let length = humantime::format_duration(Duration::from_secs(settings.epoch_seconds.into()));
        let mut rows = vec![
            ["owner".into(), settings.owner.to_string()],
            ["fields".into(), fields.collect::<Vec<_>>().join(",")],
            ["limits".into(), format!("quota {} an epoch, reuse {}", settings.quota, settings.reuse)],
            ["epoch".into(), format!("{now}; each lasts {length}")],
            ["pseudonym epochs".into(), settings.pseudonym_epochs.to_string()],
        ];
        for (role, sites) in [("issuer", &settings.issuers), ("collector", &settings.collectors)] {
            rows.extend(sites.iter().map(|site| [role.into(), format!("{}  {}", site.url, site.account)]));
        }
        let mut epochs = Vec::new();
        for epoch in now.saturating_sub(1).max(1)..=now {
            if let Some(Epoch { key, issued, used, .. }) =
                wallet.client().record(&head, &epoch_key(name, epoch))?
            {
                rows.push([format!("in epoch {epoch}"), format!("{issued} issued, {used} used")]);
                epochs
                    .push(json!({ "epoch": epoch, "key": hex::encode(key), "issued": issued, "used": used }));
            }
        }
        let master_key = hex::encode(&profile.master_key);
        let fields = json!({
            "name": name, "settings": settings, "master_key": master_key, "epoch": now, "epochs": epochs, "height": height.0
        });
        context.print(&fields, || format!("{}\n(proved at height {height})", output::table(rows)))
    }
}
