//! Moves trust forward to a newer header.

use std::time::Duration;

use futures_util::FutureExt;
use tamandua_primitives::Hash;

use super::{
    LightBlock, LightError, Trust, Validators,
    trust::Anchor,
    verify::{self, Base},
};

/// Twice what it takes to bisect any range of heights down to one change of validators.
const MAX_FETCHES: usize = 128;

/// Asks a source for its block at a height.
trait Fetch: AsyncFnMut(u64) -> Option<LightBlock> {}

impl<F: AsyncFnMut(u64) -> Option<LightBlock>> Fetch for F {}

/// The bounds that a light client puts on time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// How long after a trusted header its validators are still believed.
    pub trusting_period: Duration,
    /// How far a header may be ahead of the local clock.
    pub clock_drift: Duration,
    /// How far a header may be behind the local clock, and still pass for the chain's present.
    pub max_header_age: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            trusting_period: Duration::from_secs(14 * 24 * 3600),
            clock_drift: Duration::from_secs(30),
            max_header_age: Duration::from_secs(120),
        }
    }
}

impl Options {
    /// The defaults, with room for a chain whose blocks are far apart.
    #[doc(hidden)]
    pub fn for_chain(block_time: Duration, trusting_period: Duration) -> Self {
        let defaults = Self::default();
        Self { trusting_period, max_header_age: defaults.max_header_age.max(block_time * 10), ..defaults }
    }
}

/// A recent header that the chain's validators signed. Only a [`LightClient`] makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VerifiedHeader {
    height: u64,
    time_ms: u64,
    hash: Hash,
    app_hash: Hash,
}

impl VerifiedHeader {
    /// Its height.
    pub fn height(&self) -> u64 {
        self.height
    }

    /// Its time, in milliseconds since 1970.
    pub fn time_ms(&self) -> u64 {
        self.time_ms
    }

    /// Its hash, as [`Trust::pinned`] takes it.
    pub fn hash(&self) -> Hash {
        self.hash
    }

    /// The app hash after the block at `height() - 1`.
    pub fn app_hash(&self) -> Hash {
        self.app_hash
    }
}

/// Verifies headers, each from the one that it trusted before.
#[derive(Clone, Debug)]
pub struct LightClient {
    trust: Trust,
    options: Options,
}

impl LightClient {
    /// A client that starts from `trust`.
    pub fn new(trust: Trust, options: Options) -> Self {
        Self { trust, options }
    }

    /// What to save for next time. It can move forward even in a call that fails.
    pub fn trust(&self) -> &Trust {
        &self.trust
    }

    /// Verifies `block` as the chain's present, and trusts it from then on.
    ///
    /// `fetch` asks the same source for the block at a height. It is called only for a pinned header, and
    /// where the validators have changed too much to skip the blocks between.
    pub fn advance(
        &mut self,
        block: LightBlock,
        now_ms: u64,
        fetch: &mut dyn FnMut(u64) -> Option<LightBlock>,
    ) -> Result<VerifiedHeader, LightError> {
        let verified = self.follow(block, now_ms, &mut async |height| fetch(height)).now_or_never();
        verified.expect("`fetch` answers at once")
    }

    async fn follow(
        &mut self,
        block: LightBlock,
        now_ms: u64,
        fetch: &mut impl Fetch,
    ) -> Result<VerifiedHeader, LightError> {
        self.check_chain(&block)?;
        let (height, trusted) = (block.height(), self.trust.height());
        if height < trusted {
            return Err(LightError::Behind { height, trusted });
        }
        self.resolve_pin(&block, fetch).await?;
        self.check_not_expired(now_ms)?;
        match self.trust.block().filter(|trusted| trusted.height() == height) {
            Some(trusted) if trusted.hash() == block.hash() => self.check_not_future(&block, now_ms)?,
            Some(trusted) => return Err(verify::contradiction(trusted, &block)),
            None => self.bisect(block.clone(), now_ms, fetch).await?,
        }
        let age = elapsed(block.time_ms(), now_ms);
        if age > self.options.max_header_age {
            return Err(LightError::Stale { height, age });
        }
        Ok(VerifiedHeader {
            height,
            time_ms: block.time_ms(),
            hash: block.hash(),
            app_hash: block.app_hash(),
        })
    }

