//! A few receivers' keys, and each owner's secret sealed to them once for all seeds. What differs from these is false.

use std::sync::{Arc, LazyLock};

use tamandua_ledger::modules::Label;
use tamandua_ledger::{Address, blob_hash};
use tamandua_primitives::{Hash, codec};
use tamandua_verenc::{Binding, Claim, Form, Kind, PublicKey, Sealed, Secret};

use crate::workloads::model::Cache;

/// Of the schemes that the chain takes, the quickest to verify.
pub(super) const SCHEME: &str = "robust-132-64";
pub(super) const PURPOSE: &str = "payroll";
/// Secrets are sealed to the vaults before this one. It has an ML-KEM key, whose proofs are ten times as long.
pub(super) const LATTICE: usize = 2;

static KEYS: LazyLock<[PublicKey; 3]> =
    LazyLock::new(|| std::array::from_fn(|vault| vault_secret(vault).public_key().expect("it is a key")));
static PROOFS: Cache<(Hash, Address, usize, bool), Arc<Proof>> = Cache::new();

pub(super) struct Proof {
    pub(super) sealed: Sealed,
    /// The blob of what validators must keep of it.
    pub(super) backup: Hash,
}

pub(super) fn vault_secret(vault: usize) -> Secret {
    let kind = if vault == LATTICE { Kind::MlKem512 } else { Kind::Ed25519 };
    Secret::generate(kind, &[vault as u8; 32]).expect("that kind can be generated")
}

pub(super) fn vault_key(vault: usize) -> &'static PublicKey {
    &KEYS[vault]
}

pub(super) fn vault_of(key: &PublicKey) -> Option<usize> {
    KEYS.iter().position(|own| own == key)
}

/// What `owner` deposits. The newer kind needs protocol 2.
pub(super) fn secret_of(owner: &Address, is_newer: bool) -> Secret {
    Secret::generate(if is_newer { Kind::X25519 } else { Kind::Ed25519 }, &owner.0.0)
        .expect("that kind can be generated")
}

pub(super) fn possession(chain: Hash, owner: &Address, name: &Label, vault: usize) -> Vec<u8> {
    let context = Hash::of("tamandua/escrow/possession", &(chain, owner, name));
    vault_secret(vault).prove_possession(&context.0).expect("it is a key")
}

pub(super) fn proof(chain: Hash, owner: &Address, vault: usize, is_newer: bool) -> Arc<Proof> {
    PROOFS.get((chain, *owner, vault, is_newer), || {
        let binding = Binding::new(PURPOSE).expect("it is short").on_chain(chain.0, owner.0.0);
        let scheme = SCHEME.parse().expect("it is a scheme");
        let (secret, receiver) = (secret_of(owner, is_newer), vault_key(vault).clone());
        let statement = if is_newer {
            secret.whole_statement(&binding, &receiver, Form::Age)
        } else {
            secret.statement(&binding, &receiver)
        };
        let sealed = Sealed::of_claim(
            Claim { scheme, statement: statement.expect("it is a key"), binding, receiver },
            &secret,
            &[0; 32],
        );
        let sealed = sealed.expect("the scheme fits the secret");
        let backup = blob_hash(&codec::encode(&sealed.verify().expect("it is true").keep_all()));
        Arc::new(Proof { sealed, backup })
    })
}
