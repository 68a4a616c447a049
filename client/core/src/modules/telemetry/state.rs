//! All that a reporter keeps: one file that only its owner may read, replaced whole under a lock.
//!
//! A report is given its token in the same write that counts the token's use, and before it leaves. So after
//! a crash the same upload is sent again, and no token is used more often than it may be.

use std::io::{self, ErrorKind, Read, Write};
use std::{path::Path, time::Duration};

use borsh::{BorshDeserialize, BorshSerialize};
use zeroize::Zeroizing;

use super::{Gateway, Order, Profile, TelemetryError, Token};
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
    #[borsh(serialize_with = "write_unless_default", deserialize_with = "read_if_present")]
    pub(super) reading: Reading,
}

/// What goes with the last read of the tenant. Release 1's files end before it.
#[derive(Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub(super) struct Reading {
    /// When that was, by this computer's clock.
    pub(super) local_ms: Option<u64>,
    /// One that is withdrawn leaves one with no relay, or a tenant could make its clients show their addresses.
    pub(super) gateway: Option<Gateway>,
    /// Whether a read at a random time found the settings and the gateway of the read before. A tenant that kept changing
    /// them could tell from an upload when its sender had read them.
    pub(super) is_steady: bool,
    pub(super) next_ms: Option<u64>,
    /// The pseudonym that was last seen in use, and since when by the chain's time.
    pseudonym_since: Option<([u8; 16], u64)>,
}

fn write_unless_default(reading: &Reading, writer: &mut impl Write) -> io::Result<()> {
    if *reading == Reading::default() { Ok(()) } else { reading.serialize(writer) }
}

fn read_if_present(reader: &mut impl Read) -> io::Result<Reading> {
    let mut rest = Vec::new();
    if reader.read_to_end(&mut rest)? == 0 { Ok(Reading::default()) } else { borsh::from_slice(&rest) }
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

    /// Takes in a newer view of the tenant, and forgets what has expired by it. Tells whether nothing had changed.
    pub(super) fn learn(&mut self, profile: Profile, gateway: Option<Gateway>, now_ms: u64) -> bool {
        match &self.profile {
            Some(known) if known.chain != profile.chain => {
                self.queue.iter_mut().for_each(|queued| (queued.sealed, queued.doubts) = (None, 0));
                *self = Self { queue: std::mem::take(&mut self.queue), ..Self::default() };
            }
            Some(known) if known.height > profile.height => return false,
            _ => {}
        }
        self.tokens.retain(|cached| !profile.has_expired(cached.token.epoch));
        self.order.take_if(|order| profile.has_expired(order.epoch));
        let gateway = gateway.or(self.reading.gateway.as_ref().map(|_| Gateway::default()));
        let is_same = gateway == self.reading.gateway
            && self.profile.as_ref().is_some_and(|known| known.tenant.version == profile.tenant.version);
        self.reading.is_steady &= is_same;
        (self.profile, self.reading.gateway, self.reading.local_ms) = (Some(profile), gateway, Some(now_ms));
        is_same
    }

    /// The chain's time when this computer's clock shows `now_ms`. The two need not agree.
    pub(super) fn chain_ms(&self, now_ms: u64) -> u64 {
        let then_ms = self.profile.as_ref().map_or(0, |profile| profile.time_ms);
        then_ms.saturating_add(now_ms.saturating_sub(self.reading.local_ms.unwrap_or(then_ms)))
    }

    /// The tenant as it was last read, with its epochs moved on to `now_ms`.
    pub(super) fn profile_at(&self, now_ms: u64) -> Option<Profile> {
        self.profile.clone().map(|known| Profile { time_ms: self.chain_ms(now_ms), ..known })
    }

    /// Forgets a pseudonym that is older than `longest`. Settings that keep changing could stretch one past what each allows.
    pub(super) fn limit_pseudonym(&mut self, time_ms: u64, longest: Duration) {
        let Some((_, current)) = self.pseudonym else { return };
        let since =
            self.reading.pseudonym_since.filter(|(seen, _)| *seen == current).unwrap_or((current, time_ms));
        self.pseudonym.take_if(|_| Duration::from_millis(time_ms.saturating_sub(since.1)) > longest);
        self.reading.pseudonym_since = self.pseudonym.and(Some(since));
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
