//! All that a reporter keeps: one file that only its owner may read, replaced whole under a lock.
//!
//! A report is given its token in the same write that counts the token's use, and before it leaves. So after
//! a crash the same upload is sent again, and no token is used more often than it may be.

use std::{io::ErrorKind, path::Path};

use borsh::{BorshDeserialize, BorshSerialize};
use zeroize::Zeroizing;

use super::{Order, Profile, TelemetryError, Token};
use crate::{Files, stored};

const DOMAIN: &str = "tamandua/telemetry/state";
/// Above a full queue and a full cache.
const MAX_BYTES: usize = 32 << 20;
pub(super) const MAX_QUEUED: usize = 2000;
pub(super) const MAX_TOKENS: usize = 100_000;

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(super) struct State {
    /// The tenant as it was last read, for when the chain cannot be reached.
    pub(super) profile: Option<Profile>,
    /// Oldest first.
    pub(super) tokens: Vec<Cached>,
    pub(super) queue: Vec<Queued>,
    /// The fetch that has had no answer yet.
    pub(super) order: Option<Order>,
    /// An epoch, and how much of its quota is taken to be gone.
    pub(super) fetched: (u32, u32),
    pub(super) prefetch_ms: Option<u64>,
    /// The current pseudonym, with an epoch of its period. Earlier ones are forgotten, so a seized device cannot show them.
    pub(super) pseudonym: Option<(u32, [u8; 16])>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct Cached {
    pub(super) token: Token,
    pub(super) uses: u32,
    pub(super) limit: u32,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct Queued {
    pub(super) id: [u8; 16],
    pub(super) report: String,
    pub(super) due_ms: u64,
    /// The token and the pseudonym that it goes with, from its first try on.
    pub(super) sealed: Option<(Token, Option<[u8; 16]>)>,
    /// The tries under that token that may have been counted.
    pub(super) doubts: u32,
    /// How many tokens were refused with it.
    pub(super) bad_tokens: u8,
}

impl State {
    /// Reads the state in `dir`, lets `change` at it, and saves it if it is no longer the same.
    pub(super) async fn update<T>(
        files: &impl Files,
        dir: &Path,
        change: impl FnOnce(&mut Self) -> Result<T, TelemetryError>,
    ) -> Result<T, TelemetryError> {
        let (_lock, path) = (files.lock(&dir.join("lock")).await?, dir.join("state"));
        let before = match files.read(&path, MAX_BYTES).await {
            Err(error) if error.kind() == ErrorKind::NotFound => stored::encode(DOMAIN, &Self::default()),
            bytes => Zeroizing::new(bytes?),
        };
        let mut state = stored::decode(DOMAIN, &before, "; remove it to start afresh")
            .map_err(|reason| TelemetryError::Damaged { path: path.clone(), reason })?;
        let result = change(&mut state)?;
        let after = stored::encode(DOMAIN, &state);
        if after != before {
            files.write_secret(&path, &after).await?;
        }
        Ok(result)
    }

    /// Takes in a newer view of the tenant, and forgets what has expired by it.
    pub(super) fn learn(&mut self, profile: Profile) {
        match &self.profile {
            Some(known) if known.chain != profile.chain => {
                self.queue.iter_mut().for_each(|queued| (queued.sealed, queued.doubts) = (None, 0));
                *self = Self { queue: std::mem::take(&mut self.queue), ..Self::default() };
            }
            Some(known) if known.height > profile.height => return,
            _ => {}
        }
        self.tokens.retain(|cached| !profile.has_expired(cached.token.epoch));
        self.order.take_if(|order| profile.has_expired(order.epoch));
        self.profile = Some(profile);
    }

    pub(super) fn gone_in(&self, epoch: u32) -> u32 {
        if self.fetched.0 == epoch { self.fetched.1 } else { 0 }
    }

    /// A token for one more use: the oldest fresh one, or else the least used, since reuse links reports.
    pub(super) fn take_token(&mut self, is_live: impl Fn(u32) -> bool) -> Option<Token> {
        let live = self.tokens.iter_mut().enumerate().filter(|(_, cached)| is_live(cached.token.epoch));
        let (place, cached) = live.min_by_key(|(_, cached)| (cached.uses, cached.token.epoch))?;
        cached.uses += 1;
        Some(if cached.uses < cached.limit { cached.token.clone() } else { self.tokens.remove(place).token })
    }
}
