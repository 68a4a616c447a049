//! Creating, changing and showing a tenant.

use std::time::Duration;

use serde_json::json;
use tamandua_client::Wallet;
use tamandua_client::modules::telemetry::Profile;
use tamandua_client_core::modules::telemetry::Gateway;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::{Action, Epoch, FieldType, Settings, Site, epoch_key, tenant_key};
use tamandua_telemetry::{Config, Folder, Role, relay};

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
        let (is_signers, mut new_configs) = (settings.owner == owner, Vec::new());
        let relays = match self.changes.relays(is_signers)? {
            None if is_signers && settings.collectors.is_empty() => own_relay(&folder)?.map(|url| vec![url]),
            given => given,
        };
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
        let mut actions = vec![folder.found(name, self.hashed, settings.clone())?.into()];
        let gateway = relays.map(|relays| gateway(&folder, name, relays)).transpose()?;
        actions.extend(gateway.as_ref().map(|gateway| publish(name, gateway)).transpose()?);
        new_configs.iter().try_for_each(|(path, config)| config.write(path))?;
        let mut sentence = created(&folder, name);
        if gateway.is_none() {
            sentence += "\nIts collectors will see clients' addresses until `telemetry update --relay URL` lists a relay.";
        }
        let fields =
            json!({ "name": name, "settings": settings, "folder": folder.path(), "gateway": gateway });
        self.sender.send(context, actions, |_| (fields, sentence))
    }
}

fn gateway(folder: &Folder, name: &Label, relays: Vec<String>) -> Result<Gateway> {
    Ok(Gateway { key: folder.gateway_key(name)?, relays })
}

fn publish(name: &Label, gateway: &Gateway) -> Result<tamandua_ledger::Action> {
    let action = gateway
        .publish(name)
        .ok_or_else(|| Failure::usage("the relays' addresses have over 900 bytes in all"))?;
    Ok(action.into())
}

fn published(wallet: &mut Wallet, profile: &Profile) -> Result<Option<Gateway>> {
    let head = wallet.head()?;
    Ok(Gateway::of(wallet.client().values(&head, &Gateway::keys(&profile.name, &profile.settings))?))
}

/// A relay that only this computer can reach, as a testnet's is.
fn own_relay(folder: &Folder) -> Result<Option<String>> {
    let config =
        folder.relay_path().exists().then(|| relay::Config::read(&folder.relay_path())).transpose()?;
    Ok(config.and_then(|config| own_url(&config.http)))
}

fn own_url(http: &tamandua_http::Config) -> Option<String> {
    (http.tls.is_none() && http.listen.ip().is_loopback()).then(|| format!("http://{}", http.listen))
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
    let unknown =
        || Failure::usage(format!("say where clients reach the {0}, with --{0} WHO=URL", role.name()));
    Ok(Site { account: context.who(&config.account)?, url: own_url(&config.http).ok_or_else(unknown)? })
}

impl Update {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (mut wallet, folder) = open(context)?;
        let profile = profile(&mut wallet, &self.name)?;
        let listed = published(&mut wallet, &profile)?;
        let Profile { name, tenant, settings: before, .. } = profile;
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
        let relays = self.changes.relays(settings.owner == before.owner)?;
        let gateway = relays.map(|relays| gateway(&folder, &name, relays)).transpose()?.or(listed.clone());
        let fields = json!({ "name": name, "settings": settings, "gateway": gateway });
        let mut sentence = format!("Updated `{name}`.");
        if (settings.quota, settings.reuse) != (before.quota, before.reuse) {
            sentence += " An epoch that is open keeps its limits.";
        }
        if listed.is_some() && settings.collectors != before.collectors {
            sentence +=
                " Tell the relays' operators: a relay sends only to the collectors in its own settings.";
        }
        if listed.is_some() && settings.owner != before.owner {
            sentence += " The relays are listed under the old owner: clients hold their reports until the new one runs `telemetry update --relay`.";
        }
        let mut actions = Vec::from_iter(
            gateway.filter(|new| Some(new) != listed.as_ref()).map(|new| publish(&name, &new)).transpose()?,
        );
        if settings != before {
            actions.insert(0, Action::Update(name.clone(), tenant.version, settings).into());
        }
        if actions.is_empty() {
            return context
                .print(&fields, || format!("`{name}` has those settings already; nothing was sent."));
        }
        self.sender.send(context, actions, |_| (fields, sentence))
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
        let gateway = published(&mut wallet, &profile)?;
        match &gateway {
            Some(Gateway { key, relays }) => {
                rows.push(["gateway key".into(), hex::encode(key)]);
                rows.extend(relays.iter().map(|url| ["relay".into(), url.clone()]));
            }
            None => rows.push(["relay".into(), "none, so the collectors see clients' addresses".into()]),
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
            "name": name, "settings": settings, "master_key": master_key, "epoch": now, "epochs": epochs,
            "gateway": gateway, "height": height.0
        });
        context.print(&fields, || format!("{}\n(proved at height {height})", output::table(rows)))
    }
}
