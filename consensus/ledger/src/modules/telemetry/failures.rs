//! Why a telemetry action fails as a whole.

use crate::Failure;

/// The name is taken.
pub const TENANT_EXISTS: Failure = Failure::new("tenant_exists");
/// No tenant has the name.
pub const NO_SUCH_TENANT: Failure = Failure::new("no_such_tenant");
/// The settings break a rule of [`Settings::check`](super::Settings::check).
pub const INVALID_SETTINGS: Failure = Failure::new("invalid_settings");
/// The master key does not decode, cannot take an epoch as its attribute, or has not signed the founding.
pub const INVALID_MASTER_KEY: Failure = Failure::new("invalid_master_key");
/// The signer is not the owner, issuer or collector that the action needs.
pub const NOT_AUTHORIZED: Failure = Failure::new("not_authorized");
/// The settings changed after the signer read them.
pub const STALE_SETTINGS: Failure = Failure::new("stale_settings");
/// The epoch's key is not derived from the tenant's master key.
pub const UNDERIVED_KEY: Failure = Failure::new("underived_key");
/// The epoch has not begun.
pub const FUTURE_EPOCH: Failure = Failure::new("future_epoch");
/// The epoch is older than the previous one.
pub const EXPIRED_EPOCH: Failure = Failure::new("expired_epoch");
/// The epoch has no key on chain.
pub const UNOPENED_EPOCH: Failure = Failure::new("unopened_epoch");
/// The epoch's tokens are still good, so it cannot be swept.
pub const LIVE_EPOCH: Failure = Failure::new("live_epoch");
/// The counts are not in order, or one has an amount that its tally does not take.
pub const INVALID_COUNTS: Failure = Failure::new("invalid_counts");
