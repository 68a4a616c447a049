//! `tamandua kv`.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_ledger::modules::kv::{self, Action};
use tamandua_ledger::{Outcome, Receipt};

use super::send::{Details, Sender};
use super::wallet::At;
use crate::context::Context;
use crate::failure::Result;
use crate::input::kv_file::{self, name, value};
use crate::output;

const MAX_LISTED: usize = 100_000;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Set a value in the signer's namespace
    Put {
        /// Up to 63 bytes
        key: String,
        /// Up to 1,024 bytes
        #[arg(allow_negative_numbers = true)]
        value: String,
        #[command(flatten)]
        sender: Sender,
    },
    /// Remove a value from the signer's namespace
    Delete {
        /// The value's key
        key: String,
        #[command(flatten)]
        sender: Sender,
    },
    /// Run a file's operations as one atomic transaction
    #[command(after_help = r#"The file is a JSON list:
  [{"op": "assert", "key": "lock", "present": false},
   {"op": "assert", "owner": "bob", "key": "turn", "equals": "alice"},
   {"op": "put", "key": "lock", "value": "mine"},
   {"op": "delete", "key": "draft"},
   {"op": "get", "key": "counter"}]"#)]
    Apply {
        /// The operations
        file: PathBuf,
        #[command(flatten)]
        sender: Sender,
    },
    /// Prove a value, or that there is none
    Get {
        /// The value's key
        key: String,
        /// An address or a key's name
        #[arg(long, value_name = "WHO")]
        owner: String,
        #[command(flatten)]
        at: At,
        /// Read it from the proofs that `wallet watch` keeps
        #[arg(long, conflicts_with = "height")]
        no_archive: bool,
    },
    /// Prove the complete list of an owner's values
    List {
        /// An address or a key's name
        #[arg(long, value_name = "WHO")]
        owner: String,
        /// Only keys that start with this
        #[arg(long, default_value = "", hide_default_value = true)]
        prefix: String,
        #[command(flatten)]
        at: At,
    },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Put { key, value: text, sender } => {
                let action = Action::Put(name(&key)?, value(&text)?);
                sender.send(context, vec![action.into()], |_| (json!({}), format!("Stored `{key}`.")))
            }
            Self::Delete { key, sender } => {
                sender.send(context, vec![Action::Delete(name(&key)?).into()], |_| {
                    (json!({}), format!("Deleted `{key}`."))
                })
            }
            Self::Apply { file, sender } => {
                let actions = kv_file::read(&file, context.who(&sender.from)?, |who| context.who(who))?;
                sender.send(context, actions.iter().cloned().map(Into::into).collect(), |receipt| {
                    reads(&actions, receipt)
                })
            }
            Self::Get { key, owner, at, no_archive } => {
                get(context, &key, &owner, (!no_archive).then_some(&at))
            }
            Self::List { owner, prefix, at } => list(context, &prefix, &owner, &at),
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A key and a value as text, and as hex where the text would lose bytes.
fn entry(key: &[u8], value: Option<&[u8]>) -> Value {
    let mut entry = json!({ "key": text(key), "value": value.map(text) });
    for (field, bytes) in [("key_hex", Some(key)), ("value_hex", value)] {
        if let Some(bytes) = bytes.filter(|bytes| str::from_utf8(bytes).is_err()) {
            entry[field] = json!(hex::encode(bytes));
        }
    }
    entry
}

/// What the `get` operations saw.
fn reads(actions: &[Action], receipt: &Receipt) -> Details {
    let outputs = if let Outcome::Applied { outputs, .. } = &receipt.outcome { &outputs[..] } else { &[] };
    let (mut entries, mut sentence) = (Vec::new(), format!("Applied {} operations.", actions.len()));
    for (action, output) in actions.iter().zip(outputs) {
        if let (Action::Get(name), Ok(value)) = (action, kv::read_output(output)) {
            let shown = value.as_deref().map_or("(absent)".into(), text);
            sentence += &format!("\n  {}", output::one_line(&format!("{} = {shown}", text(name))));
            entries.push(entry(name, value.as_deref()));
        }
    }
    (json!({ "reads": entries }), sentence)
}

/// With no `at`, it reads the watch.
fn get(context: &Context, key: &str, owner: &str, at: Option<&At>) -> Result<()> {
    let (owner, name, mut wallet) = (context.who(owner)?, name(key)?, context.wallet()?);
    let place = kv::entry_key(&owner, &name);
    let (value, height) = match at.map(|at| at.resolve(&mut wallet)).transpose()? {
        Some((head, height)) => (wallet.client().get(&head, height, &place)?, height),
        None => {
            let watch = wallet.sync()?.watch;
            (watch.value(&place)?.cloned(), watch.height())
        }
    };
    let mut fields = entry(&name, value.as_deref());
    (fields["owner"], fields["height"]) = (json!(owner), json!(height.0));
    context.print(&fields, || match value {
        Some(value) => format!("{}\n(proved at height {height})", output::one_line(&text(&value))),
        None => format!("`{key}` has no value (proved at height {height})"),
    })
}

fn list(context: &Context, prefix: &str, owner: &str, at: &At) -> Result<()> {
    let (owner, prefix, mut wallet) = (context.who(owner)?, name(prefix)?, context.wallet()?);
    let (head, height) = at.resolve(&mut wallet)?;
    let listed = wallet.client().list(&head, height, &kv::entry_key(&owner, &prefix), MAX_LISTED)?;
    let entries: Vec<_> = listed.iter().map(|(key, value)| entry(kv::name_of(key), Some(value))).collect();
    context.print(&json!({ "owner": owner, "entries": entries, "height": height.0 }), || {
        let rows = output::table(listed.iter().map(|(key, value)| [text(kv::name_of(key)), text(value)]));
        let count = if listed.len() == 1 { "1 entry".into() } else { format!("{} entries", listed.len()) };
        format!("{rows}\n({count}, proved complete at height {height})").trim_start_matches('\n').into()
    })
}
