//! `log publish`.

use std::path::PathBuf;

use serde_json::json;
use tamandua_client::modules::log::{Log, Note, VerifierKey};
use tamandua_client::{Connection, Wallet};
use tamandua_dictionary::Value;
use tamandua_ledger::modules::{Label, kv};
use tamandua_log::{Publisher, Signer, Witness, read_note};
use tamandua_os::files;

use super::follow::each_block;
use crate::commands::{outcome, send};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};
use crate::input::passphrase::Passphrase;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Publish {
    /// The log
    name: Label,
    /// The log's owner, who records the verifier key on the chain. It is needed only the first time
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    /// The URL that will serve the folder, without its scheme, such as logs.example.org/releases
    #[arg(long, value_name = "HOST/PATH", value_parser = origin)]
    origin: String,
    /// The folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A witness's URL and its verifier key. Repeat it for each
    #[arg(long, num_args = 2, value_names = ["URL", "KEY"])]
    witness: Vec<String>,
    /// How many witnesses must cosign before a checkpoint is published [default: all]
    #[arg(long, value_name = "N")]
    quorum: Option<usize>,
    /// Keep publishing as the log grows, until it is interrupted
    #[arg(long)]
    follow: bool,
    #[command(flatten)]
    passphrase: Passphrase,
}

fn origin(text: &str) -> Result<String, &'static str> {
    let bare = Some(text.trim().trim_end_matches('/')).filter(|text| !text.contains("://"));
    bare.map(String::from).ok_or("leave out the scheme, such as https://")
}

/// Where a home keeps a copy of the last checkpoint that it published.
fn copy_path(context: &Context, name: &Label) -> Result<PathBuf> {
    let chain = Connection::load(&Wallet::dir(&context.home))?.0.chain.hash;
    Ok(context.home.join("logs").join(format!("{name}-{:.8}.checkpoint", chain.to_string())))
}

/// The checkpoint in the file `given`, or else the last that this home published.
pub(super) fn checkpoint(context: &Context, name: &Label, given: Option<PathBuf>) -> Result<Note> {
    let missing = match &given {
        Some(path) => format!("there is no file {}", path.display()),
        None => {
            format!("this home has not published `{name}`: run `log publish`, or give the log's --checkpoint")
        }
    };
    let note = read_note(&given.map_or_else(|| copy_path(context, name), Ok)?).map_err(Failure::usage)?;
    note.ok_or_else(|| Failure::usage(missing))
}

impl Publish {
    fn witnesses(&self) -> Result<Vec<Witness>> {
        let mut keys = Vec::new();
        let witness = |[url, key]: &[String; 2]| {
            let key: VerifierKey =
                key.parse().map_err(|error| Failure::usage(format!("--witness {url}: {error}")))?;
            ensure!(
                key.is_witness(),
                Failure::usage(format!("{} is a log's key, and not a witness's", key.name()))
            );
            ensure!(
                !keys.contains(&key),
                Failure::usage(format!("the witness {} is given twice", key.name()))
            );
            keys.push(key.clone());
            Ok(Witness::new(url, key)?)
        };
        self.witness.as_chunks().0.iter().map(witness).collect()
    }

    /// Has the owner's namespace name the key, so that a reader can get it from the chain.
    fn record(&self, context: &Context, signer: &Signer) -> Result<()> {
        let (mut wallet, entry, key) =
            (context.wallet()?, format!("log/{}", self.name), signer.verifier_key().to_string());
        let head = wallet.head()?;
        let owner = Log::new(wallet.client(), head, self.name.clone()).settings()?.owner;
        let name = kv::Name::new(entry.as_bytes()).map_err(Failure::usage)?;
        let by_hand = format!("`tamandua kv put {entry} KEY` as {owner}, where KEY is {key}");
        match (wallet.client().get(&head, head.height(), &kv::entry_key(&owner, &name))?, &self.from) {
            (Some(recorded), _) if *recorded == *key.as_bytes() => Ok(()),
            (Some(recorded), _) => {
                let (recorded, folder) = (String::from_utf8_lossy(&recorded), signer.folder().display());
                let message = format!(
                    "the chain names another key for this log, {recorded}. Bring that key's folder to this home, as {folder} is, or replace it with {by_hand}"
                );
                Err(Failure::new(Exit::Refused, "other_key", message))
            }
            (None, Some(from)) if context.who(from)? == owner && context.keystore().info(from).is_ok() => {
                let put = kv::Action::Put(name, Value::new(key.as_bytes()).map_err(Failure::usage)?);
                let transaction =
                    wallet.sign(&self.passphrase.unlock(&context.keystore(), from)?, vec![put.into()])?;
                wallet.record(&transaction)?;
                match send::dispatch(&mut wallet, &transaction, send::Route::Archive, false) {
                    Ok(status) if status.name() == "committed" => {
                        output::note(&format!(
                            "Recorded the verifier key on the chain. Back up its folder, {}.",
                            signer.folder().display()
                        ));
                        Ok(())
                    }
                    other => {
                        outcome::report(context, &transaction, send::Route::Archive, other, outcome::paid)
                    }
                }
            }
            _ => Err(Failure::usage(format!(
                "the log's owner must first record the key: give its --from, or run {by_hand}"
            ))),
        }
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let witnesses = self.witnesses()?;
        let quorum = self.quorum.unwrap_or(witnesses.len());
        ensure!(
            quorum <= witnesses.len(),
            Failure::usage("--quorum is more than the witnesses that are given")
        );
        let (signer, copy) =
            (Signer::open(&context.home, &self.origin, &self.name)?, copy_path(context, &self.name)?);
        let (key, mut last) = (signer.verifier_key().to_string(), None);
        let mut publisher = Publisher::new(signer, &self.out, witnesses, quorum);
        publisher.published()?;
        self.record(context, publisher.signer())?;
        if self.follow {
            output::keep_json_on_one_line();
        }
        each_block(context, &self.name, |log| {
            // A witness that was away is asked again with the next leaf, and not at every block.
            if last.is_some() && last == Some(log.checkpoint()?) {
                return Ok(true);
            }
            let note = publisher.publish(log)?;
            files::write_atomic(&copy, note.to_string())?;
            let tree = *last.insert(note.tree());
            let fields =
                json!({ "size": tree.size, "root": tree.root, "origin": self.origin, "verifier_key": key });
            context.print(&fields, || {
                format!("Published size {} in {}.\nVerifier key: {key}", tree.size, self.out.display())
            })?;
            Ok(self.follow)
        })
    }
}
