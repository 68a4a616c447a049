//! Getting tokens: the one exchange in which a client says who it is.

use rand::RngExt;
use rand::seq::SliceRandom;
use tamandua_ledger::Address;
use tamandua_ledger::modules::telemetry::{Epoch, epoch_key};
use tamandua_primitives::SigningKey;

use super::state::{Cached, MAX_TOKENS};
use super::wire::{self, ClientId, Fetch, Hex, Issued, JSON};
use super::{Order, Profile, Reporter, TelemetryError};
use crate::{Client, Host};
use tamandua_error::HttpError;

/// A full batch and the longest key's proof, in hex.
const MAX_ANSWER_BYTES: usize = 256 << 10;

/// How a client shows the issuer that it is real.
pub enum Credential<'a, B> {
    /// An enrolled ledger key.
    Key(&'a SigningKey),
    /// The word of the tenant's backend.
    Backend(B),
}

/// A call to the tenant's backend, which names the client and passes the request on to the issuer.
pub trait Backend: AsyncFn(&Fetch) -> Result<Issued, HttpError> {}

impl<F: AsyncFn(&Fetch) -> Result<Issued, HttpError>> Backend for F {}

impl<H: Host> Reporter<H> {
    /// Fetches `count` tokens now, or as many as the cache has room for, and tells how many came. A fetch
    /// that had no answer before is finished first, whatever its size.
    pub async fn fetch(
        &self,
        client: &mut Client<H>,
        credential: &Credential<'_, impl Backend>,
        count: usize,
    ) -> Result<usize, TelemetryError> {
        let profile = self.refresh(client).await?;
        self.fetch_from(client, &profile, credential, count).await
    }

    pub(super) async fn fetch_from(
        &self,
        client: &mut Client<H>,
        profile: &Profile,
        credential: &Credential<'_, impl Backend>,
        count: usize,
    ) -> Result<usize, TelemetryError> {
        self.update(|state| self.policy.admit(profile, state.reading.gateway.as_ref())).await?;
        let count = count.min(self.update(|state| Ok(MAX_TOKENS.saturating_sub(state.tokens.len()))).await?);
        let mut fetched = 0;
        while fetched < count {
            let fresh = Order::new(profile.epoch(), count - fetched, self.rng()?.random());
            let order = self.update(|state| Ok(state.order.get_or_insert(fresh).clone())).await?;
            match self.ask(profile, credential, order.request(&self.name)).await {
                Ok(issued) => fetched += self.keep(client, profile, &order, &issued).await?,
                Err(error) => return self.give_up(profile, &order, error).await,
            }
        }
        Ok(fetched)
    }

    async fn ask(
        &self,
        profile: &Profile,
        credential: &Credential<'_, impl Backend>,
        mut request: Fetch,
    ) -> Result<Issued, TelemetryError> {
        let key = match credential {
            Credential::Key(key) => key,
            Credential::Backend(forward) => return Ok(forward(&request).await?),
        };
        request.client = Some(ClientId::Key(Address(key.public_key())));
        request.signature = Some(Hex(key.sign(&request.digest(profile.chain, &profile.name).0).0));
        let (mut issuers, mut answer) = (profile.settings.issuers.clone(), Err(TelemetryError::Unreadable));
        issuers.shuffle(&mut self.rng()?);
        let (path, body) = (wire::path(&self.name, "tokens"), [wire::json(&request)]);
        for issuer in issuers {
            let posted = self.post_each((&issuer.url, &path), JSON, &body, MAX_ANSWER_BYTES).await.pop();
            answer = posted.ok_or(TelemetryError::Unreadable)?.map_err(TelemetryError::from);
            if answer.as_ref().err().is_none_or(is_final) {
                break;
            }
        }
        serde_json::from_slice(&answer?).map_err(|_| TelemetryError::Unreadable)
    }

    async fn keep(
        &self,
        client: &mut Client<H>,
        profile: &Profile,
        order: &Order,
        issued: &Issued,
    ) -> Result<usize, TelemetryError> {
        // This client's archive may be out of reach, or a block behind the issuer's.
        let read = async {
            let head = client.head().await.ok()?;
            client.record::<Epoch>(&head, &epoch_key(&self.name, order.epoch)).await.ok()?
        };
        let epoch = read.await;
        let tokens = order.finalize(
            &profile.name,
            &profile.master_key,
            epoch.as_ref().map(|epoch| epoch.key),
            issued,
        )?;
        let (count, limit) = (tokens.len(), epoch.map_or(profile.settings.reuse, |epoch| epoch.reuse));
        self.update(|state| {
            // Another process may have finished the same order.
            if state.order.take_if(|open| open == order).is_some() {
                state.fetched = (order.epoch, state.gone_in(order.epoch).saturating_add(count as u32));
                state.tokens.extend(tokens.into_iter().map(|token| Cached { token, uses: 0, limit }));
            }
            Ok(count)
        })
        .await
    }

    /// An order that may have been counted is kept for the next try.
    async fn give_up(
        &self,
        profile: &Profile,
        order: &Order,
        error: TelemetryError,
    ) -> Result<usize, TelemetryError> {
        self.update(|state| {
            state.order.take_if(|open| open == order && is_final(&error));
            if error.refusal() == Some("over_quota") {
                // Less than the order is left, by however much another device has taken. The next asks for half.
                let gone = profile.settings.quota.saturating_sub(u32::from(order.count) / 2);
                state.fetched = (order.epoch, gone.max(state.gone_in(order.epoch)));
            }
            Ok(())
        })
        .await?;
        Err(error)
    }
}

/// Whether the request itself was refused, so that neither another issuer nor a later try would do better.
fn is_final(error: &TelemetryError) -> bool {
    matches!(error, TelemetryError::Http(HttpError::Refused { status: 400 | 401 | 403 | 409 | 410, .. }))
}