    /// Trades a pinned hash for the block that has it.
    async fn resolve_pin(&mut self, newest: &LightBlock, fetch: &mut impl Fetch) -> Result<(), LightError> {
        let Anchor::Pinned { height, hash } = self.trust.anchor else { return Ok(()) };
        if height == 0 {
            return Err(LightError::BadTrust("no header has height 0".to_owned()));
        }
        let block =
            if newest.height() == height { newest.clone() } else { self.fetch(height, fetch).await? };
        if block.hash() != hash {
            return Err(LightError::NotPinned { height });
        }
        verify::self_consistent(&block)?;
        self.trust.anchor = Anchor::Verified(block);
        Ok(())
    }

    /// Trusts `target`, by way of the block half way there whenever a jump is too long.
    async fn bisect(
        &mut self,
        target: LightBlock,
        now_ms: u64,
        fetch: &mut impl Fetch,
    ) -> Result<(), LightError> {
        let mut pending = vec![target];
        let mut fetches = 0;
        while let Some(block) = pending.pop() {
            if self.base()?.vouches_for(&block)? {
                self.check_not_future(&block, now_ms)?;
                self.trust.anchor = Anchor::Verified(block);
                continue;
            }
            // A forgery that can be seen from here is not worth a search.
            verify::self_consistent(&block)?;
            let reached = self.trust.height();
            if fetches == MAX_FETCHES {
                return Err(LightError::TooManyFetches { reached });
            }
            fetches += 1;
            // The very next height always gets a verdict, so the middle lies strictly between the two.
            let middle = self.fetch(reached.midpoint(block.height()), fetch).await?;
            pending.extend([block, middle]);
        }
        Ok(())
    }

    fn base(&self) -> Result<Base, LightError> {
        let bad = |reason: &str| LightError::BadTrust(reason.to_owned());
        match &self.trust.anchor {
            Anchor::Genesis { time_ms, validators } => {
                let validators = Validators::new(validators).map_err(|error| bad(&error.to_string()))?;
                Base::genesis(*time_ms, validators).ok_or_else(|| bad("the genesis time is out of range"))
            }
            Anchor::Verified(block) => Base::at(block).ok_or_else(|| bad("the saved validators are damaged")),
            Anchor::Pinned { height, .. } => Err(LightError::Missing { height: *height }),
        }
    }

    async fn fetch(&self, height: u64, fetch: &mut impl Fetch) -> Result<LightBlock, LightError> {
        let block = fetch(height).await.ok_or(LightError::Missing { height })?;
        if block.height() != height {
            return Err(LightError::Forged { height, reason: format!("it has height {}", block.height()) });
        }
        self.check_chain(&block)?;
        Ok(block)
    }

    pub(super) fn check_chain(&self, block: &LightBlock) -> Result<(), LightError> {
        let (expected, found) = (self.trust.chain_id(), block.chain_id());
        if found != expected {
            return Err(LightError::WrongChain { expected: expected.to_owned(), found: found.to_owned() });
        }
        Ok(())
    }

    fn check_not_expired(&self, now_ms: u64) -> Result<(), LightError> {
        let age = match &self.trust.anchor {
            Anchor::Genesis { time_ms, .. } => elapsed(*time_ms, now_ms),
            Anchor::Verified(block) => elapsed(block.time_ms(), now_ms),
            Anchor::Pinned { height, .. } => return Err(LightError::Missing { height: *height }),
        };
        if age >= self.options.trusting_period {
            return Err(LightError::Expired { height: self.trust.height(), age });
        }
        Ok(())
    }

    fn check_not_future(&self, block: &LightBlock, now_ms: u64) -> Result<(), LightError> {
        let skew = elapsed(now_ms, block.time_ms());
        if skew > self.options.clock_drift {
            return Err(LightError::FromFuture { height: block.height(), skew });
        }
        Ok(())
    }
}

/// [`LightClient::advance`] for a source whose blocks must be waited for.
pub async fn advance(
    light: &mut LightClient,
    block: LightBlock,
    now_ms: u64,
    mut fetch: impl AsyncFnMut(u64) -> Option<LightBlock>,
) -> Result<VerifiedHeader, LightError> {
    light.follow(block, now_ms, &mut fetch).await
}

fn elapsed(from_ms: u64, to_ms: u64) -> Duration {
    Duration::from_millis(to_ms.saturating_sub(from_ms))
}
