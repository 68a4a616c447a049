//! The checks that come before execution, from cheap to dear, batched across a block and run on all cores.

use std::sync::Arc;

use rayon::prelude::*;
use tamandua_dictionary::{self as dictionary, Refill, VerifiedRefill, VerifiedWitness, Witness};
use tamandua_primitives::codec::DecodeError;

use super::Ledger;
use crate::modules::{CheckedActions, check_all};
use crate::{Chain, Decoded, Item, Load, Protocol, Transaction};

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
    #[error("the block is over its limit of weight or cost")]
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

pub(super) enum Verified {
    Bundle(VerifiedWitness, Vec<CheckedActions>),
    Refill(VerifiedRefill),
}

/// An item whose signatures and proof hold. That stays true at every later height of the same protocol version, so it
/// can be cached under its bytes; its age and its version are checked at each use. Clones share it.
#[derive(Clone)]
pub struct CheckedItem(Arc<(Decoded, Verified)>);

impl CheckedItem {
    pub(super) fn new(decoded: Decoded, verified: Verified) -> Self {
        Self(Arc::new((decoded, verified)))
    }

    /// The item, with its load.
    pub fn decoded(&self) -> &Decoded {
        &self.0.0
    }

    /// Whether it was checked under these rules. Under any others it proves nothing.
    pub fn is_for(&self, protocol: &Protocol) -> bool {
        self.0.0.version == protocol.version
    }

    pub(super) fn verified(&self) -> &Verified {
        &self.0.1
    }
}

/// An item that has passed the checks that cost nothing.
enum Screened {
    Cached(CheckedItem),
    Fresh(Decoded),
}

impl Ledger {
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
        let (protocol, room, mut total) = (self.protocol(), self.room(), Load::default());
        let decode = move |bytes: &B| match cached(bytes.as_ref()).filter(|checked| checked.is_for(protocol))
        {
            Some(checked) => Ok(Screened::Cached(checked)),
            None => protocol.decode(bytes.as_ref()).map(Screened::Fresh),
        };
        let screen = move |decoded: Result<Screened, DecodeError>| {
            let screened = decoded?;
            let Decoded { item, load, .. } = match &screened {
                Screened::Cached(checked) => checked.decoded(),
                Screened::Fresh(decoded) => decoded,
            };
            total = total + *load;
            if !total.fits_in(room) {
                return Err(Rejection::BlockFull);
            }
            self.dictionary.check_age(item.height()).map_err(Rejection::Age)?;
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
                Screened::Fresh(Decoded { item: Item::Refill(refill), .. }) => refills.push(refill),
                Screened::Fresh(Decoded { item: Item::Bundle(bundle), .. }) => {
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
        let mut actions = check_actions(&self.chain, &transactions).into_iter();

        let assemble = |screened: &Screened| match screened {
            Screened::Cached(checked) => Some(checked.clone()),
            Screened::Fresh(decoded) => {
                let verified = match &decoded.item {
                    Item::Refill(_) => Verified::Refill(refills.next()?),
                    Item::Bundle(bundle) => Verified::Bundle(
                        witnesses.next()?,
                        actions.by_ref().take(bundle.transactions.len()).collect(),
                    ),
                };
                Some(CheckedItem::new(decoded.clone(), verified))
            }
        };
        Ok(items.into_iter().map(assemble).collect::<Option<_>>().expect(ONE_EACH))
    }
}

pub(super) fn check_actions(chain: &Chain, transactions: &[&Transaction]) -> Vec<CheckedActions> {
    transactions.par_iter().map(|one| check_all(chain, &one.body().signer, &one.body().actions)).collect()
}
