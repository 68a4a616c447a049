//! Registering a receiver, and depositing a secret.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key, Value};
use tamandua_primitives::{Hash, codec};
use tamandua_verenc::{self as verenc, PublicKey, Sealed, Statement};

use super::{Deposit, DepositId, Receiver, keys, terms};
use crate::modules::{Context, Effects, Failure, Handler, Label, View, blob_hash, read_record};
use crate::{Address, Chain, Height, Weight};

/// Another receiver has the name.
pub const NAME_TAKEN: Failure = Failure::new("name_taken");
/// A receiver's key or a statement breaks a rule of its kind, or does not go with the scheme.
pub const INVALID_KEY: Failure = Failure::new("invalid_key");
/// A proof of possession or of encryption is false.
pub const INVALID_PROOF: Failure = Failure::new("invalid_proof");
/// The proof was made for another owner or chain, or for a file.
pub const WRONG_BINDING: Failure = Failure::new("wrong_owner_or_chain");
/// See [`OfflineOnly`](super::OfflineOnly).
pub const OFFLINE_ONLY: Failure = Failure::new("offline_only");
/// No receiver has the name.
pub const NO_SUCH_RECEIVER: Failure = Failure::new("no_such_receiver");
/// The secret was sealed to another key than the receiver's.
pub const WRONG_RECEIVER_KEY: Failure = Failure::new("wrong_receiver_key");
/// The very same proof is there already.
pub const ALREADY_DEPOSITED: Failure = Failure::new("already_deposited");

/// One operation. Neither can be undone.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Action {
    /// Names a receiver's key.
    Register {
        /// A name that no receiver has.
        name: Label,
        /// The key.
        key: PublicKey,
        /// Proof that the signer holds its secret, for [`possession_context`].
        #[borsh(deserialize_with = "codec::bounded_bytes::<_, { PublicKey::MAX_POSSESSION_BYTES }>")]
        possession: Vec<u8>,
    },
    /// Backs a secret up.
    Deposit {
        /// The receiver whose key the claim names.
        receiver: Label,
        /// Bound to this chain and the signer.
        sealed: Box<Sealed>,
    },
}

/// What a proof of possession is made for, so that nobody else can register with it.
pub fn possession_context(chain: &Chain, owner: &Address, name: &Label) -> Hash {
    Hash::of("tamandua/escrow/possession", &(chain.hash, owner, name))
}

/// A record that lacks only its height, with its blob.
pub(crate) enum Checked {
    Register(Receiver, Vec<u8>),
    Deposit {
        record: Deposit,
        backup: Vec<u8>,
        /// The blob of the key that it was sealed to.
        sealed_to: Hash,
    },
}

fn failure(error: verenc::Error) -> Failure {
    if error == verenc::Error::InvalidProof { INVALID_PROOF } else { INVALID_KEY }
}

fn check_deposit(
    chain: &Chain,
    owner: Address,
    receiver: &Label,
    sealed: &Sealed,
) -> Result<Checked, Failure> {
    let claim = &sealed.claim;
    // Such a claim was not charged for its verification.
    terms::deposit_weight(claim).map_err(|_| OFFLINE_ONLY)?;
    claim.binding.is_for(chain.hash.0, owner.0.0).then_some(()).ok_or(WRONG_BINDING)?;
    let backup = codec::encode(&sealed.verify().map_err(failure)?.keep_all());
    let record = Deposit {
        id: DepositId::of(receiver, sealed),
        owner,
        receiver: receiver.clone(),
        label: claim.binding.label().to_owned(),
        scheme: claim.scheme,
        kind: claim.statement.kind(),
        fingerprint: claim.statement.fingerprint(),
        backup: blob_hash(&backup),
        height: Height(0),
    };
    Ok(Checked::Deposit { record, backup, sealed_to: blob_hash(&codec::encode(&claim.receiver)) })
}

impl Handler for Action {
    type Checked = Box<Checked>;

