//! `wallet balance`.

use serde_json::{Value, json};
use tamandua_client::{Head, Wallet, WalletError};
use tamandua_dictionary::{ReadProof, WitnessProof};
use tamandua_ledger::modules::asset::AssetId;
use tamandua_ledger::{Address, Amount, ChainParams, Currency, Height};

use super::At;
use crate::commands::asset;
use crate::commands::send::{Details, can_do_without_archives};
use crate::context::Context;
use crate::failure::Result;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Balance {
    /// An address or a key's name
    who: String,

    #[command(flatten)]
    at: At,

    /// Show the KZG opening too, as EIP-4844's verify_kzg_proof takes it
    #[arg(long)]
    proof: bool,
    /// Read it from the proofs that `wallet watch` keeps
    #[arg(long, conflicts_with = "height")]
    no_archive: bool,
    /// The balance in this asset, instead of TAM
    #[arg(long, value_name = "ID", conflicts_with_all = ["proof", "no_archive"])]
    asset: Option<Currency>,
}

pub(super) fn of_asset(
    wallet: &mut Wallet,
    head: &Head,
    height: Height,
    address: Address,
    id: AssetId,
) -> Result<Details> {
    let (record, holding) =
        (asset::existing(wallet, head, id)?, wallet.client().holding(head, height, &address, &id)?);
    let (balance, frozen) =
        (Currency::from(id).format(holding.units), if holding.is_frozen { "frozen; " } else { "" });
    let fields = json!({
        "address": address, "balance": balance, "height": height.0, "asset": id, "symbol": record.terms.symbol(),
        "issuer": record.issuer, "frozen": holding.is_frozen,
    });
    Ok((
        fields,
        format!("{address} has {balance} {} ({frozen}proved at height {height})", asset::name(&record)),
    ))
}

/// A balance or an absence, its height, and its proof if there is one to show.
type Reading = (Option<Amount>, Height, Option<ReadProof>);

impl Balance {
    fn read(&self, wallet: &mut Wallet, address: &Address) -> Result<Reading> {
        if !self.no_archive {
            let proven = wallet.head().and_then(|head| {
                let height = self.at.height.map_or(head.height(), Height);
                if self.proof {
                    let proven = wallet.client().balance(&head, height, address)?;
                    return Ok((proven.value, height, Some(proven.proof)));
                }
                Ok((wallet.client().get_balance(&head, height, address)?, height, None))
            });
            match proven {
                Ok(reading) => return Ok(reading),
                Err(error)
                    if self.at.height.is_none() && can_do_without_archives(wallet, &error, address) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let synced = wallet.sync()?;
        let balance = synced.watch.balance(address).map_err(WalletError::from)?;
        let proof = if self.proof { wallet.watched_proof(&synced, address)? } else { None };
        if self.proof && proof.is_none() {
            output::note("The slot has no opening of its own now; it was verified in a block's changes.");
        }
        Ok((balance, synced.head.height(), proof))
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (address, mut wallet) = (context.who(&self.who)?, context.wallet()?);
        if let Some(Currency::Asset(id)) = self.asset {
            let (head, height) = self.at.resolve(&mut wallet)?;
            let (fields, text) = of_asset(&mut wallet, &head, height, address, id)?;
            return context.print(&fields, || text);
        }
        let (value, height, proof) = self.read(&mut wallet, &address)?;
        let (balance, exists) = (value.unwrap_or_default(), value.is_some());
        let mut fields =
            json!({ "address": address, "balance": balance, "exists": exists, "height": height.0 });
        let how = if exists { "proved" } else { "the account is proved absent" };
        let mut text = format!("{address} has {balance} TAM ({how} at height {height})");

        if let Some(opening) =
            proof.filter(|_| self.proof).and_then(|proof| opening(&wallet.client().chain().params, &proof))
        {
            fields["proof"] = Value::from_iter(opening.clone());
            text += &format!("\n{}", output::facts(opening));
        }
        context.print(&fields, || text)
    }
}

/// The opening of the one slot in a verified proof of a value.
fn opening(params: &ChainParams, proof: &ReadProof) -> Option<[(&'static str, String); 4]> {
    let (WitnessProof::Single(openings), [placed]) = (proof.witness.proof(), proof.witness.slots()) else {
        return None;
    };
    let z = params.scheme().evaluation_point(placed.index.position(params.bucket_size()))?;
    Some([
        ("commitment", proof.commitments.first()?.0.to_string()),
        ("z", hex::encode(z.to_bytes())),
        ("y", hex::encode(placed.slot.scalar().to_bytes())),
        ("opening", openings.first()?.to_string()),
    ])
}
