//! What to call validators. The chain knows only their keys.

use std::path::PathBuf;

use tamandua_client::keystore::KeyInfo;
use tamandua_ledger::Validator;
use tamandua_os::files;

use crate::context::Context;
use crate::failure::Result;
use crate::input::card::Card;

pub(super) struct Names {
    cards: Vec<Card>,
    keys: Vec<KeyInfo>,
}

impl Names {
    /// From the `given` cards, the home's own, those in its folder `cards`, and the wallet's keys.
    pub(super) fn gather(context: &Context, given: &[PathBuf]) -> Result<Self> {
        let mut cards = given.iter().map(|path| Card::read(path)).collect::<Result<Vec<_>>>()?;
        let kept = files::entries(&context.home.join("cards")).unwrap_or_default();
        cards.extend(
            kept.iter().chain([&context.home.join("card.json")]).filter_map(|path| Card::read(path).ok()),
        );
        Ok(Self { cards, keys: context.keystore().list().unwrap_or_default() })
    }

    pub(super) fn of(&self, member: &Validator) -> Option<&str> {
        let card = self.cards.iter().find(|card| card.consensus_key == member.consensus_key);
        let key = || self.keys.iter().find(|key| key.public_key == member.voter.0);
        card.map(|card| card.name.as_str()).or_else(|| Some(&key()?.name))
    }

    /// Their names, or the starts of their keys.
    pub(super) fn list<'a>(&self, members: impl IntoIterator<Item = &'a Validator>) -> String {
        let name = |member| {
            self.of(member).map_or_else(|| format!("{:.12}…", member.consensus_key.to_string()), Into::into)
        };
        Vec::from_iter(members.into_iter().map(name)).join(", ")
    }
}
