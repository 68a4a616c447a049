//! This module's own rules, run by a wallet on proved values before anything is signed.

use tamandua_dictionary::{Key, KeySet, Value};

use super::{Action, AssetId};
use crate::Address;
use crate::modules::{Failure, Handler, View};

/// Those among an account's actions that are about assets.
pub struct Rehearsal<'a> {
    signer: Address,
    actions: Vec<&'a Action>,
    keys: KeySet,
}

impl<'a> Rehearsal<'a> {
    /// Other modules' actions are left out.
    pub fn new(signer: Address, actions: &'a [crate::Action]) -> Self {
        let own =
            |action: &'a crate::Action| if let crate::Action::Asset(own) = action { Some(own) } else { None };
        let actions = Vec::from_iter(actions.iter().filter_map(own));
        Self { signer, keys: actions.iter().flat_map(|action| action.keys(&signer)).collect(), actions }
    }

    /// The keys whose values it needs.
    pub fn keys(&self) -> Vec<Key> {
        self.keys.entries().iter().map(|(key, _)| key.clone()).collect()
    }

    /// The first failure and its asset, given one value for each key.
    pub fn run(&self, values: Vec<Option<Value>>) -> Result<(), (AssetId, Failure)> {
        let mut view = View::new(&self.keys, values.into_iter(), self.keys.entries().len());
        self.actions.iter().try_for_each(|action| {
            action
                .execute(&self.signer, &mut view)
                .map(drop)
                .map_err(|failure| (action.asset(&self.signer), failure))
        })
    }
}
