//! `log prove` and `log verify`.

use std::path::PathBuf;

use serde_json::json;
use tamandua_client::light::Trust;
use tamandua_client::modules::log::{Checkpoint, Included, LeafProof, Log, VerifierKey};
use tamandua_client::{Connection, Wallet, WalletError};
use tamandua_client_core::modules::log::MAX_PROOF_BYTES;
use tamandua_ledger::modules::Label;
use tamandua_node::read_genesis;
use tamandua_os::files;
use tamandua_primitives::{Hash, rfc6962::leaf_hash};

use super::read::{Target, leaf_fields, leaf_text, path_rows, print};
use super::{publish, with_log, write::read_leaf};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};
use crate::output;
use crate::output::files::check_own;

#[derive(clap::Args)]
struct Leaf {
    /// The file that is the leaf, byte for byte; - is stdin
    #[arg(long, value_name = "FILE", group = "which")]
    leaf_file: Option<PathBuf>,
    /// The leaf's text, as it was given to --leaf or stood on a line
    #[arg(long, value_name = "TEXT", group = "which", allow_negative_numbers = true)]
    leaf: Option<String>,
    /// The leaf's hash: SHA-256 of a zero byte and the leaf
    #[arg(long, value_name = "HEX", group = "which")]
    leaf_hash: Option<Hash>,
}

impl Leaf {
    fn hash(&self) -> Result<Hash> {
        let bytes =
            self.leaf_file.as_deref().map(read_leaf).transpose()?.or(self.leaf.clone().map(Vec::from));
        Ok(self.leaf_hash.unwrap_or_else(|| leaf_hash(&bytes.unwrap_or_default())))
    }
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("which").required(true)))]
pub(crate) struct Prove {
    #[command(flatten)]
    target: Target,
    /// The leaf, counted from 0
    #[arg(long, value_name = "I", group = "which")]
    index: Option<u64>,
    #[command(flatten)]
    leaf: Leaf,
    /// Save a proof that `log verify` checks with no network
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Save it in C2SP's format, for the checkpoint that `log publish` wrote
    #[arg(long, requires = "out", conflicts_with = "size")]
    tlog_proof: bool,
    /// That checkpoint's file [default: the last that this home published]
    #[arg(long, value_name = "FILE", requires = "tlog_proof")]
    checkpoint: Option<PathBuf>,
}

impl Prove {
    fn find(&self, log: &mut Log<'_>, tree: Checkpoint) -> Result<(u64, Included)> {
        if let Some(index) = self.index {
            return Ok((index, log.prove(tree, &[index])?.remove(0)));
        }
        let among = if self.tlog_proof { "that are published" } else { "of the log" };
        let message = format!(
            "no archive shows that leaf among the {} {among}. That is their word, and not proved",
            tree.size
        );
        log.find(tree, self.leaf.hash()?)?.ok_or_else(|| Failure::new(Exit::Refused, "not_found", message))
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let name = &self.target.name;
        self.out.iter().try_for_each(|out| check_own(out, |_| read_proof(out).is_ok()))?;
        let note = self
            .tlog_proof
            .then(|| publish::checkpoint(context, name, self.checkpoint.clone()))
            .transpose()?;
        with_log(context, name, |log, _| {
            let tree = match &note {
                Some(note) => log.extending(note.tree()).map(|_| note.tree())?,
                None => self.target.tree(log)?,
            };
            let (index, found) = self.find(log, tree)?;
            if let Some(out) = &self.out {
                let proof =
                    note.into_iter().try_fold(log.leaf_proof(index, tree.size)?, LeafProof::with_note)?;
                files::write_atomic(out, proof.to_string())?;
            }
            let mut fields = leaf_fields(index, &found.leaf);
            fields["path"] = json!(found.path);
            let leaf = [format!("leaf {index}"), leaf_text(&found.leaf)];
            print(context, (tree, log.height()), fields, [leaf].into_iter().chain(path_rows(&found.path)))
        })
    }
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("which").required(true)))]
pub(crate) struct Verify {
    /// The file that `log prove --out` wrote
    proof: PathBuf,
    #[command(flatten)]
    leaf: Leaf,
    /// Fail unless it is this log's. Anyone can make a log, and put anything in it
    #[arg(long, value_name = "NAME")]
    log: Option<Label>,
    /// Trust this genesis.json, instead of the validators that this home's wallet last verified
    #[arg(long, value_name = "FILE")]
    genesis: Option<PathBuf>,
    /// Also check the published checkpoint's signature. With this alone, no chain is needed
    #[arg(long, value_name = "KEY")]
    verifier_key: Option<VerifierKey>,
    /// And these witnesses' cosignatures
    #[arg(long, value_name = "KEY", num_args = 1.., requires = "verifier_key")]
    witness: Vec<VerifierKey>,
}

impl Verify {
    fn chain(&self, context: &Context) -> Result<Option<(tamandua_ledger::Chain, Trust)>> {
        if let Some(path) = &self.genesis {
            let genesis = read_genesis(path)?;
            return Ok(Some((genesis.chain().clone(), Trust::of_genesis(&genesis))));
        }
        match Connection::load(&Wallet::dir(&context.home)) {
            _ if self.verifier_key.is_some() && self.log.is_none() => Ok(None),
            Err(error @ WalletError::NotConnected(_)) => {
                Err(Failure::advised(&error, "Or give the chain's --genesis."))
            }
            loaded => Ok(loaded.map(|(connection, trust)| Some((connection.chain, trust)))?),
        }
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (proof, hash) = (read_proof(&self.proof)?, self.leaf.hash()?);
        let (index, tree, mut lines) = (proof.index(), proof.tree(), Vec::new());
        let mut fields = json!({ "index": index, "size": tree.size, "root": tree.root, "leaf_hash": hash });
        if let Some((chain, trust)) = self.chain(context)? {
            let logged = proof.verify(hash, &chain, &trust)?;
            let (log, height, time) = (&logged.log, logged.height, output::time(logged.time_ms));
            let other = || {
                Failure::new(
                    Exit::Unproven,
                    "wrong_log",
                    format!("the leaf is in the log `{log}`, and not in the one named"),
                )
            };
            ensure!(self.log.as_ref().is_none_or(|wanted| wanted == log), other());
            (fields["log"], fields["height"], fields["time"]) = (json!(log), json!(height.0), json!(time));
            lines.push(format!(
                "Verified: it was leaf {index} of the log `{log}` on {} by {time} (height {height}).",
                chain.id
            ));
            lines.extend(
                self.log
                    .is_none()
                    .then(|| "Anyone can make a log, so check that name, or give it with --log.".into()),
            );
        }
        if let Some(key) = &self.verifier_key {
            proof.verify_signed(hash, key, &self.witness)?;
            fields["origin"] = json!(key.name());
            let witnesses =
                self.witness.iter().map(|witness| format!(", and {} cosigned it", witness.name()));
            lines.push(format!(
                "Verified: {} signed a tree with it as leaf {index}{}.",
                key.name(),
                String::from_iter(witnesses)
            ));
        }
        context.print(&fields, || lines.join("\n"))
    }
}

fn read_proof(path: &std::path::Path) -> Result<LeafProof> {
    Ok(files::read_text(path, 2 * MAX_PROOF_BYTES)?.parse()?)
}
