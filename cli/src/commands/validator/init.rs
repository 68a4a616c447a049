//! `validator init`.

use std::{net::SocketAddr, path::PathBuf};

use serde_json::json;
use tamandua_client::keystore::{KeystoreError, Mnemonic};
use tamandua_ledger::Address;
use tamandua_os::files;
use tamandua_primitives::PublicKey;

use crate::commands::node::Flags;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::card::{self, Card};
use crate::input::passphrase::Protection;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Init {
    /// Where to write the public card, beside the card.json in the home
    #[arg(long, value_name = "CARD")]
    out: Option<PathBuf>,

    /// The name or address of the key that votes. A name that the home's wallet lacks is made
    #[arg(long, value_name = "WHO", default_value = "voter")]
    voter: String,

    /// Where a remote signer such as tmkms connects. Keep it private
    #[arg(long, value_name = "IP:PORT")]
    signer: Option<SocketAddr>,

    /// The public key that the signer already has, in hex or base64 [default: make one, for it to import]
    #[arg(long, value_name = "KEY", requires = "signer", value_parser = card::consensus_key)]
    consensus_key: Option<PublicKey>,

    #[command(flatten)]
    protection: Protection,

    #[command(flatten)]
    node: Flags,
}

impl Init {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let new = self.node.begin(context, None, self.signer.map(|listen| (listen, self.consensus_key)))?;
        let is_other = |path: &&PathBuf| {
            path.exists() && !Card::read(path).is_ok_and(|card| card.consensus_key == new.keys.consensus_key)
        };
        if let Some(path) = self.out.as_ref().filter(is_other) {
            let message =
                format!("{} exists, and is not this validator's card: give another --out", path.display());
            return Err(Failure::new(Exit::Refused, "file_exists", message));
        }
        let (voter, mnemonic) = self.voter(context)?;
        let peer = new.file.node.sentries.first().unwrap_or(&new.peer);
        let card = Card::new(new.file.node.name.clone(), new.keys.consensus_key, voter, peer.clone());
        let own = new.home.path().join("card.json");
        for path in self.out.iter().chain([&own]) {
            files::write_atomic(path, card.to_json())?;
        }
        let (path, next) = (self.out.as_ref().unwrap_or(&own), new.finish("validator")?);
        if card::ip_of(&card.peer).is_some_and(|ip| ip.is_loopback()) {
            output::note(
                "note: the card's address works only on this computer; other hosts need --address HOST:PORT",
            );
        }

        let (mut fields, phrase) =
            (serde_json::to_value(&card).map_err(Failure::failed)?, mnemonic.map(|words| words.phrase()));
        (fields["card"], fields["config"]) = (json!(path), json!(new.home.config()));
        fields["node_id"] = json!(new.keys.node_id);
        fields["mnemonic"] = json!(phrase.as_ref().map(|phrase| phrase.as_str()));
        let text = || {
            let facts = output::table([
                ["consensus key".into(), card.consensus_key.to_string()],
                ["voter".into(), card.voter.to_string()],
                ["peer".into(), card.peer.clone()],
                ["node id".into(), new.keys.node_id.clone()],
                ["public card".into(), path.display().to_string()],
                ["settings".into(), new.home.config().display().to_string()],
            ]);
            let warning = "Write these words down. They recover the voting key, and are not shown again:";
            let words =
                phrase.as_ref().map_or(String::new(), |phrase| format!("{warning}\n\n{}\n\n", **phrase));
            format!("{facts}\n\n{words}{next}")
        };
        if phrase.is_none() {
            return context.print(&fields, text);
        }
        let advice =
            "Its card names that key: remove this home's node.toml and card.json, and run this again.";
        let printed = context.print_words(self.voter.trim(), &fields, text);
        printed.map_err(|failure| Failure::coded(failure.code(), format!("{failure}\n{advice}")))
    }

    /// The voting address, and its words if the key is new.
    fn voter(&self, context: &Context) -> Result<(Address, Option<Mnemonic>)> {
        let name = self.voter.trim();
        if name.parse::<Address>().is_ok()
            || !matches!(context.keystore().info(name), Err(KeystoreError::NotFound(_)))
        {
            return Ok((context.who(name)?, None));
        }
        let passphrase = self.protection.choose()?;
        let (mnemonic, passphrase) = (Mnemonic::generate(), passphrase.as_ref().map(|text| text.as_str()));
        let info = context.keystore().add(name, &mnemonic.signing_key(), passphrase)?;
        Ok((Address(info.public_key), Some(mnemonic)))
    }
}
