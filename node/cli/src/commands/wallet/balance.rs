//! `wallet balance`.

use anyhow::Result;
use serde_json::{Value, json};
use tamandua_dictionary::{ReadProof, WitnessProof};
use tamandua_ledger::ChainParams;

use super::At;
use crate::context::Context;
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
}

impl Balance {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (address, mut wallet) = (context.who(&self.who)?, context.wallet()?);
        let (head, height) = self.at.resolve(&mut wallet)?;
        let proven = wallet.client().balance(&head, height, &address)?;
        let (balance, exists) = (proven.value.unwrap_or_default(), proven.value.is_some());
        let mut fields =
            json!({ "address": address, "balance": balance, "exists": exists, "height": height.0 });
        let how = if exists { "proved" } else { "the account is proved absent" };
        let mut text = format!("{address} has {balance} TAM ({how} at height {height})");

        if let Some(opening) = opening(&wallet.client().chain().params, &proven.proof).filter(|_| self.proof)
        {
            fields["proof"] = Value::from_iter(opening.clone());
            text += &format!("\n{}", output::table(opening.map(|(name, hex)| [name.into(), hex])));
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
