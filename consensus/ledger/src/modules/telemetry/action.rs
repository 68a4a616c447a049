//! The module's five actions.

use std::iter;

use borsh::{BorshDeserialize, BorshSerialize};

use tamandua_dictionary::{Access, Key, Value};
use tamandua_primitives::{Hash, codec};

use super::keys::TENANTS;
use super::{
    Counts, Founding, INVALID_SETTINGS, Opening, Settings, Sweep, Tenant, UNDERIVED_KEY, counter_key,
    epoch_key, tenant_key,
};
use crate::modules::{Context, Effects, Failure, Handler, Label, SHORT_RECEIPT_BYTES, View, read_record};
use crate::{Address, Chain, Weight};

/// Decompressing a point takes about 5 µs for its 32 bytes.
const MASTER_KEY_BYTE: u64 = 2;
/// A step of a key's proof takes about 100 µs for its 64 bytes.
const PROOF_BYTE: u64 = 16;
/// A signature under the master key, or what a key's proof takes before its first step.
const PROOF: u64 = 600;

/// Something done to the tenant of that name.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Action {
    /// Takes a free name.
    Create(Label, Founding),
    /// Replaces the settings, if they are still at this version. Only the owner may.
    Update(Label, u64, Settings),
    /// Publishes an epoch's key. Only an issuer may.
    Open(Label, Opening),
    /// Adds to counters: see [`verdicts`](super::verdicts).
    Count(Label, Counts),
    /// Deletes what has expired. Anyone may.
    Sweep(Label, Sweep),
}

impl Handler for Action {
    type Checked = (Address, Action);

    fn keys(&self, _: &Address) -> Vec<(Key, Access)> {
        let within = |name: &Label, epoch, access, counters: &mut dyn Iterator<Item = Key>| {
            let changed = iter::once(epoch_key(name, epoch)).chain(counters).map(|key| (key, access));
            changed.chain([(tenant_key(name), Access::Read)]).collect()
        };
        match self {
            Self::Create(name, ..) | Self::Update(name, ..) => vec![(tenant_key(name), Access::Write)],
            Self::Open(name, opening) => within(name, opening.epoch, Access::Write, &mut iter::empty()),
            Self::Count(name, Counts { epoch, tally, counts }) => {
                let keys = &mut counts.iter().map(|count| counter_key(name, *epoch, *tally, &count.tag));
                within(name, *epoch, Access::Write, keys)
            }
            Self::Sweep(name, Sweep { epoch, counters }) => {
                let keys = &mut counters.iter().map(|(tally, tag)| counter_key(name, *epoch, *tally, tag));
                within(name, *epoch, Access::Delete, keys)
            }
        }
    }

    fn weight(&self) -> Weight {
        Weight(match self {
            Self::Create(_, founding) => PROOF + MASTER_KEY_BYTE * founding.master_key.len() as u64,
            Self::Open(_, Opening { master_key, proof, .. }) => {
                PROOF + MASTER_KEY_BYTE * master_key.len() as u64 + PROOF_BYTE * proof.len() as u64
            }
            // A verdict's byte.
            Self::Count(_, counts) => counts.counts.len() as u64,
            Self::Update(..) | Self::Sweep(..) => 0,
        })
    }

    fn max_receipt_bytes(&self) -> usize {
        SHORT_RECEIPT_BYTES + if let Self::Count(_, counts) = self { counts.counts.len() } else { 0 }
    }

    fn blobs_of(key: &Key, value: &Value) -> Vec<Hash> {
        let tenant = (key.get(1) == Some(&TENANTS)).then(|| read_record::<Tenant>(value)).flatten();
        tenant.map_or(Vec::new(), |tenant| vec![tenant.master_key, tenant.settings])
    }

    fn check(&self, _: &Chain, signer: &Address) -> Result<Self::Checked, Failure> {
        match self {
            Self::Create(name, founding) => founding.check(name)?,
            Self::Update(_, _, settings) => settings.check().map_err(|_| INVALID_SETTINGS)?,
            Self::Open(_, opening) => opening.verify().map(drop).ok_or(UNDERIVED_KEY)?,
            Self::Count(_, counts) => counts.check()?,
            Self::Sweep(..) => {}
        }
        Ok((*signer, self.clone()))
    }

    fn apply(
        (signer, action): &Self::Checked,
        view: &mut View<'_>,
        context: &Context<'_>,
    ) -> Result<Effects, Failure> {
        let (time_ms, mut effects) = (context.time_ms, Effects::default());
        match action {
            Self::Create(name, founding) => effects = Tenant::create(view, name, founding, time_ms)?,
            Self::Update(name, version, settings) => {
                effects = Tenant::update(view, name, (signer, *version), settings, time_ms)?;
            }
            Self::Open(name, opening) => opening.apply(view, name, signer, time_ms)?,
            Self::Count(name, counts) => {
                effects.output = codec::encode(&counts.apply(view, name, signer, time_ms)?)
            }
            Self::Sweep(name, sweep) => sweep.apply(view, name, time_ms)?,
        }
        Ok(effects)
    }
}
