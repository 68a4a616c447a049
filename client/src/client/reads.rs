//! What a client can prove of the state and its history.

use borsh::BorshDeserialize;
use tamandua_client_core::record_of;
use tamandua_dictionary::{Key, Value};
use tamandua_ledger::modules::asset::{self, AssetId, Holding};
use tamandua_ledger::modules::validators::{Ballot, BallotId};
use tamandua_ledger::{Address, Amount, Currency, Height, Rules, Summary};
use tamandua_primitives::Hash;

use crate::host::block;
use crate::{Client, ClientError, Entries, Head, Moment, Proven, Statement};

impl Client {
    /// Fetches and verifies an archive's newest header. If a second source has a newer one, it gives that.
    ///
    /// A [wallet's](crate::Wallet::client) client also saves it as the wallet's trust.
    pub fn head(&mut self) -> Result<Head, ClientError> {
        block(self.0.head())
    }

    /// The validators that signed any of the few blocks up to `head`, on an archive's word.
    #[doc(hidden)]
    pub fn recent_signers(
        &mut self,
        head: &Head,
    ) -> Result<std::collections::BTreeSet<tamandua_primitives::PublicKey>, ClientError> {
        block(self.0.recent_signers(head))
    }

    /// The summary of a height up to the head's.
    pub fn summary(&mut self, head: &Head, height: Height) -> Result<Summary, ClientError> {
        block(self.0.summary(head, height))
    }

    /// The height that the chain should reach at `time_ms`, if it keeps the pace of its last τ blocks.
    pub fn estimate_height(&mut self, head: &Head, time_ms: u64) -> Height {
        block(self.0.estimate_height(head, time_ms))
    }

    /// The time at which it should reach `height` at that pace, in milliseconds since 1970.
    pub fn estimate_time_ms(&mut self, head: &Head, height: Height) -> u64 {
        block(self.0.estimate_time_ms(head, height))
    }

    /// The value of `key` at `height`, or `None` if it is proved absent.
    ///
    /// A busy archive answers this sooner than [`value`](Self::value), with one proof for all who are waiting. Each
    /// of them learns which slots the others read, and not who they are. [`with_private_reads`](Self::with_private_reads)
    /// opts out.
    pub fn get(&mut self, head: &Head, height: Height, key: &Key) -> Result<Option<Value>, ClientError> {
        block(self.0.get(head, height, key))
    }

    /// An account's balance at `height`, or `None` if it is proved absent. It reads as [`get`](Self::get) does.
    pub fn get_balance(
        &mut self,
        head: &Head,
        height: Height,
        address: &Address,
    ) -> Result<Option<Amount>, ClientError> {
        block(self.0.get_balance(head, height, address))
    }

    /// [`get`](Self::get) with a proof of its own, which no other reader sees.
    pub fn value(
        &mut self,
        head: &Head,
        height: Height,
        key: &Key,
    ) -> Result<Proven<Option<Value>>, ClientError> {
        block(self.0.value(head, height, key))
    }

    /// The value of each of `keys` at the head. For three keys or more it is cheaper than asking for each.
    pub fn values(&mut self, head: &Head, keys: &[Key]) -> Result<Vec<Option<Value>>, ClientError> {
        block(self.0.values(head, keys))
    }

    /// A module's record under `key` at the head, or `None` if it is proved absent.
    pub fn record<T: BorshDeserialize>(&mut self, head: &Head, key: &Key) -> Result<Option<T>, ClientError> {
        record_of(self.get(head, head.height(), key)?)
    }

    /// [`get_balance`](Self::get_balance) with a proof of its own, which no other reader sees.
    pub fn balance(
        &mut self,
        head: &Head,
        height: Height,
        address: &Address,
    ) -> Result<Proven<Option<Amount>>, ClientError> {
        block(self.0.balance(head, height, address))
    }

    /// Every entry under `prefix` at `height`, with none left out, unless there are over `limit`.
    pub fn list(
        &mut self,
        head: &Head,
        height: Height,
        prefix: &Key,
        limit: usize,
    ) -> Result<Entries, ClientError> {
        block(self.0.list(head, height, prefix, limit))
    }

    /// The blob with this hash. The hash should come from a verified value.
    pub fn blob(&mut self, hash: Hash) -> Result<Vec<u8>, ClientError> {
        block(self.0.blob(hash))
    }

    /// The history of `address` from `since_ms` to the head. If one archive's does not add up, the others are
    /// asked; if none does, the last is given.
    pub fn statement(
        &mut self,
        head: &Head,
        address: &Address,
        since_ms: u64,
    ) -> Result<Statement, ClientError> {
        block(self.0.statement(head, address, since_ms))
    }

    /// The same in any currency, up to `until` or to the head if that comes first.
    pub fn statement_between(
        &mut self,
        head: &Head,
        address: &Address,
        currency: Currency,
        since: Moment,
        until: Moment,
    ) -> Result<Statement, ClientError> {
        block(self.0.statement_between(head, address, currency, since, until))
    }

    /// An asset's record at the head, or `None` if there is proved to be no such asset.
    pub fn asset(&mut self, head: &Head, asset: &AssetId) -> Result<Option<asset::Record>, ClientError> {
        block(self.0.asset(head, asset))
    }

    /// What `holder` has of `asset` at `height`.
    pub fn holding(
        &mut self,
        head: &Head,
        height: Height,
        holder: &Address,
        asset: &AssetId,
    ) -> Result<Holding, ClientError> {
        block(self.0.holding(head, height, holder, asset))
    }

    /// All the assets that `holder` has at `height`, with none left out.
    pub fn holdings(
        &mut self,
        head: &Head,
        height: Height,
        holder: &Address,
    ) -> Result<Vec<(AssetId, Holding)>, ClientError> {
        block(self.0.holdings(head, height, holder))
    }

    /// The validators, the price and the pending upgrade at `head`.
    pub fn rules(&mut self, head: &Head) -> Result<Rules, ClientError> {
        block(self.0.rules(head))
    }

    /// The oldest ballots that are closed at `head` and still in the state, up to `limit` of them.
    pub fn closed_ballots(
        &mut self,
        head: &Head,
        rules: &Rules,
        limit: usize,
    ) -> Result<Vec<BallotId>, ClientError> {
        block(self.0.closed_ballots(head, rules, limit))
    }

    /// Every ballot that is open at `head`, whose rules are `rules`.
    pub fn ballots(&mut self, head: &Head, rules: &Rules) -> Result<Vec<Ballot>, ClientError> {
        block(self.0.ballots(head, rules))
    }
}
