//! One tenant's keys in an issuer's memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use borsh::BorshSerialize;
use parking_lot::Mutex;
use tamandua_client::modules::telemetry::Profile;
use tamandua_credentials::attribute::{MasterKey, MasterSecret};
use tamandua_credentials::voprf::SecretKey;
use tamandua_http::Token;
use tamandua_ledger::modules::telemetry::{Opening, attribute};
use tamandua_primitives::{Hash, Hasher};
use zeroize::Zeroizing;

use crate::secrets::{BACKEND_TOKEN, COLLECTOR_TOKEN};
use crate::{Error, Setup};

const TAKES_EPOCHS: &str = "the chain has only master keys that take an epoch";
/// The two live epochs, and one at their turn.
const KEPT_OPENINGS: usize = 3;

pub(super) struct Keys {
    master: MasterSecret,
    tag_key: Zeroizing<[u8; 32]>,
    openings: Mutex<BTreeMap<u32, Arc<Opening>>>,
    pub(super) collector: Token,
    pub(super) backend: Token,
}

impl Keys {
    pub(super) fn load(Setup { folder, .. }: &Setup, profile: &Profile) -> Result<Self, Error> {
        let (name, seed) = (&profile.name, folder.seed(&profile.name)?);
        let master = MasterKey::from_bytes(&profile.master_key).ok().and_then(|public| {
            Some(MasterSecret::from_seed(public.scheme(), &seed)).filter(|master| *master.public() == public)
        });
        Ok(Self {
            master: master.ok_or_else(|| Error::WrongSecret(name.clone()))?,
            tag_key: Hash::of("tamandua/telemetry/tag-key", &*seed).0.into(),
            openings: Mutex::default(),
            collector: Token::new(&folder.secret(name, COLLECTOR_TOKEN)?),
            backend: Token::new(&folder.secret(name, BACKEND_TOKEN)?),
        })
    }

    pub(super) fn of_epoch(&self, epoch: u32) -> SecretKey {
        self.master.derive(&attribute(epoch)).expect(TAKES_EPOCHS)
    }

    pub(super) fn opening(&self, epoch: u32) -> Arc<Opening> {
        let mut openings = self.openings.lock();
        let opening = openings.entry(epoch).or_insert_with(|| {
            let (key, proof) = self.master.derive_with_proof(&attribute(epoch)).expect(TAKES_EPOCHS);
            let master_key = self.master.public().to_bytes();
            Arc::new(Opening { epoch, master_key, key: *key.public().as_bytes(), proof })
        });
        let opening = opening.clone();
        if openings.len() > KEPT_OPENINGS {
            openings.pop_first();
        }
        opening
    }

    /// What stands for `value` on chain. Without the key nobody can test a guess, or match two epochs' tags.
    pub(super) fn tag(&self, domain: &str, epoch: u32, value: &impl BorshSerialize) -> [u8; 16] {
        let hash = Hasher::new(domain).bytes(self.tag_key.as_slice()).value(&(epoch, value)).finish();
        std::array::from_fn(|place| hash.0[place])
    }
}
