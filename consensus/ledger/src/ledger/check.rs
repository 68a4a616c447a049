//! The checks that come before execution, from cheap to dear, batched across a block and run on all cores.

use std::sync::Arc;

use rayon::prelude::*;
use tamandua_dictionary::{self as dictionary, Refill, VerifiedRefill, VerifiedWitness, Witness};
use tamandua_primitives::codec::DecodeError;

use super::Ledger;
use crate::limits::MAX_BLOCK_WEIGHT;
use crate::modules::Checked;
use crate::{Failure, Item, Transaction, Weight};

/// How many items are decoded before any is judged. An item may take a hundred times its length in memory.
const DECODED_AT_ONCE: usize = 16;
const ONE_EACH: &str = "a batch that holds has one result for each input";

/// Why a whole item is refused. It then changes nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// It does not decode.
    #[error(transparent)]
    Malformed(#[from] DecodeError),
    /// The items before it left no room.
    #[error("the block is over its weight limit")]
    BlockFull,
    /// Its proof is too old, or from the future.
    #[error(transparent)]
    Age(dictionary::Error),
    /// One of its signatures is bad, or for another chain.
    #[error("a signature is invalid on this chain")]
    Signature,
    /// Its proof is false.
    #[error(transparent)]
    Proof(dictionary::Error),
}

impl Rejection {
    /// The result code, which CometBFT hashes into the next header.
    pub fn code(&self) -> u32 {
        match self {
            Self::Malformed(_) => 1,
            Self::BlockFull => 2,
            Self::Age(_) => 3,
            Self::Signature => 4,
            Self::Proof(_) => 5,
        }
    }
}

/// Each action as its module checked it, or the first that failed.
pub(super) type CheckedActions = Result<Vec<Checked>, (usize, Failure)>;

pub(super) enum Verified {
    Bundle(VerifiedWitness, Vec<CheckedActions>),
    Refill(VerifiedRefill),
}

/// An item whose signatures and proof hold. That stays true at every later height, so it can be cached
/// under its bytes; its age is checked at each use. Clones share it.
#[derive(Clone)]
pub struct CheckedItem(Arc<(Item, Weight, Verified)>);

impl CheckedItem {
    /// The item.
    pub fn item(&self) -> &Item {
        &self.0.0
    }

    /// Its weight, witness included.
    pub fn weight(&self) -> Weight {
        self.0.1
    }

    pub(super) fn verified(&self) -> &Verified {
        &self.0.2
    }
}

/// An item that has passed the checks that cost nothing.
enum Screened {
    Cached(CheckedItem),
    Fresh(Item, Weight),
}

impl Ledger {
    /// Checks one item, as [`Item::decode`] gave it, for the next block.
    pub fn check(&self, item: Item, weight: Weight) -> Result<CheckedItem, Rejection> {
        self.dictionary.check_age(item.height()).map_err(Rejection::Age)?;
        self.verify_one(&Screened::Fresh(item, weight))
    }

    /// [`check`](Self::check) for a bundle that this node made: its signatures were checked as they came, and its
    /// proof is the node's own. Only the modules' checks are left.
    #[doc(hidden)]
    pub fn check_own(&self, item: Item, weight: Weight) -> Result<CheckedItem, Rejection> {
        let Item::Bundle(bundle) = &item else { return self.check(item, weight) };
        self.dictionary.check_age(item.height()).map_err(Rejection::Age)?;
        let actions = bundle.transactions.par_iter().map(|transaction| self.check_actions(transaction));
        let verified = Verified::Bundle(VerifiedWitness::own(bundle.witness.clone()), actions.collect());
        Ok(CheckedItem(Arc::new((item, weight, verified))))
    }

    /// Checks a proposed block, and stops at the first fault. `cached` may know some items by their bytes.
    pub fn check_proposal<B: AsRef<[u8]> + Sync>(
        &self,
        items: &[B],
        cached: impl Fn(&[u8]) -> Option<CheckedItem> + Sync,
    ) -> Result<Vec<CheckedItem>, Rejection> {
        self.verify(&self.screen(items, cached).collect::<Result<Vec<_>, _>>()?)
    }

