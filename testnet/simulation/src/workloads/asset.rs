//! Assets that are made, minted, paid, burned, frozen and handed over, by keys and by vaults.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use tamandua_client::{Client, Head, Moment::After};
use tamandua_dictionary::Key;
use tamandua_ledger::modules::asset::Action::{Burn, Create, Freeze, Handover, Mint, Transfer};
use tamandua_ledger::modules::asset::{self, AssetId, Terms, holding_key, holding_of, record_key};
use tamandua_ledger::modules::{read_record, vault};
use tamandua_ledger::{Action, Address, Currency, Failure, Height, Receipt, Summary, Transaction};
use tamandua_primitives::codec;

use super::model::{compare, failure, replay, require};
use super::{Moment, Scene, State, Workload, movements};
use crate::cast::{self, CROWD, STRANGERS};
use crate::dice::Dice;

#[derive(Clone)]
struct Asset {
    issuer: Address,
    terms: Terms,
    /// None is zero. The supply is not kept: it must be their sum.
    holdings: BTreeMap<Address, u64>,
    frozen: BTreeSet<Address>,
}

#[derive(Clone, Default)]
pub(super) struct Assets {
    all: BTreeMap<AssetId, Asset>,
    /// Holdings that were emptied while the tail was empty.
    leftovers: BTreeSet<Key>,
}

impl Asset {
    fn held(&self, holder: &Address) -> u64 {
        self.holdings.get(holder).copied().unwrap_or(0)
    }

    fn supply(&self) -> u64 {
        self.holdings.values().sum()
    }

    fn take(&mut self, holder: &Address, units: Option<u64>) -> Result<u64, Failure> {
        let (held, units) = (self.held(holder), units.unwrap_or(self.held(holder)));
        require(!self.frozen.contains(holder), "holding_frozen")?;
        require(units > 0, "zero_amount").and(require(units <= held, "insufficient_funds"))?;
        self.holdings.insert(*holder, held - units);
        self.holdings.retain(|_, units| *units > 0);
        Ok(units)
    }

    fn give(&mut self, holder: &Address, units: u64) -> Result<(), Failure> {
        require(!self.frozen.contains(holder), "holding_frozen")?;
        *self.holdings.entry(*holder).or_default() += units;
        Ok(())
    }
}

impl Assets {
    fn issued(&mut self, id: &AssetId, signer: &Address) -> Result<&mut Asset, Failure> {
        let asset = self.all.get_mut(id).ok_or_else(|| failure("no_such_asset"))?;
        require(asset.issuer == *signer, "not_the_issuer").map(|()| asset)
    }

    fn apply(&mut self, signer: &Address, action: &asset::Action) -> Result<Vec<u8>, Failure> {
        match action {
            Create { salt, terms } => {
                let (id, holdings, frozen) =
                    (AssetId::new(signer, salt, terms), BTreeMap::new(), BTreeSet::new());
                require(!self.all.contains_key(&id), "asset_exists")?;
                self.all.insert(id, Asset { issuer: *signer, terms: terms.clone(), holdings, frozen });
                return Ok(codec::encode(&id));
            }
            Mint { asset, to, units, .. } => {
                require(*units > 0, "zero_amount")?;
                let asset = self.issued(asset, signer)?;
                require(asset.supply().checked_add(*units).is_some(), "supply_overflow")?;
                asset.give(to, *units)?;
            }
            Burn { asset, units } => {
                self.all
                    .get_mut(asset)
                    .ok_or_else(|| failure("no_such_asset"))?
                    .take(signer, Some(*units))?;
            }
            Transfer { asset, to, units, .. } => {
                let code = if units.unwrap_or(0) == 0 { "zero_amount" } else { "insufficient_funds" };
                let asset = self.all.get_mut(asset).ok_or_else(|| failure(code))?;
                asset.take(signer, *units).and_then(|units| asset.give(to, units))?;
            }
            Handover { asset, issuer } => self.issued(asset, signer)?.issuer = *issuer,
            Freeze { asset, holder, is_frozen } => {
                let asset = self.issued(asset, signer)?;
                require(asset.terms.is_freezable(), "not_freezable")?;
                if *is_frozen {
                    asset.frozen.insert(*holder)
                } else {
                    asset.frozen.remove(holder)
                };
            }
            _ => unreachable!("no other kind is sent"),
        }
        Ok(Vec::new())
    }

    fn entries(&self) -> impl Iterator<Item = (Key, Vec<u8>)> {
        self.all.iter().flat_map(|(id, asset)| {
            let terms = (asset.terms.symbol(), asset.terms.decimals(), asset.terms.is_freezable());
            let holdings = asset.holdings.keys().chain(&asset.frozen).map(|holder| {
                (holding_key(holder, id), codec::encode(&(asset.held(holder), asset.frozen.contains(holder))))
            });
            holdings.chain([(record_key(id), codec::encode(&(asset.issuer, asset.supply(), terms)))])
        })
    }
}

