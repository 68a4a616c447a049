//! What an app decides, and its tenant cannot.

use std::time::Duration;

use super::{Gateway, Profile, TelemetryError};
use crate::is_local_url;

const MAX_RELAYS: usize = 4;
const SHORTEST_EPOCH: Duration = Duration::from_secs(5 * 60);

/// How a reporter hides. Clients that all act at one moment flood their own service (DIT §V-B), and an upload
/// that closely follows an event or a fetch can be tied to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Policy {
    /// The tokens in one prefetch. The next is planned when a quarter of that is left.
    pub batch: u32,
    /// With no token left, a prefetch waits a random time up to this, or up to half an epoch if that is less.
    pub jitter: Duration,
    /// A report waits a random time up to this before its first try, and before each other.
    pub dither: Duration,
    /// With this PEM, only its authorities are trusted for HTTPS.
    pub authorities: Option<Vec<u8>>,
    /// The way that uploads take.
    pub route: Route,
    /// With this, uploads are sealed to this gateway key or stay queued. Without it, a tenant that controls the archives
    /// could show one client a key of its own.
    pub gateway_key: Option<[u8; 32]>,
    /// A tenant whose pseudonyms last longer is refused. The default is 31 days.
    pub longest_pseudonym: Duration,
    /// A tenant whose epochs are shorter is refused, since few clients fetch in each. Without it the limit is five
    /// minutes, unless all the tenant's services are on this computer.
    pub shortest_epoch: Option<Duration>,
}

/// The way from a client to a collector.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// Through the tenant's relays. Only a tenant that was never seen to have a gateway is reached directly.
    #[default]
    Listed,
    /// Through the tenant's relays, or not at all.
    Relayed,
    /// Through this relay, whichever the tenant lists.
    Through(String),
    /// Straight to a collector, which so sees the client's address.
    Direct,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            batch: 32,
            jitter: Duration::from_secs(60),
            dither: Duration::from_secs(600),
            authorities: None,
            route: Route::default(),
            gateway_key: None,
            longest_pseudonym: Duration::from_secs(31 * 24 * 3600),
            shortest_epoch: None,
        }
    }
}

/// Where uploads are posted, and the key that they are sealed to if those are relays.
pub(super) struct Way {
    pub(super) urls: Vec<String>,
    pub(super) key: Option<[u8; 32]>,
}

impl Policy {
    /// Refuses settings that would mark a client.
    pub(super) fn admit(
        &self,
        Profile { settings, .. }: &Profile,
        gateway: Option<&Gateway>,
    ) -> Result<(), TelemetryError> {
        let sites = settings.issuers.iter().chain(&settings.collectors).map(|site| &site.url);
        let own = if let Route::Through(relay) = &self.route { Some(relay) } else { None };
        let is_trial = sites
            .chain(own)
            .chain(gateway.iter().flat_map(|gateway| &gateway.relays))
            .all(|url| is_local_url(url));
        let least = self.shortest_epoch.unwrap_or(if is_trial { Duration::ZERO } else { SHORTEST_EPOCH });
        let epoch = Duration::from_secs(settings.epoch_seconds.into());
        let life = epoch.saturating_mul(settings.pseudonym_epochs);
        if epoch < least {
            Err(TelemetryError::ShortEpochs { seconds: epoch.as_secs(), least: least.as_secs() })
        } else if life > self.longest_pseudonym {
            Err(TelemetryError::LongPseudonyms {
                seconds: life.as_secs(),
                most: self.longest_pseudonym.as_secs(),
            })
        } else {
            Ok(())
        }
    }

    pub(super) fn way(&self, profile: &Profile, gateway: Option<&Gateway>) -> Result<Way, TelemetryError> {
        self.admit(profile, gateway)?;
        let is_direct = self.route == Route::Listed && gateway.is_none() && self.gateway_key.is_none();
        if is_direct || self.route == Route::Direct {
            return Ok(Way {
                urls: profile.settings.collectors.iter().map(|site| site.url.clone()).collect(),
                key: None,
            });
        }
        let gateway =
            gateway.filter(|gateway| **gateway != Gateway::default()).ok_or(TelemetryError::NoRelay)?;
        let relays =
            if let Route::Through(own) = &self.route { std::slice::from_ref(own) } else { &gateway.relays };
        let urls = Vec::from_iter(
            relays.iter().take(MAX_RELAYS).map(|relay| Gateway::resource(relay, &profile.name)),
        );
        match self.gateway_key {
            Some(pinned) if pinned != gateway.key => Err(TelemetryError::OtherGateway),
            _ if urls.is_empty() => Err(TelemetryError::NoRelay),
            _ => Ok(Way { urls, key: Some(gateway.key) }),
        }
    }
}