    /// Gives each item of a decided block its verdict, whatever its bytes. The cache changes no verdict.
    pub fn check_block<B: AsRef<[u8]> + Sync>(
        &self,
        items: &[B],
        cached: impl Fn(&[u8]) -> Option<CheckedItem> + Sync,
    ) -> Vec<Result<CheckedItem, Rejection>> {
        let screened: Vec<_> = self.screen(items, cached).collect();
        match self.verify(screened.iter().flatten()) {
            Ok(checked) => {
                let mut checked = checked.into_iter();
                screened.into_iter().map(|item| item.map(|_| checked.next().expect(ONE_EACH))).collect()
            }
            // Only a block that honest validators voted against gets here.
            Err(_) => screened.into_par_iter().map(|item| self.verify_one(&item?)).collect(),
        }
    }

    fn screen<B: AsRef<[u8]> + Sync>(
        &self,
        items: &[B],
        cached: impl Fn(&[u8]) -> Option<CheckedItem> + Sync,
    ) -> impl Iterator<Item = Result<Screened, Rejection>> {
        let decode = move |bytes: &B| match cached(bytes.as_ref()) {
            Some(checked) => Ok(Screened::Cached(checked)),
            None => Item::decode(bytes.as_ref()).map(|(item, weight)| Screened::Fresh(item, weight)),
        };
        let mut total = Weight(0);
        let screen = move |decoded: Result<Screened, DecodeError>| {
            let screened = decoded?;
            let (height, weight) = match &screened {
                Screened::Cached(checked) => (checked.item().height(), checked.weight()),
                Screened::Fresh(item, weight) => (item.height(), *weight),
            };
            total = total + weight;
            if total > MAX_BLOCK_WEIGHT {
                return Err(Rejection::BlockFull);
            }
            self.dictionary.check_age(height).map_err(Rejection::Age)?;
            Ok(screened)
        };
        items
            .chunks(DECODED_AT_ONCE)
            .flat_map(move |run| run.par_iter().map(&decode).collect::<Vec<_>>())
            .map(screen)
    }

    fn verify_one(&self, item: &Screened) -> Result<CheckedItem, Rejection> {
        Ok(self.verify([item])?.pop().expect(ONE_EACH))
    }

    /// One batch of signatures, one of witnesses and one of refills, then the modules' checks.
    fn verify<'a>(
        &self,
        items: impl IntoIterator<Item = &'a Screened>,
    ) -> Result<Vec<CheckedItem>, Rejection> {
        let items: Vec<&Screened> = items.into_iter().collect();
        let (mut transactions, mut witnesses, mut refills) =
            (Vec::new(), Vec::<&Witness>::new(), Vec::<&Refill>::new());
        for item in &items {
            match item {
                Screened::Cached(_) => {}
                Screened::Fresh(Item::Refill(refill), _) => refills.push(refill),
                Screened::Fresh(Item::Bundle(bundle), _) => {
                    transactions.extend(&bundle.transactions);
                    witnesses.push(&bundle.witness);
                }
            }
        }
        if !Transaction::are_signed(&self.chain, transactions.iter().copied()) {
            return Err(Rejection::Signature);
        }
        let mut witnesses =
            self.dictionary.verify_witnesses(&witnesses).map_err(Rejection::Proof)?.into_iter();
        let mut refills = self.dictionary.verify_refills(&refills).map_err(Rejection::Proof)?.into_iter();
        let actions: Vec<_> =
            transactions.par_iter().map(|transaction| self.check_actions(transaction)).collect();
        let mut actions = actions.into_iter();

        let assemble = |screened: &Screened| match screened {
            Screened::Cached(checked) => Some(checked.clone()),
            Screened::Fresh(item, weight) => {
                let verified = match item {
                    Item::Refill(_) => Verified::Refill(refills.next()?),
                    Item::Bundle(bundle) => Verified::Bundle(
                        witnesses.next()?,
                        actions.by_ref().take(bundle.transactions.len()).collect(),
                    ),
                };
                Some(CheckedItem(Arc::new((item.clone(), *weight, verified))))
            }
        };
        Ok(items.into_iter().map(assemble).collect::<Option<_>>().expect(ONE_EACH))
    }

    fn check_actions(&self, transaction: &Transaction) -> CheckedActions {
        let body = transaction.body();
        let actions = body.actions.iter().enumerate();
        actions
            .map(|(index, action)| action.check(&self.chain, &body.signer).map_err(|f| (index, f)))
            .collect()
    }
}
