//! `tamandua asset`.

use serde_json::{Value, json};
use tamandua_client::{Head, Wallet};
use tamandua_ledger::Currency;
use tamandua_ledger::modules::asset::{self, Action, AssetId, Holding, Record, Terms};
use tamandua_ledger::modules::read_record;

use super::outcome::paid;
use super::send::Sender;
use super::wallet::At;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make an asset, whose issuer is --from
    Create {
        /// Up to 12 letters or digits, such as EUR. Other assets may have the same
        symbol: String,
        /// How many decimals its amounts have, from 0 to 18
        #[arg(long, value_name = "N")]
        decimals: u8,
        /// Let the issuer freeze holdings. This can never be added or taken away
        #[arg(long)]
        freezable: bool,
        #[command(flatten)]
        sender: Sender,
    },
    /// Prove an asset's symbol, issuer and supply
    Show {
        /// The asset
        id: AssetId,
    },
    /// Prove the complete list of an address's assets
    List {
        /// An address or a key's name
        who: String,
        #[command(flatten)]
        at: At,
    },
    /// Make more of an asset
    Mint {
        /// The asset
        id: AssetId,
        /// Who gets it: an address, a tagged address, a key's name or a payment link
        #[arg(long, value_name = "WHO")]
        to: String,
        /// How much, such as 1.5
        #[arg(long, allow_negative_numbers = true)]
        amount: Option<String>,
        /// Up to 64 bytes for the receipt, which anyone can read
        #[arg(long, value_name = "TEXT")]
        reference: Option<String>,
        #[command(flatten)]
        sender: Sender,
    },
    /// Destroy some of what --from has of an asset
    Burn {
        /// The asset
        id: AssetId,
        /// How much, such as 1.5
        #[arg(long, allow_negative_numbers = true)]
        amount: String,
        #[command(flatten)]
        sender: Sender,
    },
    /// Keep an address from paying or being paid in an asset
    Freeze {
        /// The asset
        id: AssetId,
        /// An address or a key's name
        who: String,
        /// Undo it
        #[arg(long)]
        thaw: bool,
        #[command(flatten)]
        sender: Sender,
    },
    /// Make another the issuer, such as a vault. The old one keeps no right
    Handover {
        /// The asset
        id: AssetId,
        /// The new issuer
        #[arg(long, value_name = "WHO")]
        to: String,
        #[command(flatten)]
        sender: Sender,
    },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Create { symbol, decimals, freezable, sender } => create(
                context,
                &sender,
                Terms::new(symbol.trim(), decimals, freezable).map_err(Failure::usage)?,
            ),
            Self::Show { id } => show(context, id),
            Self::List { who, at } => list(context, &who, &at),
            Self::Mint { id: asset, to, amount, reference, sender } => {
                let link = context.link(&to)?.with(
                    amount.as_deref(),
                    Some(&asset.to_string()),
                    reference.as_deref(),
                )?;
                let order = link.order()?;
                let action =
                    Action::Mint { asset, to: order.to, units: order.units.unwrap_or(0), memo: order.memo };
                sender.send(context, vec![action.into()], paid)
            }
            Self::Burn { id: asset, amount, sender } => {
                match Currency::from(asset).parse(&amount).map_err(Failure::usage)? {
                    0 => Err(Failure::usage("an amount is above zero")),
                    units => sender.send(context, vec![Action::Burn { asset, units }.into()], paid),
                }
            }
            Self::Freeze { id: asset, who, thaw, sender } => {
                let holder = context.who(&who)?;
                let sentence =
                    format!("The holding of {holder} is {}.", if thaw { "thawed" } else { "frozen" });
                let action = Action::Freeze { asset, holder, is_frozen: !thaw };
                sender.send(context, vec![action.into()], |_| {
                    (json!({ "holder": holder, "frozen": !thaw }), sentence)
                })
            }
            Self::Handover { id: asset, to, sender } => {
                let issuer = context.who(&to)?;
                let details = (json!({ "issuer": issuer }), format!("The issuer is {issuer}."));
                sender.send(context, vec![Action::Handover { asset, issuer }.into()], |_| details)
            }
        }
    }
}

fn create(context: &Context, sender: &Sender, terms: Terms) -> Result<()> {
    let (issuer, salt) = (context.who(&sender.from)?, context.wallet()?.salt()?);
    let asset = AssetId::new(&issuer, &salt, &terms);
    let fields =
        json!({ "asset": asset, "symbol": terms.symbol(), "issuer": issuer, "decimals": terms.decimals() });
    let most = Currency::from(asset).format(u64::MAX);
    let sentence = format!("Created {}, of which there can be {most}. Its id is\n{asset}", terms.symbol());
    sender.send_foreseen(context, vec![Action::Create { salt, terms }.into()], (fields, sentence))
}

/// The proved record of an asset that must exist.
pub(super) fn existing(wallet: &mut Wallet, head: &Head, id: AssetId) -> Result<Record> {
    let missing = || Failure::new(Exit::Refused, "no_such_asset", format!("there is no asset {id}"));
    wallet.client().asset(head, &id)?.ok_or_else(missing)
}

/// A symbol says nothing without its issuer.
pub(super) fn name(record: &Record) -> String {
    format!("{}, issued by {}", record.terms.symbol(), record.issuer)
}

fn show(context: &Context, id: AssetId) -> Result<()> {
    let mut wallet = context.wallet()?;
    let head = wallet.head()?;
    let Record { issuer, supply, terms, .. } = existing(&mut wallet, &head, id)?;
    let supply = Currency::from(id).format(supply);
    let fields = json!({
        "asset": id, "symbol": terms.symbol(), "issuer": issuer, "supply": supply, "decimals": terms.decimals(),
        "freezable": terms.is_freezable(), "height": head.height().0,
    });
    context.print(&fields, || {
        let rows = [
            ("symbol", terms.symbol().into()),
            ("issuer", issuer.to_string()),
            ("supply", supply),
            ("decimals", terms.decimals().to_string()),
            ("freezable", if terms.is_freezable() { "yes" } else { "no" }.into()),
        ];
        format!("{}\n(proved at height {})", output::facts(rows), head.height())
    })
}

fn list(context: &Context, who: &str, at: &At) -> Result<()> {
    let (address, mut wallet) = (context.who(who)?, context.wallet()?);
    let (head, height) = at.resolve(&mut wallet)?;
    let holdings = wallet.client().holdings(&head, height, &address)?;
    let keys = Vec::from_iter(holdings.iter().map(|(id, _)| asset::record_key(id)));
    let (mut entries, mut rows) = (Vec::<Value>::new(), Vec::new());
    for ((id, Holding { units, is_frozen, .. }), record) in
        holdings.into_iter().zip(wallet.client().values(&head, &keys)?)
    {
        let record: Record =
            record.as_ref().and_then(read_record).ok_or(tamandua_client::ClientError::UnknownRecord)?;
        let balance = Currency::from(id).format(units);
        entries.push(json!({
            "asset": id, "symbol": record.terms.symbol(), "issuer": record.issuer, "balance": balance, "frozen": is_frozen,
        }));
        rows.push([balance, name(&record), id.to_string(), if is_frozen { "frozen" } else { "" }.into()]);
    }
    context.print(&json!({ "address": address, "height": height.0, "holdings": entries }), || {
        let count = output::counted(rows.len(), "asset");
        format!("{}\n({count}, proved complete at height {height})", output::table(rows)).trim_start().into()
    })
}
