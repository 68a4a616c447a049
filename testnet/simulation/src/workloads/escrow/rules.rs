//! The rules of registering and depositing, restated.

use std::collections::BTreeMap;

use tamandua_dictionary::Key;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::escrow::{self, Action};
use tamandua_ledger::{Address, Failure, Height, blob_hash};
use tamandua_primitives::{Hash, codec};
use tamandua_verenc::Kind;

use super::proofs::{self, LATTICE, PURPOSE, SCHEME};
use crate::workloads::model::{failure, require};

#[derive(Clone)]
pub(super) struct Receiver {
    pub(super) vault: usize,
    pub(super) record: Vec<u8>,
}

#[derive(Clone)]
pub(super) struct Deposit {
    pub(super) owner: Address,
    pub(super) receiver: Label,
    is_newer: bool,
    pub(super) record: Vec<u8>,
}

#[derive(Clone)]
pub(super) struct Registry {
    pub(super) chain: Hash,
    pub(super) receivers: BTreeMap<Label, Receiver>,
    pub(super) deposits: BTreeMap<Hash, Deposit>,
}

impl Registry {
    pub(super) fn screen(&self, signer: &Address, action: &Action) -> Result<(), Failure> {
        match action {
            Action::Register { name, key, possession } => {
                let vault = proofs::vault_of(key).ok_or_else(|| failure("invalid_key"))?;
                require(*possession == proofs::possession(self.chain, signer, name, vault), "invalid_proof")
            }
            Action::Deposit { sealed, .. } => {
                require(sealed.claim.scheme.to_string() == SCHEME, "offline_only")?;
                require(sealed.claim.binding.is_for(self.chain.0, signer.0.0), "wrong_owner_or_chain")?;
                let vault = proofs::vault_of(&sealed.claim.receiver).expect("it is sealed to a vault");
                require(
                    **sealed == proofs::proof(self.chain, signer, vault, is_newer(sealed)).sealed,
                    "invalid_proof",
                )
            }
            _ => unreachable!("no other kind is sent"),
        }
    }

    pub(super) fn apply(&mut self, signer: &Address, action: &Action, height: Height) -> Result<(), Failure> {
        match action {
            Action::Register { name, key, .. } => {
                require(!self.receivers.contains_key(name), "name_taken")?;
                let vault = proofs::vault_of(key).expect("it was screened");
                let (is_held, blob) = (vault != LATTICE, blob_hash(&codec::encode(key)));
                let record =
                    codec::encode(&(name, signer, key.kind(), key.fingerprint(), is_held, blob, height));
                self.receivers.insert(name.clone(), Receiver { vault, record });
            }
            Action::Deposit { receiver, sealed } => {
                let vault = self.receivers.get(receiver).ok_or_else(|| failure("no_such_receiver"))?.vault;
                require(sealed.claim.receiver == *proofs::vault_key(vault), "wrong_receiver_key")?;
                let id = Hash::of("tamandua/escrow/deposit", &(receiver, sealed));
                require(!self.deposits.contains_key(&id), "already_deposited")?;
                let secret = (
                    sealed.claim.scheme,
                    if is_newer(sealed) { Kind::X25519 } else { Kind::Ed25519 },
                    sealed.claim.statement.fingerprint(),
                );
                let backup = proofs::proof(self.chain, signer, vault, is_newer(sealed)).backup;
                let record = codec::encode(&(id, signer, receiver, PURPOSE, secret, backup, height));
                self.deposits.insert(
                    id,
                    Deposit {
                        owner: *signer,
                        receiver: receiver.clone(),
                        is_newer: is_newer(sealed),
                        record,
                    },
                );
            }
            _ => unreachable!("no other kind is sent"),
        }
        Ok(())
    }

    /// A deposit is listed three times: alone, by its owner, and by its receiver.
    pub(super) fn entries(&self) -> Vec<(Key, Vec<u8>)> {
        let receivers =
            self.receivers.iter().map(|(name, own)| (escrow::receiver_key(name), own.record.clone()));
        let deposits =
            self.deposits.iter().flat_map(|(id, Deposit { owner, receiver, is_newer, record })| {
                [escrow::deposits_prefix(), escrow::deposits_by(owner), escrow::deposits_to(receiver)].map(
                    |prefix| {
                        (
                            Key::join(&[
                                &[prefix[0], prefix[1] + 3 * u8::from(*is_newer)],
                                &prefix[2..],
                                &id.0,
                            ])
                            .expect("it fits"),
                            record.clone(),
                        )
                    },
                )
            });
        receivers.chain(deposits).collect()
    }
}

fn is_newer(sealed: &tamandua_verenc::Sealed) -> bool {
    sealed.claim.statement.kind() == Kind::X25519
}
