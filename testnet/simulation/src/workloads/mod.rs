//! What each module sends, and what must hold of it. A new module is one file or folder here, and one line in
//! [`roster`].

mod asset;
mod bank;
mod carrier;
mod directory;
mod escrow;
mod kv;
mod log;
mod model;
mod movements;
mod roster;
mod telemetry;
mod validators;
mod vault;

use std::collections::BTreeMap;

use anyhow::Result;
use tamandua_client::light::LightBlock;
use tamandua_client::{Client, Head};
use tamandua_dictionary::{Key, Value};
use tamandua_ledger::{Action, Address, Failure, Height, Receipt, Summary, Transaction};

pub(crate) use self::roster::Workloads;
#[cfg(test)]
pub(crate) use self::roster::prefixes;
use crate::cast::{self, SENDER};
use crate::dice::Dice;

/// Every entry of the dictionary, as the validators' commitments have it.
pub(crate) type State = BTreeMap<Key, Value>;

/// A block's height and time.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub(crate) height: Height,
    pub(crate) time_ms: u64,
}

/// What a signer goes by.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub(crate) state: &'a State,
    /// The first block that its transaction can land in.
    pub(crate) next: Moment,
    /// That block's protocol version.
    pub(crate) version: u32,
}

impl Scene<'_> {
    /// Whether to send an action of protocol 2. The crowd sometimes does so too early, which a wallet would refuse to.
    fn risks_protocol_2(&self, dice: &mut Dice, signer: &Address) -> bool {
        self.version >= 2 || *signer != cast::address(SENDER) && dice.chance(10)
    }
}

/// A module's traffic, with a plain model of that module.
trait Workload: Send {
    /// Those who may do most in the module now, and so should sign most of its transactions.
    fn insiders(&self) -> Vec<Address> {
        Vec::new()
    }

    /// Some actions for `signer`. They may land late, share a transaction with another module's, fail, or never
    /// land. The signers are [`CROWD`](crate::cast::CROWD) and [`SENDER`](crate::cast::SENDER).
    fn actions(&mut self, dice: &mut Dice, signer: &Address, scene: Scene<'_>) -> Vec<Action>;

    /// The rules that need no state. The first action to break one fails its transaction before any is applied.
    fn screen(&self, _signer: &Address, _action: &Action) -> Result<(), Failure> {
        Ok(())
    }

    /// Follows, in order, every executed transaction of any module that passed [`screen`](Self::screen).
    /// [`replay`](model::replay) does most of that.
    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, now: Moment) -> Result<()>;

    /// Comes before [`check`](Self::check) if the block may have emptied the tail. A module that then leaves an entry
    /// instead of failing learns here which ones stayed.
    fn excuse_leftovers(&mut self, _state: &State) {}

    /// Compares the model with the state after each block.
    fn check(&mut self, state: &State, summary: &Summary) -> Result<()>;

    /// The protocol version that this module's model gives the next block, if it decides that.
    fn version_at(&self, _next: Height) -> Option<u32> {
        None
    }

    /// Looks at each block's header, before that block's transactions.
    fn check_header(&self, _header: &LightBlock) -> Result<()> {
        Ok(())
    }

    /// What to count an applied action as, so that a run shows whether it reached those kinds.
    fn kinds(&self, _action: &Action, _output: &[u8]) -> Vec<&'static str> {
        Vec::new()
    }

    /// Reads from one archive after the run, once for each. `head` has every executed transaction, and the archive
    /// keeps the heights from `earliest` on.
    fn audit(&self, _client: &mut Client, _head: &Head, _earliest: Height) -> Result<()> {
        Ok(())
    }
}
