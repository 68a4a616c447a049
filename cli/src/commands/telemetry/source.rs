//! The stores that `telemetry export` and `audit` read.

use std::path::PathBuf;

use tamandua_client::modules::telemetry::Profile;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::FieldType;
use tamandua_telemetry::{Reports, Role, Stored};

use super::{open, own_store, profile};
use crate::context::Context;
use crate::failure::Result;

/// Which reports.
#[derive(clap::Args)]
pub(super) struct Source {
    /// The tenant
    name: Label,
    /// The folders of collectors' stores, instead of this home's own
    #[arg(long, value_name = "DIR", num_args = 1..)]
    store: Vec<PathBuf>,
}

pub(super) struct Opened {
    pub(super) profile: Profile,
    stores: Vec<Reports>,
}

impl Source {
    pub(super) fn open(&self, context: &Context) -> Result<Opened> {
        let (mut wallet, folder) = open(context)?;
        let profile = profile(&mut wallet, &self.name)?;
        let paths = if self.store.is_empty() {
            vec![own_store(&folder, Role::Collector)?]
        } else {
            self.store.clone()
        };
        // A store that is named twice would double its reports.
        let mut paths: Vec<_> = paths.into_iter().map(|path| path.canonicalize().unwrap_or(path)).collect();
        paths.sort();
        paths.dedup();
        Ok(Opened {
            profile,
            stores: paths.iter().map(|path| Reports::open(path)).collect::<Result<_, _>>()?,
        })
    }
}

impl Opened {
    pub(super) fn for_each(&self, mut visit: impl FnMut(Stored) -> Result<()>) -> Result<()> {
        self.stores.iter().try_for_each(|store| store.for_each(&self.profile, &mut visit))
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &str> {
        let kept = self.profile.settings.fields.iter().filter(|field| field.kind != FieldType::Dropped);
        kept.map(|field| field.name.as_str())
    }
}
