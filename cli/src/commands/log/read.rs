//! The commands that prove something of a log's tree.

use serde_json::{Value, json};
use tamandua_client::modules::log::{Checkpoint, Log};
use tamandua_ledger::Height;
use tamandua_ledger::modules::{Label, log::Binding};
use tamandua_primitives::{Hash, rfc6962::leaf_hash};

use super::with_log;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Show {
    /// The log
    name: Label,
}

#[derive(clap::Args)]
pub(super) struct Target {
    /// The log
    pub(super) name: Label,
    /// Prove it for the tree of the first N leaves [default: all]
    #[arg(long, value_name = "N")]
    size: Option<u64>,
}

#[derive(clap::Args)]
pub(crate) struct Consistency {
    /// The size of the earlier tree
    #[arg(long, value_name = "M")]
    old: u64,
    /// The root that you saw at that size. The command fails if the log had another
    #[arg(long, value_name = "HEX")]
    old_root: Option<Hash>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub(crate) struct Leaves {
    /// The log
    name: Label,
    /// The first to show [default: the last --count]
    #[arg(long, value_name = "I")]
    first: Option<u64>,
    /// How many to show
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=10_000))]
    count: u64,
}

impl Target {
    pub(super) fn tree(&self, log: &mut Log<'_>) -> Result<Checkpoint> {
        let whole = log.checkpoint()?;
        Ok(self.size.map_or(Ok(whole), |size| log.earlier(whole, size).map(|(tree, _)| tree))?)
    }
}

impl Show {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        with_log(context, &self.name, |log, height| {
            let (tree, settings) = (log.checkpoint()?, log.settings()?);
            let fields = json!({ "owner": settings.owner, "writers": settings.writers });
            let writers = settings.writers.iter().map(|writer| ["writer".into(), writer.to_string()]);
            print(
                context,
                (tree, height),
                fields,
                [["owner".into(), settings.owner.to_string()]].into_iter().chain(writers),
            )
        })
    }
}

impl Consistency {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        with_log(context, &self.target.name, |log, _| {
            if let Some(root) = self.old_root {
                log.extending(Checkpoint { size: self.old, root }).map_err(|error| {
                    Failure::advised(&error, "That checkpoint was given with --old and --old-root.")
                })?;
            }
            let tree = self.target.tree(log)?;
            let ((old, path), height) = (log.earlier(tree, self.old)?, log.height());
            let fields = json!({ "old_size": old.size, "old_root": old.root, "path": path });
            let rows = [[format!("root at {}", old.size), old.root.to_string()]];
            print(context, (tree, height), fields, rows.into_iter().chain(path_rows(&path)))
        })
    }
}

impl Leaves {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        with_log(context, &self.name, |log, height| {
            let (tree, mut leaves) = (log.checkpoint()?, Vec::new());
            let first = self.first.unwrap_or(tree.size.saturating_sub(self.count));
            let indexes = first..tree.size.min(first.saturating_add(self.count));
            while indexes.contains(&(first + leaves.len() as u64)) {
                leaves.extend(log.leaves(tree, first + leaves.len() as u64)?);
            }
            let fields: Vec<_> =
                indexes.clone().zip(&leaves).map(|(index, leaf)| leaf_fields(index, leaf)).collect();
            let rows = indexes.zip(&leaves).map(|(index, leaf)| [index.to_string(), leaf_text(leaf)]);
            print(context, (tree, height), json!({ "leaves": fields }), rows)
        })
    }
}

pub(super) fn print(
    context: &Context,
    (tree, height): (Checkpoint, Height),
    mut fields: Value,
    rows: impl Iterator<Item = [String; 2]>,
) -> Result<()> {
    (fields["size"], fields["root"], fields["height"]) =
        (json!(tree.size), json!(tree.root), json!(height.0));
    let first = [["size".into(), tree.size.to_string()], ["root".into(), tree.root.to_string()]];
    context.print(&fields, || {
        format!("{}\n(proved at height {height})", output::table(first.into_iter().chain(rows)))
    })
}

pub(super) fn path_rows(path: &[Hash]) -> impl Iterator<Item = [String; 2]> {
    path.iter().map(|hash| ["path".into(), hash.to_string()])
}

pub(super) fn leaf_fields(index: u64, leaf: &[u8]) -> Value {
    let binding = Binding::of_leaf(leaf)
        .map(|Binding { device, key, .. }| json!({ "user": device.user(), "device": device.name(), "key": hex::encode(key) }));
    json!({
        "index": index, "leaf": hex::encode(leaf), "leaf_hash": leaf_hash(leaf), "text": str::from_utf8(leaf).ok(),
        "binding": binding,
    })
}

/// Text is quoted, so that no plain leaf can look like a binding.
pub(super) fn leaf_text(leaf: &[u8]) -> String {
    match (Binding::of_leaf(leaf), str::from_utf8(leaf)) {
        (Some(binding), _) => format!("{} has the key {}", binding.device, hex::encode(&binding.key)),
        (_, Ok(text)) => format!("\"{text}\""),
        _ => hex::encode(leaf),
    }
}
