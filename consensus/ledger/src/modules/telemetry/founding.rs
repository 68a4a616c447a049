//! What a tenant starts with.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_credentials::attribute::{MAX_MASTER_KEY_BYTES, MasterKey, MasterSecret};
use tamandua_primitives::{Hash, codec};

use super::{INVALID_MASTER_KEY, INVALID_SETTINGS, Settings, attribute};
use crate::modules::{Failure, Label};

/// A master key, and the first settings under its signature. Without that, someone who saw the transaction
/// could land a copy with another owner, and the services that hold the secret would work for that owner.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Founding {
    /// The master public key, encoded.
    #[borsh(deserialize_with = "codec::bounded_bytes::<_, MAX_MASTER_KEY_BYTES>")]
    pub master_key: Vec<u8>,
    /// The settings.
    pub settings: Settings,
    /// The master key's signature of the name and the settings.
    pub signature: [u8; 64],
}

impl Founding {
    /// The founding of `name` by the holder of `master`.
    pub fn new(name: &Label, master: &MasterSecret, settings: Settings) -> Self {
        Self {
            master_key: master.public().to_bytes(),
            signature: master.sign(&digest(name, &settings).0),
            settings,
        }
    }

    pub(super) fn check(&self, name: &Label) -> Result<(), Failure> {
        self.settings.check().map_err(|_| INVALID_SETTINGS)?;
        let master = MasterKey::from_bytes(&self.master_key).map_err(|_| INVALID_MASTER_KEY)?;
        let takes_epochs = master.scheme().is_hashed() || master.scheme().bits() == 8 * attribute(0).len();
        let is_signed = master.has_signed(&digest(name, &self.settings).0, &self.signature);
        (takes_epochs && is_signed).then_some(()).ok_or(INVALID_MASTER_KEY)
    }
}

fn digest(name: &Label, settings: &Settings) -> Hash {
    Hash::of("tamandua/telemetry/founding", &(name, settings))
}