    fn keys(&self, signer: &Address) -> Vec<(Key, Access)> {
        match self {
            Self::Register { name, .. } => vec![(keys::receiver_key(name), Access::Write)],
            Self::Deposit { receiver, sealed } => {
                let written = keys::all_of(
                    DepositId::of(receiver, sealed),
                    sealed.claim.statement.kind(),
                    signer,
                    receiver,
                );
                let written = written.into_iter().map(|key| (key, Access::Write));
                written.chain([(keys::receiver_key(receiver), Access::Read)]).collect()
            }
        }
    }

    fn since(&self) -> u32 {
        let is_newer = match self {
            Self::Register { key, .. } => keys::is_newer(key.kind()),
            Self::Deposit { sealed, .. } => {
                let (statement, receiver) = (&sealed.claim.statement, &sealed.claim.receiver);
                matches!(statement, Statement::Whole { .. })
                    || [statement.kind(), receiver.kind()].into_iter().any(keys::is_newer)
            }
        };
        if is_newer { 2 } else { 1 }
    }

    fn weight(&self) -> Weight {
        match self {
            Self::Register { .. } => terms::REGISTER,
            Self::Deposit { sealed, .. } => terms::deposit_weight(&sealed.claim).unwrap_or_default(),
        }
    }

    fn cost_ns(&self) -> u64 {
        self.weight().0 * 1000 / terms::UNITS_PER_MICROSECOND
    }

    fn blobs_of(key: &Key, value: &Value) -> Vec<Hash> {
        Vec::from_iter(match key.get(1) {
            Some(&keys::RECEIVERS) => read_record(value).map(|receiver: Receiver| receiver.key),
            Some(&(keys::DEPOSITS | keys::NEWER_DEPOSITS)) => {
                read_record(value).map(|deposit: Deposit| deposit.backup)
            }
            _ => None,
        })
    }

    fn check(&self, chain: &Chain, signer: &Address) -> Result<Self::Checked, Failure> {
        Ok(Box::new(match self {
            Self::Register { name, key, possession } => {
                key.check_possession(&possession_context(chain, signer, name).0, possession)
                    .map_err(failure)?;
                let blob = codec::encode(key);
                let record = Receiver {
                    name: name.clone(),
                    owner: *signer,
                    kind: key.kind(),
                    fingerprint: key.fingerprint(),
                    is_held: key.proves_possession(),
                    key: blob_hash(&blob),
                    height: Height(0),
                };
                Checked::Register(record, blob)
            }
            Self::Deposit { receiver, sealed } => check_deposit(chain, *signer, receiver, sealed)?,
        }))
    }

    fn apply(
        checked: &Self::Checked,
        view: &mut View<'_>,
        context: &Context<'_>,
    ) -> Result<Effects, Failure> {
        let blob = match &**checked {
            Checked::Register(record, blob) => {
                let key = keys::receiver_key(&record.name);
                view.get(&key)?.is_none().then_some(()).ok_or(NAME_TAKEN)?;
                view.put_record(&key, &Receiver { height: context.height, ..record.clone() })?;
                blob
            }
            Checked::Deposit { record, backup, sealed_to } => {
                let receiver: Receiver =
                    view.record(&keys::receiver_key(&record.receiver))?.ok_or(NO_SUCH_RECEIVER)?;
                (receiver.key == *sealed_to).then_some(()).ok_or(WRONG_RECEIVER_KEY)?;
                let keys = keys::all_of(record.id, record.kind, &record.owner, &record.receiver);
                view.get(&keys[0])?.is_none().then_some(()).ok_or(ALREADY_DEPOSITED)?;
                let record = Deposit { height: context.height, ..record.clone() };
                for key in keys {
                    view.put_record(&key, &record)?;
                }
                backup
            }
        };
        Ok(Effects { blobs: vec![blob.clone()], ..Effects::default() })
    }
}
