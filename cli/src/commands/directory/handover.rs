//! `directory handover`.

use serde_json::json;
use tamandua_ledger::Address;
use tamandua_ledger::modules::directory::{Action, recovery_key};
use tamandua_ledger::modules::{Label, vault};

use super::target::open;
use crate::commands::send::Sender;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("change").args(["to", "recovery", "no_recovery"]).required(true).multiple(true)))]
pub(crate) struct Handover {
    /// The directory
    name: Label,
    /// The new operator, who signs and pays for epochs. The recovery key stays as it is
    #[arg(long, value_name = "WHO")]
    to: Option<String>,
    /// A key or a vault that can replace the operator at any time. From then on only it can change this
    #[arg(long, value_name = "WHO")]
    recovery: Option<String>,
    /// Have no recovery key any more
    #[arg(long, conflicts_with = "recovery")]
    no_recovery: bool,
    #[command(flatten)]
    sender: Sender,
}

impl Handover {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let who = |text: &Option<String>| text.as_ref().map(|text| context.who(text)).transpose();
        let (to, named, signer) = (who(&self.to)?, who(&self.recovery)?, context.who(&self.sender.from)?);
        let ((mut wallet, directory), name) = (open(context, &self.name)?, self.name);
        let (operator, before) = (
            directory.record().operator,
            wallet.client().record::<Address>(directory.head(), &recovery_key(&name))?,
        );
        let refused = |code, who: String| {
            Failure::new(Exit::Refused, code, format!("only {who} can do that; nothing was sent"))
        };
        let (mut actions, mut recovery) = (Vec::new(), before);
        if named.is_some() || self.no_recovery {
            let (role, holder) = before.map_or(("operator", operator), |recovery| ("recovery key", recovery));
            ensure!(signer == holder, refused("not_recovery_key", format!("its {role}, {holder},")));
            actions.push(Action::SetRecovery(name.clone(), named).into());
            recovery = named;
        }
        let mut next = String::new();
        if let Some(to) = to {
            ensure!(
                [Some(operator), before].contains(&Some(signer)),
                refused("not_operator", format!("its operator, {operator}, or its recovery key"))
            );
            // The signer's right must outlast the first action.
            actions.insert(
                if signer == operator { actions.len() } else { 0 },
                Action::HandOver(name.clone(), to).into(),
            );
            next = match wallet.client().get(directory.head(), directory.head().height(), &vault::record_key(&to))? {
                Some(_) => "\nA vault signs no epochs, so updates wait until it names a key with --to, and perhaps itself with --recovery.".into(),
                None => format!("\nRun it with `tamandua directory serve {name} --from KEY`, where KEY is the new operator's."),
            };
        }
        let (operator, shown) =
            (to.unwrap_or(operator), recovery.map_or("none".into(), |address| address.to_string()));
        let details = (
            json!({ "operator": operator, "recovery": recovery }),
            format!(
                "The operator is {operator}. Recovery key: {shown}. Clients and updates go to {}.{next}",
                directory.record().url
            ),
        );
        self.sender.send(context, actions, |_| details)
    }
}
