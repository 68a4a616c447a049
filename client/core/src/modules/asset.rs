//! Proved reads of assets and holdings.

use tamandua_ledger::modules::asset::{self, AssetId, Holding, Record};
use tamandua_ledger::modules::read_record;
use tamandua_ledger::{Address, Currency, Height};

use crate::{Client, ClientError, Head, Host, record_of};

/// Anyone can send an address any asset, so a listing needs a bound.
const MAX_HOLDINGS: usize = 10_000;

impl<H: Host> Client<H> {
    /// An asset's record at the head, or `None` if there is proved to be no such asset.
    pub async fn asset(&mut self, head: &Head, asset: &AssetId) -> Result<Option<Record>, ClientError> {
        self.record(head, &asset::record_key(asset)).await
    }

    /// What `holder` has of `asset` at `height`.
    pub async fn holding(
        &mut self,
        head: &Head,
        height: Height,
        holder: &Address,
        asset: &AssetId,
    ) -> Result<Holding, ClientError> {
        Ok(record_of(self.get(head, height, &asset::holding_key(holder, asset)).await?)?.unwrap_or_default())
    }

    /// All the assets that `holder` has at `height`, with none left out.
    pub async fn holdings(
        &mut self,
        head: &Head,
        height: Height,
        holder: &Address,
    ) -> Result<Vec<(AssetId, Holding)>, ClientError> {
        let entries = match self.list(head, height, &asset::holdings_prefix(holder), MAX_HOLDINGS).await {
            Err(ClientError::TooManyEntries(limit)) => return Err(ClientError::TooManyHoldings(limit)),
            entries => entries?,
        };
        let read = |(key, value): &_| Some((asset::holding_of(key)?.1, read_record(value)?));
        entries.iter().map(read).collect::<Option<_>>().ok_or(ClientError::UnknownRecord)
    }

    /// The base units of `currency` that `address` has at `height`.
    pub(crate) async fn units(
        &mut self,
        head: &Head,
        height: Height,
        address: &Address,
        currency: Currency,
    ) -> Result<u64, ClientError> {
        Ok(match currency {
            Currency::Tam => self.get_balance(head, height, address).await?.unwrap_or_default().0,
            Currency::Asset(asset) => self.holding(head, height, address, &asset).await?.units,
        })
    }
}
