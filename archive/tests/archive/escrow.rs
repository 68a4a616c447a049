//! Deposits as a wallet reads them, from honest archives and others.

use std::sync::Arc;

use tamandua_archive::Archive;
use tamandua_archive::backup::verify_store;
use tamandua_client::modules::escrow::{self, Escrow, EscrowError, ReceiverKeys};
use tamandua_client::{Client, ClientError};
use tamandua_ledger::Outcome;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::escrow::{Action, DepositId};
use tamandua_protocol::{Request, Response};
use tamandua_store::MemoryStore;
use tamandua_verenc::{KeyFileError, Kind, Scheme, Secret};

use crate::joining::{follow, sync};
use crate::network::*;

fn label(text: &str) -> Label {
    text.parse().unwrap()
}

fn vault() -> Secret {
    Secret::generate(Kind::MlKem768, &[0; 32]).unwrap()
}

fn secret() -> Secret {
    Secret::generate(Kind::P256, &[1; 32]).unwrap()
}

fn apply(network: &Arc<Network>, signer: u8, action: Action) {
    let outcome = network.land(signer, vec![action.into()]).receipt.outcome;
    assert!(matches!(outcome, Outcome::Applied { .. }), "{outcome:?}");
}

fn register(network: &Arc<Network>, name: &str) {
    apply(
        network,
        1,
        escrow::register(network.genesis.chain(), &address(1), &label(name), &vault()).unwrap(),
    );
}

/// Seals to the key that the archive gives for `name`.
fn deposit(network: &Arc<Network>, owner: u8, name: &str) -> DepositId {
    let mut client = network.client();
    let head = client.head().unwrap();
    let mut reads = Escrow::new(&mut client, &head);
    let key = reads.receiver(&label(name)).and_then(|receiver| reads.key(&receiver)).unwrap();
    let scheme: Scheme = "robust".parse().unwrap();
    let sealed =
        escrow::deposit(network.genesis.chain(), &address(owner), &secret(), key, scheme, "").unwrap();
    let id = DepositId::of(&label(name), &sealed);
    apply(network, owner, Action::Deposit { receiver: label(name), sealed: Box::new(sealed) });
    id
}

fn recover(mut client: Client, id: DepositId) -> Result<(), EscrowError> {
    let head = client.head()?;
    let mut reads = Escrow::new(&mut client, &head);
    let deposit = reads.deposit(id)?;
    assert_eq!(reads.backup(&deposit)?.recover(&vault())?.to_file(), secret().to_file());
    Ok(())
}

#[test]
fn deposits_are_listed_by_owner_by_receiver_or_by_both() {
    let network = Network::new();
    ["vault", "vault2"].iter().for_each(|name| register(&network, name));
    let [a, b, c] =
        [(2, "vault"), (2, "vault2"), (3, "vault")].map(|(owner, name)| deposit(&network, owner, name));
    let mut client = network.client();
    let head = client.head().unwrap();
    let mut reads = Escrow::new(&mut client, &head);
    let mut ids = |owner: Option<u8>, name: Option<&str>| -> Vec<_> {
        let deposits = reads.deposits(owner.map(address).as_ref(), name.map(label).as_ref()).unwrap();
        deposits.iter().map(|deposit| deposit.id).collect()
    };
    assert_eq!(
        [ids(None, None), ids(Some(2), None), ids(None, Some("vault"))],
        [vec![a, b, c], vec![a, b], vec![a, c]]
    );
    assert_eq!([ids(Some(2), Some("vault2")), ids(Some(4), None)], [vec![b], vec![]]);
    assert_eq!(reads.receivers().unwrap().len(), 2);
    assert!(matches!(reads.receiver(&label("vaul")), Err(EscrowError::NoSuchReceiver(_))));
}

#[test]
fn a_ciphertext_that_an_archive_altered_is_never_decrypted() {
    let network = Network::new();
    register(&network, "vault");
    let id = deposit(&network, 2, "vault");
    let liar = network.archive_that("liar", |network, request| {
        match (matches!(request, Request::Blob { .. }), network.ask(request)?) {
            (true, Response::Bytes(mut blob)) => {
                *blob.last_mut().unwrap() ^= 1;
                Ok(Response::Bytes(blob))
            }
            (_, response) => Ok(response),
        }
    });
    let alone = recover(network.client_of(vec![liar.clone()]), id);
    assert!(matches!(alone, Err(EscrowError::Client(ClientError::Unproven(_)))), "{alone:?}");
    recover(network.client_of(vec![liar, network.honest()]), id).unwrap();
}

#[test]
fn an_archive_that_joined_from_a_snapshot_has_old_ciphertexts_and_receivers_keys() {
    let (network, store) = (Network::new(), MemoryStore::new());
    register(&network, "vault");
    let id = deposit(&network, 2, "vault");
    network.pass_blocks(TAU);
    let joiner = Archive::joining(
        Arc::new(store.clone()),
        &network.genesis,
        tamandua_archive::Options::in_memory(0),
        vec![network.honest()],
    )
    .unwrap();
    sync(&network, joiner.replica());
    assert_eq!(follow(&joiner, &network.block()), None);

    let network = Network::on(network.genesis.clone(), [network.stores[0].clone(), store.clone()]);
    recover(network.client(), id).unwrap();
    recover(network.client(), deposit(&network, 3, "vault")).unwrap();
    verify_store(Arc::new(store), &network.genesis).unwrap();
}

#[test]
fn a_receivers_key_shows_its_public_half_without_its_passphrase_and_is_never_replaced() {
    let (dir, name) = (tempfile::tempdir().unwrap(), label("vault"));
    let keys = ReceiverKeys::of_wallet(dir.path());
    assert_eq!(keys.public_key(&name).unwrap(), None);
    let public = keys.add(&name, &vault(), Some("secret")).unwrap();
    assert!(matches!(keys.add(&name, &secret(), None), Err(EscrowError::KeyExists(_))));
    assert_eq!(keys.public_key(&name).unwrap().as_ref(), Some(&public));
    let locked = keys.unlock(&name, None);
    assert!(matches!(locked, Err(EscrowError::KeyFile { cause: KeyFileError::PassphraseNeeded, .. })));
    assert_eq!(keys.unlock(&name, Some("secret")).unwrap().public_key(), Ok(public));
}
