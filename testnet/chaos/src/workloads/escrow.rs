//! Receivers, and deposits to them. Every deposit that was acknowledged must be there, with a backup that an archive has.

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tamandua_client::{Client, Head, Landed};
use tamandua_ledger::modules::escrow::{
    self, Deposit, DepositId, deposit_key, deposits_prefix, possession_context,
};
use tamandua_ledger::{Action, Address, Chain, Transaction};
use tamandua_primitives::SigningKey;
use tamandua_verenc::{Binding, Kind, Sealed, Secret};

use super::{Applied, Workload, applied, name, regular};

pub(super) struct Escrow;

impl Workload for Escrow {
    /// A deposit is as heavy as hundreds of payments.
    fn share(&self) -> u32 {
        1
    }

    fn signer(&self, rng: &mut ChaCha8Rng) -> SigningKey {
        regular(rng)
    }

    fn actions(&self, rng: &mut ChaCha8Rng, chain: &Chain, signer: &Address) -> Vec<Action> {
        let secret = |seed| Secret::generate(Kind::Ed25519, &seed).expect("that kind can be generated");
        let (name, receiver) = (name(signer), secret(signer.0.0));
        let key = receiver.public_key().expect("it is a key");
        if rng.random() {
            let possession =
                receiver.prove_possession(&possession_context(chain, signer, &name).0).expect("it is a key");
            return vec![escrow::Action::Register { name, key, possession }.into()];
        }
        let binding = Binding::new("chaos").expect("it is short").on_chain(chain.hash.0, signer.0.0);
        let scheme = "robust-132-64".parse().expect("it is a scheme");
        let sealed =
            Sealed::new(&secret(rng.random()), key, scheme, binding, &rng.random()).expect("the scheme fits");
        vec![escrow::Action::Deposit { receiver: name, sealed: sealed.into() }.into()]
    }

    fn audit(&self, client: &mut Client, head: &Head, landed: &[(Transaction, Landed)]) -> Result<()> {
        let mut count = 0;
        for Applied { action, signer, height, .. } in applied(landed) {
            let Action::Escrow(escrow::Action::Deposit { receiver, sealed }) = action else { continue };
            let id = DepositId::of(receiver, sealed);
            let deposit: Deposit = client.record(head, &deposit_key(id))?.context("a deposit is gone")?;
            ensure!((deposit.owner, deposit.height) == (signer, height), "deposit {id} is not its receipt's");
            client.blob(deposit.backup).with_context(|| format!("deposit {id} has no backup"))?;
            count += 1;
        }
        let listed = client.list(head, head.height(), &deposits_prefix(), usize::MAX)?.len();
        ensure!(count > 0 && listed == count, "{count} deposits landed, and the chain has {listed}");
        Ok(())
    }
}