/// One of the crowd, a stranger who has no TAM, or a vault.
fn party(dice: &mut Dice, state: &State) -> Address {
    let vaults = state
        .keys()
        .filter(|key| key[0] == vault::PREFIX)
        .filter_map(|key| codec::decode(&key[1..], 32).ok());
    let parties = Vec::from_iter(CROWD.chain([STRANGERS.start]).map(cast::address).chain(vaults));
    parties[dice.place(parties.len())]
}

fn is_empty_holding((key, value): &(&Key, &tamandua_dictionary::Value)) -> bool {
    holding_of(key).is_some() && value.iter().all(|byte| *byte == 0)
}

impl Workload for Assets {
    fn insiders(&self) -> Vec<Address> {
        self.all.values().flat_map(|asset| asset.holdings.keys().chain([&asset.issuer])).copied().collect()
    }

    fn actions(&mut self, dice: &mut Dice, signer: &Address, scene: Scene<'_>) -> Vec<Action> {
        if !scene.risks_protocol_2(dice, signer) {
            return Vec::new();
        }
        let (to, units, memo) = (party(dice, scene.state), dice.within(0..=40), movements::memo(dice));
        let own = self.all.iter().filter(|(_, asset)| asset.issuer == *signer || asset.held(signer) > 0);
        let chosen = dice.pick(&Vec::from_iter(own)).filter(|_| dice.chance(92));
        let chosen = chosen.or_else(|| dice.pick(&Vec::from_iter(&self.all)).filter(|_| dice.chance(70)));
        let Some((&asset, Asset { issuer, frozen, .. })) = chosen else {
            let (salt, terms) = ([0; 16], Terms::new("EUR", 2, dice.chance(75)).expect("they are valid"));
            let asset = AssetId::new(signer, &salt, &terms);
            let mints = [*signer, to].map(|to| Mint { asset, to, units: 100, memo }.into());
            return [&[Create { salt, terms }.into()], &mints[..]].concat();
        };
        let action = match dice.within(if issuer == signer { 1..=12 } else { 6..=13 }) {
            1 | 2 | 13 => {
                Mint { asset, to, units: dice.one_of([units, units, units, u64::MAX - 1000]), memo }
            }
            3 | 4 => match dice.pick(&Vec::from_iter(frozen)).filter(|_| dice.chance(60)) {
                Some(&holder) => Freeze { asset, holder, is_frozen: false },
                None => Freeze { asset, holder: to, is_frozen: true },
            },
            5 => Handover { asset, issuer: to },
            6 | 7 => Burn { asset, units },
            _ => {
                Transfer { asset, to, units: dice.one_of([Some(units), Some(units), Some(150), None]), memo }
            }
        };
        vec![action.into()]
    }

    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, _: Moment) -> Result<()> {
        replay(self, transaction, receipt, |assets, action| match action {
            Action::Asset(action) => Some(assets.apply(&transaction.body().signer, action)),
            _ => None,
        })
    }

    fn excuse_leftovers(&mut self, state: &State) {
        self.leftovers.extend(state.iter().filter(is_empty_holding).map(|(key, _)| key.clone()));
    }

    fn check(&mut self, state: &State, _: &Summary) -> Result<()> {
        for id in self.all.keys() {
            let holdings = state.iter().filter(|(key, _)| holding_of(key).is_some_and(|(_, own)| own == *id));
            let held: u128 = holdings
                .filter_map(|(_, value)| read_record(value))
                .map(|one: asset::Holding| u128::from(one.units))
                .sum();
            let record: Option<asset::Record> = state.get(&record_key(id)).and_then(read_record);
            ensure!(
                record.is_some_and(|record| held == record.supply.into()),
                "the holdings of {id} are not its supply"
            );
        }
        let empty = BTreeSet::from_iter(state.iter().filter(is_empty_holding).map(|(key, _)| key));
        self.leftovers.retain(|key| empty.contains(key));
        let leftovers = self.leftovers.iter().map(|key| (key.clone(), vec![0; 9]));
        compare(state, asset::PREFIX, leftovers.chain(self.entries())).context("among the assets")
    }

    fn kinds(&self, action: &Action, _: &[u8]) -> Vec<&'static str> {
        let Action::Asset(action) = action else { return Vec::new() };
        vec![match action {
            Create { .. } => "asset create",
            Mint { .. } => "asset mint",
            Burn { .. } => "asset burn",
            Handover { .. } => "asset handover",
            Freeze { .. } => "asset freeze",
            _ => "asset transfer",
        }]
    }

    /// Each holder's history must add up, in TAM too.
    fn audit(&self, client: &mut Client, head: &Head, earliest: Height) -> Result<()> {
        let Some((id, asset)) = self.all.first_key_value() else { return Ok(()) };
        for (holder, currency) in
            asset.holdings.keys().flat_map(|one| [(one, Currency::Tam), (one, (*id).into())])
        {
            let statement =
                client.statement_between(head, holder, currency, After(earliest), After(head.height()))?;
            ensure!(statement.unexplained() == 0, "the history of {holder} in {currency} does not add up");
        }
        Ok(())
    }
}
