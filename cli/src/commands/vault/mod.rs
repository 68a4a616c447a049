//! `tamandua vault`.

mod proposal;

use serde_json::json;
use tamandua_ledger::modules::vault::{self, Action, Record, Terms};

pub(super) use self::proposal::Lifetime;
use super::send::Sender;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a vault. --from only pays the fee
    Create {
        /// Those who may approve, up to 16: addresses or keys' names
        #[arg(long, value_name = "WHO", num_args = 1.., required = true)]
        member: Vec<String>,
        /// How many of them must
        #[arg(long, value_name = "K")]
        threshold: usize,
        #[command(flatten)]
        sender: Sender,
    },
    /// Prove a vault's members, threshold and balance
    Show {
        /// Its address
        vault: String,
    },
    /// Write a payment, new members or a cancellation to a file, for the members to approve
    #[command(after_help = "For any other action, give its command `--from VAULT --propose FILE`.")]
    Propose(proposal::Propose),
    /// Show a proposal, and add an approval to its file. It needs no network
    Approve(proposal::Approve),
    /// Run a proposal that has enough approvals. Any key may pay the fee
    Submit(proposal::Submit),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Create { member, threshold, sender } => {
                create(context, &sender, terms(context, &member, threshold)?)
            }
            Self::Show { vault } => show(context, &vault),
            Self::Propose(command) => command.run(context),
            Self::Approve(command) => command.run(context),
            Self::Submit(command) => command.run(context),
        }
    }
}

fn terms(context: &Context, members: &[String], threshold: usize) -> Result<Terms> {
    let members = members.iter().map(|member| context.who(member)).collect::<Result<_>>()?;
    Terms::new(members, threshold).map_err(Failure::usage)
}

fn create(context: &Context, sender: &Sender, terms: Terms) -> Result<()> {
    let salt = context.wallet()?.salt()?;
    let address = vault::address(&context.who(&sender.from)?, &salt, &terms);
    let (members, threshold) = (terms.members(), terms.threshold());
    let fields = json!({ "address": address, "members": members, "threshold": threshold, "sequence": 0 });
    let sentence = format!("Created a vault of {threshold} of {}. Its address is\n{address}", members.len());
    sender.send_foreseen(context, vec![Action::Create { salt, terms }.into()], (fields, sentence))
}

fn show(context: &Context, vault: &str) -> Result<()> {
    let (address, mut wallet) = (context.who(vault)?, context.wallet()?);
    let head = wallet.head()?;
    let Record { terms, sequence, .. } = wallet.vault(&head, address)?;
    let balance = wallet.client().get_balance(&head, head.height(), &address)?.unwrap_or_default();
    let fields = json!({
        "address": address, "members": terms.members(), "threshold": terms.threshold(), "sequence": sequence,
        "balance": balance, "height": head.height().0,
    });
    context.print(&fields, || {
        let members = terms.members().iter().map(|member| ("member", member.to_string()));
        let rows = [
            ("threshold", terms.threshold().to_string()),
            ("sequence", sequence.to_string()),
            ("balance", format!("{balance} TAM")),
        ];
        format!("{}\n(proved at height {})", output::facts(members.chain(rows)), head.height())
    })
}
