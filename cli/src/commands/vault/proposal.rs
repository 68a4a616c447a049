//! `vault propose`, `approve` and `submit`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tamandua_client::{Clock, ProposalFile, SystemClock, TxStatus};
use tamandua_ledger::modules::vault;
use tamandua_ledger::{Action, Address};

use crate::commands::describe;
use crate::commands::outcome::{add_fields, in_full, paid};
use crate::commands::send::{Details, Sender};
use crate::commands::wallet::{PaymentFlags, as_input};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::{confirm::confirm, passphrase::Passphrase};
use crate::output;
use crate::output::files::check_free;

const DEFAULT_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(clap::Args)]
pub(crate) struct Lifetime {
    /// For how long a vault's proposal may be approved and run [default: 7d]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub(crate) expires: Option<Duration>,
}

impl Lifetime {
    /// Writes the next proposal of `vault` to a new file. `foreseen` is what will be true once it has run.
    pub(crate) fn propose(
        &self,
        context: &Context,
        vault: Address,
        actions: Vec<Action>,
        out: &Path,
        foreseen: Value,
    ) -> Result<()> {
        // It may hold approvals that took days to gather.
        check_free(out)?;
        let (mut wallet, lifetime) = (context.wallet()?, self.expires.unwrap_or(DEFAULT_LIFETIME));
        crate::failure::ensure!(!lifetime.is_zero(), Failure::usage("--expires must be above zero"));
        let head = wallet.head()?;
        let file = wallet.propose(&head, vault, actions, lifetime)?;
        file.save(out)?;
        let (mut all, (fields, text)) = (foreseen, shown(&file));
        add_fields(&mut all, fields);
        context.print(&all, || {
            format!("{text}\nWrote {}. Members approve it with `tamandua vault approve`.", out.display())
        })
    }
}

/// All that an approval covers, decoded from the bytes that it signs.
fn shown(file: &ProposalFile) -> Details {
    let (proposal, chain) = (file.proposal(), file.chain());
    let (actions, expires) =
        (Vec::from_iter(proposal.actions.iter().map(describe::action)), output::time(proposal.expires_ms));
    let fields = json!({
        "id": proposal.id(), "status": "proposed", "chain": chain.hash, "vault": proposal.vault,
        "sequence": proposal.sequence, "expires": expires, "actions": actions, "approvals": file.approvers(),
    });
    let mut rows = vec![
        ("chain", format!("genesis {} (the file calls it {:.50})", chain.hash, chain.id)),
        ("vault", proposal.vault.to_string()),
        ("sequence", proposal.sequence.to_string()),
        ("expires", expires),
        ("id", proposal.id().to_string()),
    ];
    rows.extend(
        actions.is_empty().then(|| ("action", "none: it cancels the others of its sequence number".into())),
    );
    rows.extend(actions.into_iter().map(|action| ("action", action)));
    rows.extend(file.approvers().iter().map(|member| ("approved by", member.to_string())));
    (fields, output::facts(rows))
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").args(["to", "member", "cancel"]).required(true)))]
pub(crate) struct Propose {
    /// The vault's address
    vault: String,
    #[command(flatten)]
    payment: PaymentFlags,
    /// Replace all its members by these
    #[arg(long, value_name = "WHO", num_args = 1.., requires = "threshold")]
    #[arg(conflicts_with_all = ["amount", "asset", "reference"])]
    member: Vec<String>,
    /// How many of those must approve from then on
    #[arg(long, value_name = "K", conflicts_with_all = ["to", "cancel"])]
    threshold: Option<usize>,
    /// Do nothing, so that no other proposal with the vault's present sequence number can run
    #[arg(long, conflicts_with_all = ["amount", "asset", "reference"])]
    cancel: bool,
    #[command(flatten)]
    lifetime: Lifetime,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Propose {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let actions = match self.threshold {
            _ if self.cancel => Vec::new(),
            Some(threshold) => {
                vec![vault::Action::Replace(super::terms(context, &self.member, threshold)?).into()]
            }
            None => vec![self.payment.order(context)?.0.action()],
        };
        self.lifetime.propose(context, context.who(&self.vault)?, actions, &self.out, json!({}))
    }
}

#[derive(clap::Args)]
pub(crate) struct Approve {
    /// The proposal's file
    file: PathBuf,
    /// The name of the member's key
    #[arg(long, value_name = "NAME")]
    from: String,
    /// Write the approved file here, instead of over the other
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Do not ask before signing
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    passphrase: Passphrase,
}

impl Approve {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let mut file = as_input(ProposalFile::load(&self.file))?;
        context.keystore().info(&self.from)?;
        output::note(&shown(&file).1);
        if context.wallet().is_ok_and(|mut wallet| wallet.client().chain().hash != file.chain().hash) {
            output::note("warning: that is not the chain that this wallet is connected to");
        }
        if file.proposal().expires_ms < SystemClock.now_ms() {
            output::note("warning: by this computer's clock it has expired");
        }
        if !self.yes {
            confirm(&format!("Approve this with the key {}?", self.from))?;
        }
        file.approve(&self.passphrase.unlock(&context.keystore(), &self.from)?)?;
        let out = self.out.unwrap_or(self.file);
        // Another member may have approved in the same file while this one was reading.
        if out.exists() {
            file.merge(&as_input(ProposalFile::load(&out))?)?;
        }
        file.save(&out)?;
        context.print(&shown(&file).0, || {
            format!(
                "Approved. {} has {}.",
                out.display(),
                output::counted(file.approvers().len(), "approval")
            )
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct Submit {
    /// The proposal's file, or several copies with different approvals
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    sender: Sender,
}

impl Submit {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let mut file = as_input(ProposalFile::load(&self.files[0]))?;
        for path in &self.files[1..] {
            file.merge(&as_input(ProposalFile::load(path))?)?;
        }
        let (mut wallet, id) = (context.wallet()?, file.proposal().id());
        let head = wallet.head()?;
        let action = match wallet.for_relayer(&head, &file) {
            Err(stale @ tamandua_client::WalletError::WrongSequence { .. }) => {
                // Whoever runs this twice must be able to tell a proposal that paid from one that was cancelled.
                let Some(landed) = wallet.client().receipt(&head, id)? else { return Err(stale.into()) };
                let (fields, text) = in_full(id, Some(&TxStatus::Landed(landed)));
                let message =
                    "its sequence number is used up, since the proposal has run already; nothing was sent";
                return Err(Failure::new(Exit::Refused, "already_run", message)
                    .with_fields(fields)
                    .with_text(text));
            }
            action => action?,
        };
        self.sender.send(context, vec![action], paid).map_err(|failure| match failure.code().word {
            "insufficient_funds" => failure.with_text(
                "Unless it has run, the proposal stays open until it expires or is cancelled.".into(),
            ),
            _ => failure,
        })
    }
}
